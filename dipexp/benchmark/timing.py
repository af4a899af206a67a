"""Timing calls and commands, and printing the results as Markdown."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from dipexp.errors import DipexpError

RUN = [sys.executable, "-m", "dipexp.run"]
type Row = dict[str, str]
"""A table's row: its cells by column heading."""


class Cost(NamedTuple):
    seconds: float
    megabytes: float


def seconds(call: Callable[[], object], budget: float = 1.0) -> float:
    """The shortest time of `call`, made at least twice, and until `budget` seconds are used."""
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < budget:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return min(times)


def command(words: Sequence[object], status: int = 0) -> Cost:
    """The wall time and peak resident memory of a command that must exit with `status`."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, words)), stdout=log, stderr=log)
        _, code, usage = os.wait4(process.pid, 0)
        elapsed, process.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(code)
        if process.returncode != status:
            log.seek(0)
            raise DipexpError(f"{words[0]} exited with {process.returncode}: {log.read()[-500:]}")
    return Cost(elapsed, megabytes(usage.ru_maxrss))


def megabytes(maxrss: int) -> float:
    return maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def duration(value: float) -> str:
    if value < 0.9995:
        return f"{1000 * value:.3g} ms"
    return f"{value:.3g} s" if value < 999.5 else f"{value / 60:.0f} min"


def print_table(title: str, rows: Iterable[Row]) -> None:
    """Rows appear as they are measured."""
    print(f"\n## {title}\n")
    for index, row in enumerate(rows):
        if index == 0:
            print("|", " | ".join(row), "|\n|" + " --- |" * len(row))
        print("|", " | ".join(row.values()), "|", flush=True)
