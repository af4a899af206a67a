"""The dry run: each cell, and its cost as measured on a few steps of its first slice."""

import time
from pathlib import Path
from typing import Any

from dipexp.config.plain import from_plain, plain
from dipexp.recon.result import Progress
from dipexp.runs.amounts import count, duration
from dipexp.runs.console import reason_of
from dipexp.runs.digests import digest
from dipexp.runs.folder import RunFolder
from dipexp.runs.inputs import Inputs
from dipexp.sweep import worker
from dipexp.sweep.cells import Cells
from dipexp.sweep.plan import Plan

_PROBE_SECONDS = 1.0


def dry_run(plan: Plan, named: Cells, out: Path | None) -> None:
    cells = plan.cells
    width = max(map(len, cells))
    print(f"{plan.title}\n{count(len(cells), 'cell')}. Timing a few steps of each here.")
    costs: dict[str, float] = {}
    total, slices = 0.0, 0
    for name, cell in cells.items():
        if (ready := named.ready.get(name)) is None:
            print(
                f"{name:{width}}  {cell.skipped or cell.refused or 'kept from an earlier command'}"
            )
            continue
        done = RunFolder(out / name).finished(ready.identity) if out else set()
        pending = [item for item in ready.identity.slices if item not in done]
        text = "finished"
        if pending:
            alike = digest([ready.identity.settings | {"seed": 0}, pending[0]])
            first = (pending[0], ready.identity.slices[pending[0]])
            try:
                if alike not in costs:
                    costs[alike] = worker.call(worker.Share(), _seconds, plain(ready.cfg), *first)
            except Exception as error:
                text = f"fails: {reason_of(error)}"
            else:
                total, slices = total + costs[alike] * len(pending), slices + len(pending)
                text = f"{count(len(pending), 'slice')} to fit, {duration(costs[alike])} each"
        print(f"{name:{width}}  {text}", flush=True)
    print(f"In all: {count(slices, 'fit')}, about {duration(total)} one after another.")


def _seconds(tree: dict[str, Any], name: str, surveyed: str) -> float:
    """The time of a whole fit, at the pace of a short one."""
    from dipexp.recon.fit import fit_slices

    item, _ = Inputs(from_plain(tree)).read(name, surveyed)

    def short_fit(steps: int) -> tuple[float, float]:
        times: list[tuple[int, float]] = []

        def on_log(progress: Progress) -> None:
            times.append((progress.step, time.perf_counter()))

        start = time.perf_counter()
        fit_slices(from_plain(tree | {"steps": steps}), [item], on_log)
        seconds = time.perf_counter() - start
        if tree["arch"]["name"] == "none" or not times or times[-1][0] == times[0][0]:
            return seconds, 0.0
        return seconds, (times[-1][1] - times[0][1]) / (times[-1][0] - times[0][0])

    _, pace = short_fit(min(2, tree["steps"]))  # also warms the libraries up
    steps = min(max(3, round(_PROBE_SECONDS / (pace or 1))), tree["steps"])
    seconds, pace = short_fit(steps)
    return seconds + pace * (tree["steps"] - steps)
