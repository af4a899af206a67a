"""wandb's mirror of a finished run.

File names, paths and notes can identify a patient, so wandb gets none: slices are numbered, and
nothing is said of the machine, the command line or the console.
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from omegaconf import DictConfig

from dipexp.config.overrides import holds_path
from dipexp.config.plain import flatten, plain
from dipexp.runs.curves import CURVES, mean_curve
from dipexp.runs.digests import digest
from dipexp.runs.folder import Record, RunFolder
from dipexp.runs.stored import read_json, write_json

PICTURED_SLICES = 4
COLUMNS = ("depth", "width", "skips", "kernel", "upsampler", "loss", "regularizer")
QUIET = {"WANDB_ERROR_REPORTING": "false", "WANDB_SILENT": "true"}


@dataclass(frozen=True)
class Label:
    """Where a run appears in wandb."""

    name: str | None = None
    group: str | None = None


def columns(cfg: DictConfig) -> dict[str, Any]:
    """The config without its paths, and the axes of the papers as plain columns."""
    tree = plain(cfg)
    leaves = {
        key: value
        for key, value in flatten(tree).items()
        if not (holds_path(key, value) or key.startswith("wandb.") or os.sep in str(value))
    }
    upsampler = leaves.get("upsampler.name", "own")
    return {
        **{key.replace(".", "/"): value for key, value in leaves.items()},
        **{axis: leaves.get(f"arch.{axis}") for axis in COLUMNS[:4]},
        "arch": leaves.get("arch.name"),
        "upsampler": leaves.get("arch.upsampler", "own") if upsampler == "own" else upsampler,
        "loss": leaves.get("loss.name"),
        "regularizer": "+".join(tree.get("reg") or {}) or "none",
    }


def mirror(folder: RunFolder, cfg: DictConfig, records: list[Record], label: Label) -> None:
    """Log a complete run as one wandb run, unless that has been done."""
    marker = folder.state / "wandb.json"
    sent = {"to": digest([plain(cfg.wandb), [record.key for record in records]])}
    if cfg.wandb.mode == "disabled" or read_json(marker) == sent:
        return
    with _run(folder, cfg, label) as run:
        _log(run, folder, records)
    write_json(marker, sent)


@contextmanager
def _run(folder: RunFolder, cfg: DictConfig, label: Label) -> Iterator[Any]:
    os.environ.update(QUIET)  # read on import, and by the service that wandb starts
    import wandb

    config = columns(cfg)
    private = wandb.Settings(
        host="dipexp",
        program="dipexp",
        config_paths=[],
        console="off",
        disable_git=True,
        disable_code=True,
        save_code=False,
        disable_job_creation=True,
        symlink=False,
        x_disable_meta=True,
        x_disable_stats=True,
        x_disable_machine_info=True,
        x_save_requirements=False,
    )
    name = label.name or f"{cfg.recipe} {config['arch']} {config['regularizer']}"
    with wandb.init(
        **{"name": name, "group": label.group, **plain(cfg.wandb)},
        dir=folder.path,
        config=config,
        reinit="create_new",
        settings=private,
    ) as run:
        yield run


def _log(run: Any, folder: RunFolder, records: list[Record]) -> None:
    import wandb

    from dipexp.runs.panels import panels

    run.define_metric("curves/*", step_metric="step")
    run.define_metric("slices/*", step_metric="slice")
    curves = {metric: mean_curve(records, metric) for metric in CURVES}
    for step in sorted({step for curve in curves.values() for step in curve}):
        run.log({"step": step} | {f"curves/{m}": c[step] for m, c in curves.items() if step in c})
    results = [{"steps": r.steps, "seconds": r.seconds, **r.scores} for r in records]
    for number, (record, result) in enumerate(zip(records, results, strict=True)):
        row: dict[str, Any] = {f"slices/{name}": value for name, value in result.items()}
        if number < PICTURED_SLICES:
            for panel in panels(record, folder.images(record.name)):
                row[f"pictures/{panel.kind}"] = wandb.Image(panel.pixels, caption=panel.caption)
        run.log({"slice": number} | row)
    for name in dict.fromkeys(name for result in results for name in result):
        values = [result[name] for result in results if name in result]
        run.summary.update({name: fmean(values), f"count/{name}": len(values)})
