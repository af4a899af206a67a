"""Centred, orthonormal Fourier transforms in NumPy, and the images that they give."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dipexp.grid import middle

PLANE = (-2, -1)


def fft(image: NDArray[Any], axes: tuple[int, ...] = PLANE) -> NDArray[Any]:
    spectrum = np.fft.fftn(np.fft.ifftshift(image, axes), axes=axes, norm="ortho")
    return np.fft.fftshift(spectrum, axes)


def ifft(kspace: NDArray[Any], axes: tuple[int, ...] = PLANE) -> NDArray[Any]:
    image = np.fft.ifftn(np.fft.ifftshift(kspace, axes), axes=axes, norm="ortho")
    return np.fft.fftshift(image, axes)


def power(coils: NDArray[Any]) -> NDArray[np.float64]:
    """Sum of squares over the first axis, in float64, which holds the square of any float32."""
    return np.square(np.abs(coils), dtype=np.float64).sum(0)


def image_of(kspace: NDArray[Any], crop: tuple[int, int] | None = None) -> NDArray[np.float64]:
    """The root-sum-of-squares image of (coil, row, column) k-space."""
    rows, columns = map(middle, kspace.shape[1:], crop or kspace.shape[1:])
    return np.sqrt(power(ifft(kspace)[:, rows, columns]))
