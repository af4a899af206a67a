"""Denoising and data consistency in turn, with a network that is still learning."""

import math
from collections.abc import Sequence

import torch
from torch import Generator, Tensor, fft

from dipexp.estimator import Estimator
from dipexp.linalg import consistent
from dipexp.networks import Network
from dipexp.operators import Operator, as_real
from dipexp.problem import Problem, white_noise


def smooth(x: Tensor, sigma: float) -> Tensor:
    """A periodic Gaussian blur of a complex image."""
    rows, columns = (fft.fftfreq(n, device=x.device) for n in x.shape[-2:])
    response = torch.exp(-2 * (math.pi * sigma) ** 2 * (rows[:, None] ** 2 + columns**2))
    return fft.ifft2(fft.fft2(x) * response)


class Feedback(Estimator):
    """x <- argmin |A x - y|^2 + trust (sigma / s)^2 |x - D(x + jitter s noise; s)|^2.

    D(v; s) = v - s G(v / s) removes noise of deviation s, and sigma is the scan's own noise. The
    level s falls through `levels` as the fit goes on. One iteration follows each update of G,
    once the `warm_up` share of the steps has passed, and `teacher` is the running mean of x.

    D sees the image with its smooth phase (a blur of `phase_blur` pixels) taken out, so that it
    learns how little is left in the imaginary part. f(A, y) is the mean of `polish` further
    iterations at the present level, which leave the state as it is.
    """

    LEAST_NOISE, MEMORY = 0.006, 0.8

    def __init__(
        self,
        network: Network,
        precision: torch.dtype,
        problem: Problem,
        start: Tensor,
        *,
        levels: Sequence[float],
        jitter: float,
        trust: float,
        cg_steps: int,
        warm_up: float,
        phase_blur: float | None,
        polish: int,
    ) -> None:
        super().__init__(network, None, False, precision)
        self.jitter, self.trust, self.cg_steps = jitter, trust, cg_steps
        self.warm_up, self.polish = warm_up, polish
        self.sigma = max(problem.noise_std, self.LEAST_NOISE)
        self.first, self.last = (level * (self.sigma / 0.01) ** 0.5 for level in levels)
        self.level = start.real.new_tensor(self.first)
        self.x, self.teacher = start.clone(), start.clone()
        self.phase = torch.ones_like(start)
        if phase_blur is not None and start.is_complex():
            self.phase = torch.polar(self.phase.real, smooth(start, phase_blur).angle())
        self.inside = problem.S.normal(torch.ones_like(start)).real > 0.5
        self.u = problem.A.adjoint(problem.y)

    def denoise(self, v: Tensor, level: Tensor, A: Operator) -> Tensor:
        """D, for images (image, row, column) that have had their phase taken out."""
        z = as_real(v / level).reshape(*v.shape, -1).permute(0, 3, 1, 2)
        noise = self.G(z, A).permute(0, 2, 3, 1).float().contiguous()
        return v - level * (torch.view_as_complex(noise) if v.is_complex() else noise[..., 0])

    def iterate(self, x: Tensor, A: Operator, u: Tensor, generator: Generator) -> Tensor:
        v = x * self.phase.conj() + self.jitter * self.level * white_noise(x, generator)
        there, back = _reordering(x.shape[-2:], generator)
        z = self.denoise(v.flatten(1)[:, there].view_as(x), self.level, A)
        z = z.flatten(1)[:, back].view_as(x) * self.phase * self.inside
        return consistent(z, A, u, self.trust * (self.sigma / self.level) ** 2, self.cg_steps)

    @torch.no_grad()
    def advance(self, problem: Problem, progress: Tensor, generator: Generator) -> None:
        share = (progress - self.warm_up) / (1 - self.warm_up)
        self.level.copy_(self.first * (self.last / self.first) ** share.clamp(min=0))
        x = self.iterate(self.x, problem.A, self.u, generator)
        self.x.copy_(torch.where(share > 0, x, self.x))
        self.teacher.lerp_(self.x, 1 - self.MEMORY)

    @torch.no_grad()
    def _mean(self, x: Tensor, A: Operator, y: Tensor, skip: int) -> Tensor:
        """Of `polish` iterates from `x`, after the first `skip`."""
        u, generator, total = A.adjoint(y), Generator(y.device).manual_seed(0), torch.zeros_like(x)
        for step in range(skip + self.polish):
            x = self.iterate(x, A, u, generator)
            total += x * (step >= skip)
        return total / self.polish

    def forward(self, A: Operator, y: Tensor) -> Tensor:
        return self._mean(self.teacher, A, y, skip=0)

    def apply_to(self, problem: Problem, start: Tensor) -> Tensor:
        """The image of other samples of the same anatomy, from a classical `start`."""
        return self._mean(start, problem.A, problem.y, skip=self.polish)


def _reordering(size: Sequence[int], generator: Generator) -> tuple[Tensor, Tensor]:
    """Indices that flip each axis or not and shift it by a pixel or not, and their inverse.

    D is not quite the same under these, so the iteration averages its errors out.
    """
    device = generator.device
    flips, shifts = torch.randint(2, (2, 2), generator=generator, device=device)
    rows, columns = (
        (torch.arange(n, device=device) * (1 - 2 * flip) + shift - flip) % n
        for n, flip, shift in zip(size, flips, shifts, strict=True)
    )
    there = rows[:, None] * size[1] + columns
    back = rows.argsort()[:, None] * size[1] + columns.argsort()
    return there.flatten(), back.flatten()
