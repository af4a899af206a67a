"""One small filter on every channel of a channels-last image, with mirrored edges, in one pass."""

import torch
import triton
import triton.language as tl
from torch import Tensor

TILE, WIDEST = 2048, 64


@triton.jit
def _mirrored(index: tl.tensor, length: tl.tensor) -> tl.tensor:
    return length - 1 - tl.abs(length - 1 - tl.abs(index))


@triton.jit(do_not_specialize=["rows", "columns"])
def _filter(
    X: tl.tensor,
    Y: tl.tensor,
    Taps: tl.tensor,
    rows: tl.tensor,
    columns: tl.tensor,
    DOWN: tl.constexpr,
    ACROSS: tl.constexpr,
    C: tl.constexpr,
    SPAN: tl.constexpr,
    WIDTH: tl.constexpr,
) -> None:
    row = tl.program_id(1).to(tl.int64)
    column = tl.program_id(0) * SPAN + tl.arange(0, SPAN)[:, None]
    c = tl.program_id(2) * WIDTH + tl.arange(0, WIDTH)[None, :]
    inside = (column < columns) & (c < C)
    y = tl.zeros((SPAN, WIDTH), tl.float32)
    for i in range(DOWN):
        line = X + _mirrored(row + i - DOWN // 2, rows) * columns * C
        for j in tl.static_range(ACROSS):
            x = tl.load(line + _mirrored(column + j - ACROSS // 2, columns) * C + c, inside)
            y += tl.load(Taps + i * ACROSS + j) * x
    tl.store(Y + (row * columns + column) * C + c, y, inside)


def filtered(x: Tensor, taps: Tensor) -> Tensor:
    """`x` is (1, channel, row, column), and gets no gradient."""
    x = x.contiguous(memory_format=torch.channels_last)
    y, (channels, rows, columns) = torch.empty_like(x), x.squeeze(0).shape
    width = min(triton.next_power_of_2(channels), WIDEST)
    grid = triton.cdiv(columns, TILE // width), rows, triton.cdiv(channels, width)
    with torch.cuda.device_of(x):
        _filter[grid](x, y, taps, rows, columns, *taps.shape, channels, TILE // width, width)
    return y
