"""Linear operators that compose with `@` and carry their adjoints.

Images are (..., channel, row, column): complex with a channel for each coil or set of maps, or
real for a picture. Measurements hold only what was sampled, as (..., channel, sample), in the
order of `kspace[..., mask]`. K-space is centred and every FFT is orthonormal.
"""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from typing import Any

import torch
from torch import Tensor, fft

PLANE = (-2, -1)


def fft2c(image: Tensor) -> Tensor:
    """Centred k-space of an image."""
    return fft.fftshift(fft.fft2(fft.ifftshift(image, PLANE), norm="ortho"), PLANE)


def ifft2c(kspace: Tensor) -> Tensor:
    """Image of centred k-space."""
    return fft.fftshift(fft.ifft2(fft.ifftshift(kspace, PLANE), norm="ortho"), PLANE)


def as_real(x: Tensor) -> Tensor:
    """The real components of `x`, on a new last axis if it is complex."""
    return torch.view_as_real(x) if x.is_complex() else x


def inner(a: Tensor, b: Tensor) -> Tensor:
    """Re <a, b>."""
    return as_real(a).flatten() @ as_real(b).flatten()


def power(x: Tensor) -> Tensor:
    """|x|^2, elementwise."""
    return (x * x.conj()).real


def rss(coils: Tensor) -> Tensor:
    """Root sum of squares over the channel axis."""
    return power(coils).sum(-3).sqrt()


class Operator(ABC):
    """A linear map A of norm at most 1, from images of `size` rows and columns."""

    size: tuple[int, int]
    orthonormal_rows = False
    """Whether A A^H = I, so that the adjoint is the pseudo-inverse."""
    is_complex = False
    """Whether its images are complex."""

    @abstractmethod
    def apply(self, x: Tensor) -> Tensor:
        """A x. Call the operator itself wherever a gradient is needed."""

    @abstractmethod
    def adjoint(self, y: Tensor) -> Tensor:
        """A^H y."""

    def normal(self, x: Tensor) -> Tensor:
        """A^H A x."""
        return self.adjoint(self.apply(x))

    def __call__(self, x: Tensor) -> Tensor:
        return _GradientByAdjoint.apply(x, self)

    def __matmul__(self, first: Operator) -> Operator:
        return self if isinstance(first, Identity) else Product(self, first)


class _GradientByAdjoint(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, A: Operator) -> Tensor:
        ctx.A = A
        return A.apply(x)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return ctx.A.adjoint(gradient), None


class Product(Operator):
    """`second` after `first`."""

    def __init__(self, second: Operator, first: Operator) -> None:
        self.second, self.first, self.size = second, first, first.size
        self.is_complex = second.is_complex

    def apply(self, x: Tensor) -> Tensor:
        return self.second.apply(self.first.apply(x))

    def adjoint(self, y: Tensor) -> Tensor:
        return self.first.adjoint(self.second.adjoint(y))

    def normal(self, x: Tensor) -> Tensor:
        return self.first.adjoint(self.second.normal(self.first.apply(x)))


class Identity(Operator):
    orthonormal_rows = True

    def __init__(self, size: tuple[int, int]) -> None:
        self.size = size

    def apply(self, x: Tensor) -> Tensor:
        return x

    def adjoint(self, y: Tensor) -> Tensor:
        return y


class Sensitivities(Operator):
    """S: from one image for each set of `maps` (set, coil, row, column) to coil images."""

    def __init__(self, maps: Tensor) -> None:
        self.maps, self.size = maps.contiguous(), (maps.shape[-2], maps.shape[-1])
        self._conjugate = self.maps.conj().resolve_conj()

    def apply(self, x: Tensor) -> Tensor:
        coils = self.maps[0] * x[..., :1, :, :]
        for index in range(1, len(self.maps)):
            coils += self.maps[index] * x[..., index : index + 1, :, :]
        return coils

    def adjoint(self, y: Tensor) -> Tensor:
        return (self._conjugate * y.unsqueeze(-4)).sum(-3)


