"""Triton kernels for the two operations whose CUDA kernels in PyTorch would take half of a step."""

import os
import shutil
from functools import cache

import torch


@cache
def run_on(device: torch.device) -> bool:
    """Triton comes with PyTorch's CUDA build for Linux. It needs Ampere, and a C compiler."""
    if device.type != "cuda" or torch.cuda.get_device_capability(device)[0] < 8:
        return False
    if not any(map(shutil.which, (os.environ.get("CC", "gcc"), "clang"))):
        return False  # a shared cache of compiled kernels could hide that from the trial below
    try:
        from dipexp.kernels.mirrored import filtered

        one = torch.ones(1, 1, device=device)
        filtered(one[None, None], one)
    except Exception:
        return False
    return True
