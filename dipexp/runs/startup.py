"""Importing the reconstruction, which is most of a short run's time."""

import gc
import sys
from importlib import import_module
from types import ModuleType

_FIT, _SIGNAL = "dipexp.recon.fit", "scipy.signal"


def import_fit() -> ModuleType:
    """Import the fit, and spare the garbage collector torch's many objects, now and at exit.

    Lightning's come later, since it imports Triton, which reports its own as leaks if frozen.
    """
    if _FIT not in sys.modules:
        gc.disable()
        try:
            _import_torchmetrics()
            gc.freeze()
            import_module(_FIT)
        finally:
            gc.enable()
    return sys.modules[_FIT]


def _import_torchmetrics() -> None:
    """Its first lines spend half a second importing scipy.signal, to see if that has `hamming`.

    A stand-in says yes to that one question and leaves, so no other code ever meets it.
    """

    def withdraw() -> None:
        if sys.modules.get(_SIGNAL) is stand_in:
            del sys.modules[_SIGNAL]

    def answer(attribute: str) -> object:
        withdraw()
        return None if attribute == "hamming" else getattr(import_module(_SIGNAL), attribute)

    stand_in = ModuleType(_SIGNAL)
    vars(stand_in)["__getattr__"] = answer
    sys.modules.setdefault(_SIGNAL, stand_in)
    try:
        import_module("torchmetrics")
    finally:
        withdraw()
