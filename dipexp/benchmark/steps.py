"""One optimization step, tuned and textbook, each in a process of its own."""

import json
import multiprocessing
import resource
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch
from omegaconf import DictConfig

from dipexp.benchmark import textbook
from dipexp.benchmark.timing import RUN, Cost, Row, command, duration, megabytes, seconds
from dipexp.config.compose import compose
from dipexp.data import Picture, Slice, find_scans, open_scan
from dipexp.recon.fit import SliceFit
from dipexp.recon.hardware import fitting, pick_device

HEADLINE = "arch=A2_full_64 reg=bandlimit"
CASES = [
    "arch=A2_full_64",
    *(f"reg={name}" for name in ("bandlimit", "bandlimit_fixed", "lipschitz", "tv", "l2")),
    "reg=bandlimit precision=float32",
    "loss=mse",
    "loss=gsure",
    *(f"upsampler={name}" for name in ("bilinear", "kaiser", "transposed", "none")),
    *(f"arch={name}" for name in ("A8_full_32", "conv_decoder", "deep_decoder", "swin_unet")),
    "recipe=sure_dip",
    "recipe=sure_dip arch=modl",
]


def scan_of(size: str) -> str:
    """The overrides for a built-in scan of `coils x rows x columns`."""
    coils, rows, columns = size.split("x")
    return f"data.coils={coils} data.size=[{rows},{columns}]"


def example(overrides: str) -> tuple[DictConfig, Slice | Picture]:
    cfg = compose(overrides.split())
    return cfg, open_scan(find_scans(cfg.data.path, cfg.task.name)[0], cfg)[0]  # type: ignore[arg-type]


def prepared(overrides: str) -> SliceFit:
    cfg, item = example(overrides)
    return SliceFit(cfg, item, pick_device(cfg.device), None)


def _cost(step: Callable[[], None], device: torch.device, budget: float) -> Cost:
    if device.type == "cpu":
        time = seconds(step, budget)
        return Cost(time, megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))

    def ten() -> None:
        for _ in range(10):
            step()
        torch.cuda.synchronize(device)

    return Cost(seconds(ten, budget) / 10, torch.cuda.max_memory_allocated(device) / 2**20)


def _tuned(overrides: str, budget: float) -> Cost:
    with fitting():
        fit = prepared(f"{overrides} steps=1000000 log_every=1000000")
        module, problem = fit.module, fit.task.fitted
        assert module is not None
        module.observer = lambda step, loss: None
        return _cost(lambda: module.training_step(problem), fit.device, budget)


def _plain(overrides: str, budget: float) -> Cost:
    fit = prepared(f"{overrides} precision=float32")
    assert fit.f is not None
    return _cost(textbook.make_step(fit.cfg, fit.f, fit.task.problem), fit.device, budget)


def _alone(measure: Callable[[str, float], Cost], overrides: str, budget: float) -> Cost:
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(measure, overrides, budget).result()


def plain_step(overrides: str, budget: float) -> Cost:
    return _alone(_plain, overrides, budget)


def _row(size: str, case: str, plain: Cost, ours: Cost) -> Row:
    return {
        "Size": size,
        "Case": f"`{case}`",
        "Plain": duration(plain.seconds),
        "dipexp": duration(ours.seconds),
        "Faster": f"{plain.seconds / ours.seconds:.1f}x",
        "Peak MB, plain / dipexp": f"{plain.megabytes:.0f} / {ours.megabytes:.0f}",
    }


def rows(sizes: Sequence[str], cases: Sequence[str], device: str, budget: float) -> Iterator[Row]:
    for size in sizes:
        for case in cases:
            overrides = f"{scan_of(size)} {case} device={device}"
            yield _row(size, case, plain_step(overrides, budget), _alone(_tuned, overrides, budget))


def fitted(overrides: str, out: Path, scan: Path | None = None) -> tuple[Cost, list[dict]]:
    """The cost of the real command, and the slices of its `result.json`."""
    cost = command([*RUN, *overrides.split(), f"out={out}", f"data.path={scan or 'null'}"])
    return cost, json.loads((out / "result.json").read_text())["slices"]


def headline(size: str, device: str, folder: Path, steps: int, budget: float) -> Iterator[Row]:
    """Through the real command, with its logging: the time that `steps` more steps take.

    The first run only warms the file caches. On a GPU, the memory is the card's.
    """
    overrides = f"{scan_of(size)} {HEADLINE} device={device}"
    _, (_, short), (cost, long) = (
        fitted(f"{overrides} steps={n}", folder / f"headline{n}") for n in (1, 5, 5 + steps)
    )
    if device != "cpu":
        cost = _alone(_tuned, overrides, budget)
    step = (long[0]["seconds"] - short[0]["seconds"]) / steps
    yield _row(size, HEADLINE, plain_step(overrides, 5 * budget), Cost(step, cost.megabytes))
