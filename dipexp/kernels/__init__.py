"""Triton kernels for the two operations whose CUDA kernels in PyTorch would take half of a step."""

from functools import cache

import torch


@cache
def run_on(device: torch.device) -> bool:
    """Triton comes with PyTorch's CUDA build for Linux. It needs Ampere, and a C compiler."""
    if device.type != "cuda" or torch.cuda.get_device_capability(device)[0] < 8:
        return False
    try:
        import triton

        triton.runtime.driver.active.get_current_target()  # compiles its launcher
    except Exception:
        return False
    return True
