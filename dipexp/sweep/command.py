"""`python -m dipexp.run -m`: plan, run what is missing, and report."""

import sys
from collections.abc import Sequence
from pathlib import Path

from dipexp.config.overrides import grid, unquote
from dipexp.errors import ConfigError
from dipexp.reporting.build import build_report
from dipexp.runs.amounts import count
from dipexp.runs.console import FAILED, INTERRUPTED, complain, reason_of, resume_hint
from dipexp.runs.folder import RunFolder, exclusive, output_path
from dipexp.runs.reuse import Donors
from dipexp.runs.summary import grouped
from dipexp.runs.work import Work
from dipexp.sweep import estimate, worker
from dipexp.sweep.cells import Cells
from dipexp.sweep.job import WHOLE_CELL, Job, labels
from dipexp.sweep.launch import Launcher
from dipexp.sweep.plan import Plan
from dipexp.sweep.prepare import prepare
from dipexp.sweep.watch import watching


def multirun(
    overrides: Sequence[str], primary: str, config_dirs: Sequence[str], dry_run: bool = False
) -> int:
    """Carry out or resume the sweep, and return the exit status."""
    typed = grid(overrides)
    for_hydra = {key: typed.pop(key) for key in list(typed) if key.lstrip("+~").startswith("hydra")}
    if several := [key for key, values in for_hydra.items() if len(values) > 1]:
        raise ConfigError(f"{several[0]} takes one value.")
    launcher = Launcher({key: values[0] for key, values in for_hydra.items()}, config_dirs)
    named = unquote(typed.pop("out", ["null"])[0])
    out = None if named is None else output_path(named)
    plan, cells = prepare(typed, out, primary, config_dirs)
    if dry_run:
        estimate.dry_run(plan, cells, out)
        worker.stop()
        return FAILED if cells.errors else 0
    out = out or output_path(None)
    with exclusive(out / "state" / "run.lock", out):
        status = _run(plan, cells, out, launcher)
        print(build_report(out))
    print(f"The tables, the plots and report.html are in {out}")
    return _conclude(cells, out, status)


def _run(plan: Plan, cells: Cells, out: Path, launcher: Launcher) -> int:
    pending = _claim(plan, cells, out)
    for line in grouped((name, str(error)) for name, error in cells.errors.items()):
        complain(line)
    total = sum(len(ready.identity.slices) for ready in cells.ready.values())
    done = total - sum(pending.values())
    print(
        f"{plan.title}\n{count(len(cells.ready), 'cell')} in {out}: "
        f"{done} of {count(total, 'slice')} already finished.",
        flush=True,
    )
    names = labels(plan, out)
    busy = {job.cell for job in pending}
    try:
        for name in [name for name in cells.ready if name not in busy]:
            ready = cells.ready[name]
            Work(RunFolder(out / name), ready.cfg, ready.identity).finish(names[name])
        if pending:
            if launcher.detached:
                print(
                    "The jobs go on without this command, and write the report as they end.",
                    flush=True,
                )
            device = next(iter(cells.ready.values())).cfg.device
            with watching(out, pending, total):
                launcher.launch(out.absolute(), list(pending), names, device)
    except KeyboardInterrupt:
        if launcher.detached:
            print(
                "The jobs that were submitted go on. On Slurm, scancel stops them.", file=sys.stderr
            )
        return INTERRUPTED
    except ConfigError:
        raise
    except Exception as error:  # Each launcher has its own kinds, and the report is still due.
        complain(f"The launcher gave up: {reason_of(error)[:600]}")
        return FAILED
    finally:
        worker.stop()
    return 0


def _claim(plan: Plan, cells: Cells, out: Path) -> dict[Job, int]:
    """Set up every cell's folder. Returns the jobs, with how many slices each has to fit."""
    sources = {ready.cfg.reuse for ready in cells.ready.values()} | {str(out)}
    donors = [Donors(source) for source in sources]
    sizes = {name: ready.cfg.slices_per_job for name, ready in cells.ready.items()}
    plan.save(out)
    pending = {}
    for name, ready in cells.ready.items():
        folder, slices = RunFolder(out / name), list(ready.identity.slices)
        folder.claim(ready.identity, ready.cfg)
        for donor in donors:
            donor.give(folder, ready.identity, ready.cfg.accept_code_change)
        finished, size = folder.finished(ready.identity), sizes[name] or len(slices)
        for start in range(0, len(slices), size):
            part = slices[start : start + size]
            if missing := len(set(part) - finished):
                pending[Job(name, start, start + len(part))] = missing
    return pending


def _conclude(cells: Cells, out: Path, status: int) -> int:
    """Say what went wrong, and return the exit status."""
    problems = [(name, str(error)) for name, error in cells.errors.items()]
    unreadable: dict[str, str] = {}
    done = total = 0
    traced = []
    for name, ready in cells.ready.items():
        folder = RunFolder(out / name)
        finished, failures = folder.finished(ready.identity), folder.failures()
        done, total = done + len(finished), total + len(ready.identity.slices)
        unreadable |= ready.identity.unreadable
        if any(failure["traceback"] for failure in failures):
            traced.append(folder.state / "failures")
        lines = grouped((failure["name"], failure["reason"]) for failure in failures)
        problems += [(name, line.removeprefix(f"{WHOLE_CELL}: ")) for line in lines]
        if not (status or failures) and len(finished) < len(ready.identity.slices):
            problems.append((name, "It has not finished. Run the command again."))
    for line in [*unreadable.values(), *grouped(problems)]:
        complain(line)
    if traced:
        print(f"Each cell keeps its tracebacks, as in {traced[0]}", file=sys.stderr)
    if status == INTERRUPTED:
        print(resume_hint(out, done, total), file=sys.stderr)
    return status or (FAILED if problems or unreadable else 0)
