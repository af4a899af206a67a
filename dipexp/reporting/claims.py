"""Whether a claim held, failed or is undecided on a sweep's data."""

from collections.abc import Sequence
from dataclasses import dataclass

from dipexp.reporting import wording
from dipexp.reporting.results import Results
from dipexp.reporting.statistics import difference
from dipexp.sweep.plan import Claim, Entry, Table, names_label


@dataclass(frozen=True)
class Verdict:
    says: str
    outcome: str
    """`held`, `failed` or `undecided`."""
    evidence: str


def judge(claim: Claim, table: Table, results: Results) -> Verdict:
    """A claim holds or fails only if its whole confidence interval says so."""
    score = claim.score or table.scores[0]
    above, below = _sides(claim, table)
    if min(len(above), len(below)) < (2 if claim.of == "range" else 1):
        return Verdict(claim.says, "undecided", "Its cells are not all in this sweep.")
    states = {results.state(entry) for entry in above + below} - {"finished"}
    if states:  # A slice that diverged or ran out of time is not a random one.
        return Verdict(claim.says, "undecided", f"Some of its cells: {', '.join(sorted(states))}.")
    samples = ([results.sample(entry, score) for entry in side] for side in (above, below))
    found = difference(next(samples), next(samples), claim.of)
    if found is None:
        return Verdict(claim.says, "undecided", "No slice has this score in all of its cells.")
    compared = " less ".join(_described(side, table) for side in (above, below))
    what = wording.title(score) + (", range across cells" if claim.of == "range" else "")
    evidence = f"{what}; {compared}: {wording.gap(score, found)}."
    if claim.margin:
        evidence += f" On a par means above -{wording.number(score, claim.margin)}."
    if found.interval is None:
        return Verdict(claim.says, "undecided", f"{evidence} That takes two slices or seeds.")
    low, high = (end + claim.margin for end in found.interval)
    return Verdict(
        claim.says, "held" if low > 0 else "failed" if high < 0 else "undecided", evidence
    )


def _sides(claim: Claim, table: Table) -> tuple[list[Entry], list[Entry]]:
    """The entries of each side. Along an axis that neither names, both get the same labels."""
    sides = [_selected(names, table) for names in (claim.above, claim.below)]
    for axis in ("row", "column"):
        if not any(axis in names for names in (claim.above, claim.below)):
            common = set.intersection(*({getattr(e, axis) for e in side} for side in sides))
            sides = [[e for e in side if getattr(e, axis) in common] for side in sides]
    return sides[0], sides[1]


def _selected(names: dict[str, list[str]], table: Table) -> list[Entry]:
    return [
        entry
        for entry in table.entries
        if all(
            any(names_label(name, getattr(entry, axis)) for name in names[axis]) for axis in names
        )
    ]


def _described(side: Sequence[Entry], table: Table) -> str:
    parts = []
    for axis, everything in (("row", table.rows), ("column", table.columns)):
        labels = list(dict.fromkeys(getattr(entry, axis) for entry in side))
        if len(labels) < len(everything):
            parts.append(" / ".join(labels))
    return f"“{' at '.join(parts) or 'all'}”"
