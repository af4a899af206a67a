"""What a run says when it ends."""

from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean

from dipexp.runs.amounts import count, duration
from dipexp.runs.folder import Record

_SCORES = {
    "psnr": ("PSNR", ".2f"),
    "ssim": ("SSIM", ".4f"),
    "masked_psnr": ("masked PSNR", ".2f"),
    "masked_ssim": ("masked SSIM", ".4f"),
}
_MOST_NOTES = 12


def summary(records: list[Record], total: int) -> list[str]:
    done = count(total, "slice") if len(records) == total else f"{len(records)} of {total} slices"
    lines = [f"Reconstructed {done} in {duration(sum(r.seconds for r in records))}."]
    notes = _names_by_text((record.name, note) for record in records for note in record.notes)
    for note, names in sorted(notes.items(), key=lambda item: -len(item[1]))[:_MOST_NOTES]:
        lines.append(note if len(names) == len(records) else f"{_who(names)}: {note}")
    if len(notes) > _MOST_NOTES:
        lines.append(f"result.json holds {len(notes) - _MOST_NOTES} more notes.")
    if facts := _facts(records):
        lines.append(facts)
    return lines + _scores(records)


def grouped(failures: Iterable[tuple[str, str]]) -> list[str]:
    """One line for each reason, from (name, reason) pairs."""
    lines = []
    for reason, names in _names_by_text(failures).items():
        who = _who(names)
        lines.append(reason if who in reason else f"{who}: {reason}")
    return lines


def _names_by_text(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    names = defaultdict(list)
    for name, text in pairs:
        names[text].append(name)
    return names


def _who(names: list[str]) -> str:
    first, *others = names
    return f"{first} and {len(others)} more" if others else first


def _facts(records: list[Record]) -> str:
    values = defaultdict(list)
    for record in records:
        for name, value in record.facts.items():
            values[name.replace("_", " ")].append(value)
    parts = []
    for name, found in values.items():
        if any(isinstance(value, str) for value in found):
            text = " or ".join(sorted(set(map(str, found)))[:3])
        else:
            ends = (
                f"{v:.3g}" if isinstance(v, float) else f"{v:,}" for v in (min(found), max(found))
            )
            text = " to ".join(dict.fromkeys(ends))
        parts.append(f"{name}: {text}")
    return "; ".join(parts)


def _scores(records: list[Record]) -> list[str]:
    if not any(record.scores for record in records):
        return []
    rows = [[""], ["zero-filled"], ["reconstruction"]]
    partial = []
    for name, (title, form) in _SCORES.items():
        if not (scored := [record for record in records if name in record.scores]):
            continue
        plain = [record.zero_filled[name] for record in scored if name in record.zero_filled]
        rows[0].append(title)
        rows[1].append(format(fmean(plain), form) if len(plain) == len(scored) else "")
        rows[2].append(format(fmean(record.scores[name] for record in scored), form))
        if len(scored) < len(records):
            partial.append(
                f"{title} is the mean of the {count(len(scored), 'slice')} that have it."
            )
    table = [f"{row[0]:15}" + "".join(f"{text:>13}" for text in row[1:]) for row in rows]
    return ["", *table, *partial, ""]
