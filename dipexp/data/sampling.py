"""What a pattern of samples means: what was measured, what is padding, what can calibrate."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dipexp.grid import middle

Mask = NDArray[np.bool_]


def measured(kspace: NDArray[Any]) -> Mask:
    """Where any coil is not zero, and where a zero is a reading rounded to a whole number.

    Readings that round to zero are always outnumbered by those that round to one step beside
    it, while the holes of a mask are not. So that count tells the two apart, at any scale.
    And no mask leaves out as little as one sample in a hundred.
    """
    nonzero = np.asarray(kspace.any(0))
    lines = whole_lines(nonzero)
    holes = int(lines.sum() - nonzero.sum())
    if holes:
        largest = np.maximum(abs(kspace.real), abs(kspace.imag)).max(0)[nonzero]
        if holes < max((largest == largest.min()).sum(), largest.size / 100):
            return lines
    return nonzero


def above_rounding(kspace: NDArray[Any]) -> Mask | None:
    """The samples of a scan whose zeros a Fourier transform has turned into rounding errors.

    None unless much of k-space is that faint, with a wide gap in size to all the rest.
    """
    level = abs(kspace).max(0)
    centre = level[
        middle(len(level), min(len(level), 9)), middle(level.shape[1], min(level.shape[1], 5))
    ]
    floor = 3e-7 * float(centre.max())
    live = level > floor
    if not (centre.min() > floor and live.mean() < 0.6 and np.isfinite(level).all()):
        return None
    return live if level[~live].any() and np.quantile(level[live], 0.05) > 10 * floor else None


def whole_lines(mask: Mask) -> Mask:
    """Where a row that has any sample crosses a column that has any."""
    return np.asarray(mask.any(1, keepdims=True) & mask.any(0, keepdims=True))


def support_of(acquired: Mask, encoded: tuple[range | None, range | None] = (None, None)) -> Mask:
    """Everything but padding. `encoded` holds the rows and columns that a header says it spans."""
    rows, columns = np.asarray(acquired.any(1)), np.asarray(acquired.any(0))
    if not rows.any():
        return np.ones_like(acquired)
    scattered = not acquired[np.ix_(rows, columns)].all()
    return _span(rows, scattered, encoded[0])[:, None] & _span(columns, scattered, encoded[1])


def _span(sampled: Mask, scattered: bool, encoded: range | None) -> Mask:
    size, lines = len(sampled), np.flatnonzero(sampled)
    before, after = int(lines[0]), size - 1 - int(lines[-1])
    gap = int(np.diff(lines).max(initial=1)) - 1
    if gap or scattered:  # A mask may skip its outermost lines, which makes no padding of them.
        if encoded is not None:
            before = min(before, max(encoded.start, 0))
            after = min(after, max(size - encoded.stop, 0))
        elif min(before, after) > 1.5 * gap + 2:
            before = after = min(before, after)
        else:
            before = after = 0
    narrow, wide = sorted((before, after))
    slack = max(min(wide / 4, 0.06 * (size - before - after)), 2 if narrow else 1)
    if wide - narrow > slack:  # Partial Fourier: the wider band's excess is there to be filled in.
        before = after = narrow
    span = np.zeros(size, bool)
    span[before : size - after] = True
    return span


def calibration_size(acquired: Mask) -> tuple[int, int]:
    """Rows and columns of a fully sampled block about the centre, grown as far as it goes."""
    size, grown = [0, 0], True
    while grown:
        grown = False
        for axis in (0, 1):
            trial = [max(side, 1) for side in size]
            trial[axis] = size[axis] + 1
            block = tuple(map(middle, acquired.shape, trial))
            if trial[axis] <= acquired.shape[axis] and acquired[block].all():
                size, grown = trial, True
    return size[0], size[1]
