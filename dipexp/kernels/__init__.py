"""Triton kernels for the two operations whose CUDA kernels in PyTorch would take half of a step."""

import os
import shutil
from functools import cache

import torch
import torch.nn.functional as F


@cache
def run_on(device: torch.device) -> bool:
    """Triton comes with PyTorch's CUDA build for Linux. It needs Ampere, and a C compiler."""
    if device.type != "cuda" or torch.cuda.get_device_capability(device)[0] < 8:
        return False
    if not any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang"))):
        return False  # a shared cache of compiled kernels could hide that from the trial
    try:
        return agree_with_torch(device)
    except Exception:
        return False


def agree_with_torch(device: torch.device) -> bool:
    """A trial of every kernel, since each is compiled on the user's machine for its GPU."""
    from dipexp.kernels.mirrored import filtered
    from dipexp.kernels.norm import FlooredNorm

    generator = torch.Generator(device).manual_seed(0)

    def draw(*shape: int) -> torch.Tensor:
        return torch.randn(shape, generator=generator, device=device, dtype=torch.float32)

    with torch.inference_mode(False), torch.enable_grad(), torch.autocast(device.type, None, False):
        x, dy = draw(2, 1, 64, 131, 127).bfloat16().float()
        taps = draw(3, 3)
        padded = F.pad(x, (1, 1, 1, 1), mode="reflect")
        pairs = [(filtered(x, taps), F.conv2d(padded, taps.expand(64, 1, 3, 3), groups=64))]
        x, weight, bias = given = [each.clone().requires_grad_() for each in (x, *draw(2, 64))]
        ours = FlooredNorm.apply(x.bfloat16(), weight, bias, 0.0, 1e-5).float()
        theirs = F.batch_norm(x, None, None, weight, bias, training=True).relu()
        gradients = (torch.autograd.grad(y, given, dy) for y in (ours, theirs))
        pairs += [(ours, theirs), *zip(*gradients, strict=True)]
    return all((a - b).norm() < 0.02 * b.norm() for a, b in pairs)
