"""A job: some of one cell's slices. All that it needs is in the cell's folder."""

import math
import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from omegaconf import DictConfig

from dipexp.errors import ConfigError
from dipexp.reporting.build import build_report
from dipexp.runs.console import FAILED, reason_of
from dipexp.runs.digests import digest
from dipexp.runs.folder import BusyError, RunFolder, exclusive
from dipexp.runs.identity import Identity, code_of, settings_of
from dipexp.runs.stored import write_json
from dipexp.runs.tracking import Label
from dipexp.runs.work import Work
from dipexp.sweep import worker
from dipexp.sweep.naming import label
from dipexp.sweep.plan import Plan

WHOLE_CELL = "the cell"
"""The name under which a failure is recorded that is no one slice's."""


@dataclass(frozen=True)
class Job:
    cell: str
    start: int
    stop: int

    def counter(self, out: Path) -> Path:
        """The file in which the job says how many of its slices it has dealt with."""
        return out / "state" / "progress" / f"{digest([self.cell, self.start])}.json"


@dataclass(frozen=True)
class Runner:
    """What a launcher calls for each job, in whichever process or on whichever machine."""

    out: Path
    jobs: list[Job]
    labels: dict[str, Label]
    share: worker.Share
    submitter: int | None
    """The process that the jobs end with. None: they outlive it, and write the report."""

    def __call__(self, launch: DictConfig) -> None:
        self.run(self.jobs[launch.job])

    def run(self, job: Job) -> None:
        if self.submitter not in {None, os.getpid()}:
            worker.follow(os.getppid())
        folder = RunFolder(self.out / job.cell)
        try:
            with suppress(BusyError), exclusive(folder.state / f"{job.start}.lock", folder.path):
                self._fit(job, folder)
                _work(folder).finish(self.labels[job.cell])
        except Exception as error:
            folder.fail(WHOLE_CELL, reason_of(error))
        write_json(job.counter(self.out), {"done": job.stop - job.start})
        # A crash can spoil its process for the next cell, as a CUDA error does.
        if self.submitter is None or any(failure["traceback"] for failure in folder.failures()):
            worker.stop()
        if self.submitter is None:
            build_report(self.out)

    def _fit(self, job: Job, folder: RunFolder) -> None:
        identity = _identity(folder)
        names = list(identity.slices)[job.start : job.stop]

        def pending() -> list[str]:
            left = [name for name in names if not folder.failure(name).exists()]
            return [name for name in left if not folder.record(identity, name)]

        for name in names:
            folder.failure(name).unlink(missing_ok=True)  # of an attempt that was requeued
        while left := pending():
            try:
                worker.call(self.share, _fit, self.out, job, left)
            except worker.WorkerDiedError as error:
                if self.submitter is None and isinstance(error, worker.WorkerStoppedError):
                    sys.exit(FAILED)  # The scheduler wants the node back, and requeues the job.
                for name in pending()[:1]:
                    folder.fail(name, str(error))
            else:
                return


def labels(plan: Plan, out: Path) -> dict[str, Label]:
    """Each cell's name in wandb, in one group for the sweep."""
    group = f"{plan.name or 'grid'}-{digest(str(out.resolve()))[:6]}"
    return {name: Label(label(cell.own) or None, group) for name, cell in plan.cells.items()}


def _identity(folder: RunFolder) -> Identity:
    if (identity := folder.identity()) is None:
        raise ConfigError("The cell's folder was removed.")
    return identity


def _work(folder: RunFolder) -> Work:
    return Work(folder, folder.config(), _identity(folder))


def _fit(out: Path, job: Job, names: list[str]) -> None:
    folder = RunFolder(out / job.cell)
    folder.recall_files()
    work = _work(folder)
    # A job can wait in a queue for days.
    if settings_of(work.cfg) != work.identity.settings:
        raise ConfigError("Its config.yaml or its checkpoint changed after the sweep began.")
    changed = work.identity.changed_code(code_of(work.identity.settings))
    if changed and not work.cfg.accept_code_change:
        raise ConfigError(f"{changed[0]} changed after the sweep began.")
    before, last = job.stop - job.start - len(names), -math.inf

    def report(slices: float, _: dict[str, float]) -> None:
        nonlocal last
        if time.monotonic() > last + 1:
            last = time.monotonic()
            write_json(job.counter(out), {"done": before + slices})

    work.fit(names, report)
