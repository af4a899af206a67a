"""What users wait for besides the fit."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

import dipexp
from dipexp.benchmark.timing import RUN, Row, command, duration, seconds
from dipexp.data.simulate import simulate
from dipexp.runs.console import MISTYPED
from dipexp.runs.figure import draw
from dipexp.runs.folder import RunFolder
from dipexp.sweep.plan import Cell, Entry, Plan

SEEDS = 5


def rows(folder: Path, quick: bool) -> Iterator[Row]:
    for what, time in _measured(folder / "overheads", quick):
        yield {"What": what, "Time": duration(time)}


def _measured(folder: Path, quick: bool) -> Iterator[tuple[str, float]]:
    budget, cells, runs = (0.01, 2, 20) if quick else (1.0, 11, 1000)
    yield "`--help`", seconds(lambda: command([*RUN, "--help"]), budget)
    yield "A config error", seconds(lambda: command([*RUN, "stpes=1"], MISTYPED), budget)

    folder.mkdir()
    kspace = simulate(size=(256, 216), coils=7)
    np.save(folder / "scan.npy", kspace)
    scan = [*RUN, f"data.path={folder / 'scan.npy'}"]
    plain = [*scan, "recipe=zero_filled"]
    whole_run = command([*plain, f"out={folder / 'run'}"])
    yield "Start-up: a whole `recipe=zero_filled` run of 7x256x216", whole_run.seconds
    in_memory = seconds(
        lambda: dipexp.reconstruct(kspace, "recipe=zero_filled", "mask=equispaced"), budget
    )
    yield "The same through `dipexp.reconstruct`, once imported", in_memory

    one, many = (
        command([*plain, "-m", f"seed=range({count})", f"out={folder / f'sweep{count}'}"]).seconds
        for count in (1, cells)
    )
    yield "Each further cell of a sweep, with its figure and wandb run", (many - one) / (cells - 1)

    sweep = folder / "report"
    steps = 2 if quick else 30  # as many logged steps as a default run has
    command([*scan, "-m", "arch.width=8", f"steps={steps}", "log_every=1", f"out={sweep}"])
    cell = RunFolder(sweep / "cell")
    identity = cell.identity()
    assert identity is not None
    (record,) = cell.records(identity)
    images = cell.images(record.name)
    yield "A slice's figure", seconds(lambda: draw(folder / "figure.png", record, images), budget)

    _multiply(sweep, runs)
    report = command([sys.executable, "-m", "dipexp.report", sweep])
    yield f"The report for {runs} runs", report.seconds


def _multiply(sweep: Path, runs: int) -> None:
    """Turn a sweep of one cell into one of `runs` cells that share its files."""
    plan = Plan.load(sweep)
    assert plan is not None
    down, across = [f"row {n}" for n in range(runs // (4 * SEEDS))], list("ABCD")
    entries = [
        Entry(row, column, [f"{row} {column} {seed}" for seed in range(SEEDS)])
        for row, column in product(down, across)
    ]
    names = [name for entry in entries for name in entry.cells]
    for name in names:
        (sweep / name).symlink_to("cell")
    table = replace(plan.tables[0], rows=down, columns=across, entries=entries)
    replace(plan, cells=dict.fromkeys(names, Cell({})), tables=[table]).save(sweep)
