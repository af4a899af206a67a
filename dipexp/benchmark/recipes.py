"""Whole reconstructions, against the time that plain PyTorch needs for the paper's method."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

import dipexp
from dipexp.benchmark.steps import HEADLINE, fitted, plain_step, scan_of
from dipexp.benchmark.timing import Row, duration
from dipexp.data.simulate import simulate

PAPER_STEPS = 3000


def full_scan(size: str, seed: int = 0) -> np.ndarray:
    coils, rows, columns = map(int, size.split("x"))
    return simulate(size=(rows, columns), coils=coils, seed=seed)


def undersampled(size: str) -> np.ndarray:
    kspace = full_scan(size)
    return (
        kspace * dipexp.reconstruct(kspace, recipe="zero_filled", mask="equispaced").slices[0].mask
    )


def rows(
    sizes: Sequence[str], device: str, folder: Path, budget: float, extra: str
) -> Iterator[Row]:
    for size in sizes:
        scan = f"{scan_of(size)} device={device}"
        plain = PAPER_STEPS * plain_step(f"{scan} {HEADLINE}", 3 * budget).seconds
        np.save(folder / "scan.npy", undersampled(size))
        for recipe in ("fast", "auto"):
            words = [f"recipe={recipe}", f"device={device}", *extra.split()]
            cost, _ = fitted(" ".join(words), folder / f"{recipe}{size}", folder / "scan.npy")
            (scored,) = dipexp.reconstruct(full_scan(size), *words, mask="equispaced").slices
            yield {
                "Size": size,
                "Recipe": f"`{recipe}`",
                "Plain, 3000 steps": duration(plain),
                "Command": duration(cost.seconds),
                "Sooner": f"{plain / cost.seconds:.0f}x",
                "`dipexp.reconstruct`": duration(scored.seconds),
                "PSNR": f"{scored.scores['psnr']:.1f}",
            }


def together(size: str, device: str, folder: Path, budget: float, steps: int) -> Iterator[Row]:
    """Slices an hour with the paper's method, fitting several at once."""
    plain = steps * plain_step(f"{scan_of(size)} {HEADLINE} device={device}", 3 * budget).seconds
    for count in (1, 4, 8):
        np.save(folder / "volume.npy", np.stack([full_scan(size, seed) for seed in range(count)]))
        overrides = f"{HEADLINE} device={device} steps={steps} together={count}"
        _, slices = fitted(overrides, folder / f"together{count}", folder / "volume.npy")
        each = sum(item["seconds"] for item in slices) / count
        yield {
            "Together": str(count),
            f"A slice, {steps} steps": duration(each),
            "Slices an hour, plain / dipexp": f"{3600 / plain:.0f} / {3600 / each:.0f}",
            "Faster": f"{plain / each:.1f}x",
        }
