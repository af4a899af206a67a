"""Times SigPy or deepinv on a scan, as a script in their own environment, without dipexp."""

import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    """The shorter of two calls, since the first compiles kernels, and the result."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def sigpy(kspace: np.ndarray) -> list[float]:
    """ESPIRiT, and 100 iterations of L1-wavelet."""
    from sigpy.mri import app

    def solve() -> None:
        app.L1WaveletRecon(kspace, maps, 0.002, max_iter=100, show_pbar=False).run()

    calibration, maps = timed(lambda: app.EspiritCalib(kspace, show_pbar=False).run())
    return [calibration, timed(solve)[0]]


def deepinv(kspace: np.ndarray) -> list[float]:
    """One iteration of `DeepImagePrior`, with the generator and settings of its own example."""
    import torch
    from deepinv.models import ConvDecoder, DeepImagePrior
    from deepinv.physics import MultiCoilMRI

    coils, *size = kspace.shape
    mask = torch.tensor((kspace != 0).any(0)).float()
    maps = torch.ones(1, coils, *size, dtype=torch.cfloat) / coils**0.5
    physics = MultiCoilMRI(mask=mask, coil_maps=maps, img_size=tuple(size))
    y = torch.view_as_real(torch.tensor(kspace)).movedim(-1, 0)[None]

    def fit(iterations: int) -> float:
        generator = ConvDecoder((2, *size), in_size=(2, 2), channels=64)
        return timed(lambda: DeepImagePrior(generator, [64, 2, 2], iterations)(y, physics))[0]

    return [(fit(7) - fit(1)) / 6]


if __name__ == "__main__":
    print(*{"sigpy": sigpy, "deepinv": deepinv}[sys.argv[1]](np.load(sys.argv[2])))
