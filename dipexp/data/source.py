"""Finding the files of a run, and naming them so that no two results collide."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from dipexp.errors import DataError

HDF5_SUFFIXES = (".h5", ".hdf5", ".hdf", ".mrd", ".ismrmrd")
SCAN_SUFFIXES = (*HDF5_SUFFIXES, ".dat", ".cfl", ".mat", ".npy", ".npz")
PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff")
PICTURE_TASKS = ("denoise", "inpaint", "deblur")


@dataclass(frozen=True)
class Source:
    """One input. With no `path`, it is the task's built-in example."""

    path: Path | None
    name: str
    """Names its results: the file's stem, extended where another file shares that."""

    @property
    def files(self) -> tuple[Path, ...]:
        """Every file whose bytes make up the input."""
        if self.path is None:
            return ()
        header = sibling(self.path, ".hdr") if self.path.suffix.lower() == ".cfl" else None
        return (self.path, header) if header else (self.path,)


def find_scans(
    path: str | Path | None, task: str = "mri", skip: Iterable[str | Path | None] = ()
) -> list[Source]:
    """List a file, or the files directly in a folder, less `skip` (the run's mask and maps)."""
    pictures = task in PICTURE_TASKS
    if path is None:
        return [Source(None, "portrait" if pictures else "simulated_head")]
    with blaming(path):
        place = locate(path)
        if not place.is_dir():
            return [Source(place, place.stem)]
        suffixes = PICTURE_SUFFIXES if pictures else SCAN_SUFFIXES
        skipped = set()
        for other in filter(None, skip):
            with suppress(DataError):  # Its absence is reported where it is read.
                skipped.add(locate(other).resolve())
        files = sorted(
            file
            for file in place.iterdir()
            if file.suffix.lower() in suffixes
            and not (file.name.startswith(".") or file.is_dir() or file.resolve() in skipped)
        )
        if not files:
            raise DataError(f"no {', '.join(suffixes)} file lies directly in this folder")
    return [Source(file, name) for file, name in zip(files, _names(files), strict=True)]


def _names(files: list[Path]) -> list[str]:
    """Stems, extended by the suffix and then by a digest until they differ in more than case."""
    names = [file.stem for file in files]
    for tag in (
        lambda file: file.suffix[1:],
        lambda file: hashlib.sha256(bytes(Path(file.name))).hexdigest()[:8],
    ):
        uses = Counter(name.casefold() for name in names)
        names = [
            f"{name}_{tag(file)}" if uses[name.casefold()] > 1 else name
            for name, file in zip(names, files, strict=True)
        ]
    return names


def locate(path: str | Path) -> Path:
    """Resolve what a user typed. BART's pair goes by either file, or by their common stem."""
    place = Path(str(path)).expanduser()
    if place.suffix.lower() == ".hdr" and place.exists():
        if found := sibling(place, ".cfl"):
            return found
        raise DataError(f"its data, {place.stem}.cfl, is missing")
    if place.exists():
        return place
    if found := sibling(place.with_name(f"{place.name}.hdr"), ".cfl"):
        return found
    raise DataError("no such file or folder")


def sibling(path: Path, suffix: str) -> Path | None:
    candidates = (path.with_suffix(suffix), path.with_suffix(suffix.upper()))
    return next((file for file in candidates if file.is_file()), None)


@contextmanager
def blaming(name: object) -> Iterator[None]:
    """Turn whatever reading raises into one line that starts with the input's name."""
    try:
        yield
    except DataError as error:
        raise DataError(f"{name}: {error}") from error.__cause__
    except (PermissionError, MemoryError) as error:
        raise DataError(f"{name}: cannot be read ({type(error).__name__})") from error
    except Exception as error:  # Libraries raise every kind of exception on a damaged file.
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise DataError(f"{name}: truncated, damaged or not in this format ({cause})") from error
