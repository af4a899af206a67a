"""The work around a fit: calibrating, classical solving and scoring, beside peers."""

import shutil
import subprocess
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import torch

from dipexp.benchmark.scans import Size, write_cfl
from dipexp.benchmark.steps import HEADLINE, prepared
from dipexp.benchmark.timing import Row, command, duration, seconds
from dipexp.config.compose import compose
from dipexp.recon.build import build
from dipexp.recon.hardware import fitting

WEIGHT = 0.002
HEAP_STEPS = 3
"""The first steps of a fit grow the heap, and wait for its fresh pages."""


def _peer(python: str | None, name: str, scan: Path) -> list[float]:
    if python is None:
        return []
    script = Path(__file__).with_name("peers.py")
    printed = subprocess.check_output([python, "-P", script, name, scan], text=True)
    return [float(word) for word in printed.splitlines()[-1].split()]


def _bart(folder: Path, kspace: np.ndarray) -> list[float]:
    """ESPIRiT and L1-wavelet, each less the time that the program takes to start."""
    if not shutil.which("bart"):
        return []
    k, maps, image = (folder / name for name in ("k", "maps", "image"))
    write_cfl(k, kspace)
    pics = ["pics", "-S", "-i100", "-R", f"W:3:0:{WEIGHT}", k, maps, image]
    start, *times = (
        seconds(partial(command, ["bart", *words]), 0)
        for words in (["version"], ["ecalib", "-m1", k, maps], pics)
    )
    return [time - start for time in times]


def _one_size(size: Size, folder: Path, python: str | None, budget: float) -> Iterator[Row]:
    def row(what: str, ours: float, **peers: Sequence[float]) -> Row:
        beside = [f"{k} {duration(v[0])} ({v[0] / ours:.1f}x)" for k, v in peers.items() if v]
        return {
            "Size": str(size),
            "What": what,
            "dipexp": duration(ours),
            "Peers": ", ".join(beside),
        }

    kspace, scan = size.undersampled(), folder / "peers.npy"
    kspace /= abs(kspace).max()
    np.save(scan, kspace)
    bart, sigpy = _bart(folder, kspace), _peer(python, "sigpy", scan)
    fit = prepared(f"{size.overrides()} device=cpu recipe=sense")
    tensor, problem = torch.tensor(kspace), fit.task.problem
    calibrate = partial(build(fit.cfg.coils).calibrate, tensor, (tensor != 0).any(0), [])
    yield row("ESPIRiT", seconds(calibrate, budget), BART=bart[:1], SigPy=sigpy[:1])

    def solve(*overrides: str) -> float:
        return seconds(partial(build(compose(overrides).solver), problem, fit.generator), budget)

    fixed = solve("recipe=wavelet", f"solver.weight={WEIGHT}")
    yield row("L1-wavelet, 100 iterations", fixed, BART=bart[1:], SigPy=sigpy[1:])
    yield row("L1-wavelet, choosing its weight", solve("recipe=wavelet"))
    yield row("Total variation, 100 iterations", solve("recipe=tv", f"solver.weight={WEIGHT}"))
    yield row("CG-SENSE", solve("recipe=sense"))

    fit = prepared(f"{size.overrides()} device=cpu {HEADLINE}")
    module = fit.module
    assert module is not None
    for _ in range(HEAP_STEPS):
        module.step(fit.task.problem)
    step = seconds(partial(module.step, fit.task.problem), budget)
    deepinv = {"deepinv's ConvDecoder": _peer(python, "deepinv", scan)}
    yield row("A step of the paper's method", step, **deepinv)
    logging = seconds(partial(module.observer, 1, 0.0), budget)
    share = logging / (step * fit.cfg.log_every)
    yield row(f"Scoring a logged step ({share:.1%} of the fit)", logging)


def rows(sizes: Sequence[Size], folder: Path, python: str | None, budget: float) -> Iterator[Row]:
    for size in sizes:
        with fitting():
            yield from _one_size(size, folder, python, budget)
