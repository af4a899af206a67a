"""Writing a scan's images in the formats that other tools open."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dipexp.data.scan import Scan
from dipexp.data.source import PICTURE_TASKS
from dipexp.errors import ConfigError
from dipexp.files import atomic

FORMATS = ("nifti", "dicom", "cfl", "complex")
BART_SLICE_AXIS = 13


def check_formats(formats: str | Iterable[str] | None, task: str = "mri") -> list[str]:
    """The value of `export=` as a list, or an error if it cannot be honoured."""
    names = [formats] if isinstance(formats, str) else list(dict.fromkeys(formats or ()))
    for name in names:
        if name not in FORMATS:
            raise ConfigError(f"export={name} is not one of {', '.join(FORMATS)}")
    if names and task in PICTURE_TASKS:
        raise ConfigError(f"export= is for MR images; task={task} saves its results as PNG")
    return names


def export(
    formats: str | Iterable[str],
    folder: Path,
    scan: Scan,
    indices: Sequence[int],
    images: NDArray[Any],
    complex_images: NDArray[Any] | None = None,
) -> list[Path]:
    """Write slices `indices` of a scan, given as (slice, row, column), under `folder/<format>`."""
    images, written = np.asarray(images, np.float32), []
    for name in check_formats(formats):
        place = Path(folder) / name
        if name == "nifti":
            from dipexp.data.export.nifti import write_nifti

            write_nifti(path := place / f"{scan.name}.nii.gz", images, indices, scan.geometry)
        elif name == "dicom":
            from dipexp.data.export.dicom import write_dicom

            write_dicom(path := place / scan.name, images, indices, scan.geometry)
        elif name == "cfl":
            write_cfl(path := place / f"{scan.name}.cfl", images)
        elif complex_images is None:
            raise ConfigError("export=complex needs a complex image, and this run has none")
        else:
            with atomic(path := place / f"{scan.name}.npy") as scratch:
                np.save(scratch, np.asarray(complex_images, np.complex64))
        written.append(path)
    return written


def write_cfl(path: Path, images: NDArray[Any]) -> None:
    """Rows and columns on BART's first two axes. The header goes last, and completes the pair."""
    count, rows, columns = images.shape
    with atomic(path) as scratch:
        np.ascontiguousarray(images.mT, "<c8").tofile(scratch)
    sizes = [rows, columns, *[1] * 14]
    sizes[BART_SLICE_AXIS] = count
    with atomic(path.with_suffix(".hdr")) as scratch:
        scratch.write_text(f"# Dimensions\n{' '.join(map(str, sizes))}\n")


def write_picture(path: Path, pixels: NDArray[Any]) -> None:
    """An 8-bit PNG of (channel, row, column) or (row, column), with black at 0 and white at 1."""
    from PIL import Image

    levels = np.round(255 * np.clip(pixels, 0, 1)).astype(np.uint8).reshape(-1, *pixels.shape[-2:])
    with atomic(Path(path)) as scratch:
        picture = levels[0] if len(levels) == 1 else levels.transpose(1, 2, 0)
        Image.fromarray(picture).save(scratch, "PNG")
