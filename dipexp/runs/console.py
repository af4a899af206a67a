"""How a command ends: one line on standard error and an exit status."""

import io
import shlex
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dipexp.errors import ConfigError, DipexpError
from dipexp.runs.amounts import count

FAILED, MISTYPED, INTERRUPTED = 1, 2, 130


def complain(message: str) -> None:
    for line in message.splitlines():
        print(f"error: {line}", file=sys.stderr)


def resume_hint(out: Path, done: int, total: int) -> str:
    return (
        f"Interrupted, with {done} of {count(total, 'slice')} finished and kept. "
        f"To resume, run the same command with {shlex.quote(f'out={out}')}"
    )


def reason_of(error: BaseException) -> str:
    """`error` in one line. Hydra's wrappers give way to what they wrap."""
    while type(error).__module__ == "hydra.errors" and error.__cause__:
        error = error.__cause__
    text = " ".join(str(error).split())
    if isinstance(error, DipexpError):
        return text
    if isinstance(error, MemoryError) or "out of memory" in text or "allocate memory" in text:
        return f"Out of memory. {text[:200]}".strip()
    return f"{type(error).__name__}: {text}"


@contextmanager
def one_line_errors() -> Iterator[None]:
    """Around a whole command. `kill` counts as Ctrl-C: Lightning would end with status 0."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # A terminal may lack a letter of a name or title.
        sys.stdout.reconfigure(errors="backslashreplace")
    on_kill = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except DipexpError as error:
        complain(str(error))
        sys.exit(MISTYPED if isinstance(error, ConfigError) else FAILED)
    except OSError as error:
        complain(str(error))
        sys.exit(FAILED)
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    finally:
        signal.signal(signal.SIGTERM, on_kill)
