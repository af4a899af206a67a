"""Coil models: each gives the operator S from the unknown image to coil images."""

import torch
from torch import Tensor

from dipexp.coils.espirit import (
    Coarse,
    anatomy,
    calibration_region,
    eigenmaps,
    orthonormal,
    overlap,
    smooth_phase,
)
from dipexp.errors import DataError
from dipexp.operators import Identity, Operator, Sensitivities

SMALLEST_REGION = 6
WRAPPED_SHARE = 0.015
"""Of the pixels, that must have a second eigenvalue near 1 for a second set to be kept."""


def _is_lattice(mask: Tensor) -> bool:
    """Whether the point spread function repeats its peak at least an eighth of the image away."""
    spread = torch.fft.fft2(mask.float()).abs()
    down, across = (torch.fft.fftfreq(n, device=mask.device).abs() for n in mask.shape)
    return bool((spread * (down[:, None].maximum(across) >= 1 / 8)).max() > 0.9 * spread.max())


class CoilModel:
    """One image for each coil, with no maps."""

    def needs(self, mask: Tensor) -> Tensor:
        """The samples of `mask` that calibration reads, which therefore cannot be held out."""
        return torch.zeros_like(mask)

    def calibrate(self, kspace: Tensor, mask: Tensor, notes: list[str]) -> Operator:
        return Identity((mask.shape[0], mask.shape[1]))


class GivenMaps(CoilModel):
    """The user's maps (set, coil, row, column). Only their direction at each pixel matters."""

    def __init__(self, maps: Tensor) -> None:
        self.maps = maps

    def calibrate(self, kspace: Tensor, mask: Tensor, notes: list[str]) -> Operator:
        peak = self.maps.to(torch.cdouble).abs().amax((0, 1)).clamp_min(1e-300)
        return Sensitivities(smooth_phase(orthonormal((self.maps / peak).to(kspace)), kspace))


class Espirit(CoilModel):
    """Up to `sets` sets of maps from at most `region` samples a side about the centre. The first
    is zero outside the anatomy, which reaches at least to the eigenvalue `crop`. The others are
    zero outside the overlap, which reaches at least to `second_crop`."""

    def __init__(
        self, region: int, kernel: int, threshold: float, crop: float, second_crop: float, sets: int
    ) -> None:
        self.region, self.kernel, self.threshold = region, kernel, threshold
        self.crop, self.second_crop, self.sets = crop, second_crop, sets

    def needs(self, mask: Tensor) -> Tensor:
        box = torch.zeros_like(mask)
        box[calibration_region(mask, self.region)] = True
        return box

    def calibrate(self, kspace: Tensor, mask: Tensor, notes: list[str]) -> Operator:
        calibration = kspace[:, *calibration_region(mask, self.region)]
        coils, rows, columns = calibration.shape
        too_small = min(rows, columns) < SMALLEST_REGION
        if too_small and _is_lattice(mask):
            raise DataError(
                "The samples are evenly spaced and have no fully sampled centre, so nothing tells "
                "the image from its aliases: give coil maps with coils=file coils.path=FILE."
            )
        if coils == 1:
            return super().calibrate(kspace, mask, notes)
        if too_small or not calibration.any():
            notes.append(
                f"The fully sampled centre, {rows}x{columns}, is too small for coil maps, so each "
                "coil's image was reconstructed."
            )
            return super().calibrate(kspace, mask, notes)
        size, most = (mask.shape[0], mask.shape[1]), min(self.sets, coils)
        maps, values = eigenmaps(calibration, size, self.kernel, self.threshold, most)
        kept, coarse = values > self.second_crop, Coarse(calibration, size)
        kept[0] = anatomy(values[0], coarse, self.crop)
        for n in range(1, min(most, coils - 1)):  # a set for each coil leaves nothing to unfold by
            kept[n] = overlap(maps[n], values[n], coarse, self.second_crop)
        sets = max(1, int((kept.float().mean((1, 2)) > WRAPPED_SHARE).sum()))
        return Sensitivities((maps * kept[:, None])[:sets])
