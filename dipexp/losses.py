"""Losses. Each is a mean over the real components of the whole k-space grid."""

from typing import Any, NamedTuple

from torch import Generator, Tensor

from dipexp.linalg import DampedInverse
from dipexp.operators import Operator, as_real, inner
from dipexp.problem import Estimate, Problem, white_noise


class Misfit(NamedTuple):
    value: Tensor
    x: Tensor
    """The estimate that was judged."""
    unit: Tensor | float = 1.0
    """The size of this loss's gradient over that of the mean absolute error. Penalties are
    multiplied by it, so that a regularizer's weight means the same under every loss."""


class Loss:
    def __call__(self, f: Estimate, problem: Problem, generator: Generator) -> Misfit:
        raise NotImplementedError


class MAE(Loss):
    """|A f(y) - y|_1, over real and imaginary parts."""

    def __call__(self, f: Estimate, problem: Problem, generator: Generator) -> Misfit:
        A, y = problem.A, problem.y
        x = f(A, y)
        return Misfit(as_real(A(x) - y).abs().sum() / problem.grid, x)


class MSE(Loss):
    """|A f(y) - y|^2."""

    def __call__(self, f: Estimate, problem: Problem, generator: Generator) -> Misfit:
        A, y = problem.A, problem.y
        x = f(A, y)
        return _squared(A(x) - y, x, problem)


class GSURE(Loss):
    """|W (A f(y) - y)|^2 + 2 s^2 Re<W b, W A (f(y + eps b) - f(y))> / eps - s^2 |W b|^2.

    For white noise of deviation s and a standard normal probe b, its mean is the projected error
    |W A (f(y) - x)|^2. W is the pseudo-inverse of A, damped by `damping` and applied in `steps`
    iterations. eps is `probe` times s, which keeps the difference above bfloat16's resolution.

    That mean holds for an f that does not depend on this noise. A network fitted to it can drive
    the estimate to minus infinity, and ruins the image on the way. No error is below zero, so with
    `floor` a negative estimate has no gradient.
    """

    def __init__(self, probe: float, damping: float, steps: int, floor: bool) -> None:
        self.probe, self.damping, self.steps, self.floor = probe, damping, steps, floor

    def weighted(self, A: Operator, y: Tensor) -> Tensor:
        """W y, or something of the same inner products."""
        return y if A.orthonormal_rows else DampedInverse(A, self.damping, self.steps)(y)

    def __call__(self, f: Estimate, problem: Problem, generator: Generator) -> Misfit:
        A, y, s = problem.A, problem.y, problem.noise_std
        b = white_noise(y, generator)
        x, Wb = f(A, y), self.weighted(A, b)
        change = self.weighted(A, A(f(A, y + self.probe * s * b) - x))
        correction = 2 * s / self.probe * inner(Wb, change) - s**2 * inner(Wb, Wb)
        data = _squared(self.weighted(A, A(x) - y), x, problem)
        risk = data.value + correction / problem.grid
        return data._replace(value=_floored(risk) if self.floor else risk)


def _floored(risk: Tensor) -> Tensor:
    """`risk`, with a gradient of zero unless it is positive.

    A CPU can look at the sign without waiting, and then sends no zeros back through the layers.
    """
    if risk.is_cpu and risk <= 0:
        return risk.detach() + 0 * sum(weight.sum().real for weight in _weights_behind(risk))
    return risk.where(risk > 0, risk.detach())


def _weights_behind(value: Tensor) -> list[Tensor]:
    """What `value.backward()` would give a gradient. Optimizers tell one of zero from none."""
    nodes: set[Any] = set()
    reached = {value.grad_fn}
    while reached := reached - nodes - {None}:
        nodes |= reached
        reached = {before for node in reached if node for before, _ in node.next_functions}
    return [node.variable for node in nodes if hasattr(node, "variable")]


def _squared(residual: Tensor, x: Tensor, problem: Problem) -> Misfit:
    energy = inner(residual, residual)
    typical = (energy.detach() / as_real(problem.y).numel()).sqrt()
    return Misfit(energy / problem.grid, x, unit=2 * typical)
