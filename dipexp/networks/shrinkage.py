"""Learned wavelet shrinkage."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dipexp.networks.layers import Network, crop, working
from dipexp.operators import Operator

TAPS = 6
BRIGHT = 12
"""Deviations of the noise, beyond which the gates need not tell one brightness from another."""


class Shrinkage(Network):
    """G(z) = W^T (g * W z): the part of z to remove.

    W is a bank of `filters` learned 6x6 filters at stride 2, blind to the mean of the first
    channel. The gates g lie between 0 and 1, and come from the size of the coefficients around
    each one, through `depth` residual convolutions of `width` channels. Whatever the gates are, G
    is symmetric and positive in z, which keeps an iteration built on it from running away.
    """

    def __init__(
        self, in_channels: int, out_channels: int, filters: int, depth: int, width: int, kernel: int
    ) -> None:
        super().__init__()
        # Each 2x2 block of pixels becomes channels, which fills vector registers.
        self.bank = nn.Conv2d(4 * in_channels, filters, TAPS // 2, bias=False)
        nn.init.orthogonal_(self.bank.weight, gain=2 / TAPS)
        self.narrow = nn.Conv2d(filters, width, 1)
        self.picture = nn.Conv2d(4 * in_channels, width, TAPS // 2, bias=False)
        self.context = nn.ModuleList(
            nn.Conv2d(width, width, kernel, padding=kernel // 2, bias=False) for _ in range(depth)
        )
        self.head = nn.Conv2d(width, filters, 1)

    def forward(self, z: Tensor, A: Operator) -> Tensor:
        first, others = self.bank.weight.tensor_split([4], 1)
        W = torch.cat([first - first.mean((1, 2, 3), keepdim=True), others], 1)
        size = z.shape[-2:]
        padded = F.pad(z, (2, 2 + size[1] % 2, 2, 2 + size[0] % 2), mode="replicate")
        blocks = working(F.pixel_unshuffle(padded, 2))
        coefficients = F.conv2d(blocks, W)
        features = self.narrow(coefficients.abs()) + self.picture((blocks / BRIGHT).tanh())
        for conv in self.context:
            features = features + conv(features.relu())
        gated = coefficients * self.head(features.relu()).sigmoid_()
        return crop(F.pixel_shuffle(F.conv_transpose2d(gated, W, padding=1), 2), size)
