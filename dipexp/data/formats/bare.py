"""Reading a bare array as a scan."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dipexp.data.domain import guess_domain, to_kspace
from dipexp.data.formats.arrays import Stored, choose, joined
from dipexp.data.fourier import PLANE, ifft
from dipexp.data.hybrid import Hybrid
from dipexp.data.layout import Axes, guess_axes, named_axes, spelled
from dipexp.data.options import Options
from dipexp.data.volume import Plane, Volume, check_limits, middle_out
from dipexp.errors import DataError

KSPACE_NAMES = ("kspace", "k_space", "ksp", "kdata", "kspace_data")
DOMAIN_WORDS = {
    "kspace": "centred k-space",
    "image": "coil images",
    "corner": "k-space with its centre in the corner",
    "fft": "the plain FFT of coil images",
}


@dataclass(frozen=True)
class Arranged:
    """A stored array with named axes."""

    stored: Stored
    axes: Axes

    def sizes(self, name: str) -> list[int]:
        return [n for n, axis in zip(self.stored.shape, self.axes, strict=True) if axis == name]

    def size(self, name: str) -> int:
        return math.prod(self.sizes(name))

    @property
    def shape(self) -> tuple[int, int, int]:
        return self.size("coil"), self.size("row"), self.size("column")

    def plane(self, number: int, partition: int = 0) -> NDArray[np.complex64]:
        """(coil, row, column). Of several slice axes, the last varies fastest."""
        place = iter(np.unravel_index(number, self.sizes("slice") or [1]))
        fixed = {None: 0, "partition": partition}
        index = tuple(
            int(next(place)) if axis == "slice" else fixed.get(axis, slice(None))
            for axis in self.axes
        )
        kept = [axis for axis in self.axes if axis not in (*fixed, "slice")]
        order = [kept.index(axis) for axis in ("complex", "coil", "row", "column") if axis in kept]
        values = self.stored.part(index).transpose(order)
        if "complex" in kept:
            values = joined(*values)
        with np.errstate(over="ignore", invalid="ignore"):  # Infinities are reported later.
            return np.array(values, np.complex64, order="C").reshape(self.shape)


def read_arrays(arrays: dict[str, Stored], options: Options) -> Volume:
    """Read the array that `data.key` names, or the only one that can be meant."""
    listing = ", ".join(f"{name!r} {array.shape}" for name, array in list(arrays.items())[:12])
    if list(arrays) == [""]:
        return read_array(arrays[""], options)
    if options.key is not None:
        names = [name for name in arrays if name in (options.key.strip("/"), _slashed(options.key))]
        if not names:
            raise DataError(f"data.key={options.key} is not among its arrays: {listing or 'none'}")
    else:
        names = choose(arrays, KSPACE_NAMES)
        if len(names) > 1:
            names = [name for name in names if not arrays[name].real] or names
    if not names:
        raise DataError("it holds no array of numbers (pickled objects are never loaded)")
    if len(names) > 1:
        raise DataError(f"it holds {listing}; name the scan, as in data.key={names[0]}")
    return read_array(arrays[names[0]], options, names[0])


def _slashed(key: str) -> str:
    return key.replace(".", "/")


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

    domain = options.domain
    if domain == "auto":
        planes = (array.plane(number, partitions // 2) for number in middle_out(count))
        probe = next((plane for plane in planes if plane.any()), None)
        real = stored.real and "complex" not in axes
        domain = "kspace" if probe is None else guess_domain(probe, real)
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
        kspace = to_kspace(array.plane(number), domain, PLANE)
        return Plane(kspace, np.ones(kspace.shape[1:], bool) if domain == "image" else None)

    transposed = axes.index("column") < axes.index("row")
    notes = [note] + ["The image is saved with the readout along its rows."] * transposed
    return Volume(stored.format, count, array.shape, read, transposed=transposed, notes=notes)


def _cut(array: Arranged, domain: str) -> Callable[[int], Plane]:
    coils, rows, columns = array.shape

    @cache
    def hybrid(number: int) -> Hybrid:
        def partition(z: int) -> NDArray[Any]:
            return ifft(to_kspace(array.plane(number, z), domain, (-2,)), (-2,))

        return Hybrid(partition, rows, (coils, columns, array.size("partition")))

    def read(index: int) -> Plane:
        kspace = to_kspace(hybrid(index // rows)[index % rows], domain, PLANE)
        return Plane(kspace, np.ones(kspace.shape[1:], bool) if domain == "image" else None)

    return read


def _bart_axes(shape: tuple[int, ...]) -> Axes:
    """BART has three spatial axes, then the coils; whatever follows is counted as slices."""
    spatial = [size for size in shape[:3] if size > 1]
    if len(spatial) < 2:
        return guess_axes(shape, real=False)
    if len(spatial) == 3 and math.prod(shape[3:]) == 1 and 2 * shape[2] <= min(shape[:2]):
        raise DataError(
            f"the third axis of {shape} could be coils or BART's partitions; "
            "say data.axes=[row,column,coil] or data.axes=[row,column,partition]"
        )
    names = iter(("row", "column", "partition"))
    return tuple(
        None if size == 1 else next(names) if axis < 3 else "coil" if axis == 3 else "slice"
        for axis, size in enumerate(shape)
    )