class Sampling(Operator):
    """M: the values of an image where `mask` (row, column) is true."""

    orthonormal_rows = True

    def __init__(self, mask: Tensor) -> None:
        self.mask, self.size = mask, (mask.shape[0], mask.shape[1])
        self._index = mask.flatten().nonzero()[:, 0]

    def apply(self, x: Tensor) -> Tensor:
        return x.flatten(-2)[..., self._index]

    def adjoint(self, y: Tensor) -> Tensor:
        return _scatter(y, self._index, self.mask.numel()).unflatten(-1, self.size)


class FourierSampling(Operator):
    """M F: the centred k-space of an image where `mask` (row, column) is true.

    Nothing is shifted. The shift of k-space is folded into the indices and that of the image into
    a phase for each sample, and the second FFT runs only over the columns that hold a sample.
    """

    is_complex = True
    orthonormal_rows = True

    def __init__(self, mask: Tensor) -> None:
        self.mask, self.size = mask, (mask.shape[0], mask.shape[1])
        size = torch.tensor(self.size, device=mask.device)
        frequency = (mask.nonzero() - size // 2) % size
        self._columns, column = frequency[:, 1].unique(return_inverse=True)
        self._index = column * size[0] + frequency[:, 0]
        turns = ((frequency * (size // 2) % size).double() / size).sum(1)
        self._phase = torch.exp(2j * math.pi * turns).to(torch.cfloat) / math.sqrt(mask.numel())

        # A^H A is a convolution, which acts only along the axes where the mask varies.
        response = fft.ifftshift(mask)
        self._axes: tuple[int, ...] = PLANE
        if (mask == mask[:1]).all():
            self._axes, response = (-1,), response[:1]
        elif (mask == mask[:, :1]).all():
            self._axes, response = (-2,), response[:, :1]
        self._response = response.to(torch.cfloat) / response.numel()

    def apply(self, x: Tensor) -> Tensor:
        lines = fft.fft(x).mT[..., self._columns, :]
        return fft.fft(lines).flatten(-2)[..., self._index] * self._phase

    def adjoint(self, y: Tensor) -> Tensor:
        rows, columns = self.size
        lines = _scatter(y * self._phase.conj(), self._index, len(self._columns) * rows)
        lines = fft.ifft(lines.unflatten(-1, (-1, rows)), norm="forward")
        return fft.ifft(_scatter(lines.mT, self._columns, columns), norm="forward")

    def normal(self, x: Tensor) -> Tensor:
        filtered = fft.fftn(x, dim=self._axes).mul_(self._response)
        return fft.ifftn(filtered, dim=self._axes, norm="forward")


class GaussianBlur(Operator):
    """A Gaussian blur of deviation `sigma` pixels, which mirrors a real image at its edges."""

    def __init__(self, size: tuple[int, int], sigma: float, device: torch.device) -> None:
        self.size = size
        self._rows, self._columns = (self._matrix(n, sigma).to(device) for n in size)

    @staticmethod
    def _matrix(length: int, sigma: float) -> Tensor:
        radius = int(4 * sigma + 0.5)
        offsets = torch.arange(-radius, radius + 1)
        taps = torch.softmax(-0.5 * (offsets / sigma) ** 2, 0)
        source = (torch.arange(length)[:, None] + offsets) % (2 * length)
        source = torch.minimum(source, 2 * length - 1 - source)
        return torch.zeros(length, length).scatter_add_(1, source, taps.expand(length, -1))

    def apply(self, x: Tensor) -> Tensor:
        return self._rows @ x @ self._columns.T

    def adjoint(self, y: Tensor) -> Tensor:
        return self._rows.T @ y @ self._columns


def _scatter(values: Tensor, index: Tensor, length: int) -> Tensor:
    """Zeros, `length` long on the last axis, with `values` at `index`."""
    zeros = values.new_zeros(*values.shape[:-1], length)
    return zeros.scatter_(-1, index.expand(values.shape), values)
