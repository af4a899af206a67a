"""Regularizers. Each can act in three places: the network's input, its weights, and a penalty."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Generator, Tensor, nn
from torch.nn.utils import parametrize

from dipexp import kernels

WEIGHTED = (nn.Conv2d, nn.ConvTranspose2d, nn.Linear)


class Regularizer(nn.Module):
    """Does nothing; a subclass overrides the places where it acts."""

    def attach(self, network: nn.Module) -> None:
        """Called once before fitting, to constrain the network's weights."""

    def first_input(self, z: Tensor) -> Tensor:
        """Called once on the noise input (1, channel, row, column)."""
        return z

    def next_input(self, z: Tensor, generator: Generator) -> Tensor:
        """Called before every step, on the noise input as the step before left it."""
        return z

    def penalty(self, network: nn.Module, x: Tensor) -> Tensor | float:
        """A term for the loss, in the units of the mean absolute error. `x` is the estimate
        (channel, row, column), complex for a scan. The fit converts the term for other losses."""
        return 0.0

    def acts_on_weights(self, network: nn.Module, x: Tensor) -> bool:
        """Whether it does anything where there is no noise input, and `x` has no gradient."""
        attaches = type(self).attach is not Regularizer.attach
        return attaches or torch.as_tensor(self.penalty(network, x)).requires_grad


def gaussian_blur(z: Tensor, size: int, sigma: Tensor) -> Tensor:
    """Blur each channel with a `size` x `size` Gaussian, mirroring the edges."""
    radii = [min(size // 2, n - 1) for n in z.shape[-2:]]
    down, across = (
        torch.softmax(-0.5 * (torch.arange(-r, r + 1, device=z.device) / sigma) ** 2, 0)
        for r in radii
    )
    taps = torch.outer(down, across)
    if kernels.run_on(z.device) and len(z) == 1 and not (z.requires_grad or taps.requires_grad):
        from dipexp.kernels.mirrored import filtered

        return filtered(z, taps)
    padded = F.pad(z, (radii[1], radii[1], radii[0], radii[0]), mode="reflect")
    return F.conv2d(padded, taps.expand(z.shape[1], 1, -1, -1), groups=z.shape[1])


class BandLimit(Regularizer):
    """Blur the input again before every step, with a deviation drawn from the range `sigma`."""

    def __init__(self, size: int, sigma: Sequence[float]) -> None:
        super().__init__()
        self.size, (self.low, self.high) = size, sigma

    def next_input(self, z: Tensor, generator: Generator) -> Tensor:
        sigma = z.new_empty(()).uniform_(self.low, self.high, generator=generator)
        return gaussian_blur(z, self.size, sigma)


class FixedBandLimit(Regularizer):
    """Blur the input once."""

    def __init__(self, size: int, sigma: float) -> None:
        super().__init__()
        self.size, self.sigma = size, sigma

    def first_input(self, z: Tensor) -> Tensor:
        return gaussian_blur(z, self.size, z.new_tensor(self.sigma))


class Bound(nn.Module):
    """W / max(1, |W|_inf / softplus(k)). The norm carries no gradient.

    `outputs` is the axis of W along which the output channels lie.
    """

    def __init__(self, outputs: int = 0) -> None:
        super().__init__()
        self.k, self.outputs = nn.Parameter(torch.rand(())), outputs

    def forward(self, weight: Tensor) -> Tensor:
        norm = weight.detach().abs().sum([n for n in range(weight.ndim) if n != self.outputs]).max()
        return weight * (F.softplus(self.k) / norm).clamp(max=1)


class Lipschitz(Regularizer):
    """A learned bound k on every layer but the head, and weight * sum of softplus(k)^2."""

    def __init__(self, weight: float) -> None:
        super().__init__()
        self.weight = weight
        self.bounds: list[Bound] = []

    def attach(self, network: nn.Module) -> None:
        for name, layer in list(network.named_modules()):
            if isinstance(layer, WEIGHTED) and name.rpartition(".")[2] != "head":
                self.bounds.append(Bound(outputs=int(isinstance(layer, nn.ConvTranspose2d))))
                parametrize.register_parametrization(layer, "weight", self.bounds[-1])

    def penalty(self, network: nn.Module, x: Tensor) -> Tensor:
        k = torch.stack([bound.k for bound in self.bounds])
        return self.weight * F.softplus(k).square().sum()


class TotalVariation(Regularizer):
    """weight * (|x down - x| + |x right - x|), as a mean over the real components of x."""

    def __init__(self, weight: float) -> None:
        super().__init__()
        self.weight = weight

    def penalty(self, network: nn.Module, x: Tensor) -> Tensor:
        pixels = x.permute(1, 2, 0)  # the order in which the estimate lies in memory
        pixels = torch.view_as_real(pixels) if x.is_complex() else pixels
        return _Variation.apply(pixels) * (self.weight / pixels.numel())


class _Variation(torch.autograd.Function):
    """The sum of |differences| along the first two axes, which is <x, its own gradient>."""

    @staticmethod
    def forward(ctx: Any, x: Tensor) -> Tensor:
        gradient = torch.zeros_like(x)
        for axis in (0, 1):
            length = x.shape[axis] - 1
            sign = x.diff(dim=axis).sign_()
            gradient.narrow(axis, 1, length).add_(sign)
            gradient.narrow(axis, 0, length).sub_(sign)
        ctx.save_for_backward(gradient)
        return x.flatten() @ gradient.flatten()

    @staticmethod
    def backward(ctx: Any, outer: Tensor) -> Tensor:
        return outer * ctx.saved_tensors[0]


class WeightDecay(Regularizer):
    """weight * the sum of the squared weights of every convolution and linear layer."""

    def __init__(self, weight: float) -> None:
        super().__init__()
        self.weight = weight

    def penalty(self, network: nn.Module, x: Tensor) -> Tensor:
        squares = [p.square().sum() for p in network.parameters() if p.ndim > 1]
        return self.weight * torch.stack(squares).sum()
