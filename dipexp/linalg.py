"""Solving (A^H A + damping) x = b in a fixed number of steps, so that the host never waits."""

from typing import Any

import torch
from torch import Tensor

from dipexp.operators import Operator, as_real, inner

TINY = 1e-30


def conjugate_gradient(A: Operator, b: Tensor, damping: Tensor | float, steps: int) -> Tensor:
    x, residual, direction = torch.zeros_like(b), b.clone(), b.clone()
    error = inner(b, b)
    damping = torch.as_tensor(damping, device=b.device)
    for _ in range(steps):
        image = A.normal(direction)
        as_real(image).addcmul_(as_real(direction), damping)
        length = error / (inner(direction, image) + TINY)
        as_real(x).addcmul_(as_real(direction), length)
        as_real(residual).addcmul_(as_real(image), length, value=-1)
        error, previous = inner(residual, residual), error
        as_real(direction).mul_(error / (previous + TINY)).add_(as_real(residual))
    return x


class DampedInverse(Operator):
    """(A^H A + damping)^-1 A^H, by Chebyshev iteration.

    Unlike conjugate gradients, a truncated Chebyshev iteration is exactly linear, which an
    unbiased risk estimate needs.
    """

    def __init__(self, A: Operator, damping: float, steps: int) -> None:
        self.A, self.damping, self.steps, self.size = A, damping, steps, A.size

    def _solve(self, b: Tensor) -> Tensor:
        centre, radius = self.damping + 0.5, 0.5  # of the spectrum
        rho = radius / centre
        x = update = b / centre
        for _ in range(self.steps - 1):
            b = b - self.A.normal(update) - self.damping * update
            rho, previous = 1 / (2 * centre / radius - rho), rho
            update = rho * previous * update + 2 * rho / radius * b
            x = x + update
        return x

    def apply(self, x: Tensor) -> Tensor:
        return self._solve(self.A.adjoint(x))

    def adjoint(self, y: Tensor) -> Tensor:
        return self.A.apply(self._solve(y))


def consistent(z: Tensor, A: Operator, u: Tensor, weight: Tensor, steps: int) -> Tensor:
    """argmin_x |A x - y|^2 + weight |x - z|^2, for u = A^H y.

    Its gradient in `z` and `weight` is that of the exact minimiser: one more solve, and no
    memory of the steps.
    """
    with torch.autocast(z.device.type, enabled=False):
        return _Consistent.apply(z.contiguous(), A, u, weight, steps)


class _Consistent(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, z: Tensor, A: Operator, u: Tensor, weight: Tensor, steps: int) -> Tensor:
        ctx.A, ctx.steps = A, 1 if A.orthonormal_rows else steps
        change = conjugate_gradient(A, u - A.normal(z), weight, ctx.steps)
        ctx.save_for_backward(change, weight)
        return z + change

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, Tensor, None]:
        change, weight = ctx.saved_tensors
        gradient = gradient.contiguous()
        # weight (N + weight)^-1 g = g - (N + weight)^-1 N g, which is exact on the null space.
        seen = conjugate_gradient(ctx.A, ctx.A.normal(gradient), weight, ctx.steps)
        unseen = gradient - seen
        return unseen, None, None, -inner(unseen, change) / weight, None
