"""A run's folder. `state/` holds each finished slice, and all other files are made from that.

state/run.json                     the experiment's identity
state/slices/<scan>/<index>.npz    a slice's images
state/slices/<scan>/<index>.json   its scores and curves; written last, so it means "finished"
state/failures/                    why a slice, or a whole job, did not finish
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from omegaconf import DictConfig, OmegaConf

from dipexp.config.overrides import holds_path
from dipexp.config.plain import from_plain, plain
from dipexp.errors import ConfigError, DipexpError
from dipexp.files import atomic
from dipexp.runs.digests import KNOWN_FILES, digest
from dipexp.runs.identity import Identity
from dipexp.runs.stored import read_json, write_json, write_text

type Images = dict[str, np.ndarray]
_OUTPUTS = (
    *("result.json", "config.yaml", "curves.csv", "reconstructions", "figures"),
    *("sweep.json", "table.md", "table.csv", "table.tex", "report.html", "plots"),
)


class BusyError(DipexpError):
    """Another process is doing the same work."""


@dataclass(frozen=True)
class Record:
    """All that is kept of a slice, but its images."""

    name: str
    key: str
    code: str
    device: str
    threads: int
    steps: int
    seconds: float
    scores: dict[str, float]
    zero_filled: dict[str, float]
    curves: list[dict[str, float]]
    facts: dict[str, Any]
    notes: list[str]


def output_path(out: str | None) -> Path:
    """`out`, or a new folder under `outputs/`."""
    if out is not None:
        if Path(out).is_file():
            raise ConfigError(f"out={out} is a file: name a folder.")
        return Path(out)
    stamp = datetime.now().strftime("%Y-%m-%d_%H-%M-%S")
    for attempt in count(1):
        path = Path("outputs", stamp if attempt == 1 else f"{stamp}_{attempt}")
        try:
            path.mkdir(parents=True)
        except FileExistsError:
            continue
        return path
    raise AssertionError


def refuse_foreign(out: Path) -> None:
    """For a folder that is not yet this experiment's: refuse it if a file would be replaced."""
    for name in _OUTPUTS:
        if (out / name).exists():
            raise ConfigError(f"{out} holds {name} of something else. Choose another out=.")


@contextmanager
def exclusive(lock: Path, place: Path) -> Iterator[None]:
    """Hold `lock`, which the system frees if the process dies, or refuse."""
    lock.parent.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(lock).acquire(timeout=2)  # time for a killed run's workers to follow it
    except Timeout:
        raise BusyError(f"Another run is working in {place}. Wait for it, or stop it.") from None
    with held:
        yield


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.state = path / "state"

    def identity(self) -> Identity | None:
        stored = read_json(self.state / "run.json")
        return Identity(**stored) if stored else None

    def recall_files(self) -> None:
        """Spare this process the reading of files that have not changed since the last run."""
        if identity := self.identity():
            KNOWN_FILES.update(identity.stamps)

    def config(self) -> DictConfig:
        cfg = OmegaConf.load(self.path / "config.yaml")
        assert isinstance(cfg, DictConfig)
        return from_plain(plain(cfg))

    def check(self, identity: Identity, accept_code_change: bool) -> None:
        """Refuse a folder that holds results of anything but `identity`."""
        earlier = self.identity()
        if earlier is None:
            refuse_foreign(self.path)
        elif self.finished(earlier):
            if differences := list(identity.differences(earlier)):
                raise ConfigError(
                    f"{self.path} holds a different experiment: {_some(differences, '; ')}. "
                    "Choose another out=."
                )
            if not accept_code_change and (changed := identity.changed_code(earlier.code)):
                raise ConfigError(
                    f"{self.path} holds results of other code: {_some(changed, ', ')} changed. "
                    "Choose another out=, or keep them with accept_code_change=true."
                )

    def claim(self, identity: Identity, cfg: DictConfig) -> None:
        """Make the folder, which has passed `check`, that of `identity`."""
        earlier = self.identity()
        if earlier and earlier.slices.keys() != identity.slices.keys():
            (self.path / "result.json").unlink(missing_ok=True)
        write_json(self.state / "run.json", asdict(identity))
        repeatable = _absolute(plain(cfg)) | {"out": None, "reuse": None}
        write_text(self.path / "config.yaml", OmegaConf.to_yaml(from_plain(repeatable)))
        shutil.rmtree(self.state / "failures", ignore_errors=True)

    def file(self, name: str, suffix: str) -> Path:
        return self.state / "slices" / f"{name}{suffix}"

    def figure(self, name: str) -> Path:
        return self.path / "figures" / f"{name.replace('/', '_')}.png"

    def record(self, identity: Identity, name: str) -> Record | None:
        stored = read_json(self.file(name, ".json"))
        return Record(**stored) if stored and stored["key"] == identity.keys[name] else None

    def records(self, identity: Identity) -> list[Record]:
        return [found for name in identity.slices if (found := self.record(identity, name))]

    def finished(self, identity: Identity) -> set[str]:
        return {name for name in identity.slices if self.record(identity, name)}

    def images(self, name: str, *kinds: str) -> Images:
        """The slice's images: all, or those of `kinds` that it has."""
        with np.load(self.file(name, ".npz")) as stored:
            return {kind: stored[kind] for kind in stored if kind in kinds or not kinds}

    def save(self, record: Record, images: Images) -> None:
        self.figure(record.name).unlink(missing_ok=True)
        with atomic(self.file(record.name, ".npz")) as scratch:
            np.savez(scratch, allow_pickle=False, **images)
        write_json(self.file(record.name, ".json"), asdict(record), indent=None)

    def failure(self, name: str) -> Path:
        return self.state / "failures" / f"{digest(name)}.json"

    def fail(self, name: str, reason: str, trace: str = "") -> None:
        failure = {"name": name, "reason": reason, "traceback": trace}
        write_json(self.failure(name), failure)

    def failures(self) -> list[dict[str, str]]:
        """`name`, `reason` and `traceback` of each failure since the run was last started."""
        found = map(read_json, (self.state / "failures").glob("[!.]*.json"))
        return sorted(filter(None, found), key=lambda failure: failure["name"])


def _some(items: list[str], separator: str) -> str:
    more = f" and {len(items) - 3} more" if len(items) > 3 else ""
    return separator.join(items[:3]) + more


def _absolute(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """`tree` with paths that lead to the same files from any working directory."""
    result = dict(tree)
    for key, value in tree.items():
        if isinstance(value, dict):
            result[key] = _absolute(value, f"{prefix}{key}.")
        elif holds_path(f"{prefix}{key}", value):
            result[key] = str(Path(value).expanduser().absolute())
    return result
