"""Importing the reconstruction, which is most of a short run's time."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from types import ModuleType


def import_for_good(name: str) -> ModuleType:
    """Import a module, and spare the garbage collector its objects, now and at exit.

    torch and Lightning make hundreds of thousands that live as long as the process.
    """
    if name not in sys.modules:
        gc.disable()
        try:
            with _without_scipy_signal():
                import_module(name)
            gc.freeze()
        finally:
            gc.enable()
    return sys.modules[name]


@contextmanager
def _without_scipy_signal() -> Iterator[None]:
    """torchmetrics spends half a second importing scipy.signal, to see if it has `hamming`.

    A stand-in says yes, and gives way to the real module for any other use.
    """
    name = "scipy.signal"

    def withdraw() -> None:
        if sys.modules.get(name) is stand_in:
            del sys.modules[name]

    def real(attribute: str) -> object:
        if attribute.startswith("__"):  # asked of every module by `inspect`
            raise AttributeError(attribute)
        withdraw()
        return getattr(import_module(name), attribute)

    stand_in = ModuleType(name)
    vars(stand_in).update(hamming=None, __getattr__=real)
    sys.modules.setdefault(name, stand_in)
    try:
        yield
    finally:
        withdraw()
