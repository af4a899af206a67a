"""Reading a bare array as a scan."""

import math
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dipexp.data.companions import MAPS_NAMES, read_mask
from dipexp.data.domain import guess_domain, peaks_at_centre, to_kspace
from dipexp.data.formats.arrays import arrays_in
from dipexp.data.fourier import PLANE, ifft, power
from dipexp.data.hybrid import Hybrid
from dipexp.data.layout import Axes, guess_axes, named_axes, spelled
from dipexp.data.options import Options
from dipexp.data.sampling import above_rounding
from dipexp.data.stored import Arranged, Stored, choose, is_named
from dipexp.data.volume import MIN_SIDE, Placement, Plane, Volume, check_limits, middle_out
from dipexp.errors import DataError

KSPACE_NAMES = ("kspace", "k_space", "ksp", "kdata", "kspace_data")
DOMAIN_WORDS = {
    "kspace": "centred k-space",
    "image": "coil images",
    "corner": "k-space with its centre in the corner",
    "fft": "the plain FFT of coil images",
    "fftshift": "the shifted FFT of coil images",
}


def read_bare(path: Path, options: Options) -> Volume:
    """Read the array that `data.key` names, or the only one that can be meant."""
    arrays = arrays_in(path, [options.key] if options.key else KSPACE_NAMES)
    listing = ", ".join(f"{name!r} {array.shape}" for name, array in list(arrays.items())[:12])
    if list(arrays) == [""]:
        return read_array(arrays[""], options)
    if options.key is not None:
        names = [name for name in arrays if name in (options.key, options.key.replace(".", "/"))]
        if not names:
            raise DataError(f"data.key={options.key} is not among its arrays: {listing or 'none'}")
    else:
        names = choose(arrays, KSPACE_NAMES)
        if len(names) > 1:
            names = [n for n in names if not (arrays[n].real or is_named(n, MAPS_NAMES))] or names
    if not names:
        raise DataError(
            "it holds no array of numbers (cell arrays and pickled objects are not read)"
        )
    if len(names) > 1:
        raise DataError(f"it holds {listing}; name the scan, as in data.key={names[0]}")
    return read_array(arrays[names[0]], options, names[0])


def read_array(stored: Stored, options: Options, key: str = "", axes: Axes = ()) -> Volume:
    """`axes` is the format's own order, if it has one."""
    if 0 in stored.shape:
        raise DataError(f"its array of shape {stored.shape} is empty")
    if options.axes:
        axes = named_axes(stored.shape, options.axes)
    elif not axes:
        bart = stored.format == "BART"
        axes = _bart_axes(stored.shape) if bart else guess_axes(stored.shape, stored.real)
    array = Arranged(stored, axes)
    if "complex" in axes and (array.size("complex") != 2 or not stored.real):
        raise DataError(f"{spelled(axes)} needs real numbers, and a complex axis of length 2")
    count, partitions = array.size("slice"), array.size("partition")
    check_limits(count, *array.shape, *[partitions] * (partitions > 1))

    place = Placement(
        transposed=axes.index("column") < axes.index("row"),
        first_axis=int(stored.format == "BART" and axes[:2] == (None, "row")),
    )
    domain = _domain(array, options, place) if options.domain == "auto" else options.domain
    note = (
        f"Read {f'{key!r} ' if key else ''}{'x'.join(map(str, stored.shape))} as "
        f"{DOMAIN_WORDS[domain]}: data.domain={domain} {spelled(axes)}."
    )
    if partitions > 1:
        coils, rows, columns = array.shape
        notes = [note, f"Cut the 3-D scan into {rows} slices along its readout."]
        shape = (coils, columns, partitions)
        return Volume(stored.format, count * rows, shape, _cut(array, domain), notes=notes)

    def read(number: int) -> Plane:
        return _plane(array.plane(number), domain)

    notes = [note] + ["The image is saved with the readout along its rows."] * place.transposed
    return Volume(stored.format, count, array.shape, read, placement=place, notes=notes)


def _domain(array: Arranged, options: Options, place: Placement) -> str:
    """Judge by a plane near the middle, which also shows up most wrong guesses of the axes."""
    partitions, mask = array.size("partition"), None
    if options.mask_path and partitions == 1:
        mask = read_mask(options.mask_path, array.shape[1:], place)
    for number in middle_out(array.size("slice")):
        if (probe := array.plane(number, partitions // 2)).any():
            break
    else:
        return "kspace"
    try:
        domain = guess_domain(probe, array.stored.real and "complex" not in array.axes, mask)
    except DataError as error:
        raise DataError(f"read as {spelled(array.axes)}, {error}") from None
    if partitions > 1 and domain == "kspace" and not options.axes:
        outer = max(power(array.plane(number, partitions * n // 4)).sum() for n in (0, 1, 3))
        if 3 * outer > power(probe).sum() and peaks_at_centre(power(probe)):
            stack = tuple("slice" if axis == "partition" else axis for axis in array.axes)
            raise DataError(
                f"its partitions have no centre of k-space; say {spelled(stack)} if they are "
                f"slices, or {spelled(array.axes)} if it is a 3-D scan"
            )
    return domain


def _plane(values: NDArray[np.complex64], domain: str) -> Plane:
    kspace = to_kspace(values, domain, PLANE)
    acquired = above_rounding(kspace)
    if acquired is None and domain == "image":
        acquired = np.ones(kspace.shape[1:], bool)
    return Plane(kspace, acquired)


def _cut(array: Arranged, domain: str) -> Callable[[int], Plane]:
    coils, rows, columns = array.shape

    @cache
    def hybrid(number: int) -> Hybrid:
        def partition(z: int) -> NDArray[Any]:
            return ifft(to_kspace(array.plane(number, z), domain, (-2,)), (-2,))

        return Hybrid(partition, rows, (coils, columns, array.size("partition")))

    return lambda index: _plane(hybrid(index // rows)[index % rows], domain)


def _bart_axes(shape: tuple[int, ...]) -> Axes:
    """BART has three spatial axes, then the coils; whatever follows is counted as slices."""
    spatial = [size for size in shape[:3] if size > 1]
    numpys_order = len(shape) == 4 and 2 * shape[1] <= min(shape[2:])
    if len(spatial) < 2 or (numpys_order and shape[1] > 1):
        return guess_axes(shape, real=False)
    if len(spatial) == 3 and math.prod(shape[3:]) == 1 and 2 * shape[2] <= min(shape[:2]):
        raise DataError(
            f"the third axis of {shape} could be coils or BART's partitions; "
            "say data.axes=[row,column,coil] or data.axes=[row,column,partition]"
        )
    names = iter(("row", "column", "partition" if spatial[-1] >= MIN_SIDE else "slice"))
    return tuple(
        None if size == 1 else next(names) if axis < 3 else "coil" if axis == 3 else "slice"
        for axis, size in enumerate(shape)
    )
