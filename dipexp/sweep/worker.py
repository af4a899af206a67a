"""The process that fits. The sweep outlives it if it crashes or runs out of memory."""

import os
import pickle
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any, cast

from filelock import FileLock, Timeout

from dipexp.errors import DipexpError
from dipexp.runs.console import reason_of

_KILLED = -9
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


_RUNNING: dict[tuple[object, ...], Popen[bytes]] = {}


def call[T](share: Share, function: Callable[..., T], *arguments: Any) -> T:
    """`function(*arguments)` in a process that stays between calls, as importing torch is slow."""
    key = (share, Path.cwd(), *sys.path)
    if key not in _RUNNING or _RUNNING[key].poll() is not None:
        stop()
        command = [sys.executable, "-c", f"from {__name__} import serve; serve({os.getpid()})"]
        env = os.environ | share.environment() | {"PYTHONPATH": os.pathsep.join(sys.path)}
        _RUNNING[key] = Popen(command, stdin=PIPE, stdout=PIPE, env=env)
    process = _RUNNING[key]
    assert process.stdin and process.stdout
    try:
        pickle.dump((function, arguments), process.stdin)
        process.stdin.flush()
        value, failure = pickle.load(process.stdout)
    except (EOFError, BrokenPipeError):
        status = process.wait()
        stop()
        if status == 0:  # Lightning's reply to SIGTERM
            raise WorkerStoppedError("The fit was told to stop.") from None
        if status == _KILLED:
            raise WorkerDiedError("The fit was killed, most likely for lack of memory.") from None
        raise WorkerDiedError(f"The fit crashed, with status {status}.") from None
    except BaseException:
        stop()
        raise
    if failure:
        raise DipexpError(failure)
    return cast(T, value)


def stop() -> None:
    while _RUNNING:
        process = _RUNNING.popitem()[1]
        with suppress(BrokenPipeError), process:
            process.kill()


def serve(parent: int) -> None:
    """The other end of `call`."""
    follow(parent)
    # Ctrl-C and Slurm signal every process of a job. The parent answers for both.
    for name in ("SIGINT", "SIGTERM", "SIGUSR2"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a user's class prints must not mix with the answers
    sys.stdout = sys.stderr
    while True:
        try:
            function, arguments = pickle.load(sys.stdin.buffer)
        except EOFError:
            return
        try:
            answer = (function(*arguments), "")
        except Exception as error:
            answer = (None, reason_of(error))
        pickle.dump(answer, answers)
        answers.flush()
