"""The first paper's family of encoder-decoders."""

from __future__ import annotations

import torch
from torch import Tensor, nn

from dipexp.networks.convolution import convolve
from dipexp.networks.layers import ConvNormReLU, Network, Norm, crop, pad_to, working
from dipexp.networks.upsamplers import MakeUpsampler, Nearest, Upsampler, conv_after_nearest
from dipexp.operators import Operator

SKIP_CHANNELS = 4


class Level(nn.Module):
    """Down by two, the levels below, up by two, and a narrow skip across."""

    def __init__(
        self,
        in_channels: int,
        width: int,
        kernel: int,
        skip: bool,
        upsampler: Upsampler,
        below: nn.Module,
    ) -> None:
        super().__init__()
        self.skip = ConvNormReLU(in_channels, SKIP_CHANNELS, 1) if skip else None
        self.skip_norm = Norm(SKIP_CHANNELS) if skip else nn.Identity()
        self.down = ConvNormReLU(in_channels, width, kernel)
        self.encode = ConvNormReLU(width, width, kernel)
        self.below = below
        self.upsampler = upsampler
        self.norm = Norm(width)
        self.merge = ConvNormReLU(width + SKIP_CHANNELS * skip, width, kernel)
        self.decode = ConvNormReLU(width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        size = x.shape[-2:]
        factor = self.upsampler.factor if max(size) > 2 else 1  # batch norm fails on one pixel
        deep = self.below(self.encode(self.down(x, stride=factor)))
        doubled = (factor * deep.shape[-2], factor * deep.shape[-1])
        skip = None if self.skip is None else pad_to(self.skip_norm(self.skip(x)), doubled)
        conv = self.merge.conv
        if factor == 2 and isinstance(self.upsampler, Nearest):
            # Repeating pixels leaves their statistics alone, so batch norm can go first.
            merged = conv_after_nearest(self.norm(deep), conv.weight, skip)
        else:
            deep = self.norm(self.upsampler(deep) if factor == 2 else deep)
            both = deep if skip is None else torch.cat([working(skip), deep], 1)
            merged = convolve(both, conv.weight)
        return self.decode(self.merge.activate(crop(merged, size)))


class EncoderDecoder(Network):
    """A_{depth-skips-width-kernel}. `skips` is zero, half, full or a number: that many of the
    deepest levels have one."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        depth: int,
        skips: str | int,
        width: int,
        kernel: int,
        upsampler: MakeUpsampler,
    ) -> None:
        super().__init__()
        if isinstance(skips, str):
            skips = {"zero": 0, "half": depth // 2, "full": depth}[skips]
        self.levels: nn.Module = nn.Identity()
        for stage in reversed(range(depth)):
            self.levels = Level(
                width if stage else in_channels,
                width,
                kernel,
                depth - stage <= skips,
                upsampler(width, stage),
                below=self.levels,
            )
        self.head = nn.Conv2d(width, out_channels, 1)

    def forward(self, z: Tensor, A: Operator) -> Tensor:
        return self.head(self.levels(working(z)))
