"""Ordinary pictures, for denoising, inpainting and deblurring."""

import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dipexp.data.companions import read_mask
from dipexp.data.options import Options
from dipexp.data.scan import Scan
from dipexp.data.simulate import sample_file
from dipexp.data.slice import Picture
from dipexp.data.source import PICTURE_SUFFIXES, Source, blaming
from dipexp.data.volume import check_limits
from dipexp.errors import DataError

Pixels = NDArray[np.float32]


class PictureScan(Scan):
    """One picture, decoded on demand so that a large folder is never in memory at once."""

    def __init__(self, source: Source, read: Callable[[], Pixels], options: Options) -> None:
        super().__init__(source)
        self._read, self._mask_path = read, options.mask_path
        self._picture()

    def __len__(self) -> int:
        return 1

    def __getitem__(self, index: int) -> Picture:
        if index not in (0, -1):
            raise IndexError(index)
        with blaming(self.label):
            return self._picture()

    def _picture(self) -> Picture:
        pixels = self._read()
        _, rows, columns = pixels.shape
        mask = read_mask(self._mask_path, (rows, columns)) if self._mask_path else None
        return Picture(f"{self.name}/0", pixels, mask)


def read_picture(path: Path) -> Pixels:
    """(channel, row, column), upright, with anything transparent laid over white."""
    from PIL import Image, ImageOps

    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise DataError(f"this task takes a picture: {', '.join(PICTURE_SUFFIXES)}")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The limit on size is ours, and odd metadata is harmless.
        with Image.open(path, formats=("PNG", "JPEG", "TIFF")) as file:
            check_limits(1, 1, file.height, file.width)
            if file.format == "TIFF" and getattr(file, "n_frames", 1) > 1:
                raise DataError("it has several pages; save each as a picture of its own")
            picture = ImageOps.exif_transpose(file)
    if picture.mode == "F":
        return as_pixels(np.asarray(picture))
    if picture.mode.startswith("I"):
        return as_pixels(np.asarray(picture) / 65535)
    white = Image.new("RGBA", picture.size, "white")
    colour = np.asarray(Image.alpha_composite(white, picture.convert("RGBA")))[..., :3]
    return as_pixels(colour[..., 0] if (colour == colour[..., :1]).all() else colour)


def as_pixels(values: NDArray[Any]) -> Pixels:
    """From grey or colour, with the channels first or last, in uint8, uint16 or 0 to 1."""
    if values.ndim == 2:
        values = values[None]
    elif values.ndim == 3 and values.shape[0] not in (1, 3):
        values = values.transpose(2, 0, 1)
    if values.ndim != 3 or len(values) not in (1, 3) or values.dtype.kind not in "biuf":
        raise DataError("a picture must be real, with rows, columns and one channel or three")
    check_limits(1, *values.shape)
    if values.dtype.kind == "u" and values.dtype.itemsize <= 2:
        values = values / np.float32(np.iinfo(values.dtype).max)
    if not (np.isfinite(values).all() and values.min() >= -1 and values.max() <= 2):
        raise DataError("its values must be finite, and run from 0 for black to 1 for white")
    return np.array(values, np.float32, order="C")


def example_picture(size: tuple[int, int] | None) -> Pixels:
    """The public-domain portrait of Grace Hopper that matplotlib ships."""
    from PIL import Image

    rows, columns = size or (300, 256)
    with Image.open(sample_file("grace_hopper.jpg")) as picture:
        return as_pixels(np.asarray(picture.resize((columns, rows), Image.Resampling.LANCZOS)))
