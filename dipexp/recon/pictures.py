"""An ordinary picture as a task: denoising, inpainting and deblurring."""

from dataclasses import replace

import torch
from omegaconf import DictConfig
from torch import Tensor

from dipexp.data.slice import Picture
from dipexp.errors import DataError
from dipexp.masks import hold_out
from dipexp.operators import GaussianBlur, Identity, Operator, Sampling
from dipexp.problem import Problem, white_noise
from dipexp.recon import seeds
from dipexp.recon.scoring import Scorer
from dipexp.recon.task import Task
from dipexp.stopping import Stop

MEDIAN_OF_NORMAL = 0.6745
PAINT_SPREAD = 6 / 255


class PictureTask(Task):
    def __init__(self, name: str, M: Operator, y: Tensor, sigma: float | None) -> None:
        super().__init__(name)
        self.problem, self.unit = Problem(M, Identity(M.size), y, 0.0), 1.0
        self.problem = replace(self.problem, noise_std=max(sigma or self._noise_std(), 1e-4))
        self.facts["acceleration"] = self.problem.mask.numel() / int(self.problem.mask.sum())

    def _noise_std(self) -> float:
        """From the median of the finest diagonal details, over blocks that are wholly known."""
        pixels = torch.where(self.problem.mask, self.zero_filled(), torch.nan)
        details = pixels.diff(dim=-1).diff(dim=-2).abs() / 2
        return float(details.nanmedian().nan_to_num()) / MEDIAN_OF_NORMAL

    def image(self, channels: Tensor) -> Tensor:
        return channels.clamp(0, 1 / self.unit).squeeze(0)

    def zero_filled(self) -> Tensor:
        M, y = self.problem.M, self.problem.y
        return M.adjoint(y) if isinstance(M, Sampling) else y


def _intact(hidden: Tensor) -> bool:
    """Painted-out pixels (channel, pixel) are nearly all of one colour, even in a JPEG file."""
    if not hidden.numel():
        return False
    return float((hidden - hidden.median(1, True).values).abs().median()) > PAINT_SPREAD


def prepare(
    cfg: DictConfig, picture: Picture, stop: Stop, device: torch.device
) -> tuple[Task, Scorer | None]:
    """Degrade a picture and keep it for scoring; under `mask=none`, take it as already degraded."""
    truth = torch.tensor(picture.pixels, device=device)
    size = (truth.shape[1], truth.shape[2])
    generator = seeds.generator(0, picture.name, "degradation")
    simulated = cfg.mask.name != "none"
    M: Operator = Identity(size)
    if cfg.task.name == "deblur":
        M = GaussianBlur(size, cfg.task.blur, device)
    elif cfg.task.name == "inpaint":
        if picture.mask is None:
            known = torch.rand(size, generator=generator).to(device) >= cfg.task.missing
        else:
            known = torch.tensor(picture.mask, device=device)
            simulated = _intact(truth[:, ~known]) if cfg.task.intact == "auto" else cfg.task.intact
        if not known.any():
            raise DataError(f"The mask leaves no pixel of {picture.name} known.")
        M = Sampling(known)
    y = truth
    if simulated or isinstance(M, Sampling):
        y = M.apply(truth)
    if simulated:
        y = y + (cfg.data.added_noise or cfg.task.noise) * white_noise(y.cpu(), generator).to(
            device
        )

    task = PictureTask(picture.name, M, y, cfg.loss.get("sigma"))
    if stop.share:
        generator = seeds.generator(cfg.seed, picture.name, "held out", device)
        task.held = hold_out(task.problem.mask, stop.share, generator, stop.block)
    if not simulated:
        task.notes.append("Restored as given, so there is no score.")
        return task, None
    task.notes.append("Degraded here, and scored against the original.")
    if picture.mask is not None and cfg.task.get("intact") == "auto":
        task.notes.append("If the picture is damaged under its mask, type task.intact=false.")
    return task, Scorer(task, truth, 1.0, 1.0)
