"""Telling apart the formats that are stored as HDF5."""

from pathlib import Path

import h5py

from dipexp.data.formats.bare import read_bare
from dipexp.data.formats.fastmri import is_fastmri, read_fastmri
from dipexp.data.options import Options
from dipexp.data.volume import Volume
from dipexp.errors import DataError


def read_hdf5(path: Path, options: Options) -> Volume:
    with h5py.File(path, "r") as file:
        fastmri = is_fastmri(file) and options.key in (None, "kspace")
        groups = [
            name
            for name, node in file.items()
            if isinstance(node, h5py.Group) and "xml" in node and options.key in (None, name)
        ]
        scans = [name for name in groups if "data" in file[name]]
    if fastmri:
        return read_fastmri(path, options)
    if len(scans) > 1:
        raise DataError(f"it holds the scans {', '.join(scans)}; say data.key={scans[0]} for one")
    if scans:
        from dipexp.data.formats.mrd import read_ismrmrd

        return read_ismrmrd(path, scans[0])
    if groups:
        raise DataError("it is an ISMRMRD file without raw data")
    return read_bare(path, options)
