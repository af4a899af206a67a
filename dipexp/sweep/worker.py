"""The process that fits. The sweep outlives it if it crashes or runs out of memory."""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock, Timeout
from joblib.externals.loky import BrokenProcessPool, ProcessPoolExecutor

from dipexp.errors import DipexpError

T = TypeVar("T")
_THREAD_LIMITS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS")


class WorkerDiedError(DipexpError):
    """The fitting process ended without an answer."""


class WorkerStoppedError(WorkerDiedError):
    """It was sent SIGTERM."""


@dataclass(frozen=True)
class Share:
    """How a machine is shared out. The default leaves it as it is."""

    threads: int | None = None
    gpus: tuple[str, ...] = ()
    seats: Path | None = None
    """A folder of locks, through which workers take different GPUs."""

    def environment(self) -> dict[str, str]:
        values = dict.fromkeys(_THREAD_LIMITS, str(self.threads)) if self.threads else {}
        if self.gpus and self.seats:
            values["CUDA_VISIBLE_DEVICES"] = self.gpus[_seat(self.seats)[0] % len(self.gpus)]
        return values


@cache
def _seat(folder: Path) -> tuple[int, FileLock]:
    """The lowest number that no other process holds. It is held until this one ends."""
    number = 0
    while True:
        lock = FileLock(folder / f"{number}.lock")
        try:
            lock.acquire(blocking=False)
        except Timeout:
            number += 1
        else:
            return number, lock


@cache
def follow(parent: int) -> None:
    """End this process when `parent` ends, even by `kill -9`."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def _start(parent: int) -> None:
    follow(parent)
    # Ctrl-C and Slurm signal every process of a job. The parent answers for both.
    for name in ("SIGINT", "SIGTERM", "SIGUSR2"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)


_POOLS: dict[Any, ProcessPoolExecutor] = {}


def call(share: Share, function: Callable[..., T], *arguments: Any) -> T:
    """`function(*arguments)` in a process that stays between calls, as importing torch is slow."""
    key = (share, Path.cwd(), *sys.path)
    if key not in _POOLS:
        stop()
        start = {"initializer": _start, "initargs": (os.getpid(),)}
        _POOLS[key] = ProcessPoolExecutor(1, env=share.environment(), **start)
    try:
        answer = _POOLS[key].submit(function, *arguments)
        if isinstance(answer.exception(), SystemExit):  # Lightning's reply to SIGTERM
            raise WorkerStoppedError("The fit was told to stop.")
        return answer.result()
    except BrokenProcessPool as error:
        stop()
        if "SIGKILL" in str(error):
            raise WorkerDiedError("The fit was killed, most likely for lack of memory.") from None
        raise WorkerDiedError("The process of the fit crashed.") from None
    except BaseException:
        stop()
        raise


def stop() -> None:
    while _POOLS:
        _POOLS.popitem()[1].shutdown(kill_workers=True)
