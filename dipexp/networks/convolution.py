"""Convolution with zero padding, by the fastest way for CPUs with only AVX2."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from dipexp.networks.winograd import MOST_TAPS, winograd

TILED_PIXELS, TILED_CHANNELS = 2048, 64
BAND_PIXELS, FEWEST_CHANNELS = 4096, 16
ONLY_AVX2 = torch.backends.cpu.get_cpu_capability() == "AVX2"


def convolve(x: Tensor, weight: Tensor, stride: int = 1, transposed: bool = False) -> Tensor:
    """Without a bias, and padded so that only `stride` changes the size.

    The kernel's side is odd, or even if it is `transposed`.
    """
    margin = (weight.shape[-1] - 1) // 2
    on_avx2 = ONLY_AVX2 and x.is_cpu and not torch.is_autocast_enabled("cpu")
    if not (on_avx2 and margin and x.shape[1] >= FEWEST_CHANNELS):
        return (F.conv_transpose2d if transposed else F.conv2d)(x, weight, None, stride, margin)
    large = x.shape[2:].numel() >= TILED_PIXELS and min(weight.shape[:2]) >= TILED_CHANNELS
    if large and stride == (2 if transposed else 1) and weight.shape[-1] <= stride * MOST_TAPS:
        return winograd(x, weight, transposed)
    settings = [stride, stride], [margin, margin], [1, 1], transposed, [0, 0], 1
    return _WeightGradientByBands.apply(x, weight, settings)


class _WeightGradientByBands(torch.autograd.Function):
    """With AVX2, PyTorch's own takes up to 8 times as long as the convolution itself."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, settings: tuple) -> Tensor:
        ctx.settings = settings
        ctx.save_for_backward(x, weight)
        return torch.convolution(x, weight, None, *settings)

    @staticmethod
    def backward(ctx: Any, dy: Tensor) -> tuple[Tensor | None, Tensor, None]:
        x, weight = ctx.saved_tensors
        (stride, _), _, _, transposed, *_ = ctx.settings
        wanted = [ctx.needs_input_grad[0], False, False]
        dx, _, _ = torch.ops.aten.convolution_backward(dy, x, weight, None, *ctx.settings, wanted)
        fine, coarse = (dy, x) if transposed else (x, dy)
        return dx, _correlation(fine, coarse, weight.shape[-1], stride), None


def _correlation(fine: Tensor, coarse: Tensor, size: int, stride: int) -> Tensor:
    """The sum over pixels p of coarse[p] times the window of `fine` at `stride` p, as a kernel.

    The windows are copied out a band of rows at a time, so that they stay in the cache.
    """
    padded = F.pad(fine.permute(0, 2, 3, 1), (0, 0) + 4 * ((size - 1) // 2,))
    windows = padded.unfold(1, size, stride).unfold(2, size, stride).movedim(3, -1)
    pixels = coarse.permute(0, 2, 3, 1)
    rows = max(1, BAND_PIXELS // pixels.shape[2])
    bands = zip(windows.split(rows, 1), pixels.split(rows, 1), strict=True)
    total: Any = sum(w.reshape(p[..., 0].numel(), -1).T @ p.flatten(0, 2) for w, p in bands)
    return total.T.contiguous().view(coarse.shape[1], size, size, -1).permute(0, 3, 1, 2)
