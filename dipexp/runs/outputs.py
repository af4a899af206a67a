"""The files that users take away, made from a run's finished slices."""

import csv
import platform
from collections import defaultdict
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import h5py
import numpy as np
from omegaconf import DictConfig

from dipexp.data import export
from dipexp.files import atomic
from dipexp.runs.curves import CURVES
from dipexp.runs.digests import digest
from dipexp.runs.folder import Record, RunFolder
from dipexp.runs.identity import Identity
from dipexp.runs.inputs import Inputs, split
from dipexp.runs.stored import read_json, spreadsheet_text, write_json

_DATASETS = {"image": "reconstruction", "uncertainty": "uncertainty"}


def write_outputs(
    folder: RunFolder, cfg: DictConfig, identity: Identity, records: list[Record]
) -> None:
    """Bring the folder's files up to date with `records`, leaving those that already are."""
    marker = folder.state / "written.json"
    written = read_json(marker) or {}
    before = dict(written)
    planned, finished = defaultdict(list), defaultdict(list)
    for name in identity.slices:
        planned[split(name)[0]].append(name)
    for record in records:
        finished[split(record.name)[0]].append(record.name)
    fits = {record.name: [record.key, record.code, record.seconds] for record in records}

    def stale(path: Path, names: Iterable[str], more: object = None) -> bool:
        key = path.relative_to(folder.path).as_posix()
        written[key] = digest([[fits[name] for name in names], more])
        return before.get(key) != written[key] or not path.exists()

    for scan, names in finished.items():
        # fastMRI's tools take a volume as it is, so one that lacks slices is kept from them.
        whole, part = (
            folder.path / place / f"{scan}.h5" for place in ("reconstructions", "incomplete")
        )
        path = whole if names == planned[scan] else part
        if stale(path, names, export.check_formats(cfg.export)):
            _write_volume(path, folder, names)
            if path == whole:
                _export(folder, cfg, scan, names)
                part.unlink(missing_ok=True)
    if stale(folder.path / "curves.csv", fits):
        _write_curves(folder.path / "curves.csv", records)
    if len(records) == len(identity.slices):
        if stale(folder.path / "result.json", fits, identity.unreadable):
            _write_result(folder.path / "result.json", cfg, identity, records)
        _tidy(folder.path)
    if written != before:
        write_json(marker, written)


def _write_volume(path: Path, folder: RunFolder, names: list[str]) -> None:
    with atomic(path) as scratch, h5py.File(scratch, "w") as file:
        file["slices"] = [split(name)[1] for name in names]
        for place, name in enumerate(names):
            for kind, image in folder.images(name, *_DATASETS).items():
                shape = (len(names), *image.shape)
                volume = file.require_dataset(_DATASETS[kind], shape, np.float32, fillvalue=np.nan)
                volume[place] = image


def _export(folder: RunFolder, cfg: DictConfig, scan: str, names: list[str]) -> None:
    def stack(kind: str) -> np.ndarray:
        return np.stack([folder.images(name, kind)[kind] for name in names])

    if cfg.task.name != "mri":
        export.write_picture(folder.path / "reconstructions" / f"{scan}.png", stack("image")[0])
    elif cfg.export:
        export.export(
            cfg.export,
            folder.path,
            Inputs(cfg).scan(scan),
            [split(name)[1] for name in names],
            stack("image"),
            stack("complex_image"),
        )


def _write_curves(path: Path, records: list[Record]) -> None:
    logged = (name for record in records for row in record.curves for name in row)
    header = list(dict.fromkeys(["slice", "step", *CURVES, *logged]))
    with (
        atomic(path) as scratch,
        scratch.open("w", newline="", encoding="utf-8", errors="backslashreplace") as file,
    ):
        writer = csv.DictWriter(file, header)
        writer.writeheader()
        for record in records:
            name = spreadsheet_text(record.name)
            writer.writerows(
                {**row, "slice": name, "step": int(row["step"])} for row in record.curves
            )


def _write_result(path: Path, cfg: DictConfig, identity: Identity, records: list[Record]) -> None:
    libraries = {name: version(name) for name in ("dipexp", "torch", "lightning", "numpy")}
    slices = [
        {"name": r.name, "steps": r.steps, "seconds": r.seconds, **r.scores}
        | {key: getattr(r, key) for key in ("zero_filled", "facts", "notes", "threads", "code")}
        for r in records
    ]
    result = {
        "versions": {"python": platform.python_version(), **libraries},
        "device": ", ".join(sorted({record.device for record in records})),
        "seed": cfg.seed,
        "slices": slices,
        "unreadable": identity.unreadable,
    }
    write_json(path, result)


def _tidy(root: Path) -> None:
    """Remove what a killed process was writing, and `incomplete/` once it is empty."""
    for place in ("reconstructions", "incomplete", "figures", "state/slices"):
        for leftover in (root / place).rglob(".partial-*"):
            if leftover.is_file():
                leftover.unlink()
    if (root / "incomplete").is_dir() and not any((root / "incomplete").iterdir()):
        (root / "incomplete").rmdir()
