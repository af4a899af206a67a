"""Cutting a 3-D scan into slices along its readout, with only a plane in memory at a time."""

import tempfile
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dipexp.errors import DataError


@dataclass(frozen=True)
class Hybrid:
    """A volume transformed along its readout. Indexing gives a slice, (coil, line, partition)."""

    partition: Callable[[int], NDArray[Any]]
    """Gives (coil, slice, line), already in image space along its second axis."""
    slices: int
    shape: tuple[int, int, int]

    def __getitem__(self, index: int) -> NDArray[np.complex64]:
        coils, lines, partitions = self.shape
        planes, scratch = np.empty((partitions, coils * lines), np.complex64), _staged(self)
        for z, plane in enumerate(planes):
            scratch.file.seek((z * self.slices + index) * plane.nbytes)
            plane[:] = np.frombuffer(scratch.file.read(plane.nbytes), np.complex64)
        return np.ascontiguousarray(planes.T).reshape(self.shape)


class _Scratch:
    """A file without a name, so that no other program sees it and nothing is left behind."""

    def __init__(self) -> None:
        self.file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)


@lru_cache(maxsize=2)  # A scan and its calibration scan, however many scans are open.
def _staged(volume: Hybrid) -> _Scratch:
    scratch = _Scratch()
    for z in range(volume.shape[2]):
        plane = np.ascontiguousarray(volume.partition(z).swapaxes(0, 1), np.complex64)
        try:
            scratch.file.write(plane.data)
        except OSError as error:
            raise DataError("a 3-D scan needs more scratch space; set TMPDIR") from error
    return scratch
