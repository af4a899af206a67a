"""Choosing the reader for an input."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from dipexp.data.formats.bare import read_array, read_bare
from dipexp.data.options import Options
from dipexp.data.pictures import PictureScan, as_pixels, example_picture, read_picture
from dipexp.data.scan import KspaceScan, Scan
from dipexp.data.simulate import example_scan
from dipexp.data.source import (
    HDF5_SUFFIXES,
    PICTURE_SUFFIXES,
    PICTURE_TASKS,
    SCAN_SUFFIXES,
    Source,
    blaming,
)
from dipexp.data.stored import Stored
from dipexp.data.volume import Volume
from dipexp.errors import DataError


def open_scan(source: Source, cfg: Mapping[str, Any]) -> Scan:
    """Read an input's header; `Scan.check` reads on. `cfg` is the config of the whole run."""
    options, path = Options.of(cfg), source.path
    with blaming(path or source.name):
        if path is not None and not path.stat().st_size:
            raise DataError("the file is empty")
        if options.task in PICTURE_TASKS:
            if path is None:
                return PictureScan(source, lambda: example_picture(options.size), options)
            return PictureScan(source, lambda: read_picture(path), options)
        volume = example_scan(options) if path is None else _read(path, options)
        return KspaceScan(source, volume, options)


def from_array(array: ArrayLike, cfg: Mapping[str, Any]) -> Scan:
    """Read an array in memory as if it were a `.npy` file, or as a picture for those tasks."""
    options, source = Options.of(cfg), Source(None, "array")
    with blaming("the array"):
        values = np.asarray(array)
        if options.task in PICTURE_TASKS:
            return PictureScan(source, lambda: as_pixels(values), options)
        return KspaceScan(source, read_array(Stored.of(values), options), options)


def _read(path: Path, options: Options) -> Volume:
    suffix = path.suffix.lower()
    if suffix in PICTURE_SUFFIXES:
        raise DataError("it is a picture; say task=denoise, task=inpaint or task=deblur")
    if suffix not in SCAN_SUFFIXES:
        raise DataError(f"its suffix is not one of {', '.join(SCAN_SUFFIXES)}")
    if suffix in HDF5_SUFFIXES:
        from dipexp.data.formats.hdf5 import read_hdf5

        return read_hdf5(path, options)
    if suffix == ".dat":
        from dipexp.data.formats.twix import read_twix

        return read_twix(path)
    return read_bare(path, options)
