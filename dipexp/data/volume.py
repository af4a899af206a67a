"""What a format's reader hands over, before the steps that all formats share."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dipexp.errors import DataError

MIN_SIDE = 4
MAX_SIDE = 8192
MAX_COILS = 512
MAX_SLICE_SAMPLES = 2**28
MAX_SLICES = 1_000_000


class Plane(NamedTuple):
    """One slice as the file has it."""

    kspace: NDArray[np.complex64]
    acquired: NDArray[np.bool_] | None = None
    """None where the file does not say, and the zeros must tell."""
    calibration: NDArray[np.complex64] | None = None
    averages: float = 1.0


class Placement(NamedTuple):
    """Where a slice lies among its file's axes. The user's mask and maps lie likewise."""

    transposed: bool = False
    """Whether the file has its columns before its rows."""
    first_axis: int = 0
    """Which of a BART file's axes the plane starts at."""


AS_READ = Placement()


@dataclass(frozen=True)
class Geometry:
    """Sizes in millimetres, and places in DICOM's patient frame (left, posterior, superior)."""

    pixel: tuple[float, float]
    """From one row to the next, and from one column to the next."""
    thickness: float
    step: float
    """From one slice to the next."""
    places: int
    """Slices in one volume. Repetitions and contrasts bring further volumes."""
    centres: NDArray[np.float64] | None = None
    """(slice, 3): where the pixel at `size // 2` lies."""
    directions: NDArray[np.float64] | None = None
    """(slice, 2, 3): the unit vectors along which the row and the column index grow."""

    @classmethod
    def unknown(cls, count: int) -> "Geometry":
        return cls((1.0, 1.0), 1.0, 1.0, count)

    def place(self, index: int, size: tuple[int, ...]) -> tuple[NDArray[np.float64], ...]:
        """An image's first pixel and its two directions; an axial stack where none are known."""
        if self.centres is None or self.directions is None:
            centre = np.array([0, 0, index % self.places * self.step])
            directions = np.array([[0.0, 1, 0], [1, 0, 0]])
        else:
            centre, directions = self.centres[index], self.directions[index]
        return centre - (np.array(size) // 2 * self.pixel) @ directions, directions


@dataclass
class Volume:
    """Slices that are read on demand. No file stays open between reads."""

    format: str
    count: int
    shape: tuple[int, int, int]
    """(coil, row, column)"""
    read: Callable[[int], Plane]
    crop: tuple[int, int] | None = None
    encoded: tuple[range | None, range | None] = (None, None)
    """The rows and columns that the header says the scan spans."""
    noise: NDArray[np.complex128] | None = None
    """(coil, coil): the covariance of the noise scan."""
    noise_gain: float | None = None
    """The variance of the data's noise over the noise scan's, where both bandwidths are known."""
    peak: Callable[[], float | None] | None = None
    """Finds the peak of the volume's image without reading it all, where the file allows."""
    acquisition: str | None = None
    geometry: Geometry | None = None
    placement: Placement = AS_READ
    notes: list[str] = field(default_factory=list)


def middle_out(count: int) -> list[int]:
    """Slice indices, starting where there is most likely something to see."""
    return sorted(range(count), key=lambda index: abs(index - count // 2))


def check_limits(count: int, coils: int, *sides: int) -> None:
    """Refuse a size before anything is allocated for it."""
    matrix = "x".join(map(str, sides))
    if not all(MIN_SIDE <= side <= MAX_SIDE for side in sides):
        raise DataError(
            f"a {matrix} matrix is outside the limit of {MIN_SIDE} to {MAX_SIDE} a side"
        )
    if not 1 <= coils <= MAX_COILS:
        raise DataError(f"{coils} coils are outside the limit of 1 to {MAX_COILS}")
    if coils * sides[0] * sides[1] > MAX_SLICE_SAMPLES:
        raise DataError(f"{coils} coils of {matrix} pass the limit of {MAX_SLICE_SAMPLES} samples")
    if not 1 <= count <= MAX_SLICES:
        raise DataError(f"{count} slices are outside the limit of 1 to {MAX_SLICES}")
