"""Choosing the device and the precision, and keeping a step's overheads low on each."""

import ctypes
import platform
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

import torch

from dipexp.errors import ConfigError

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4
WARM_UP_STEPS = 3


def pick_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    device = torch.device(name)
    if device.type == "cpu":
        return device
    if (device.index or 0) >= (count := torch.cuda.device_count()):
        raise ConfigError(f"device={name}, but PyTorch sees {count} CUDA devices: type device=cpu.")
    return torch.device("cuda", device.index or 0)


def pick_precision(name: str, device: torch.device) -> torch.dtype:
    """`auto` is bfloat16 only where the hardware has it: emulated, it is slower than float32."""
    if name != "auto":
        return getattr(torch, name)
    if device.type == "cuda":
        native = torch.cuda.get_device_capability(device)[0] >= 8
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.bfloat16 if native else torch.float32


@contextmanager
def fitting() -> Iterator[None]:
    """torch as a fit needs it, whatever the caller had set: float32 is float32, not TF32."""
    cudnn = torch.backends.cudnn
    with ExitStack() as undo, _heap_kept(), torch.inference_mode(False), torch.enable_grad():
        undo.callback(torch.set_default_dtype, torch.get_default_dtype())
        torch.set_default_dtype(torch.float32)
        for name, value in {"enabled": True, "deterministic": True, "benchmark": False}.items():
            undo.callback(setattr, cudnn, name, getattr(cudnn, name))
            setattr(cudnn, name, value)
        _use_full_products(undo)
        yield


def _use_full_products(undo: ExitStack) -> None:
    """torch has two sets of these switches, and will not read the older while they disagree."""
    backends: Any = torch.backends
    cudnn, mkldnn = backends.cudnn, backends.mkldnn
    products = backends.cuda.matmul, cudnn.conv, cudnn.rnn, mkldnn.matmul, mkldnn.conv
    for product in products:
        undo.callback(setattr, product, "fp32_precision", product.fp32_precision)
    matmul, tf32 = "highest", True  # torch's defaults
    with suppress(RuntimeError):
        matmul = torch.get_float32_matmul_precision()
    with suppress(RuntimeError):
        tf32 = cudnn.allow_tf32
    undo.callback(torch.set_float32_matmul_precision, matmul)
    undo.callback(setattr, cudnn, "allow_tf32", tf32)
    torch.set_float32_matmul_precision("highest")
    cudnn.allow_tf32 = False
    for product in products:
        product.fp32_precision = "ieee"


@contextmanager
def _heap_kept() -> Iterator[None]:
    """Have glibc reuse freed activations, where it would map and zero fresh pages at each step."""
    if platform.libc_ver()[0] != "glibc":
        yield
        return
    libc = ctypes.CDLL(None)
    libc.mallopt(M_MMAP_MAX, 0)
    libc.mallopt(M_TRIM_THRESHOLD, -1)
    try:
        yield
    finally:  # back to the limits that glibc's own adjustment ends at
        libc.mallopt(M_MMAP_MAX, 65536)
        libc.mallopt(M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(M_TRIM_THRESHOLD, 64 << 20)
        libc.malloc_trim(0)


class Graphed:
    """Calls `step` on a CUDA stream of its own: eagerly at first, then as a captured graph."""

    def __init__(self, step: Callable[[], None], generator: torch.Generator) -> None:
        self.step, self.calls = step, 0
        self.device = generator.device
        self.stream = torch.cuda.Stream(self.device)
        self.graph = torch.cuda.CUDAGraph()
        self.graph.register_generator_state(generator)

    def __call__(self) -> None:
        self.stream.wait_stream(torch.cuda.current_stream(self.device))
        if self.calls == WARM_UP_STEPS:
            with torch.cuda.graph(self.graph, stream=self.stream):
                self.step()
        with torch.cuda.stream(self.stream):
            (self.step if self.calls < WARM_UP_STEPS else self.graph.replay)()
        self.calls += 1
