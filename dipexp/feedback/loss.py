"""Learning to denoise from the scan's own estimate."""

import math
from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Generator, Tensor

from dipexp.feedback.iteration import Feedback
from dipexp.losses import Loss, Misfit
from dipexp.operators import PLANE, as_real, power
from dipexp.problem import Estimate, Problem, white_noise


def _one_of(images: Tensor, generator: Generator) -> Tensor:
    """One coil, colour or set of maps, drawn with a chance in proportion to its energy."""
    energy = power(images).sum(PLANE)
    arrival = torch.empty_like(energy).exponential_(generator=generator) / energy
    return images.index_select(0, arrival.argmin(0, keepdim=True))


class Denoising(Loss):
    """|D(t + s noise; s) - t|^2 / s, over `patches` patches t of the estimate, `size` pixels wide.

    Patches are turned and mirrored at random. What undersampling leaves in an image has one
    direction and anatomy has all, so turning hides only the artefacts from D. Patches are also
    shrunk by a factor from the range `zoom`, which gives them the fine detail that t still lacks.
    """

    BELOW_LAST, ABOVE_FIRST = 0.6, 1.7
    GAIN, REACH = (0.6, 1.4), 0.7

    def __init__(self, patches: int, size: int, turn: bool, zoom: Sequence[float]) -> None:
        self.patches, self.size, self.turn = patches, size, turn
        self.log_zoom = [math.log(factor) for factor in zoom]

    def __call__(self, f: Estimate, problem: Problem, generator: Generator) -> Misfit:
        assert isinstance(f, Feedback)
        t = self._cut(f.teacher * f.phase.conj(), generator)
        bounds = math.log(self.BELOW_LAST * f.last), math.log(self.ABOVE_FIRST * f.first)
        s = self._uniform(*bounds, generator).exp()
        error = as_real(f.denoise(t + s * white_noise(t, generator), s, problem.A) - t)
        return Misfit((error.square().flatten(1).mean(1) / s.flatten()).mean(), f.teacher)

    def _uniform(self, low: float, high: float, generator: Generator) -> Tensor:
        """One number for each patch."""
        numbers = torch.empty(self.patches, 1, 1, device=generator.device)
        return numbers.uniform_(low, high, generator=generator)

    def _cut(self, images: Tensor, generator: Generator) -> Tensor:
        def uniform(low: float, high: float) -> Tensor:
            return self._uniform(low, high, generator)

        # Places are complex numbers, so that one product turns and zooms.
        axis = torch.arange(self.size, device=images.device) - self.size / 2
        square = axis * uniform(-1, 1).sign() + 1j * axis[:, None]
        zoom = uniform(*self.log_zoom).exp()
        places = square * torch.polar(zoom, self.turn * uniform(0, math.tau))
        rows, columns = images.shape[-2:]
        across = 2 * places.real / columns + uniform(-self.REACH, self.REACH)
        down = 2 * places.imag / rows + uniform(-self.REACH, self.REACH)
        grid = torch.stack([across, down], -1).flatten(0, 1)[None]
        parts = (
            as_real(_one_of(images, generator)).reshape(1, rows, columns, -1).permute(0, 3, 1, 2)
        )
        cut = F.grid_sample(parts, grid, "bicubic", align_corners=False)
        real, *imaginary = cut.view(-1, self.patches, self.size, self.size) * uniform(*self.GAIN)
        return torch.complex(real, imaginary[0] * uniform(-1, 1).sign()) if imaginary else real
