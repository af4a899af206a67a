"""Linear mixtures of the coils: prewhitening and compression."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def whitener(covariance: NDArray[np.complex128]) -> tuple[NDArray[np.complex128], float]:
    """A matrix that makes the noise white, and the deviation of each real component after it.

    It is the symmetric inverse root, scaled to keep the coils' mean noise power, so that noise
    which is already white leaves the data as it is. A dead coil is left out, not amplified.
    """
    variances, vectors = np.linalg.eigh(covariance)
    live = variances > 1e-6 * variances.max()
    variances, vectors = variances[live], vectors[:, live]
    matrix = (vectors * np.sqrt(variances.mean() / variances)) @ vectors.conj().T
    return matrix, float(np.sqrt(variances.mean() / 2))


def compressor(samples: NDArray[Any], count: int) -> NDArray[np.complex128]:
    """The `count` orthonormal mixtures that keep most of the energy of (coil, sample) data."""
    samples = samples.astype(np.complex128)
    _, vectors = np.linalg.eigh(samples @ samples.conj().T)
    return vectors[:, ::-1][:, :count].conj().T


def mixed(matrix: NDArray[np.complex128], coils: NDArray[Any]) -> NDArray[np.complex64]:
    """Apply a mixture to (..., coil, row, column)."""
    flat = matrix.astype(np.complex64) @ coils.reshape(*coils.shape[:-2], -1)
    return flat.reshape(*flat.shape[:-1], *coils.shape[-2:])
