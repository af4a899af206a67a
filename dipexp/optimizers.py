"""Optimizers whose rate is a tensor on the device, which a captured step can change."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


class Adam(torch.optim.Adam):
    def __init__(self, parameters: Iterable[Tensor], rate: Tensor) -> None:
        super().__init__(parameters, rate, fused=True, capturable=rate.is_cuda)


class Muon(Adam):
    """Kernels move along their Nesterov momentum with its singular values set near 1, scaled to
    the size of Adam's steps. Biases follow Adam.

    `torch.optim.Muon` takes only matrices, and reads a tensor's rate back to the host.
    """

    NEWTON_SCHULZ, ITERATIONS, STEP_SIZE = (3.4445, -4.7750, 2.0315), 5, 0.2

    def __init__(self, parameters: Iterable[Tensor], rate: Tensor, momentum: float) -> None:
        parameters = list(parameters)
        super().__init__([p for p in parameters if p.ndim < 2] or [rate.new_zeros(1)], rate)
        self.rate, self.momentum = rate, momentum
        self.kernels = [(p, torch.zeros_like(p)) for p in parameters if p.ndim >= 2]

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        super().step()
        for kernel, average in self.kernels:
            if kernel.grad is not None:
                average.lerp_(kernel.grad, 1 - self.momentum)
                X = self._orthogonal(kernel.grad.lerp(average, self.momentum).flatten(1))
                size = self.STEP_SIZE * max(X.shape) ** 0.5
                kernel.addcmul_(X.reshape(kernel.shape), self.rate, value=-size)

    def _orthogonal(self, X: Tensor) -> Tensor:
        if len(X) > X.shape[1]:
            return self._orthogonal(X.T).T
        a, b, c = self.NEWTON_SCHULZ
        X = X / (X.norm() + 1e-20)
        for _ in range(self.ITERATIONS):
            A = X @ X.T
            X = torch.addmm(X, torch.addmm(A, A, A, beta=b, alpha=c), X, beta=a)
        return X
