"""Cutting a 3-D scan into slices along its readout, with only a plane in memory at a time."""

import tempfile
import weakref
from collections.abc import Callable
from functools import cached_property
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from dipexp.errors import DataError


class Hybrid:
    """A volume transformed along its readout, in an unnamed scratch file filled on first use.

    `partition(z)` gives (coil, slice, line), already in image space along its second axis.
    Indexing gives one slice as (coil, line, partition).
    """

    def __init__(
        self, partition: Callable[[int], NDArray[Any]], slices: int, shape: tuple[int, int, int]
    ) -> None:
        self._partition, self._slices, self._shape = partition, slices, shape

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as this object
        weakref.finalize(self, file.close)
        for z in range(self._shape[2]):
            plane = np.ascontiguousarray(self._partition(z).swapaxes(0, 1), np.complex64)
            try:
                file.write(plane.data)
            except OSError as error:
                raise DataError("a 3-D scan needs more scratch space; set TMPDIR") from error
        return file

    def __getitem__(self, index: int) -> NDArray[np.complex64]:
        coils, lines, partitions = self._shape
        planes = np.empty((partitions, coils, lines), np.complex64)
        for z, plane in enumerate(planes):
            self._file.seek((z * self._slices + index) * plane.nbytes)
            plane.flat = np.frombuffer(self._file.read(plane.nbytes), np.complex64)
        return np.ascontiguousarray(planes.transpose(1, 2, 0))
