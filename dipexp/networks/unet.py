"""A U-Net with full-width skips."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dipexp.networks.layers import ConvNormReLU, Network, crop, working
from dipexp.networks.upsamplers import MakeUpsampler
from dipexp.operators import Operator


class UNet(Network):
    """`depth` poolings, each of which doubles `width`. With `residual`, it learns what to add to
    its first `out_channels` input channels, and starts by adding nothing."""

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        depth: int,
        width: int,
        kernel: int,
        residual: bool,
        upsampler: MakeUpsampler,
    ) -> None:
        super().__init__()

        def block(in_channels: int, width: int) -> nn.Module:
            first = ConvNormReLU(in_channels, width, kernel)
            return nn.Sequential(first, ConvNormReLU(width, width, kernel))

        widths = [width * 2**stage for stage in range(depth + 1)]
        self.encoders = nn.ModuleList(map(block, [in_channels, *widths], widths))
        self.narrow = nn.ModuleList(nn.Conv2d(2 * w, w, 1, bias=False) for w in widths[:-1])
        self.upsamplers = nn.ModuleList(map(upsampler, widths, range(depth)))
        self.decoders = nn.ModuleList(block(2 * w, w) for w in widths[:-1])
        self.head = nn.Conv2d(width, out_channels, 1)
        self.factor = upsampler(width, 0).factor
        self.residual = residual
        if residual:
            self.head.weight.data *= 0.01
            self.head.get_parameter("bias").data.zero_()

    def _level(self, x: Tensor, stage: int) -> Tensor:
        x = self.encoders[stage](x)
        if stage == len(self.decoders):
            return x
        pooled = self.factor == 2 and max(x.shape[-2:]) > 2
        deep = self._level(F.avg_pool2d(x, 2, ceil_mode=True) if pooled else x, stage + 1)
        deep = self.narrow[stage](deep)
        if pooled:
            deep = crop(self.upsamplers[stage](deep), x.shape[-2:])
        return self.decoders[stage](torch.cat([x, deep], 1))

    def forward(self, z: Tensor, A: Operator) -> Tensor:
        out = self.head(self._level(working(z), 0))
        return z[:, : out.shape[1]] + out if self.residual else out
