"""The layers that the networks share. Activations are (1, channel, row, column), channels last."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dipexp import kernels
from dipexp.networks.convolution import convolve
from dipexp.operators import Operator


class Network(nn.Module):
    """G(z): from a real input to an image's real channels. Subclasses take `in_channels` and
    `out_channels`, and name their last convolution `head`."""

    def input_size(self, size: tuple[int, int]) -> tuple[int, int]:
        """The rows and columns of the input for an image of `size`."""
        return size

    def forward(self, z: Tensor, A: Operator) -> Tensor:
        """`A` is the scan's operator, for networks that need it or its `size`."""
        raise NotImplementedError


def to_channels(x: Tensor) -> Tensor:
    """An image (channel, row, column) as an activation; real and imaginary parts alternate."""
    pixels = x.permute(1, 2, 0).contiguous()
    if x.is_complex():
        pixels = torch.view_as_real(pixels).flatten(-2)
    return pixels[None].permute(0, 3, 1, 2)


def from_channels(z: Tensor, is_complex: bool) -> Tensor:
    """The inverse of `to_channels`, in single precision."""
    pixels = z.squeeze(0).permute(1, 2, 0).float().contiguous()
    if is_complex:
        pixels = torch.view_as_complex(pixels.unflatten(-1, (-1, 2)))
    return pixels.permute(2, 0, 1)


def working(z: Tensor) -> Tensor:
    """`z` in the layout and the precision that convolutions run in."""
    kind = z.device.type
    dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else z.dtype
    return z.to(dtype, memory_format=torch.channels_last)


def with_gradient_in(layout: torch.memory_format, y: Tensor) -> Tensor:
    """Backward kernels are ten times slower on the slice of a gradient that concatenation gives."""
    if y.requires_grad:
        y.register_hook(lambda gradient: gradient.contiguous(memory_format=layout))
    return y


class Norm(nn.BatchNorm2d):
    """Batch norm on the current statistics, always, and then a ReLU if `relu`."""

    def __init__(self, channels: int) -> None:
        super().__init__(channels, track_running_stats=False)

    def forward(self, x: Tensor, relu: bool = False) -> Tensor:
        if kernels.run_on(x.device):
            from dipexp.kernels.norm import FlooredNorm

            floor = 0.0 if relu else -math.inf
            return FlooredNorm.apply(x, self.weight, self.bias, floor, self.eps)
        # A few channels do not fill a CPU's vector register when they come last.
        layout = torch.contiguous_format if x.is_cpu and x.shape[1] < 8 else torch.channels_last
        y = with_gradient_in(layout, super().forward(x.contiguous(memory_format=layout)))
        return y.relu_() if relu else y


class ConvNormReLU(nn.Module):
    """Convolution with zero padding, batch norm, ReLU.

    The convolution's bias counts as a parameter but is never added: batch norm would cancel it
    exactly, and in bfloat16 it would round a small signal away first.
    """

    def __init__(self, in_channels: int, out_channels: int, kernel: int, bias: bool = True) -> None:
        super().__init__()
        self.conv = nn.Conv2d(in_channels, out_channels, kernel, padding=kernel // 2, bias=bias)
        self.norm = Norm(out_channels)

    def forward(self, x: Tensor, stride: int = 1) -> Tensor:
        return self.activate(convolve(x, self.conv.weight, stride))

    def activate(self, x: Tensor) -> Tensor:
        return self.norm(x, relu=True)


def crop(x: Tensor, size: tuple[int, ...]) -> Tensor:
    """Drop the last row and column that doubling an odd size adds."""
    if x.shape[-2:] == size:
        return x
    return x[..., : size[0], : size[1]].contiguous(memory_format=torch.channels_last)


def pad_to(x: Tensor, size: tuple[int, ...]) -> Tensor:
    """The inverse of `crop`, with zeros."""
    if x.shape[-2:] == size:
        return x
    return F.pad(x, (0, size[1] - x.shape[-1], 0, size[0] - x.shape[-2]))
