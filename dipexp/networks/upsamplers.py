"""Ways to double the size of an activation."""

from collections.abc import Callable
from functools import cache

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dipexp.networks.convolution import convolve
from dipexp.networks.layers import with_gradient_in


class Upsampler(nn.Module):
    """One stage's upsampler, for `channels` channels. Stage 0 is the one nearest the output."""

    factor = 2
    fixed_filter = True
    """Whether it filters every channel alike, so that a 1x1 convolution can go before it."""

    def __init__(self, channels: int, stage: int) -> None:
        super().__init__()


type MakeUpsampler = Callable[[int, int], Upsampler]


class NoUpsampling(Upsampler):
    """The network works at full size throughout."""

    factor = 1

    def forward(self, x: Tensor) -> Tensor:
        return x


class Nearest(Upsampler):
    def forward(self, x: Tensor) -> Tensor:
        return with_gradient_in(torch.channels_last, F.interpolate(x, scale_factor=2))


class Bilinear(Upsampler):
    def __init__(self, channels: int, stage: int) -> None:
        super().__init__(channels, stage)
        self._matrices: dict[int, Tensor] = {}

    def matrix(self, length: int) -> Tensor:
        """The whole operation along one axis, (2 length, length)."""
        return F.interpolate(torch.eye(length)[None], scale_factor=2, mode="linear")[0].T

    def by_matrices(self, x: Tensor) -> Tensor:
        batch, channels, rows, columns = x.shape
        for length in {rows, columns} - self._matrices.keys():
            self._matrices[length] = self.matrix(length).contiguous().to(x.device)
        down, across = self._matrices[rows], self._matrices[columns]
        wide = torch.bmm(across.expand(batch * rows, -1, -1), x.permute(0, 2, 3, 1).flatten(0, 1))
        tall = torch.bmm(down.expand(batch, -1, -1), wide.view(batch, rows, -1))
        return tall.view(batch, 2 * rows, -1, channels).permute(0, 3, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        if x.is_cuda:  # where the gradient of `interpolate` differs from run to run
            return self.by_matrices(x)
        doubled = F.interpolate(x, scale_factor=2, mode="bilinear")
        return with_gradient_in(torch.channels_last, doubled)


class Transposed(Upsampler):
    """A learned 4x4 transposed convolution."""

    fixed_filter = False

    def __init__(self, channels: int, stage: int) -> None:
        super().__init__(channels, stage)
        self.conv = nn.ConvTranspose2d(channels, channels, 4, stride=2, padding=1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x)


def kaiser_taps(taps: int, cutoff: float, beta: float) -> Tensor:
    """A windowed sinc of unit sum, with `cutoff` as a share of the Nyquist frequency."""
    sinc = torch.sinc(cutoff * (torch.arange(taps) - (taps - 1) / 2))
    response = sinc * torch.kaiser_window(taps, periodic=False, beta=beta)
    return response / response.sum()


class Kaiser(Bilinear):
    """Zero insertion with gain 4, reflect padding and a Kaiser low-pass, in the last `stages`
    stages. Earlier stages are bilinear."""

    def __init__(
        self, channels: int, stage: int, stages: int, taps: int, cutoff: float, beta: float
    ) -> None:
        super().__init__(channels, stage)
        self.taps = kaiser_taps(taps, cutoff, beta) if stage < stages else None

    def matrix(self, length: int) -> Tensor:
        if (taps := self.taps) is None:
            return super().matrix(length)
        doubled, period = 2 * length, 4 * length - 2
        source = torch.arange(doubled)[:, None] + torch.arange(len(taps)) - len(taps) // 2
        source = torch.minimum(source % period, -source % period)
        matrix = torch.zeros(doubled, doubled).scatter_add_(1, source, taps.expand(doubled, -1))
        return 2 * matrix[:, ::2]

    def forward(self, x: Tensor) -> Tensor:
        return super().forward(x) if self.taps is None else self.by_matrices(x)


def conv_after_nearest(x: Tensor, weight: Tensor, beside: Tensor | None = None) -> Tensor:
    """conv2d(cat(beside, nearest(x)), weight) with zero padding, as one transposed convolution.

    Each pixel of `x` is seen through the kernel at four offsets, so the four add up to a kernel
    one tap wider, applied at a quarter of the pixels. `beside` is already of the doubled size:
    each of its four pixel phases becomes a channel, seen through the kernel at its own offset.
    """
    out, size, split = len(weight), weight.shape[-1], 0 if beside is None else beside.shape[1]
    each, summed = _offsets(size, weight.device, weight.dtype)
    first, rest = weight.flatten(2).permute(1, 2, 0).split([split, x.shape[1]])  # (in, tap, out)
    with torch.autocast(x.device.type, enabled=False):
        kernel = summed @ rest
        if beside is not None:
            kernel = torch.cat([(each @ first).view(4 * split, -1, out), kernel])
    if beside is not None:
        phases = F.pixel_unshuffle(beside, 2).contiguous(memory_format=torch.channels_last)
        x = torch.cat([phases, x], 1)
    kernel = kernel.view(-1, size + 1, size + 1, out).permute(0, 3, 1, 2)
    return convolve(x, kernel, stride=2, transposed=True)


@cache
@torch.inference_mode(False)
def _offsets(size: int, device: torch.device, dtype: torch.dtype) -> tuple[Tensor, Tensor]:
    """Matrices that flip a kernel's taps and place them in one a tap wider: at each of the four
    offsets, and at all four at once."""
    shifts = [F.pad(torch.eye(size).flip(0), (0, 0, i, 1 - i)) for i in (0, 1)]
    each = torch.stack([torch.kron(down, across) for down in shifts for across in shifts])
    return each.flatten(0, 1).to(device, dtype), each.sum(0).to(device, dtype)
