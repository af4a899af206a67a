"""ConvDecoder and Deep Decoder."""

import math

import torch.nn.functional as F
from torch import Tensor, nn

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
        if up.fixed_filter and weight.shape[-1] == 1:
            x = up(F.conv2d(x, weight))  # they commute, and this way has a quarter of the pixels
        elif isinstance(up, Nearest):
            x = conv_after_nearest(x, weight)
        else:
            x = F.conv2d(up(x), weight, padding=self.conv.padding)
        x = crop(x, size)
        # relu(x + b) is max(x, -b) + b, and batch norm cancels the last b. Never adding it keeps
        # a small x from being rounded away in bfloat16.
        return self.norm(x.relu_() if bias is None else x.clamp(min=-bias[:, None, None].to(x)))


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
        doublings = [*reversed(range(len(self.stages) - 1)), 0]
        sizes = [_shrunk(A.size, self.factor**count) for count in doublings]
        x = working(F.interpolate(z, sizes[0], mode="bilinear") if self.factor == 2 else z)
        for stage, size in zip(self.stages, sizes, strict=True):
            x = stage(x, size)
        return self.head(x)


def _shrunk(size: tuple[int, int], factor: int) -> tuple[int, int]:
    """Never below 2x2, unless the image is, since batch norm fails on one pixel."""
    rows, columns = (max(math.ceil(n / factor), min(n, 2)) for n in size)
    return rows, columns
