"""A sweep's numbers, laid out once for Markdown, LaTeX and the page."""

from dataclasses import dataclass

from dipexp.reporting import wording
from dipexp.reporting.claims import Verdict, judge
from dipexp.reporting.results import Results
from dipexp.reporting.statistics import Difference, difference, spread
from dipexp.runs.amounts import count
from dipexp.sweep.naming import label
from dipexp.sweep.plan import Entry, Table


@dataclass(frozen=True)
class Field:
    """One place of a grid."""

    text: str = ""
    detail: str = ""
    value: float | None = None
    """What colours it: higher is better. None for a place that cannot be compared."""

    def __str__(self) -> str:
        return f"{self.text} {self.detail}".strip()


@dataclass(frozen=True)
class Grid:
    title: str
    columns: list[str]
    rows: dict[str, list[Field]]
    signed: bool = False
    """Whether it holds differences, which are coloured about zero."""


@dataclass(frozen=True)
class Sheet:
    table: Table
    grids: list[Grid]
    verdicts: list[Verdict]


LEGEND = (
    "Each entry is the mean ± the standard deviation over slices; then that over seeds, and the "
    "published figure, where there are any. Differences are paired by slice and seed, with a 95% "
    "confidence interval."
)


def sheet(table: Table, results: Results) -> Sheet:
    def measured(score: str) -> bool:
        return any(results.sample(entry, score) for entry in table.entries)

    scores = [score for score in table.scores if measured(score)]
    if not scores:  # Nothing has finished, or there is no reference.
        scores = ["seconds"] if measured("seconds") else table.scores[:1]
    grids = [
        _grid(wording.title(s), table, {id(e): _mean(e, s, results) for e in table.entries})
        for s in scores
    ]
    base = baseline(table)
    for score in [score for score in scores if score.endswith(("psnr", "ssim"))]:
        gaps = {id(e): _gap(score, paired(e, table, score, results)) for e in table.entries}
        if any(gap.text for gap in gaps.values()):
            grids.append(
                _grid(f"{wording.title(score)}: difference from “{base}”", table, gaps, True)
            )
    return Sheet(table, grids, [judge(claim, table, results) for claim in table.claims])


def baseline(table: Table) -> str:
    if table.baseline and table.baseline in table.rows + table.columns:
        return table.baseline
    return table.rows[0] if len(table.rows) > 1 else table.columns[0]


def paired(entry: Entry, table: Table, score: str, results: Results) -> Difference | None:
    """`entry` less the baseline's entry in the same column, or in the same row."""
    base = baseline(table)
    place = (base, entry.column) if base in table.rows else (entry.row, base)
    other = next((e for e in table.entries if (e.row, e.column) == place and e is not entry), None)
    if other is None:
        return None
    return difference([results.sample(entry, score)], [results.sample(other, score)])


def remarks(results: Results) -> list[str]:
    """What a reader must know before trusting the tables."""
    plan, cells = results.plan, results.cells.values()
    records = [record for cell in cells for record in cell.records]
    slices = {(cell.data, record.name) for cell in cells for record in cell.records}
    lines = [
        f"{len(records)} of {count(sum(cell.planned for cell in cells), 'fit')} finished, "
        f"in {count(len(cells), 'cell')} on {count(len(slices), 'slice')}."
    ]
    if plan.paper:
        lines.append(f"After “{plan.paper}”. Its figures were measured on its own data.")
    if plan.protocol:
        lines.append(f"The protocol asks for {' '.join(plan.protocol)}")
    if plan.typed:
        lines.append(
            f"{'Changed from the protocol' if plan.name else 'Overrides'}: {' '.join(plan.typed)}"
        )
    if records and not any(cell.data for cell in cells):
        lines.append("The data is the built-in example, with simulated measurements.")
    if records and not any(record.scores for record in records):
        lines.append("There is no fully sampled reference, so there are no scores.")
    elif records and (absent := _absent_scores(results)):
        lines.append(f"No finished slice has the score {' or '.join(absent)}.")
    if len(sizes := {cell.planned for cell in cells} - {0}) > 1:
        lines.append(
            f"The cells do not all have the same slices: they have {min(sizes)} to {max(sizes)}."
        )
    if unreadable := max(cell.unreadable for cell in cells):
        lines.append(f"Left out of every cell, as unreadable: {count(unreadable, 'file')}.")
    if any(record.code != cell.code for cell in cells for record in cell.records):
        lines.append(
            "Some results were made by earlier code, and kept with accept_code_change=true."
        )
    return lines


def _absent_scores(results: Results) -> list[str]:
    tables = results.plan.tables
    return [
        score
        for score in dict.fromkeys(score for table in tables for score in table.scores)
        if not any(results.sample(entry, score) for table in tables for entry in table.entries)
    ]


def problems(results: Results) -> list[str]:
    return [
        f"{label(results.plan.cells[name].own) or 'The cell'}: {problem}"
        for name, cell in results.cells.items()
        for problem in cell.problems
    ]


def _grid(title: str, table: Table, fields: dict[int, Field], signed: bool = False) -> Grid:
    at = {(entry.row, entry.column): fields[id(entry)] for entry in table.entries}
    rows = {row: [at.get((row, column), Field()) for column in table.columns] for row in table.rows}
    if signed:
        rows = {row: line for row, line in rows.items() if any(field.text for field in line)}
    return Grid(title, table.columns, rows, signed)


def _mean(entry: Entry, score: str, results: Results) -> Field:
    found, state = spread(results.sample(entry, score)), results.state(entry)
    details = []
    if found and found.over_seeds is not None:
        details.append(f"seeds ± {wording.number(score, found.over_seeds)}")
    whole = found and found.count == results.planned(entry) and state == "finished"
    if found and not whole:
        details.append(f"only {found.count} of {results.planned(entry)}")
        details += [state] if state != "finished" else []
    if score in entry.published:
        details.append(f"paper {wording.number(score, entry.published[score])}")
    detail = f"({'; '.join(details)})" if details else ""
    if found is None:
        return Field("no score" if state == "finished" else state, detail)
    text = wording.number(score, found.mean)
    if found.over_slices is not None:
        text += f" ± {wording.number(score, found.over_slices)}"
    value = -found.mean if wording.lower_is_better(score) else found.mean
    return Field(text, detail, value if state == "finished" else None)


def _gap(score: str, found: Difference | None) -> Field:
    if found is None:
        return Field()
    text, _, detail = wording.gap(score, found).partition(" ")
    clear = found.interval and (found.interval[0] > 0 or found.interval[1] < 0)
    value = -found.mean if wording.lower_is_better(score) else found.mean
    return Field(text, detail, value if clear else None)
