"""A user's own mask and coil maps, which are fitted to a scan by their shape."""

import itertools
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dipexp.data.formats.arrays import arrays_in
from dipexp.data.source import PICTURE_SUFFIXES, blaming, locate
from dipexp.data.stored import Arranged, Stored, choose
from dipexp.errors import DataError

MAPS_NAMES = ("maps", "map", "smaps", "sens", "sens_maps", "sensitivities", "csm", "mps")
MAX_SETS = 4


def _stored(path: Path, usual: tuple[str, ...]) -> Stored:
    if path.suffix.lower() in PICTURE_SUFFIXES:
        from dipexp.data.pictures import read_picture

        grey = read_picture(path).mean(0)
        return Stored.of(grey > grey.max() / 2)
    arrays = arrays_in(path)
    names = choose(arrays, usual) if usual[0] not in arrays else [usual[0]]
    if len(names) != 1:
        raise DataError(f"it must hold one array of numbers, or one named {usual[0]!r}")
    return arrays[names[0]]


def read_mask(path: str, shape: tuple[int, int], transposed: bool = False) -> NDArray[np.bool_]:
    """(row, column), from a mask of the whole plane or of its lines."""
    with blaming(f"mask.path={path}"):
        stored = _stored(locate(path), ("mask",))
        return fit_mask(stored, shape, transposed)


def fit_mask(stored: Stored, shape: tuple[int, int], transposed: bool = False) -> NDArray[np.bool_]:
    rows, columns = shape
    sizes = tuple(size for size in stored.shape if size != 1)
    plane = (columns, rows) if transposed else shape
    if sizes not in ((columns,), (rows,), plane):
        raise DataError(
            f"a mask of shape {stored.shape} does not fit: it must be {plane} or ({columns},)"
        )
    values = stored.part().reshape(sizes)
    if not np.isfinite(values).all() or len(np.unique(values[values != 0])) != 1:
        raise DataError("a mask must be 1 where there is a sample and 0 elsewhere, and not all 0")
    if sizes == plane or stored.shape in ((plane[0], 1), (1, plane[1])):
        values = values if sizes == plane else values.reshape(stored.shape)
        values = values.T if transposed else values
    elif sizes != (columns,):
        values = values[:, None]
    return np.broadcast_to(values != 0, shape).copy()


def read_maps(
    path: str, count: int, shape: tuple[int, int, int], transposed: bool = False
) -> Callable[[int], NDArray[np.complex64]]:
    """A reader of (set, coil, row, column) for each of a scan's `count` slices.

    One more axis than a slice has holds slices where its length is the scan's, and else sets.
    """
    with blaming(f"coils.path={path}"):
        stored = _stored(locate(path), MAPS_NAMES)
        array, per_slice, sets = _arrange_maps(stored, count, shape, transposed)

    def read(index: int) -> NDArray[np.complex64]:
        with blaming(f"coils.path={path}"):
            maps = np.stack([array.plane(index * sets * per_slice + s) for s in range(sets)])
            if not np.isfinite(maps).all():
                raise DataError("the maps hold NaN or infinite values")
            return maps

    return read


def _arrange_maps(
    stored: Stored, count: int, shape: tuple[int, int, int], transposed: bool
) -> tuple[Arranged, bool, int]:
    plane = ["column", "row"] if transposed else ["row", "column"]
    coil = ["coil"] * (shape[0] > 1)
    pair = ["complex"] * (stored.real and stored.shape[-1] == 2 and shape[0] != 2)
    extra = sum(size != 1 for size in stored.shape) - len(plane + coil + pair)
    cores = [coil + plane, plane + coil]
    for core, leading in itertools.product(cores[:: -1 if stored.format == "BART" else 1], (1, 0)):
        slices = ["slice"] * extra
        names = (slices + core if leading else core + slices) + pair
        if not 0 <= extra <= 2:
            break
        remaining = iter(names)
        array = Arranged(stored, tuple(None if n == 1 else next(remaining) for n in stored.shape))
        sizes = array.sizes("slice")
        bart_sets = stored.format == "BART" and len(stored.shape) == 5
        per_slice = sizes[:1] == [count] and not bart_sets
        sets = array.size("slice") // (count if per_slice else 1)
        if array.shape == shape and sets <= MAX_SETS and len(sizes) <= 1 + per_slice:
            if count > 1 and not per_slice and sizes and not bart_sets:
                break  # These could as well be the maps of some of the slices.
            return array, per_slice, sets
    raise DataError(
        f"maps of shape {stored.shape} do not fit: the scan has {count} slice(s) of {shape}, "
        "as (coil, row, column)"
    )
