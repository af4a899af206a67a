"""One optimization step, tuned and textbook, each in a process of its own."""

import json
import multiprocessing
import resource
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache
from pathlib import Path
from statistics import median
from time import perf_counter

import torch
from omegaconf import DictConfig

from dipexp.benchmark import textbook
from dipexp.benchmark.scans import Size
from dipexp.benchmark.timing import RUN, Cost, Row, command, duration, megabytes, seconds
from dipexp.config.compose import compose
from dipexp.data import Picture, Slice, find_scans, open_scan
from dipexp.recon.fit import SliceFit
from dipexp.recon.hardware import fitting, pick_device

type Step = Callable[[], None]
type MakeStep = Callable[[str], tuple[Step, torch.device]]
_UNTIL_EXIT = ExitStack()

HEADLINE = "arch=A2_full_64 reg=bandlimit"
CASES = [
    "arch=A2_full_64",
    *(f"reg={name}" for name in textbook.REGULARIZERS),
    "reg=bandlimit precision=float32",
    "loss=mse",
    "loss=gsure",
    *(f"upsampler={name}" for name in ("bilinear", "kaiser", "transposed", "none")),
    *(f"arch={name}" for name in ("A8_full_32", "conv_decoder", "deep_decoder", "swin_unet")),
    "recipe=sure_dip",
    "recipe=sure_dip arch=modl",
]


def example(overrides: str) -> tuple[DictConfig, Slice | Picture]:
    cfg = compose(overrides.split())
    return cfg, open_scan(find_scans(cfg.data.path, cfg.task.name)[0], cfg)[0]  # type: ignore[arg-type]


def prepared(overrides: str) -> SliceFit:
    cfg, item = example(overrides)
    return SliceFit(cfg, item, pick_device(cfg.device))


@cache
def tuned(overrides: str) -> tuple[Step, torch.device]:
    _UNTIL_EXIT.enter_context(fitting())
    fit = prepared(f"{overrides} steps=1000000 log_every=1000000")
    module, problem = fit.module, fit.task.fitted
    assert module is not None
    module.observer = lambda step, loss: None
    return lambda: module.training_step(problem), fit.device


@cache
def plain(overrides: str) -> tuple[Step, torch.device]:
    fit = prepared(f"{overrides} precision=float32")
    assert fit.f is not None
    return textbook.make_step(fit.cfg, fit.f, fit.task.problem), fit.device


def _turn(make: MakeStep, overrides: str) -> Cost:
    step, device = make(overrides)
    if device.type == "cpu":
        time = seconds(step, 0)
        return Cost(time, megabytes(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss))

    def ten() -> None:
        for _ in range(10):
            step()
        torch.cuda.synchronize(device)

    return Cost(seconds(ten, 0) / 10, torch.cuda.max_memory_allocated(device) / 2**20)


def in_turns(budget: float, *contenders: tuple[MakeStep, str]) -> list[Cost]:
    """Each one's median step. They take turns, so that a busy machine slows them all alike."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__])
    with ExitStack() as stack:
        pools = [stack.enter_context(ProcessPoolExecutor(1, context)) for _ in contenders]
        turns = list(zip(pools, contenders, strict=True))

        def one_round() -> list[Cost]:
            return [pool.submit(_turn, *who).result() for pool, who in turns]

        rounds = [one_round()]  # with the setting up, which is not on the clock
        end = perf_counter() + budget - sum(cost.seconds for cost in rounds[0])
        while perf_counter() < end:
            rounds.append(one_round())
    return [
        Cost(median(cost.seconds for cost in costs), costs[-1].megabytes)
        for costs in zip(*rounds, strict=True)
    ]


def plain_step(overrides: str, budget: float) -> Cost:
    return in_turns(budget, (plain, overrides))[0]


def _row(size: Size, case: str, theirs: Cost, ours: Cost) -> Row:
    return {
        "Size": str(size),
        "Case": f"`{case}`",
        "Plain": duration(theirs.seconds),
        "dipexp": duration(ours.seconds),
        "Faster": f"{theirs.seconds / ours.seconds:.1f}x",
        "Peak MB, plain / dipexp": f"{theirs.megabytes:.0f} / {ours.megabytes:.0f}",
    }


def rows(sizes: Sequence[Size], cases: Sequence[str], device: str, budget: float) -> Iterator[Row]:
    for size in sizes:
        for case in cases:
            overrides = f"{size.overrides()} {case} device={device}"
            yield _row(size, case, *in_turns(3 * budget, (plain, overrides), (tuned, overrides)))


def regularizers(sizes: Sequence[Size], device: str, budget: float) -> Iterator[Row]:
    """What each adds to a step of A2_full_64."""
    for size in sizes:
        scan, names = f"{size.overrides()} device={device}", textbook.REGULARIZERS
        contenders = [(tuned, f"{scan} reg={name}") for name in ("none", *names)]
        none, *others = (cost.seconds for cost in in_turns(20 * budget, *contenders))
        added = {f"`{n}`": f"{time / none - 1:+.0%}" for n, time in zip(names, others, strict=True)}
        yield {"Size": str(size), "`none`": duration(none), **added}


def fitted(overrides: str, out: Path, scan: Path | None = None) -> tuple[Cost, list[dict]]:
    """The cost of the real command, and the slices of its `result.json`."""
    cost = command([*RUN, *overrides.split(), f"out={out}", f"data.path={scan or 'null'}"])
    return cost, json.loads((out / "result.json").read_text())["slices"]


def headline(size: Size, device: str, folder: Path, steps: int, budget: float) -> Iterator[Row]:
    """Through the real command, with its logging: the time that `steps` more steps take.

    The first run only warms the file caches. On a GPU, the memory is the card's.
    """
    overrides = f"{size.overrides()} {HEADLINE} device={device}"
    _, (_, short), (cost, long) = (
        fitted(f"{overrides} steps={n}", folder / f"headline{n}") for n in (1, 5, 5 + steps)
    )
    if device != "cpu":
        (cost,) = in_turns(budget, (tuned, overrides))
    step = (long[0]["seconds"] - short[0]["seconds"]) / steps
    yield _row(size, HEADLINE, plain_step(overrides, 5 * budget), Cost(step, cost.megabytes))
