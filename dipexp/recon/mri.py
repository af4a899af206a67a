"""A slice of k-space as a task: undersampling, scaling, calibration and coil combination."""

from dataclasses import replace

import torch
from omegaconf import DictConfig
from torch import Tensor

from dipexp.coils.espirit import strongest_coil
from dipexp.coils.models import CoilModel, GivenMaps
from dipexp.coils.noise import noise_std
from dipexp.data.slice import Slice
from dipexp.errors import DataError
from dipexp.grid import middle
from dipexp.masks import hold_out, radius
from dipexp.operators import FourierSampling, Sensitivities, fft2c, ifft2c, rss
from dipexp.problem import Problem, white_noise
from dipexp.recon import seeds
from dipexp.recon.build import build
from dipexp.recon.scoring import Scorer
from dipexp.recon.task import Task
from dipexp.stopping import Stop

NOISE_FLOOR = 1e-6
"""Relative to the image's peak: what single precision leaves in a scan without noise."""


def unit_peak(kspace: Tensor) -> tuple[Tensor, float]:
    """K-space whose image peaks at 1, and the peak it had. No scale overflows on the way."""
    largest = float(torch.view_as_real(kspace).abs().max()) or 1.0
    kspace = (kspace.to(torch.cdouble) / largest).to(torch.cfloat)
    peak = float(rss(ifft2c(kspace)).max()) or 1.0
    return kspace / peak, largest * peak


def _outer(mask: Tensor) -> Tensor:
    """The outermost samples, which calibration can best do without."""
    distance = radius(torch.ones_like(mask))
    return mask & (distance >= distance[mask].quantile(0.9))


class MriTask(Task):
    """Built from the `measured` slice alone, which holds nothing but what was acquired."""

    def __init__(self, cfg: DictConfig, measured: Slice, stop: Stop, device: torch.device) -> None:
        super().__init__(measured.name)
        kspace, mask, self.support = (
            torch.tensor(a, device=device)
            for a in (measured.kspace, measured.acquired, measured.support)
        )
        self.padded = not self.support.all()
        self.window = tuple(map(middle, mask.shape, measured.crop))
        self.facts["acceleration"] = int(self.support.sum()) / int(mask.sum())

        coils: CoilModel = (
            build(cfg.coils) if measured.maps is None else GivenMaps(torch.tensor(measured.maps))
        )
        seen = mask
        if stop.share:
            generator = seeds.generator(cfg.seed, self.name, "held out", device)
            spare = mask & ~coils.needs(mask)
            self.held = hold_out(
                spare if spare.any() else _outer(mask), stop.share, generator, stop.block
            )
            seen = mask & ~self.held
        scaled, self.unit = unit_peak(kspace * seen)

        if measured.calibration is None:
            S = coils.calibrate(scaled, seen, self.notes)
        else:
            calibration, _ = unit_peak(torch.tensor(measured.calibration, device=device))
            S = coils.calibrate(calibration, (calibration != 0).any(0), self.notes)
        if measured.noise_std is None:
            noise = noise_std(scaled, seen, self.support)
        else:
            noise = measured.noise_std / self.unit
        y = (kspace[:, mask].to(torch.cdouble) / self.unit).to(torch.cfloat)
        self.problem = Problem(FourierSampling(mask), S, y, max(noise, NOISE_FLOOR))
        self.by_maps = isinstance(S, Sensitivities) and not cfg.data_consistency

    def alike(self, coils: Tensor) -> Tensor:
        """What the maps keep of coil images, if the result is no more than that."""
        S = self.problem.S
        return S.apply(S.adjoint(coils)) if self.by_maps else coils

    def channels(self, x: Tensor, consistent: bool) -> Tensor:
        return self.unpadded(super().channels(x, consistent))

    def unpadded(self, coils: Tensor) -> Tensor:
        return ifft2c(fft2c(coils) * self.support) if self.padded else coils

    def image(self, channels: Tensor) -> Tensor:
        return rss(channels[:, *self.window])

    def complex_image(self, channels: Tensor) -> Tensor:
        """The image, with the phase of the strongest virtual coil."""
        coils, virtual = channels[:, *self.window], strongest_coil(self.problem.y)
        virtual = virtual / virtual[virtual.abs().argmax()].sgn()
        return torch.polar(rss(coils), torch.einsum("c,cij->ij", virtual.conj(), coils).angle())

    def zero_filled(self) -> Tensor:
        return self.alike(self.problem.M.adjoint(self.problem.y))


def prepare(
    cfg: DictConfig, scan: Slice, stop: Stop, device: torch.device
) -> tuple[Task, Scorer | None]:
    """Undersample a fully sampled slice and keep it for scoring; take any other as acquired."""
    simulated = scan.fully_sampled and cfg.mask.name != "none"
    mask = _mask(cfg, scan) if simulated else torch.tensor(scan.acquired)
    if not mask.any():
        raise DataError(f"{scan.name} has no acquired sample under its mask.")
    kspace, noise = torch.tensor(scan.kspace), scan.noise_std
    if simulated or cfg.data.added_noise:
        truth, peak = unit_peak(kspace)
    if added := cfg.data.added_noise:
        kspace += added * peak * white_noise(kspace, seeds.generator(0, scan.name, "added noise"))
        noise = None if noise is None else (noise**2 + (added * peak) ** 2) ** 0.5
    kspace = torch.where(mask, kspace, 0)
    if (sigma := cfg.loss.get("sigma")) is not None:
        noise = sigma * (peak if added else unit_peak(kspace)[1])

    measured = replace(
        scan, kspace=kspace.numpy(), acquired=mask.numpy(), noise_std=noise, data_range=None
    )
    task = MriTask(cfg, measured, stop, device)
    rate = f"{task.facts['acceleration']:.2f}x"
    if not simulated:
        state = "fully sampled" if scan.fully_sampled else f"undersampled {rate}"
        task.notes.insert(0, f"Reconstructed as acquired ({state}), so there is no score.")
        return task, None
    task.notes.insert(0, f"Fully sampled: undersampled {rate} here, and scored against itself.")
    data_range = scan.data_range / peak if scan.data_range else None
    if task.by_maps:
        task.notes.append("The image and its reference are both combined by the coil maps.")
    return task, Scorer(task, task.alike(ifft2c(truth.to(device))), peak, data_range)


def _mask(cfg: DictConfig, scan: Slice) -> Tensor:
    support = torch.tensor(scan.support)
    if scan.mask is not None:
        return support & torch.tensor(scan.mask)
    generator = seeds.generator(cfg.mask.get("seed", 0), scan.name, "mask")
    return build(cfg.mask, support, generator, without="seed")
