"""`sweep.json`: a sweep's cells and the tables that they fill. A report needs nothing else."""

from dataclasses import asdict, dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path

from dipexp.runs.stored import read_json, write_json


@dataclass(frozen=True)
class Cell:
    """One run folder."""

    own: dict[str, str]
    """The overrides that are this cell's, and not the whole sweep's."""
    skipped: str = ""
    """Why it is not run, where that is no fault."""
    refused: str = ""
    """Why it cannot be run."""


@dataclass(frozen=True)
class Entry:
    """One place in a table."""

    row: str
    column: str
    cells: list[str]
    """One for each seed."""
    published: dict[str, float] = field(default_factory=dict)


def names_label(name: str, label: str) -> bool:
    """Whether `name`, in which `*` is any text, is `label` or one of its comma-separated parts."""
    return name == label or any(fnmatchcase(part, name) for part in label.split(", "))


@dataclass(frozen=True)
class Claim:
    """That `score` is higher in the entries `above` than in those `below`."""

    says: str
    above: dict[str, list[str]]
    """Names for its `row`s, its `column`s or both. An axis that is left out counts in full."""
    below: dict[str, list[str]]
    score: str = ""
    """By default, the table's first."""
    of: str = "mean"
    """What is compared: the `mean` of each side's entries, or their `range`."""
    margin: float = 0.0
    """How far below still counts, for a claim that two things are on a par."""


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[str]
    columns: list[str]
    entries: list[Entry]
    scores: list[str]
    curves: list[str]
    baseline: str = ""
    """The row or column that the others are compared with; by default, the first."""
    claims: list[Claim] = field(default_factory=list)


@dataclass(frozen=True)
class Plan:
    name: str
    """The value of `sweep=`; empty for a grid."""
    title: str
    paper: str
    protocol: list[str]
    """The overrides that the sweep file gives every cell."""
    typed: list[str]
    """The user's overrides that bear on results, without their paths."""
    swept: list[str]
    """The keys that the user has given several values."""
    cells: dict[str, Cell]
    tables: list[Table]

    def save(self, out: Path) -> None:
        write_json(out / "sweep.json", asdict(self))

    @staticmethod
    def load(out: Path) -> "Plan | None":
        if (stored := read_json(out / "sweep.json")) is None:
            return None
        stored["cells"] = {name: Cell(**cell) for name, cell in stored["cells"].items()}
        for table in stored["tables"]:
            table["entries"] = [Entry(**entry) for entry in table["entries"]]
            table["claims"] = [Claim(**claim) for claim in table["claims"]]
        stored["tables"] = [Table(**table) for table in stored["tables"]]
        return Plan(**stored)

    def places(self) -> dict[tuple[str, str, str], list[str]]:
        """The cells at each table's title, row and column."""
        return {(t.title, e.row, e.column): e.cells for t in self.tables for e in t.entries}

    def keeping(self, earlier: "Plan", kept: set[str]) -> "Plan":
        """This plan with the `kept` cells of an earlier one, each in its old place."""
        tables = {table.title: table for table in self.tables}
        for old in earlier.tables:
            new = tables.get(old.title, replace(old, entries=[]))
            places = {(entry.row, entry.column): entry for entry in new.entries}
            for entry in old.entries:
                if cells := [name for name in entry.cells if name in kept]:
                    now = places.get((entry.row, entry.column), replace(entry, cells=[]))
                    places[entry.row, entry.column] = replace(now, cells=now.cells + cells)
            if places:
                rows = _union(old.rows, new.rows, {row for row, _ in places})
                columns = _union(old.columns, new.columns, {column for _, column in places})
                entries = [places[place] for place in product(rows, columns) if place in places]
                tables[old.title] = replace(new, rows=rows, columns=columns, entries=entries)
        order = dict.fromkeys(table.title for table in earlier.tables + self.tables)
        return replace(
            self,
            cells=self.cells | {name: earlier.cells[name] for name in sorted(kept)},
            tables=[tables[title] for title in order if title in tables],
        )


def _union(old: list[str], new: list[str], used: set[str]) -> list[str]:
    """The `used` labels, in the order of whichever list has more of them."""
    longer, shorter = sorted((old, new), key=len, reverse=True)
    return [text for text in dict.fromkeys(longer + shorter) if text in used]
