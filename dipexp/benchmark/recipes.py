"""Whole reconstructions, against the time that plain PyTorch needs for the paper's method."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

import dipexp
from dipexp import metrics
from dipexp.benchmark.scans import Size
from dipexp.benchmark.steps import HEADLINE, fitted, plain_step
from dipexp.benchmark.timing import Row, duration
from dipexp.data.fourier import image_of

PAPER_STEPS = 3000


def rows(
    sizes: Sequence[Size], device: str, folder: Path, budget: float, extra: str
) -> Iterator[Row]:
    """The plain step is timed before and after each recipe, and the shorter time counts."""
    for size in sizes:
        step = partial(plain_step, f"{size.overrides()} device={device} {HEADLINE}", 3 * budget)
        kspace, truth = size.undersampled(), image_of(size.full_scan()).astype(np.float32)
        np.save(folder / "scan.npy", kspace)
        for recipe in ("fast", "auto"):
            words, before = [f"recipe={recipe}", f"device={device}", *extra.split()], step()
            cost, _ = fitted(" ".join(words), folder / f"{recipe}{size}", folder / "scan.npy")
            plain = PAPER_STEPS * min(before.seconds, step().seconds)
            (result,) = dipexp.reconstruct(kspace, *words).slices
            scores = metrics.scores(torch.tensor(result.image), torch.tensor(truth))
            yield {
                "Size": str(size),
                "Recipe": f"`{recipe}`",
                "Plain, 3000 steps": duration(plain),
                "Command": duration(cost.seconds),
                "Sooner": f"{plain / cost.seconds:.0f}x",
                "`dipexp.reconstruct`": duration(result.seconds),
                "PSNR": f"{scores['psnr']:.1f}",
            }


def together(size: Size, device: str, folder: Path, budget: float, steps: int) -> Iterator[Row]:
    """Slices an hour with the paper's method, fitting several at once."""
    plain = steps * plain_step(f"{size.overrides()} {HEADLINE} device={device}", 3 * budget).seconds
    for count in (1, 4, 8):
        np.save(folder / "volume.npy", np.stack([size.full_scan(seed) for seed in range(count)]))
        overrides = f"{HEADLINE} device={device} steps={steps} together={count}"
        _, slices = fitted(overrides, folder / f"together{count}", folder / "volume.npy")
        each = sum(item["seconds"] for item in slices) / count
        yield {
            "Together": str(count),
            f"A slice, {steps} steps": duration(each),
            "Slices an hour, plain / dipexp": f"{3600 / plain:.0f} / {3600 / each:.0f}",
            "Faster": f"{plain / each:.1f}x",
        }
