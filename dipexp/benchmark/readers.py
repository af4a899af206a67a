"""Reading a scan in each format."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import h5py
import numpy as np
import scipy.io

from dipexp.benchmark.scans import Size, write_cfl
from dipexp.benchmark.timing import Row, duration, seconds
from dipexp.config.compose import compose
from dipexp.data import Slice, find_scans, open_scan


def rows(size: Size, folder: Path, files: Path | None, budget: float) -> Iterator[Row]:
    """Opening a file and reading its first slice. Scanner formats are timed on `files`."""
    kspace, made = size.full_scan(), folder / "formats"
    made.mkdir()
    np.save(made / "array.npy", kspace)
    np.savez(made / "archive.npz", kspace=kspace)
    scipy.io.savemat(made / "matlab.mat", {"kspace": kspace})
    write_cfl(made / "bart", kspace)
    with h5py.File(made / "fastmri.h5", "w") as file:
        file["kspace"] = kspace[None]
    cfg = compose()
    for source in find_scans(made) + (find_scans(files) if files else []):
        read = partial(lambda source: open_scan(source, cfg)[0], source)  # type: ignore[arg-type]
        first = read()
        assert isinstance(first, Slice)
        yield {
            "File": source.path.name if source.path else "",
            "Size": "x".join(map(str, first.kspace.shape)),
            "First slice": duration(seconds(read, budget / 4)),
        }
