"""Classical reconstructions."""

from typing import NamedTuple

import torch
from torch import Generator, Tensor

from dipexp.linalg import conjugate_gradient
from dipexp.masks import hold_out
from dipexp.operators import power
from dipexp.problem import Problem


class Solution(NamedTuple):
    x: Tensor
    weight: float | None = None


class Solver:
    """Zero-filled: A^H y."""

    def __call__(self, problem: Problem, generator: Generator) -> Solution:
        return Solution(problem.A.adjoint(problem.y))


class Sense(Solver):
    """argmin |A x - y|^2 + weight |x|^2, by conjugate gradients."""

    def __init__(self, weight: float, steps: int) -> None:
        self.weight, self.steps = weight, steps

    def __call__(self, problem: Problem, generator: Generator) -> Solution:
        A = problem.A
        x = conjugate_gradient(A, A.adjoint(problem.y), self.weight, self.steps)
        return Solution(x, self.weight)


class Sparse(Solver):
    """argmin |A x - y|^2 / 2 + weight R(x), for an image whose peak is about 1.

    With no `weight`, it is halved from `LARGEST` for as long as that predicts held-out samples
    better, and then interpolated, so that the chance in those samples cannot double it. A given
    weight is raised to `per_noise` times the noise's deviation, if it is below.
    """

    LARGEST, HALVINGS, HELD_OUT = 0.128, 10, 0.1

    def __init__(self, weight: float | None, steps: int, per_noise: float = 0.0) -> None:
        self.weight, self.steps, self.per_noise = weight, steps, per_noise

    def solve(self, problem: Problem, weight: float, steps: int, x: Tensor) -> Tensor:
        """Iterate from `x`."""
        raise NotImplementedError

    def __call__(self, problem: Problem, generator: Generator) -> Solution:
        if self.weight is not None:
            weight = max(self.weight, self.per_noise * problem.noise_std)
            x = problem.A.adjoint(problem.y)
            return Solution(self.solve(problem, weight, self.steps, x), weight)
        held = hold_out(problem.mask, self.HELD_OUT, generator)
        kept, unseen = problem.subset(~held), problem.subset(held)
        x, best = kept.A.adjoint(kept.y), 0.0
        errors: list[float] = []
        for halvings in range(self.HALVINGS):
            trial = self.solve(kept, self.LARGEST / 2**halvings, self.steps // 5, x)
            errors.append(unseen.residual(trial))
            if errors[-1] > min(errors):
                best += _vertex(*errors[-3:]) if halvings > 1 else 0
                break
            x, best = trial, halvings
        weight = self.LARGEST / 2**best
        return Solution(self.solve(problem, weight, self.steps, x), weight)


def _vertex(left: float, least: float, right: float) -> float:
    """Where the parabola through these values at -1, 0 and 1 is lowest."""
    return (left - right) / (2 * (left - 2 * least + right))


def shrink(x: Tensor, threshold: float) -> Tensor:
    """Soft thresholding of the magnitude."""
    return x * (1 - threshold * power(x).clamp_min(1e-30).rsqrt()).clamp_min(0)


class Wavelet(Sparse):
    """R is the L1 norm of the Haar wavelet details, averaged over every shift of the grid.

    By FISTA.
    """

    LEVELS = 3

    def solve(self, problem: Problem, weight: float, steps: int, x: Tensor) -> Tensor:
        A, u, ahead = problem.A, problem.A.adjoint(problem.y), x
        for step in range(steps):
            x, previous = self.denoise(ahead - A.normal(ahead) + u, weight / 2), x
            ahead = x + step / (step + 3) * (x - previous)
        return x

    def denoise(self, x: Tensor, threshold: float, level: int = 0) -> Tensor:
        if level == self.LEVELS:
            return x
        bands = x[None]
        for axis in (-1, -2):
            shifted = bands.roll(2**level, axis)
            bands = torch.cat([bands + shifted, bands - shifted])
        bands *= 0.25
        bands[0] = self.denoise(bands[0], threshold / 4, level + 1)
        bands[1:] = shrink(bands[1:], threshold)
        for axis in (-2, -1):
            sums, differences = bands.chunk(2)
            bands = sums + differences + (sums - differences).roll(-(2**level), axis)
        return 0.25 * bands[0]


class TotalVariation(Sparse):
    """R is the sum of the gradient's magnitude.

    By ADMM: the prox of R is itself iterative, and FISTA's momentum can make its error grow.
    """

    DUAL_STEPS, CG_STEPS, THRESHOLD = 4, 2, 0.03

    def solve(self, problem: Problem, weight: float, steps: int, x: Tensor) -> Tensor:
        A, u, rho = problem.A, problem.A.adjoint(problem.y), weight / self.THRESHOLD
        z, v, p = x, torch.zeros_like(x), x.new_zeros(2, *x.shape)
        for _ in range(steps // self.CG_STEPS):
            x = x + conjugate_gradient(A, u - A.normal(x) + rho * (z - v - x), rho, self.CG_STEPS)
            z, p = self._denoise(x + v, p)
            v = v + x - z
        return z

    def _denoise(self, x: Tensor, p: Tensor) -> tuple[Tensor, Tensor]:
        """Projected gradient steps on the dual `p`, which the next call goes on with."""

        def divergence(p: Tensor) -> Tensor:
            return p[0] - p[0].roll(1, -2) + p[1] - p[1].roll(1, -1)

        for _ in range(self.DUAL_STEPS):
            z = x + divergence(p)
            p = p + torch.stack([z.roll(-1, -2) - z, z.roll(-1, -1) - z]) / 8
            p = p * (self.THRESHOLD * power(p).sum(0).clamp_min(1e-30).rsqrt()).clamp_max(1)
        return x + divergence(p), p
