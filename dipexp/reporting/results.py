"""What a sweep's cells hold, in whatever state they are."""

import re
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import yaml

from dipexp.config.overrides import holds_path
from dipexp.config.plain import flatten
from dipexp.runs.digests import digest
from dipexp.runs.folder import Record, RunFolder
from dipexp.runs.summary import grouped
from dipexp.sweep.plan import Cell, Entry, Plan

type Sample = dict[tuple[tuple[str, str], int], float]
"""A score for each slice, as (data path, name), and seed."""


@dataclass(frozen=True)
class CellResult:
    folder: RunFolder
    records: list[Record] = field(default_factory=list)
    planned: int = 0
    seed: int = 0
    data: str = ""
    problems: list[str] = field(default_factory=list)
    """Why slices are missing. The names of files and scans are taken out."""
    state: str = "unfinished"
    """Or `finished`, `failed` or `not run`."""
    unreadable: int = 0
    code: str = ""
    """The digest of the code that last ran in the folder."""


class Results:
    def __init__(self, out: Path, plan: Plan) -> None:
        self.plan = plan
        homes: dict[str, str] = {}
        self.cells = {
            name: _read(RunFolder(out / name), cell, homes) for name, cell in plan.cells.items()
        }

    def of(self, entry: Entry) -> list[CellResult]:
        return [self.cells[name] for name in entry.cells]

    def records(self, entry: Entry) -> list[Record]:
        return [record for cell in self.of(entry) for record in cell.records]

    def planned(self, entry: Entry) -> int:
        return sum(cell.planned for cell in self.of(entry))

    def state(self, entry: Entry) -> str:
        states = {cell.state for cell in self.of(entry)}
        return next(s for s in ("failed", "not run", "unfinished", "finished") if s in states)

    def sample(self, entry: Entry, score: str) -> Sample:
        return {
            ((cell.data, record.name), cell.seed): value
            for cell in self.of(entry)
            for record in cell.records
            if (value := score_of(record, score)) is not None
        }


def score_of(record: Record, score: str) -> float | None:
    """A score, `steps`, `seconds`, a fact such as `parameters`, or a reading of a curve.

    For the curve of `psnr`, the readings are `peak_psnr`, `drop_psnr` (from the peak to the end)
    and `early_psnr` (a tenth of the way through).
    """
    known = {**record.facts, "steps": record.steps, "seconds": record.seconds, **record.scores}
    if isinstance(known.get(score), int | float):
        return float(known[score])
    reading, _, metric = score.partition("_")
    curve = {row["step"]: row[metric] for row in record.curves if metric in row}
    steps, values = list(curve), list(curve.values())
    if curve and reading in {"peak", "drop"}:
        return max(values) - (values[-1] if reading == "drop" else 0)
    return float(np.interp(steps[-1] / 10, steps, values)) if curve and reading == "early" else None


def _read(folder: RunFolder, cell: Cell, homes: dict[str, str]) -> CellResult:
    """`homes` keeps one path for each set of slices, so that data that has moved still pairs."""
    if cell.skipped:
        return CellResult(folder, problems=[f"Not run: {cell.skipped}."], state="not run")
    if cell.refused:
        return CellResult(folder, problems=[cell.refused], state="failed")
    if (identity := folder.identity()) is None:
        return CellResult(folder)
    records, failures = folder.records(identity), folder.failures()
    paths = _paths(folder)
    numbers = {name: f"slice {number}" for number, name in enumerate(identity.slices, 1)}
    private = [*paths.values(), *numbers, *{name.rpartition("/")[0] for name in numbers}]
    private.append(str(folder.path.parent.absolute()))
    problems = grouped(
        (numbers.get(f["name"], f["name"]), redacted(f["reason"], private)) for f in failures
    )
    whole = len(records) == len(identity.slices)
    state = "finished" if whole else "failed" if failures else "unfinished"
    seed = identity.settings["seed"]
    data = homes.setdefault(digest(identity.slices), paths.get("data.path", ""))
    unreadable, code = len(identity.unreadable), digest(identity.code)
    return CellResult(folder, records, len(numbers), seed, data, problems, state, unreadable, code)


def _paths(folder: RunFolder) -> dict[str, str]:
    file = folder.path / "config.yaml"
    loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
    leaves = flatten(yaml.load(file.read_bytes(), loader)) if file.exists() else {}
    return {key: value for key, value in leaves.items() if holds_path(key, value)}


def redacted(text: str, private: list[str]) -> str:
    """`text` without the `private` names, which can identify a patient."""
    names = "|".join(map(re.escape, sorted(private, key=len, reverse=True)))
    return re.sub(r"…(/…)+", "…", re.sub(rf"(?<![^\W_])({names})(?![^\W_])", "…", text))
