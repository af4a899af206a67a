"""Which slices of which scans a run reconstructs."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from dipexp.data.scan import Scan
from dipexp.errors import ConfigError, DataError
from dipexp.rules import NULL, either, whole


def select(data: Mapping[str, Any], scans: Sequence[Scan]) -> list[tuple[Scan, int]]:
    """Apply `acquisition`, then `slices`, then `count` of a run's `data` group, in file order.

    Scans differ in length, so an index need only exist in one of them.
    """
    kinds, slices = data.get("acquisition"), data.get("slices")
    count = either(whole(1), NULL).check("data.count", data.get("count"))
    seed = either(whole(0), NULL).check("data.draw_seed", data.get("draw_seed")) or 0
    kept = list(scans)
    if kinds:
        wanted = [str(kind) for kind in _listed(kinds)]
        kept = [scan for scan in scans if scan.acquisition in (None, *wanted)]
        if scans and not kept:
            found = ", ".join(sorted({str(scan.acquisition) for scan in scans}))
            raise DataError(f"no scan is of data.acquisition=[{','.join(wanted)}]; found {found}")
    picks = [slice(None)] if slices is None else [_pick(part) for part in _listed(slices)]
    longest = max(map(len, kept), default=0)
    if kept and not (picks and all(range(longest)[pick] for pick in picks)):
        raise DataError(f"data.slices={slices} is out of range: slices run from 0 to {longest - 1}")
    chosen = [
        (scan, index)
        for scan in kept
        for index in sorted({index for pick in picks for index in range(len(scan))[pick]})
    ]
    if count is None or count >= len(chosen):
        return chosen
    drawn = np.random.default_rng(seed).permutation(len(chosen))[:count]
    return [chosen[number] for number in sorted(drawn)]


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _pick(part: Any) -> slice:
    """An index or a range, with Python's meaning."""
    text = str(part).replace(" ", "")
    if re.fullmatch(r"-?\d+", text):
        return slice(int(text), int(text) + 1 or None)
    if re.fullmatch(r"(-?\d+)?:(-?\d+)?(:0*[1-9]\d*)?", text):
        return slice(*(int(bound) if bound else None for bound in text.split(":")))
    raise ConfigError(f"data.slices={part} must be like 3, [0,1] or 10:20")
