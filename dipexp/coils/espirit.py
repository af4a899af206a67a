"""ESPIRiT: coil maps as the eigenvectors of the calibration data's projection, pixel by pixel."""

import math
from collections.abc import Sequence
from functools import cached_property

import torch
import torch.nn.functional as F
from scipy.ndimage import binary_dilation, binary_fill_holes, binary_propagation
from torch import Tensor, fft

from dipexp.operators import PLANE, power, rss

GRID = 64
"""The maps are smooth, so they are solved at this many points an axis and interpolated."""
BRIGHT, MARGIN = 0.3, 0.018
FAINTEST, ABOVE_NOISE, PROJECTIONS = 0.02, 4, 12
FAINTEST_WRAP, LEFT_OUT = 0.05, 0.15
"""A wrap's least brightness, over the image's, and the share of its bright pixels to crop."""
NO_SIGNAL, WRAPPED = 0.5, 0.75
"""Eigenvalues: below the first a set holds nothing, and most of a wrap lies above the second."""


def calibration_region(mask: Tensor, limit: int) -> tuple[slice, slice]:
    """The largest fully sampled box about the centre, of at most `limit` on each side."""
    bounds = [[n // 2, n // 2 + 1] for n in mask.shape]
    growing = True
    while growing:
        growing = False
        for axis, side in ((0, 0), (1, 0), (0, 1), (1, 1)):
            trial = [list(pair) for pair in bounds]
            trial[axis][side] += 1 if side else -1
            start, stop = trial[axis]
            fits = start >= 0 and stop <= mask.shape[axis] and stop - start <= limit
            if fits and mask[slice(*trial[0]), slice(*trial[1])].all():
                bounds, growing = trial, True
    return slice(*bounds[0]), slice(*bounds[1])


def eigenmaps(
    calibration: Tensor, size: tuple[int, int], kernel: int, threshold: float, sets: int
) -> tuple[Tensor, Tensor]:
    """Maps (set, coil, row, column) and their eigenvalues (set, row, column), largest first.

    `calibration` is fully sampled k-space (coil, row, column). Its windows of up to `kernel`
    samples a side span the signal, down to `threshold` times the largest singular value. Windows
    that cover over 3/7 of an axis are too few to span two overlapping parts of a wrapped image.
    """
    coils = len(calibration)
    down, across = (min(kernel, 3 * n // 7) for n in calibration.shape[1:])
    windows = calibration.unfold(1, down, 1).unfold(2, across, 1)
    windows = windows.permute(0, 3, 4, 1, 2).flatten(0, 2).flatten(1).to(torch.cdouble)
    energy, basis = torch.linalg.eigh(windows @ windows.mH)
    signal = basis[:, energy > threshold**2 * energy[-1]]

    # In image space the projection is a coils x coils matrix for each pixel: the transform of
    # the kernels' cross-correlations, which reach one sample less than a window to either side.
    lags = 2 * down - 1, 2 * across - 1
    spectra = fft.fft2(signal.T.reshape(-1, coils, down, across), lags) / math.sqrt(down * across)
    correlation = fft.ifft2(torch.einsum("kapq,kbpq->abpq", spectra, spectra.conj()))
    rows, columns = (_waves(*axis, calibration.device) for axis in zip(size, lags, strict=True))
    projection = torch.einsum("rp,abpq,cq->rcab", rows, correlation.to(torch.cfloat), columns)
    values, vectors = torch.linalg.eigh(projection)
    values = values.flip(-1)[..., :sets].permute(2, 0, 1)
    maps = vectors.flip(-1)[..., :sets].permute(3, 2, 0, 1)

    maps = smooth_phase(maps, calibration)
    maps = torch.complex(_interpolate(maps.real, size), _interpolate(maps.imag, size))
    return orthonormal(maps), _interpolate(values[None], size)[0]


def strongest_coil(kspace: Tensor) -> Tensor:
    """The unit combination of the coils that holds the most of `kspace` (coil, ...)."""
    samples = kspace.flatten(1)
    return torch.linalg.eigh(samples @ samples.mH).eigenvectors[:, -1]


def smooth_phase(maps: Tensor, kspace: Tensor) -> Tensor:
    """A map's phase is free at each pixel. That of the strongest virtual coil makes it smooth."""
    angle = torch.einsum("c,scij->sij", strongest_coil(kspace), maps.conj()).angle()
    return maps * torch.exp(1j * angle)[:, None]


class Coarse:
    """The images of the `calibration` data on a grid of `size`, without ringing."""

    def __init__(self, calibration: Tensor, size: Sequence[int]) -> None:
        down, across = (
            torch.hann_window(n + 1, device=calibration.device)[1:] for n in calibration.shape[1:]
        )
        self.calibration = calibration
        self.coils = fft.fftshift(fft.ifft2(calibration * down[:, None] * across, size), PLANE)
        self.image = rss(self.coils)

    @cached_property
    def brightness(self) -> Tensor:
        return self.image.quantile(0.99)


def anatomy(values: Tensor, coarse: Coarse, crop: float) -> Tensor:
    """Where the eigenvalues (row, column) exceed `crop`, whatever that encloses, and a margin.

    A tight crop removes much aliasing, but a small centre lowers the eigenvalues within the
    anatomy too. So the crop is loosened until it keeps all that is bright in the `coarse` image.
    The margin keeps the skin, which is too thin to show there. A faint object beside the body
    is kept too, though its eigenvalues are low.
    """
    bright = coarse.image >= BRIGHT * coarse.brightness
    kept = values >= values[bright].quantile(0.001).clamp(max=crop)
    body = binary_propagation((kept & bright).cpu().numpy(), mask=kept.cpu().numpy())
    faint = _unexplained(coarse.calibration, _widened(values.new_tensor(body) > 0))
    return _widened(kept | faint)


def overlap(maps: Tensor, values: Tensor, coarse: Coarse, crop: float) -> Tensor:
    """Where the eigenvalues (row, column) of a further set of `maps` exceed `crop`.

    A small centre of few coils lowers them where the image wraps around. So the crop is
    loosened until it keeps most of what is brightest in this set, unless that is so faint, or its
    eigenvalues so low, that it is only the blur of the first set.
    """
    held = (maps.conj() * coarse.coils).sum(0).abs() * (values > NO_SIGNAL)
    brightest = values[held >= held.max() / 2]
    if held.max() > FAINTEST_WRAP * coarse.brightness and brightest.median() > WRAPPED:
        crop = min(crop, float(brightest.quantile(LEFT_OUT)))
    return values > crop


def _widened(region: Tensor) -> Tensor:
    margin = math.ceil(MARGIN * max(region.shape))
    wider = binary_dilation(binary_fill_holes(region.cpu().numpy()), iterations=margin)
    return region.new_tensor(wider)


def _unexplained(calibration: Tensor, kept: Tensor) -> Tensor:
    """Where the coarse image shows signal that no image within `kept` accounts for."""
    rows, columns = calibration.shape[1:]
    grid = min(len(kept), 2 * rows), min(kept.shape[1], 2 * columns)
    inside = fft.ifftshift(F.adaptive_max_pool2d(kept[None].float(), grid), PLANE)
    rest = calibration
    for _ in range(PROJECTIONS):
        rest = rest - fft.fft2(inside * fft.ifft2(rest, grid))[:, :rows, :columns]
    left = Coarse(rest, grid).image
    least = max(FAINTEST * Coarse(calibration, grid).brightness, ABOVE_NOISE * left.median())
    return _interpolate(left[None, None], (len(kept), kept.shape[1]))[0, 0] > least


def orthonormal(maps: Tensor) -> Tensor:
    """Gram-Schmidt over the sets, at each pixel."""
    done: list[Tensor] = []
    for vector in maps:
        for other in done:
            vector = vector - other * (other.conj() * vector).sum(0)
        done.append(vector * power(vector).sum(0).clamp_min(1e-20).rsqrt())
    return torch.stack(done)


def _waves(length: int, lags: int, device: torch.device) -> Tensor:
    """exp(2 pi i lag position), (grid point, lag), over an axis of `length` pixels."""
    position = (torch.linspace(0, length - 1, min(length, GRID)) - length // 2) / length
    return torch.exp(2j * math.pi * position[:, None] * fft.fftfreq(lags, 1 / lags)).to(device)


def _interpolate(x: Tensor, size: tuple[int, int]) -> Tensor:
    return F.interpolate(x, size, mode="bicubic", align_corners=True)
