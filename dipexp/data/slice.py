"""What every reader returns."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Slice:
    """One slice of Cartesian k-space. Arrays are centred, with zero frequency at `size // 2`.

    Columns are the phase-encode axis wherever the file tells which axis that is.
    """

    name: str
    """`<scan>/<index>`. With the seed, it decides the slice's random numbers."""
    kspace: NDArray[np.complex64]
    """(coil, row, column), in the input's units; zero wherever nothing was acquired."""
    acquired: NDArray[np.bool_]
    """(row, column): the samples that were measured."""
    support: NDArray[np.bool_]
    """(row, column): false on padding, which is neither fitted nor filled in."""
    crop: tuple[int, int]
    """Rows and columns kept about the image's centre; never more than the matrix."""
    data_range: float | None = None
    """Peak of the fully sampled volume's image, for scores alone. None: this slice's own."""
    noise_std: float | None = None
    """Deviation of each real component of `kspace`, where a noise scan gave it."""
    calibration: NDArray[np.complex64] | None = None
    """(coil, row, column) on the same grid: a separate calibration scan, for coil maps alone."""
    maps: NDArray[np.complex64] | None = None
    """(set, coil, row, column): the user's own coil maps."""
    mask: NDArray[np.bool_] | None = None
    """(row, column): the user's own mask, with which to undersample a fully sampled scan."""

    @property
    def fully_sampled(self) -> bool:
        return bool(self.acquired[self.support].all())


@dataclass(frozen=True)
class Picture:
    """An ordinary picture, for denoising, inpainting and deblurring."""

    name: str
    pixels: NDArray[np.float32]
    """(channel, row, column), with black at 0 and white at 1; one channel or three."""
    mask: NDArray[np.bool_] | None = None
    """(row, column): the user's own mask, true where a pixel is known."""
