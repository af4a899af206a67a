"""ESPIRiT: coil maps as the eigenvectors of the calibration data's projection, pixel by pixel."""

import math

import torch
import torch.nn.functional as F
from scipy.ndimage import binary_dilation, binary_fill_holes
from torch import Tensor, fft

from dipexp.operators import PLANE, power, rss

GRID = 64
"""The maps are smooth, so they are solved at this many points an axis and interpolated."""
BRIGHT, MARGIN = 0.3, 0.018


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

    `calibration` is fully sampled k-space (coil, row, column). Its windows of `kernel` samples a
    side span the signal, down to `threshold` times the largest singular value.
    """
    coils = len(calibration)
    windows = calibration.unfold(1, kernel, 1).unfold(2, kernel, 1)
    windows = windows.permute(0, 3, 4, 1, 2).reshape(coils * kernel**2, -1).to(torch.cdouble)
    energy, basis = torch.linalg.eigh(windows @ windows.mH)
    signal = basis[:, energy > threshold**2 * energy[-1]]

    # In image space the projection is a coils x coils matrix for each pixel: the transform of
    # the kernels' cross-correlations, which reach `kernel - 1` samples to either side.
    lags = 2 * kernel - 1
    spectra = fft.fft2(signal.T.reshape(-1, coils, kernel, kernel), s=(lags, lags))
    correlation = fft.ifft2(torch.einsum("kapq,kbpq->abpq", spectra, spectra.conj())) / kernel**2
    rows, columns = (_waves(n, lags, calibration.device) for n in size)
    projection = torch.einsum("rp,abpq,cq->rcab", rows, correlation.to(torch.cfloat), columns)
    values, vectors = torch.linalg.eigh(projection)
    values = values.flip(-1)[..., :sets].permute(2, 0, 1)
    maps = vectors.flip(-1)[..., :sets].permute(3, 2, 0, 1)

    # An eigenvector's phase is free. That of the strongest virtual coil makes it smooth.
    virtual = torch.linalg.svd(calibration.flatten(1), full_matrices=False).U[:, 0]
    maps = maps * torch.einsum("c,scij->sij", virtual, maps.conj()).sgn()[:, None]
    maps = torch.complex(_interpolate(maps.real, size), _interpolate(maps.imag, size))
    return orthonormal(maps), _interpolate(values[None], size)[0]


def anatomy(values: Tensor, calibration: Tensor, crop: float) -> Tensor:
    """Where the eigenvalues (row, column) exceed `crop`, whatever that encloses, and a margin.

    A tight crop removes much aliasing, but a small `calibration` lowers the eigenvalues within the
    anatomy too. So the crop is loosened until it keeps all that is bright in its coarse image.
    The margin keeps the skin, which is too thin to show there.
    """
    down, across = (
        torch.hann_window(n + 1, device=values.device)[1:] for n in calibration.shape[1:]
    )
    coarse = rss(fft.fftshift(fft.ifft2(calibration * down[:, None] * across, values.shape), PLANE))
    bright = coarse >= BRIGHT * coarse.quantile(0.99)
    kept = values >= values[bright].quantile(0.001).clamp(max=crop)
    margin = math.ceil(MARGIN * max(kept.shape))
    widened = binary_dilation(binary_fill_holes(kept.cpu().numpy()), iterations=margin)
    return torch.tensor(widened, device=values.device)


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
