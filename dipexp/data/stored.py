"""An array that is read a part at a time, whichever file holds it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dipexp.data.layout import Axes
from dipexp.errors import DataError

type Index = tuple[int | slice, ...]


@dataclass(frozen=True)
class Stored:
    """Its axes are in the order that its author saw."""

    format: str
    shape: tuple[int, ...]
    get: Callable[[Index], NDArray[Any]]

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Stored":
        check_numbers(array.dtype)
        return cls("array", array.shape, lambda index: array[index])

    def part(self, index: Index = ()) -> NDArray[Any]:
        """The values at `index`, with a compound of two fields turned into complex numbers."""
        values = np.asarray(self.get(index + (slice(None),) * (len(self.shape) - len(index))))
        if names := values.dtype.names:
            real, imaginary = sorted(names, key=lambda name: name.lower().startswith("i"))
            return _joined(values[real], values[imaginary])
        return values

    @property
    def real(self) -> bool:
        return not np.iscomplexobj(self.part((slice(0, 1),) * len(self.shape)))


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
            values = _joined(*values)
        with np.errstate(over="ignore", invalid="ignore"):  # Infinities are reported later.
            return np.array(values, np.complex64, order="C").reshape(self.shape)


def _joined(real: NDArray[Any], imaginary: NDArray[Any]) -> NDArray[Any]:
    values = np.empty(real.shape, np.result_type(real.dtype, np.complex64))
    values.real, values.imag = real, imaginary
    return values


def choose(arrays: dict[str, Stored], usual: tuple[str, ...]) -> list[str]:
    """The arrays that could be meant: those with a `usual` name, or else all of any size."""
    large = [name for name, array in arrays.items() if sum(n > 1 for n in array.shape) > 1]
    named = [name for name in large if is_named(name, usual)]
    return named or large or list(arrays)


def is_named(name: str, usual: Sequence[str]) -> bool:
    """In any case, and within any group or struct."""
    return name.rpartition("/")[2].lower() in usual


def check_numbers(dtype: np.dtype[Any]) -> None:
    if not are_numbers(dtype):
        raise DataError(f"it holds {'pickled objects' if dtype.hasobject else dtype}, not numbers")


def are_numbers(dtype: np.dtype[Any]) -> bool:
    if dtype.names:
        initials = sorted(name[0].lower() for name in dtype.names)
        return initials == ["i", "r"] and all(dtype[name].kind in "iuf" for name in dtype.names)
    return dtype.kind in "biufc"
