"""ConvDecoder and Deep Decoder."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dipexp.networks.convolution import convolve
from dipexp.networks.layers import Network, Norm, crop, working
from dipexp.networks.upsamplers import (
    MakeUpsampler,
    Nearest,
    NoUpsampling,
    Upsampler,
    conv_after_nearest,
)
from dipexp.operators import Operator

SEED_SIZE = (8, 4)


class Stage(nn.Module):
    """Upsample, convolve, ReLU, batch norm."""

    def __init__(
        self, in_channels: int, width: int, kernel: int, bias: bool, upsampler: Upsampler
    ) -> None:
        super().__init__()
        self.upsampler = upsampler
        self.conv = nn.Conv2d(in_channels, width, kernel, padding=kernel // 2, bias=bias)
        self.norm = Norm(width)

    def forward(self, x: Tensor, size: tuple[int, int]) -> Tensor:
        up, weight, bias = self.upsampler, self.conv.weight, self.conv.bias
        if x.shape[-2:] == size:
            x = convolve(x, weight)
        elif up.fixed_filter and weight.shape[-1] == 1:
            x = up(convolve(x, weight))  # they commute, and this way has a quarter of the pixels
        elif isinstance(up, Nearest):
            x = conv_after_nearest(x, weight)
        else:
            x = convolve(up(x), weight)
        x = crop(x, size)
        return self.norm(x.relu_() if bias is None else _ReluBeforeNorm.apply(x, bias))


class _ReluBeforeNorm(torch.autograd.Function):
    """max(x, -b), which is relu(x + b) less a constant that batch norm cancels.

    Never adding b keeps a small x from being rounded away in bfloat16.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, bias: Tensor) -> Tensor:
        floor = -bias[:, None, None].to(x)
        y = torch.maximum(x, floor)
        ctx.save_for_backward(y, floor)
        return y

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        y, floor = ctx.saved_tensors
        gradient = torch.ops.aten.threshold_backward(gradient, y - floor, 0)
        return gradient, gradient.sum((0, 2, 3))


class Decoder(Network):
    """`depth - 1` stages that upsample, one that does not, and a 1x1 head.

    The 8x4 input is first resized to the size from which doubling at each stage gives the image.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        depth: int,
        width: int,
        kernel: int,
        bias: bool,
        upsampler: MakeUpsampler,
    ) -> None:
        super().__init__()
        upsamplers = [upsampler(width, stage) for stage in reversed(range(depth - 2))]
        self.factor = upsampler(width, 0).factor
        self.stages = nn.ModuleList(
            Stage(width if index else in_channels, width, kernel, bias, up)
            for index, up in enumerate(
                [NoUpsampling(width, 0), *upsamplers, NoUpsampling(width, 0)]
            )
        )
        self.head = nn.Conv2d(width, out_channels, 1, bias=bias)

    def input_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return SEED_SIZE if self.factor == 2 else size

    def forward(self, z: Tensor, A: Operator) -> Tensor:
        sizes = stage_sizes(A.size, len(self.stages), self.factor)
        x = working(F.interpolate(z, sizes[0], mode="bilinear") if self.factor == 2 else z)
        for stage, size in zip(self.stages, sizes, strict=True):
            x = stage(x, size)
        return self.head(x)


def stage_sizes(size: tuple[int, int], stages: int, factor: int) -> list[tuple[int, int]]:
    """Each stage's output size. None is below 2x2, since batch norm fails on one pixel."""

    def shrunk(length: int, times: int) -> int:
        return max(math.ceil(length / factor**times), min(length, 2))

    return [(shrunk(size[0], n), shrunk(size[1], n)) for n in [*reversed(range(stages - 1)), 0]]
