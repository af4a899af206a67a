"""A step as one would first write it: float32, eager, on the whole centred grid."""

import random
from collections.abc import Callable

import torch
import torch.nn.functional as F
from omegaconf import DictConfig
from torch import Tensor, nn

from dipexp.benchmark.textbook_networks import Physics, dot, forward, to_complex, to_real
from dipexp.errors import ConfigError
from dipexp.estimator import Estimator
from dipexp.operators import Sensitivities
from dipexp.problem import Problem

REGULARIZERS = ("bandlimit", "bandlimit_fixed", "lipschitz", "tv", "l2")


def blur(z: Tensor, sigma: float) -> Tensor:
    taps = torch.softmax(-0.5 * (torch.tensor([-1.0, 0, 1], device=z.device) / sigma) ** 2, 0)
    kernel = torch.outer(taps, taps).expand(z.shape[1], 1, 3, 3)
    return F.conv2d(F.pad(z, (1, 1, 1, 1), mode="reflect"), kernel, groups=z.shape[1])


def make_step(cfg: DictConfig, f: Estimator, problem: Problem) -> Callable[[], None]:
    """The step of `cfg`, on the weights of `f`. Lipschitz bounds are already part of those."""
    known = {"mae", "mse", "gsure", "adam", "noise", "adjoint", *REGULARIZERS}
    if unknown := {cfg.loss.name, cfg.optimizer.name, cfg.input.name, *cfg.reg} - known:
        raise ConfigError(f"The benchmark has no textbook version of {unknown.pop()}.")
    network: nn.Module = f.network.to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    adam = torch.optim.Adam(network.parameters(), cfg.lr)
    A = Physics(problem.mask, problem.S.maps if isinstance(problem.S, Sensitivities) else None)
    y, s = problem.y.new_zeros(len(problem.y), *problem.mask.shape), problem.noise_std
    y[:, problem.mask] = problem.y
    z = None if f.noise is None else f.noise.contiguous()
    f.noise = None

    def estimate(y: Tensor) -> Tensor:
        return to_complex(forward(network, to_real(A.adjoint(y)) if z is None else z, A))

    def W(y: Tensor) -> Tensor:
        return y if A.maps is None else A.solve(A.adjoint(y), cfg.loss.damping, cfg.loss.steps)

    def step() -> None:
        nonlocal z
        if z is not None and "bandlimit" in cfg.reg:
            z = blur(z, random.uniform(0.5, 2.0))
        x = estimate(y)
        if cfg.loss.name == "gsure":
            b = A.mask * torch.randn_like(y) * 2**0.5
            data, change = W(A(x) - y), W(A(estimate(y + s * b) - x))
            loss = (dot(data, data) + 2 * s * dot(W(b), change)) / (2 * y.numel())
        else:
            distance = F.l1_loss if cfg.loss.name == "mae" else F.mse_loss
            loss = distance(torch.view_as_real(A(x)), torch.view_as_real(y))
        if "tv" in cfg.reg:
            parts = torch.view_as_real(x)
            loss += cfg.reg.tv.weight * sum(parts.diff(dim=axis).abs().mean() for axis in (1, 2))
        if "l2" in cfg.reg:
            kernels = (p for p in network.parameters() if p.ndim > 1)
            loss += cfg.reg.l2.weight * sum(p.square().sum() for p in kernels)
        adam.zero_grad()
        loss.backward()
        adam.step()

    return step
