"""Files that hold arrays with no description: NumPy, MATLAB, BART and plain HDF5."""

import math
import struct
import zipfile
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from dipexp.data.source import HDF5_SUFFIXES, sibling
from dipexp.data.stored import Index, Stored, are_numbers, check_numbers, is_named
from dipexp.errors import DataError

type Wanted = Sequence[Sequence[str]]
MAX_INFLATION = 1100
"""Deflate shrinks by at most 1032 to 1, so a file this much smaller than its array lacks data."""


def arrays_in(path: Path, *wanted: Sequence[str]) -> dict[str, Stored]:
    """Every array of numbers in a file, by name. Nothing is unpickled.

    Each of `wanted` is the names that one array may have, the likeliest first. They select HDF5's
    links.
    """
    match path.suffix.lower():
        case ".npy":
            with path.open("rb") as file:
                return {"": _mapped("NumPy", path, *_npy_header(file), offset=file.tell())}
        case ".npz":
            return _npz(path)
        case ".cfl":
            return {"": _cfl(path)}
        case ".mat":
            return _matlab(path, wanted)
        case suffix if suffix in HDF5_SUFFIXES:
            return _hdf5(path, wanted)
    raise DataError(f"the suffix {path.suffix!r} is not that of a format that holds arrays")


def _check_held(shape: tuple[int, ...], itemsize: int, held: int) -> None:
    if min(shape, default=0) < 0 or math.prod(shape) * itemsize > held:
        raise DataError(f"truncated: its header claims an array of {shape}, more than it holds")


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    old = np.lib.format.read_magic(file) == (1, 0)
    return (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(
        file
    )


def _mapped(
    format: str, path: Path, shape: tuple[int, ...], fortran: bool, dtype: Any, offset: int = 0
) -> Stored:
    check_numbers(dtype)
    _check_held(shape, dtype.itemsize, path.stat().st_size - offset)

    def get(index: Index) -> NDArray[Any]:
        # Mapped anew each time, so that the pages of earlier slices do not stay resident.
        return np.array(np.memmap(path, dtype, "r", offset, shape, "F" if fortran else "C")[index])

    return Stored(format, shape, get)


def _cfl(path: Path) -> Stored:
    header = sibling(path, ".hdr")
    if header is None:
        raise DataError(f"its header, {path.stem}.hdr, is missing")
    lines = [line.strip() for line in header.read_text("utf-8-sig", "replace").splitlines()]
    start = lines.index("# Dimensions") if "# Dimensions" in lines else 0
    sizes = next((line.split() for line in lines[start:] if line and line[0] != "#"), [])
    if not sizes or not all(size.isdecimal() for size in sizes):
        raise DataError(f"its header, {header.name}, gives no dimensions")
    shape = tuple(map(int, sizes))
    while len(shape) > 4 and shape[-1] == 1:
        shape = shape[:-1]
    if math.prod(shape) * 8 < path.stat().st_size:
        raise DataError(f"it holds more than the array of {shape} that {header.name} describes")
    return _mapped("BART", path, shape, True, np.dtype("<c8"))


def _npz(path: Path) -> dict[str, Stored]:
    arrays = {}
    with zipfile.ZipFile(path) as archive, path.open("rb") as raw:
        for entry in archive.infolist():
            if not entry.filename.endswith(".npy"):
                continue
            with archive.open(entry) as file:
                shape, fortran, dtype = _npy_header(file)
                start = file.tell()
            if not are_numbers(dtype):
                continue
            name = entry.filename.removesuffix(".npy")
            held = min(entry.file_size - start, MAX_INFLATION * path.stat().st_size)
            _check_held(shape, dtype.itemsize, held)
            if entry.compress_type == zipfile.ZIP_STORED:
                raw.seek(entry.header_offset + 26)  # The lengths of the entry's name and extras.
                start += entry.header_offset + 30 + sum(struct.unpack("<HH", raw.read(4)))
                arrays[name] = _mapped("NumPy", path, shape, fortran, dtype, start)
            else:
                arrays[name] = Stored("NumPy", shape, partial(_from_npz, path, name))
    return arrays


def _matlab(path: Path, wanted: Wanted) -> dict[str, Stored]:
    import h5py

    if h5py.is_hdf5(path):
        return _hdf5(path, wanted, matlab=True)
    loaded = _load_matlab(path, _stamp(path))
    return {
        name: Stored("MATLAB", array.shape, partial(_from_matlab, path, name))
        for name, array in loaded.items()
    }


def _from_matlab(path: Path, name: str, index: Index) -> NDArray[Any]:
    return _load_matlab(path, _stamp(path))[name][index]


def _from_npz(path: Path, name: str, index: Index) -> NDArray[Any]:
    return _load_npz(path, name, _stamp(path))[index]


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_ino, status.st_size, status.st_mtime_ns


@lru_cache(maxsize=2)  # A scan and its coil maps, however many files are open.
def _load_npz(path: Path, name: str, stamp: tuple[int, ...]) -> NDArray[Any]:
    with np.load(path, allow_pickle=False) as archive:
        return archive[name]


@lru_cache(maxsize=2)
def _load_matlab(path: Path, stamp: tuple[int, ...]) -> dict[str, NDArray[Any]]:
    """The whole file, since SciPy cannot list one that holds a string, a table or a date."""
    from scipy.io import loadmat

    loaded = loadmat(path, spmatrix=False)
    loaded.pop("__function_workspace__", None)
    return dict(pair for name, value in loaded.items() for pair in _fields(name, value))


def _fields(name: str, value: Any) -> Iterator[tuple[str, NDArray[Any]]]:
    """The arrays of numbers in a MATLAB variable. A struct's are named `struct/field`."""
    if type(value) is not np.ndarray:  # SciPy's subclasses stand for objects and functions.
        return
    if value.dtype.names and value.size == 1:
        for field in value.dtype.names:
            yield from _fields(f"{name}/{field}", value[field].item())
    elif are_numbers(value.dtype):
        yield name, value


def _hdf5(path: Path, wanted: Wanted, matlab: bool = False) -> dict[str, Stored]:
    """MATLAB 7.3 is HDF5 with the axes reversed."""
    import h5py

    arrays, order = {}, slice(None, None, -1 if matlab else 1)

    def add(name: str, node: Any) -> None:
        if name.startswith("#") or node.shape is None:
            return
        if not are_numbers(node.dtype) or node.attrs.get("MATLAB_class") == b"char":
            return
        if node.external or node.is_virtual:
            raise DataError(f"its dataset {name!r} is stored in other files")
        _check_held(node.shape, node.dtype.itemsize, MAX_INFLATION * path.stat().st_size)
        address = node.name

        def get(index: Index) -> NDArray[Any]:
            with h5py.File(path, "r") as file:
                values = np.asarray(file[address][index[order]])
            return values.T if matlab else values

        arrays[name] = Stored("MATLAB 7.3" if matlab else "HDF5", node.shape[order], get)

    with h5py.File(path, "r") as file:
        for node, name in _datasets(file, wanted).items():
            add(name, node)
    return arrays


def _datasets(file: Any, wanted: Wanted) -> dict[Any, str]:
    """One name for each dataset. A link is followed only if it may be a `wanted` array.

    h5py gives a name as bytes unless it is UTF-8.
    """
    import h5py

    names: dict[Any, str] = {}

    def note(name: str | bytes, node: Any) -> None:
        if isinstance(node, h5py.Dataset):
            names[node] = str(name)

    def links(usual: Sequence[str]) -> list[str | bytes]:
        if file.get(usual[0], getlink=True):
            return [usual[0]]
        every: list[str | bytes] = []
        if not any(is_named(name, usual) for name in names.values()):
            file.visit_links(every.append)
        return [name for name in every if is_named(str(name), usual)]

    file.visititems(note)
    for name in [name for usual in wanted for name in links(usual)]:
        if (node := file.get(name)) is None:
            raise DataError(f"its {name!r} is a link to something that is missing")
        if node.file != file:
            raise DataError(f"its {name!r} is stored in other files")
        note(name, node)
    return names
