"""The same networks as one would first write them: float32, eager, stock layers.

They are the benchmark's baseline, and the tests hold the tuned layers to them. A textbook function
borrows only the parameters of the network that it is given.
"""

from functools import singledispatch
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from dipexp.networks import Decoder, EncoderDecoder, MoDL, SwinUNet, UNet, upsamplers
from dipexp.networks.decoder import stage_sizes
from dipexp.networks.encoder_decoder import Level
from dipexp.networks.layers import ConvNormReLU
from dipexp.operators import fft2c, ifft2c


class Physics:
    """A = M F S on the whole centred grid."""

    def __init__(self, mask: Tensor, maps: Tensor | None) -> None:
        self.mask, self.maps = mask, maps

    def __call__(self, x: Tensor) -> Tensor:
        return self.mask * fft2c(x if self.maps is None else (self.maps * x[:, None]).sum(0))

    def adjoint(self, y: Tensor) -> Tensor:
        coils = ifft2c(self.mask * y)
        return coils if self.maps is None else (self.maps.conj() * coils).sum(1)

    def solve(self, b: Tensor, damping: Tensor | float, steps: int) -> Tensor:
        """(A^H A + damping)^-1 b, by conjugate gradients."""
        x, r, p = torch.zeros_like(b), b, b
        for _ in range(steps):
            q = self.adjoint(self(p)) + damping * p
            before = dot(r, r) + 1e-30
            length = before / (dot(p, q) + 1e-30)
            x, r = x + length * p, r - length * q
            p = r + dot(r, r) / before * p
        return x


class _Inverse(torch.autograd.Function):
    """(A^H A + damping)^-1 b, with a second solve as its gradient, as MoDL's authors have it."""

    @staticmethod
    def forward(ctx: Any, b: Tensor, damping: Tensor, A: Physics, steps: int) -> Tensor:
        x = A.solve(b, damping, steps)
        ctx.A, ctx.steps = A, steps
        ctx.save_for_backward(x, damping)
        return x

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None, None]:
        x, damping = ctx.saved_tensors
        solved = ctx.A.solve(gradient, damping, ctx.steps)
        return solved, -dot(solved, x), None, None


def dot(a: Tensor, b: Tensor) -> Tensor:
    return (a.conj() * b).real.sum()


def to_real(x: Tensor) -> Tensor:
    return torch.stack([x.real, x.imag], 1).flatten(0, 1)[None]


def to_complex(z: Tensor) -> Tensor:
    return torch.complex(z[0, 0::2], z[0, 1::2])


def normalize(norm: nn.Module, x: Tensor) -> Tensor:
    assert isinstance(norm, nn.BatchNorm2d)
    return F.batch_norm(x, None, None, norm.weight, norm.bias, training=True, eps=norm.eps)


def block(layer: ConvNormReLU, x: Tensor, stride: int = 1) -> Tensor:
    conv = layer.conv
    return F.relu(normalize(layer.norm, F.conv2d(x, conv.weight, conv.bias, stride, conv.padding)))


def upsample(up: nn.Module, x: Tensor) -> Tensor:
    if isinstance(up, upsamplers.Kaiser) and up.taps is not None:
        spread = F.pixel_shuffle(F.pad(4 * x[:, :, None], (0, 0, 0, 0, 0, 3)).flatten(1, 2), 2)
        rows, columns = (_mirrored(n, len(up.taps) // 2) for n in spread.shape[-2:])
        kernel = torch.outer(up.taps, up.taps).to(x).expand(x.shape[1], 1, -1, -1)
        return F.conv2d(spread[..., rows, :][..., columns], kernel, groups=x.shape[1])
    if isinstance(up, upsamplers.Bilinear):
        return F.interpolate(x, scale_factor=2, mode="bilinear")
    return F.interpolate(x, scale_factor=2) if isinstance(up, upsamplers.Nearest) else up(x)


def _mirrored(length: int, margin: int) -> Tensor:
    """Reflect padding as indices, which unlike `F.pad` may be wider than the axis."""
    return torch.tensor(np.pad(np.arange(length), margin, mode="reflect"))


@singledispatch
def forward(network: nn.Module, z: Tensor, A: Physics) -> Tensor:
    raise NotImplementedError(f"{type(network).__name__} has no textbook form")


@forward.register
def _encoder_decoder(network: EncoderDecoder, z: Tensor, A: Physics) -> Tensor:
    def through(level: nn.Module, x: Tensor) -> Tensor:
        if not isinstance(level, Level):
            return x
        rows, columns = x.shape[-2:]
        stride = level.upsampler.factor if max(rows, columns) > 2 else 1
        deep = through(level.below, block(level.encode, block(level.down, x, stride)))
        both = normalize(level.norm, upsample(level.upsampler, deep) if stride == 2 else deep)
        if level.skip is not None:
            skip = normalize(level.skip_norm, block(level.skip, x))
            skip = F.pad(skip, (0, both.shape[-1] - columns, 0, both.shape[-2] - rows))
            both = torch.cat([skip, both], 1)
        merged = level.merge.conv(both)[..., :rows, :columns]
        return block(level.decode, F.relu(normalize(level.merge.norm, merged)))

    return network.head(through(network.levels, z))


@forward.register
def _decoder(network: Decoder, z: Tensor, A: Physics) -> Tensor:
    sizes = stage_sizes((A.mask.shape[0], A.mask.shape[1]), len(network.stages), network.factor)
    x = F.interpolate(z, sizes[0], mode="bilinear")
    for stage, (rows, columns) in zip(network.stages, sizes, strict=True):
        up, conv, norm = stage.children()
        x = x if x.shape[-2:] == (rows, columns) else upsample(up, x)
        x = normalize(norm, F.relu(conv(x)[..., :rows, :columns]))
    return network.head(x)


@forward.register
def _unet(network: UNet, z: Tensor, A: Physics) -> Tensor:
    def pair(layers: nn.Module, x: Tensor) -> Tensor:
        for layer in layers.children():
            assert isinstance(layer, ConvNormReLU)
            x = block(layer, x)
        return x

    def through(stage: int, x: Tensor) -> Tensor:
        x = pair(network.encoders[stage], x)
        if stage == len(network.decoders):
            return x
        deep = through(stage + 1, F.avg_pool2d(x, network.factor, ceil_mode=True))
        deep = upsample(network.upsamplers[stage], network.narrow[stage](deep))
        return pair(
            network.decoders[stage], torch.cat([x, deep[..., : x.shape[2], : x.shape[3]]], 1)
        )

    out = network.head(through(0, z))
    return z[:, : out.shape[1]] + out if network.residual else out


@forward.register
def _swin(network: SwinUNet, z: Tensor, A: Physics) -> Tensor:
    return network(z, A)  # made of stock layers already


@forward.register
def _modl(network: MoDL, z: Tensor, A: Physics) -> Tensor:
    u, weight = to_complex(z), network.log_weight.exp()
    for _ in range(network.unrolls):
        features = z
        for layer in network.body:
            assert isinstance(layer, ConvNormReLU)
            features = block(layer, features)
        x = to_complex(z + normalize(network.norm, network.head(features)))
        z = to_real(_Inverse.apply(u + weight * x, weight, A, network.cg_steps))
    return z
