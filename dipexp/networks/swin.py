"""Swin U-Net: windowed attention, with patch merging and expanding in place of resampling.

Activations here are (1, row, column, channel).
"""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dipexp.networks.layers import Network, crop, pad_to, working
from dipexp.operators import Operator

HEAD_CHANNELS = 32


def _tiles(x: Tensor, side: int) -> Tensor:
    """(1, row, column, channel) as (row of tiles, column of tiles, pixel, channel)."""
    tiles = x.squeeze(0).unflatten(1, (-1, side)).unflatten(0, (-1, side))
    return tiles.transpose(1, 2).flatten(2, 3)


def _untile(tiles: Tensor) -> Tensor:
    side = math.isqrt(tiles.shape[2])
    return tiles.unflatten(2, (side, side)).transpose(1, 2).flatten(2, 3).flatten(0, 1)[None]


def _pad(x: Tensor, multiple: int, before: int = 0) -> Tensor:
    rows, columns = (-(n + before) % multiple for n in x.shape[1:3])
    return F.pad(x, (0, 0, before, columns, before, rows)) if rows or columns or before else x


class Block(nn.Module):
    """Attention within windows that start `shift` pixels early, then a perceptron."""

    offsets: Tensor

    def __init__(self, width: int, window: int, shift: int) -> None:
        super().__init__()
        self.window, self.shift = window, shift
        self.heads = math.gcd(width, max(1, width // HEAD_CHANNELS))
        self.norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)
        self.perceptron = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )
        span = 2 * window - 1
        self.position_bias = nn.Parameter(0.02 * torch.randn(self.heads * span**2))
        place = (torch.arange(window)[:, None] * span + torch.arange(window)).flatten()
        self.register_buffer("offsets", place[:, None] - place + span**2 // 2, persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        def windows(x: Tensor) -> Tensor:
            return _tiles(_pad(x, self.window, self.shift), self.window)

        tokens = windows(self.norm(x))
        qkv = self.qkv(tokens.flatten(0, 1)).unflatten(-1, (3, self.heads, -1))
        q, k, v = qkv.permute(2, 0, 3, 1, 4).contiguous()
        padding = windows(torch.ones_like(x[..., :1])).flatten(0, 1).log().mT[:, None]
        bias = self.position_bias.view(self.heads, -1)[:, self.offsets].to(q)
        weights = ((q * q.shape[-1] ** -0.5) @ k.mT).add_(bias).add_(padding).softmax(-1)
        attended = _untile((weights @ v).transpose(1, 2).reshape(tokens.shape))
        x = x + self.out(attended[:, self.shift :, self.shift :][:, : x.shape[1], : x.shape[2]])
        return x + self.perceptron(x)


class Expand(nn.Module):
    """Each token becomes `side` x `side` tokens."""

    def __init__(self, in_width: int, width: int, side: int) -> None:
        super().__init__()
        self.linear = nn.Linear(in_width, side**2 * width, bias=False)
        self.norm = nn.LayerNorm(width)
        self.width = width

    def forward(self, x: Tensor) -> Tensor:
        return self.norm(_untile(self.linear(x).squeeze(0).unflatten(-1, (-1, self.width))))


class SwinUNet(Network):
    """`depth` mergings, each of which doubles `width`, with a pair of blocks at every stage."""

    def __init__(
        self, in_channels: int, out_channels: int, depth: int, width: int, window: int, patch: int
    ) -> None:
        super().__init__()

        def pair(width: int) -> nn.Module:
            return nn.Sequential(Block(width, window, 0), Block(width, window, window // 2))

        widths = [width * 2**stage for stage in range(depth)]
        self.patch = patch
        self.embed = nn.Conv2d(in_channels, width, patch, stride=patch)
        self.embed_norm = nn.LayerNorm(width)
        self.encoders = nn.ModuleList(map(pair, [*widths, width * 2**depth]))
        self.merges = nn.ModuleList(
            nn.Sequential(nn.LayerNorm(4 * w), nn.Linear(4 * w, 2 * w, bias=False)) for w in widths
        )
        self.expands = nn.ModuleList(Expand(2 * w, w, 2) for w in widths)
        self.joins = nn.ModuleList(nn.Linear(2 * w, w) for w in widths)
        self.decoders = nn.ModuleList(map(pair, widths))
        self.last = nn.Sequential(nn.LayerNorm(width), Expand(width, width, patch))
        self.head = nn.Conv2d(width, out_channels, 1, bias=False)

    def _level(self, x: Tensor, stage: int) -> Tensor:
        x = self.encoders[stage](x)
        if stage == len(self.decoders):
            return x
        deep = self._level(self.merges[stage](_tiles(_pad(x, 2), 2).flatten(2)[None]), stage + 1)
        deep = self.expands[stage](deep)[:, : x.shape[1], : x.shape[2]]
        return self.decoders[stage](self.joins[stage](torch.cat([x, deep], -1)))

    def forward(self, z: Tensor, A: Operator) -> Tensor:
        size = z.shape[-2:]
        patches = self.embed(pad_to(working(z), tuple(n + -n % self.patch for n in size)))
        x = self.last(self._level(self.embed_norm(patches.permute(0, 2, 3, 1)), 0))
        return crop(self.head(x.permute(0, 3, 1, 2)), size)
