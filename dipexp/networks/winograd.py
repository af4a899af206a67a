"""Convolution in tiles of 4x4 pixels, with about a quarter of the products (Lavin and Gray, 2016).

A tile of the result is A^T ((B window) @ (G kernel)), where @ sums over the input's channels.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

type Band = tuple[slice, slice]
TILE, BAND_TILES = 4, 192
POINTS = 0, 1, -1, -0.5, 2, 0.5, -2
MOST_TAPS = TILE + 1


def winograd(x: Tensor, weight: Tensor, transposed: bool) -> Tensor:
    """At stride 1, or transposed at stride 2, where each pixel phase has a quarter of the taps."""
    if transposed:
        phases = weight.unflatten(3, (-1, 2)).unflatten(2, (-1, 2))
        kernel = phases.permute(2, 4, 0, 3, 5, 1).flip(0, 1)
    else:
        kernel = weight.permute(2, 3, 1, 0)[:, :, :, None, None]
    _, G, _ = _transforms(len(kernel), x.dtype)
    U = (G @ kernel.reshape(G.shape[1], -1)).view(-1, *kernel.shape[2:])
    return _Tiled.apply(x.permute(0, 2, 3, 1), U).permute(0, 3, 1, 2)


@cache
@torch.inference_mode(False)
def _transforms(taps: int, dtype: torch.dtype) -> tuple[Tensor, Tensor, Tensor]:
    """A and G evaluate polynomials at `POINTS` and infinity, and B^T interpolates them."""
    window = TILE + taps - 1
    points = torch.tensor(POINTS[: window - 1], dtype=torch.double)

    def evaluation(terms: int) -> Tensor:
        return torch.cat([points[:, None] ** torch.arange(terms), torch.eye(terms)[-1:]])

    matrices = evaluation(TILE), evaluation(taps), evaluation(window).inverse().T.contiguous()
    A, G, B = (torch.kron(matrix, matrix).to(dtype) for matrix in matrices)
    return A, G, B


class _Tiled(torch.autograd.Function):
    """Of x (batch, row, column, in) and U = G kernel (product, in, phase, phase, out)."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, U: Tensor) -> Tensor:
        ctx.save_for_backward(x, U)
        grid = _Grid(x, U)
        A, _, B = _transforms(grid.taps, x.dtype)
        padded = _framed(x, grid.margin, grid.padded_size)
        y = x.new_empty(len(x), *grid.tiled_size, U.shape[-1])
        for band in grid.bands():
            tiles, V = grid.tiles(y, band), _spread(B, grid.windows(padded, band))
            tiles.copy_(_gathered(A, V @ U.flatten(2)).view_as(tiles))
        return _framed(y, -grid.skipped, grid.size)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, Tensor]:
        x, U = ctx.saved_tensors
        grid = _Grid(x, U)
        A, _, B = _transforms(grid.taps, x.dtype)
        padded = _framed(x, grid.margin, grid.padded_size)
        dy = _framed(dy, grid.skipped, grid.tiled_size)
        dx = torch.zeros_like(padded) if ctx.needs_input_grad[0] else None
        dU = U.new_zeros(U.flatten(2).shape)
        for band in grid.bands():
            dM = _spread(A, grid.tiles(dy, band))
            dU.baddbmm_(_spread(B, grid.windows(padded, band)).mT, dM)
            if dx is not None:
                change = _gathered(B, dM @ U.flatten(2).mT).view_as(grid.windows(dx, band))
                for i, j in product((slice(TILE), slice(TILE, None)), repeat=2):  # none overlaps
                    grid.windows(dx, band)[..., i, j, :].add_(change[..., i, j, :])
        return None if dx is None else _framed(dx, -grid.margin, x.shape[1:3]), dU.view_as(U)


def _spread(matrix: Tensor, blocks: Tensor) -> Tensor:
    """`matrix` times the pixels of each of the `blocks`, as (product, block, channel).

    One product for each block is shared among the threads, where a single flat one is not.
    """
    pixels = blocks.reshape(blocks.shape[:3].numel(), matrix.shape[1], -1)
    return torch.bmm(matrix.expand(len(pixels), -1, -1), pixels).transpose(0, 1)


def _gathered(matrix: Tensor, products: Tensor) -> Tensor:
    """The adjoint of `_spread`, as (block, pixel, channel)."""
    return torch.bmm(matrix.T.expand(products.shape[1], -1, -1), products.transpose(0, 1))


def _framed(image: Tensor, start: int, size: Sequence[int]) -> Tensor:
    """`image` from row and column `start` of a frame of `size`, which crops it or adds zeros."""
    below, right = (new - old - start for new, old in zip(size, image.shape[1:3], strict=True))
    return F.pad(image, (0, 0, start, right, start, below)) if start or below or right else image


class _Grid:
    """Where the windows of the input and the tiles of the result lie."""

    def __init__(self, x: Tensor, U: Tensor) -> None:
        self.images, self.window, self.phases = len(x), math.isqrt(len(U)), U.shape[2]
        self.taps = self.window - TILE + 1
        # The phases share their windows only if the result starts `skipped` pixels early.
        self.skipped = (self.phases - 1) * (self.taps - 1)
        self.margin = self.skipped or self.taps // 2
        self.size = [self.phases * n for n in x.shape[1:3]]
        self.counts = [math.ceil((n + self.skipped) / (TILE * self.phases)) for n in self.size]
        self.padded_size = [TILE * n + self.taps - 1 for n in self.counts]
        self.tiled_size = [TILE * n * self.phases for n in self.counts]

    def bands(self) -> Iterator[Band]:
        """Rows of tiles, so few that their products stay in the cache."""
        down, across = self.counts
        rows = max(1, BAND_TILES // across)
        for image, row in product(range(self.images), range(0, down, rows)):
            yield slice(image, image + 1), slice(row, row + rows)

    def windows(self, x: Tensor, band: Band) -> Tensor:
        """(image, down, across, row, column, channel)"""
        return x.unfold(1, self.window, TILE).unfold(2, self.window, TILE)[band].movedim(3, -1)

    def tiles(self, y: Tensor, band: Band) -> Tensor:
        """(image, down, across, row, column, phase, phase, channel)"""
        split = -1, TILE, self.phases
        return y.unflatten(2, split).unflatten(1, split)[band].permute(0, 1, 4, 2, 5, 3, 6, 7)
