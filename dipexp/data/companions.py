"""A user's own mask and coil maps, which are fitted to a scan by their shape."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dipexp.data.formats.arrays import arrays_in
from dipexp.data.source import PICTURE_SUFFIXES, blaming, locate
from dipexp.data.stored import Arranged, Stored, choose
from dipexp.data.volume import AS_READ, Placement
from dipexp.errors import DataError

MAPS_NAMES = ("maps", "map", "smaps", "sens", "sens_maps", "sensitivities", "csm", "mps")
MAX_SETS = 4
SETS = "partition"
"""The axis that holds the sets of maps, since `Arranged.plane` takes an index along it."""
BART_SETS_AXIS = 4


def _stored(path: Path, usual: tuple[str, ...]) -> Stored:
    if path.suffix.lower() in PICTURE_SUFFIXES:
        from dipexp.data.pictures import read_picture

        grey = read_picture(path).mean(0)
        return Stored.of(grey > grey.max() / 2)
    arrays = arrays_in(path, usual)
    names = choose(arrays, usual) if usual[0] not in arrays else [usual[0]]
    if len(names) != 1:
        raise DataError(f"it must hold one array of numbers, or one named {usual[0]!r}")
    return arrays[names[0]]


def read_mask(path: str, shape: tuple[int, int], place: Placement = AS_READ) -> NDArray[np.bool_]:
    """(row, column), from a mask of the whole plane or of its lines."""
    with blaming(f"mask.path={path}"):
        return fit_mask(_stored(locate(path), ("mask",)), shape, place)


def fit_mask(stored: Stored, shape: tuple[int, int], place: Placement) -> NDArray[np.bool_]:
    rows, columns = shape
    sizes = tuple(size for size in stored.shape if size != 1)
    plane = (columns, rows) if place.transposed else shape
    if sizes not in ((columns,), (rows,), plane):
        raise DataError(
            f"a mask of shape {stored.shape} does not fit: it must be {plane} or ({columns},)"
        )
    values = stored.part().reshape(sizes)
    if not np.isfinite(values).all() or len(np.unique(values[values != 0])) != 1:
        raise DataError("a mask must be 1 where there is a sample and 0 elsewhere, and not all 0")
    lines = (*stored.shape, 1)[place.first_axis :][:2] if stored.format == "BART" else stored.shape
    if sizes == plane or lines in ((plane[0], 1), (1, plane[1])):
        values = values if sizes == plane else values.reshape(lines)
        values = values.T if place.transposed else values
    elif sizes != (columns,):
        values = values[:, None]
    return np.broadcast_to(values != 0, shape).copy()


def read_maps(
    path: str, count: int, shape: tuple[int, int, int], place: Placement
) -> Callable[[int], NDArray[np.complex64]]:
    """A reader of (set, coil, row, column) for each of a scan's `count` slices.

    One more axis than a slice has holds slices, or sets if the scan is a single slice.
    """
    with blaming(f"coils.path={path}"):
        array = _arrange_maps(_stored(locate(path), MAPS_NAMES), count, shape, place)

    def read(index: int) -> NDArray[np.complex64]:
        with blaming(f"coils.path={path}"):
            number = index if "slice" in array.axes else 0
            maps = np.stack([array.plane(number, n) for n in range(array.size(SETS))])
            if not np.isfinite(maps).all():
                raise DataError("the maps hold NaN or infinite values")
            return maps

    return read


def _arrange_maps(
    stored: Stored, count: int, shape: tuple[int, int, int], place: Placement
) -> Arranged:
    sizes, bart = stored.shape, stored.format == "BART"
    fixed: dict[int, str | None] = {axis: None for axis, size in enumerate(sizes) if size == 1}
    if stored.real and sizes[-1] == 2 and shape[0] != 2:
        fixed[len(sizes) - 1] = "complex"
    outer = ["slice"] * (count > 1)
    if bart and len(sizes) > BART_SETS_AXIS and 1 < sizes[BART_SETS_AXIS] <= MAX_SETS:
        fixed[BART_SETS_AXIS] = SETS
    else:
        outer.append(SETS)
    plane = ["column", "row"] if place.transposed else ["row", "column"]
    coil = ["coil"] * (shape[0] > 1)
    extra = len(sizes) - len(fixed) - len(plane + coil)
    cores = [plane + coil, coil + plane] if bart else [coil + plane, plane + coil]
    for core in cores if 0 <= extra <= len(outer) else ():
        for names in map(iter, (outer[:extra] + core, core + outer[:extra])):
            axes = tuple(fixed[n] if n in fixed else next(names) for n in range(len(sizes)))
            array = Arranged(stored, axes)
            sets, slices = array.size(SETS), array.size("slice")
            if array.shape == shape and sets <= MAX_SETS and slices in (1, count):
                return array
    raise DataError(
        f"maps of shape {stored.shape} do not fit: the scan has {count} slice(s) of {shape}, "
        "as (coil, row, column)"
    )
