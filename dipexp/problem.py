"""An inverse problem y = A x + noise."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import torch
from torch import Tensor

from dipexp.operators import FourierSampling, Operator, Product, Sampling, as_real

type Estimate = Callable[[Operator, Tensor], Tensor]
"""f(A, y): an image from measurements."""


@dataclass(frozen=True)
class Problem:
    """A = M S. `S` takes the unknown image to coil images, and `M` measures those."""

    M: Operator
    S: Operator
    y: Tensor
    noise_std: float
    """Deviation of each real component of `y`."""

    @cached_property
    def A(self) -> Operator:
        return self.M @ self.S

    @property
    def grid(self) -> int:
        """The real components that full sampling would measure; losses are means over these."""
        return len(self.y) * self.M.size[0] * self.M.size[1] * (2 if self.y.is_complex() else 1)

    @property
    def mask(self) -> Tensor:
        """(row, column): where the samples are."""
        last = self.M.second if isinstance(self.M, Product) else self.M
        if isinstance(last, Sampling | FourierSampling):
            return last.mask
        return torch.ones(self.M.size, dtype=torch.bool, device=self.y.device)

    def residual(self, x: Tensor) -> float:
        """|A x - y| / |y|."""
        return float(as_real(self.A.apply(x) - self.y).norm() / as_real(self.y).norm())

    def restored(self, x: Tensor) -> Tensor:
        """The coil images of `x`, with the measured samples put back."""
        coils = self.S.apply(x)
        return coils + self.M.adjoint(self.y - self.M.apply(coils))

    def subset(self, mask: Tensor) -> Problem:
        """The problem that has only those of the samples where `mask` (row, column) is true."""
        both, y = self.mask & mask, self.y.flatten(1)[:, mask[self.mask]]
        if isinstance(self.M, Sampling | FourierSampling):
            return replace(self, M=type(self.M)(both), y=y)
        unsampled = self.M.first if isinstance(self.M, Product) else self.M
        return replace(self, M=Sampling(both) @ unsampled, y=y)


def white_noise(like: Tensor, generator: torch.Generator) -> Tensor:
    """Noise whose every real component is standard normal."""
    noise = torch.empty_like(like, memory_format=torch.contiguous_format)
    as_real(noise).normal_(generator=generator)
    return noise
