"""Whether a bare array is centred k-space, uncentred k-space or images."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dipexp.data.fourier import fft, ifft, power
from dipexp.errors import DataError
from dipexp.grid import middle

SPREAD_OUT = 0.15
"""A radius, as a share of the matrix, that k-space stays within and white noise (0.33) does not."""


def guess_domain(plane: NDArray[Any], real: bool, mask: NDArray[np.bool_] | None = None) -> str:
    """Tell `kspace` from `image` by where the energy of a (coil, row, column) plane gathers.

    K-space is the default, so an array that resembles nothing is taken for it.
    """
    plane = np.where(np.isfinite(plane), plane, 0).astype(np.complex128)
    if mask is not None and 3 * _radius(power(plane * mask)) < _radius(mask.astype(float)):
        plane *= mask  # This much is k-space, so what the user's mask leaves out has no say.
    plane /= abs(plane).max() or 1.0
    energy = power(plane)
    as_stored = _radius(energy)

    def gathers(other: NDArray[np.float64], factor: float) -> bool:
        return _radius(other) < min(as_stored / factor, SPREAD_OUT)

    spectrum = _spectrum(plane, energy)
    cornered = np.fft.fftshift(energy)
    if spectrum is not None and gathers(spectrum, 4) and _radius(spectrum) < _radius(cornered):
        return "image"
    if gathers(cornered, 2):
        raise DataError(
            "its k-space has the centre in the corner; say data.domain=fft if it is a plain fft2 "
            "of the images, or data.domain=corner if it is centred k-space after an ifftshift"
        )
    if any(gathers(np.fft.fftshift(energy, axis), 4) for axis in (0, 1)):
        raise DataError(
            "its k-space is centred along one axis only; fftshift the other, "
            "or say data.domain=kspace to take it as it is"
        )
    lead = 1 if min(energy.shape) >= 32 else 2  # Few samples measure a radius only roughly.
    if spectrum is not None and (gathers(spectrum, lead) or gathers(np.fft.fftshift(spectrum), 4)):
        raise DataError(
            "it could hold coil images or k-space; say data.domain=image or data.domain=kspace"
        )
    (narrow, _), (wide, side) = sorted((_radius(p), len(p)) for p in (energy.sum(0), energy.sum(1)))
    if wide > max(0.1, 6 * narrow, 2 / side):
        raise DataError(
            "its energy peaks at the middle of one axis only: the axes are others, or it is "
            "radial, or partial Fourier that lacks its zeros; data.domain=kspace takes it as it is"
        )
    if real:
        raise DataError(
            "it holds real numbers, while k-space is complex; say data.domain=image for images, "
            "or data.domain=kspace to go on"
        )
    if peaks_at_centre(energy) and _is_shifted(ifft(plane)):
        raise DataError(
            "its image lies across the edges, split at the middle; say data.domain=fftshift if it "
            "is fftshift(fft2(image)), or data.domain=kspace to take it as it is"
        )
    return "kspace"


def peaks_at_centre(energy: NDArray[np.float64]) -> bool:
    return _radius(energy) < SPREAD_OUT


def _spectrum(plane: NDArray[Any], energy: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """The energy of the plane's transform, or None where the plane cannot be an image."""
    top = energy > 0.999 * energy.max()
    # A point's k-space is level, and so are skipped lines that were filled with a constant.
    level_lines = (top == top.all(0)).all() or (top == top.all(1, keepdims=True)).all()
    if level_lines or _has_echo(energy):
        return None
    varying = power(fft(plane - plane.mean((1, 2), keepdims=True)))
    noise_about_a_constant = _radius(varying) > 1.5 * SPREAD_OUT
    return None if noise_about_a_constant else power(fft(plane))


def _is_shifted(images: NDArray[Any]) -> bool:
    """Whether coil images seem to be rolled by half their size, along either axis."""
    return any(_is_split(power(view).sum(1)) or _has_seam(view) for view in (images, images.mT))


def _has_seam(images: NDArray[Any]) -> bool:
    """Whether opposite edges of an object that fills the field of view meet at the middle row.

    In real scans the step to that row has up to 1.3 times the energy of any other step.
    """
    steps = power(images - np.roll(images, 1, axis=1)).sum(1)
    centre = len(steps) // 2
    return len(steps) >= 16 and bool(steps[centre] > 3 * np.delete(steps, centre).max())


def _is_split(profile: NDArray[np.float64]) -> bool:
    """Whether an image's profile is bright at both ends and dark between them.

    A head that wraps around has ends up to 1.4 times its middle; a shifted one, 10 to 1000 times.
    One that all but fills the field of view leaves a gap of a few lines, which must be far darker.
    """
    width = max(1, len(profile) // 32)
    ends = min(profile[:width].mean(), profile[-width:].mean())
    broad, narrow = (profile[middle(len(profile), lines)].mean() for lines in (2 * width, 2))
    return bool(ends > max(min(8 * broad, 100 * narrow), profile.mean() / 2))


def _has_echo(energy: NDArray[np.float64]) -> bool:
    """Whether there is a sharp peak at the centre, judged by samples that every mask keeps."""
    rows, columns = energy.shape
    near = energy[middle(rows, min(rows, 17)), columns // 2]
    flanks = [np.median(half) for half in np.array_split(near, 2)]
    return bool(energy[middle(rows, 3), columns // 2].max() > 20 * max(flanks) and min(flanks))


def _radius(energy: NDArray[np.float64]) -> float:
    """Distance from the centre that holds a third of the energy, as a share of the matrix."""
    offsets = np.ix_(*((np.arange(size) - size // 2) / size for size in energy.shape))
    distance, side = np.sqrt(sum(offset**2 for offset in offsets)), max(energy.shape)
    rings = np.round(4 * side * distance).astype(int)
    held = np.bincount(rings.ravel(), energy.ravel()).cumsum()
    return float(np.searchsorted(held, held[-1] / 3) / 4 + 0.5) / side


def to_kspace(plane: NDArray[Any], domain: str, axes: tuple[int, ...]) -> NDArray[Any]:
    """Centred k-space along `axes`, from any of the domains."""
    match domain:
        case "image":
            return fft(plane, axes)
        case "corner":
            return np.fft.fftshift(plane, axes)
        case "fftshift":
            return to_kspace(np.fft.ifftshift(plane, axes), "fft", axes)
        case "fft":  # A phase ramp moves the image's origin to its centre, and keeps zeros exact.
            for axis in axes:
                size = plane.shape[axis]
                ramp = np.exp(2j * np.pi * np.arange(size) * (size // 2) / size)
                plane = plane * ramp.astype(np.complex64).reshape(-1, *[1] * (-axis - 1))
            return np.fft.fftshift(plane, axes)
    return plane
