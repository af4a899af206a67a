"""One progress bar for the whole sweep. Jobs may be on other machines, so it reads their files."""

import math
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dipexp.runs.progress import bar
from dipexp.runs.stored import read_json
from dipexp.sweep.job import Job


@contextmanager
def watching(out: Path, pending: dict[Job, int], total: int) -> Iterator[None]:
    """`pending` is the number of slices that each job has to fit, of `total` in the sweep."""
    shutil.rmtree(out / "state" / "progress", ignore_errors=True)
    left: dict[Job, float] = dict(pending)
    over, begun = threading.Event(), False

    def look() -> None:
        nonlocal begun
        under_way = False
        for job in [job for job, slices in left.items() if slices]:
            if said := read_json(job.counter(out)):
                left[job] = job.stop - job.start - said["done"]
                under_way |= left[job] > 0
        done = total - sum(left.values())
        if under_way and not begun:  # Queueing and start-up say nothing about the time left.
            shown.start_t = shown.last_print_t = time.time()
            shown.initial, begun = done, True
        shown.set_postfix_str(
            f"{sum(not n for n in left.values())}/{len(left)} jobs", refresh=False
        )
        # Redrawn between two logged steps, the time left would grow with the clock.
        if done == shown.initial or not math.isclose(done, shown.last_print_n):
            shown.update(done - shown.n)

    def keep_looking() -> None:
        while not over.wait(1):
            look()

    with bar(total, total - sum(pending.values())) as shown:
        thread = threading.Thread(target=keep_looking, daemon=True)
        thread.start()
        try:
            yield
        finally:
            over.set()
            thread.join()
            look()
