"""max(batch_norm(x), floor) in two passes over x, and its gradient in two more.

x is a matrix (pixel, channel). In the first pass each program sums its own tiles. In the second
each adds up all those sums, in a fixed order, so that a result never depends on timing.
"""

from typing import Any

import torch
import triton
import triton.language as tl
from torch import Tensor
from torch.autograd.function import once_differentiable

TILE, WIDEST, WARPS = 8192, 64, 8
PROGRAMS, STAGES = tl.constexpr(128), tl.constexpr(1)


@triton.jit
def _channels(C: tl.constexpr, WIDTH: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    """This program's channels, as a row, and which of them exist."""
    c = tl.program_id(1) * WIDTH + tl.arange(0, WIDTH)[None, :]
    return c, c < C


@triton.jit
def _tile(
    start: tl.tensor, pixels: tl.tensor, c: tl.tensor, C: tl.constexpr, ROWS: tl.constexpr
) -> tuple[tl.tensor, tl.tensor]:
    """The offsets of a tile, and which of them exist."""
    pixel = start + tl.arange(0, ROWS)[:, None]
    return pixel.to(tl.int64) * C + c, (pixel < pixels) & (c < C)


@triton.jit
def _load(X: tl.tensor, at: tl.tensor, inside: tl.tensor) -> tl.tensor:
    return tl.load(X + at, inside, other=0.0).to(tl.float32)


@triton.jit
def _pivot(X: tl.tensor, pixels: tl.tensor, c: tl.tensor, C: tl.constexpr) -> tl.tensor:
    """One pixel. Moments about it do not cancel, as those about zero would for a flat image."""
    return _load(X, (pixels // 3).to(tl.int64) * C + c, c < C)


@triton.jit
def _share(
    Sums: tl.tensor, first: tl.tensor, second: tl.tensor, c: tl.tensor, C: tl.constexpr
) -> None:
    at = Sums + 2 * C * tl.program_id(0) + c
    tl.store(at, tl.sum(first, 0, keep_dims=True), c < C)
    tl.store(at + C, tl.sum(second, 0, keep_dims=True), c < C)


@triton.jit
def _totals(Sums: tl.tensor, c: tl.tensor, C: tl.constexpr) -> tuple[tl.tensor, tl.tensor]:
    program = tl.arange(0, PROGRAMS)[:, None]
    at, inside = 2 * C * program + c, (program < tl.num_programs(0)) & (c < C)
    first, second = _load(Sums, at, inside), _load(Sums, at + C, inside)
    return tl.sum(first, 0, keep_dims=True), tl.sum(second, 0, keep_dims=True)


@triton.jit
def _keep(
    Pair: tl.tensor, first: tl.tensor, second: tl.tensor, c: tl.tensor, C: tl.constexpr
) -> None:
    if tl.program_id(0) == 0:
        tl.store(Pair + c, first, c < C)
        tl.store(Pair + C + c, second, c < C)


@triton.jit(do_not_specialize=["pixels"])
def _moments(
    X: tl.tensor,
    Sums: tl.tensor,
    pixels: tl.tensor,
    C: tl.constexpr,
    ROWS: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    c, _ = _channels(C, WIDTH)
    pivot = _pivot(X, pixels, c, C)
    first, second = tl.zeros((ROWS, WIDTH), tl.float32), tl.zeros((ROWS, WIDTH), tl.float32)
    for start in tl.range(tl.program_id(0) * ROWS, pixels, PROGRAMS * ROWS, num_stages=STAGES):
        at, inside = _tile(start, pixels, c, C, ROWS)
        d = tl.where(inside, _load(X, at, inside) - pivot, 0.0)
        first, second = first + d, second + d * d
    _share(Sums, first, second, c, C)


@triton.jit(do_not_specialize=["pixels"])
def _normalize(
    X: tl.tensor,
    Y: tl.tensor,
    Sums: tl.tensor,
    Statistics: tl.tensor,
    Weight: tl.tensor,
    Bias: tl.tensor,
    floor: tl.tensor,
    eps: tl.tensor,
    pixels: tl.tensor,
    C: tl.constexpr,
    ROWS: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    c, exists = _channels(C, WIDTH)
    first, second = _totals(Sums, c, C)
    shift = first / pixels
    mean = _pivot(X, pixels, c, C) + shift
    scale = 1 / tl.sqrt(tl.abs(second / pixels - shift * shift) + eps)
    _keep(Statistics, mean, scale, c, C)
    weight, bias = _load(Weight, c, exists), _load(Bias, c, exists)
    for start in tl.range(tl.program_id(0) * ROWS, pixels, PROGRAMS * ROWS, num_stages=STAGES):
        at, inside = _tile(start, pixels, c, C, ROWS)
        y = (_load(X, at, inside) - mean) * scale * weight + bias
        tl.store(Y + at, tl.where(y < floor, floor, y), inside)  # `maximum` would hide a NaN


@triton.jit(do_not_specialize=["pixels"])
def _gradient(
    X: tl.tensor,
    DY: tl.tensor,
    DX: tl.tensor,
    Sums: tl.tensor,
    Totals: tl.tensor,
    Statistics: tl.tensor,
    Weight: tl.tensor,
    Bias: tl.tensor,
    floor: tl.tensor,
    pixels: tl.tensor,
    C: tl.constexpr,
    ROWS: tl.constexpr,
    WIDTH: tl.constexpr,
    SUMMING: tl.constexpr,
) -> None:
    """dx = weight scale (g - mean(g) - u mean(g u)), for u = (x - mean) scale and g the gradient
    that passes the floor. The sums of g and g u are the gradients of the bias and the weight."""
    c, exists = _channels(C, WIDTH)
    mean, scale = _load(Statistics, c, exists), _load(Statistics, C + c, exists)
    weight, bias = _load(Weight, c, exists), _load(Bias, c, exists)
    if SUMMING:
        first, second = tl.zeros((ROWS, WIDTH), tl.float32), tl.zeros((ROWS, WIDTH), tl.float32)
    else:
        first, second = _totals(Sums, c, C)
        _keep(Totals, first, second, c, C)
        first, second = first / pixels, second / pixels
    for start in tl.range(tl.program_id(0) * ROWS, pixels, PROGRAMS * ROWS, num_stages=STAGES):
        at, inside = _tile(start, pixels, c, C, ROWS)
        u = (_load(X, at, inside) - mean) * scale
        g = tl.where(u * weight + bias <= floor, 0.0, _load(DY, at, inside))
        if SUMMING:
            first, second = first + g, second + g * u
        else:
            tl.store(DX + at, weight * scale * (g - first - u * second), inside)
    if SUMMING:
        _share(Sums, first, second, c, C)


def _tiling(x: Tensor) -> tuple[tuple[int, int], dict[str, int]]:
    """The grid of programs, and the arguments that all kernels take."""
    channels, pixels = x.shape[1], x.numel() // x.shape[1]
    width = min(triton.next_power_of_2(channels), WIDEST)
    rows = TILE // width
    grid = min(triton.cdiv(pixels, rows), PROGRAMS.value), triton.cdiv(channels, width)
    return grid, {"pixels": pixels, "C": channels, "ROWS": rows, "WIDTH": width, "num_warps": WARPS}


class FlooredNorm(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Tensor, bias: Tensor, floor: float, eps: float
    ) -> Tensor:
        x = x.contiguous(memory_format=torch.channels_last)
        grid, tiles = _tiling(x)
        y, statistics = torch.empty_like(x), x.new_empty(2, len(weight), dtype=torch.float32)
        sums = statistics.new_empty(grid[0], *statistics.shape)
        with torch.cuda.device_of(x):
            _moments[grid](x, sums, **tiles)
            _normalize[grid](x, y, sums, statistics, weight, bias, floor, eps, **tiles)
        ctx.floor = floor
        ctx.save_for_backward(x, statistics, weight, bias)
        return y

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor, Tensor, Tensor, None, None]:
        x, statistics, weight, bias = ctx.saved_tensors
        dy = dy.contiguous(memory_format=torch.channels_last)
        grid, tiles = _tiling(x)
        dx, totals = torch.empty_like(x), torch.empty_like(statistics)
        sums = statistics.new_empty(grid[0], *statistics.shape)
        arguments = x, dy, dx, sums, totals, statistics, weight, bias, ctx.floor
        _gradient[grid](*arguments, **tiles, SUMMING=True)
        _gradient[grid](*arguments, **tiles, SUMMING=False)
        return dx, totals[1], totals[0], None, None
