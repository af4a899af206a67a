"""fastMRI's layout: `kspace` is (slice, coil, row, column), or has no coil axis."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from dipexp.data.companions import fit_mask
from dipexp.data.formats.arrays import arrays_in
from dipexp.data.formats.bare import read_array
from dipexp.data.formats.header import Encoding, parse_header
from dipexp.data.fourier import image_of
from dipexp.data.options import Options
from dipexp.data.sampling import whole_lines
from dipexp.data.stored import Stored
from dipexp.data.volume import Geometry, Plane, Volume

REFERENCES = ("reconstruction_rss", "reconstruction_esc")


def is_fastmri(file: h5py.File) -> bool:
    """A `kspace` with nothing of fastMRI's beside it is a bare array."""
    marks = {"ismrmrd_header", "mask", "acquisition", "max", *REFERENCES}
    kspace = file.get("kspace")
    return isinstance(kspace, h5py.Dataset) and not marks.isdisjoint([*file, *file.attrs])


def read_fastmri(path: Path, options: Options) -> Volume:
    with h5py.File(path, "r") as file:
        header = parse_header(file["ismrmrd_header"][()]) if "ismrmrd_header" in file else None
        kind = file.attrs.get("acquisition")
    arrays = arrays_in(path, ["mask"], ["kspace"])
    kspace, references = arrays["kspace"], [arrays[name] for name in REFERENCES if name in arrays]
    pair = ("complex",) * (kspace.real and kspace.shape[-1:] == (2,))
    plain = {3: ("slice", "row", "column"), 4: ("slice", "coil", "row", "column")}
    axes = plain.get(len(kspace.shape) - len(pair), ())
    if not (header or (len(axes) == 3 and (kind is not None or references))):
        axes = ()  # Too little of fastMRI's is there to overrule the shape.
    if described := bool(header and axes and options.domain == "auto"):
        options = replace(options, domain="kspace")
    volume = read_array(kspace, options, "kspace", axes and axes + pair)
    coils, rows, columns = volume.shape
    volume.format, volume.notes = "fastMRI", [] if described else volume.notes
    if kind is not None:
        volume.acquisition = kind.decode() if isinstance(kind, bytes) else str(kind)
    if "mask" in arrays and sum(size > 1 for size in arrays["mask"].shape) > 2:
        volume.notes.append("Left out its mask of over two axes: zeros in k-space mark the gaps.")
    elif "mask" in arrays:
        mask = fit_mask(arrays["mask"], (rows, columns), volume.placement)
        volume.read = _masked(volume.read, mask)
    if header:
        volume.crop = (header.recon_matrix[0] or rows, header.recon_matrix[1] or columns)
        volume.encoded = (None, header.span(1, columns))
        volume.geometry = _geometry(header, rows, columns, volume.count)
    if references and len((reference := references[0 if coils > 1 else -1]).shape) == 3:
        _, height, width = reference.shape
        if reference.shape[0] == volume.count and 0 < height <= rows and 0 < width <= columns:
            volume.crop = (height, width)  # A submission must have the reference's size.
            volume.peak = lambda: _peak(volume, reference)
    return volume


def _masked(read: Callable[[int], Plane], mask: NDArray[np.bool_]) -> Callable[[int], Plane]:
    def masked(index: int) -> Plane:
        kspace = np.where(mask, read(index).kspace, 0)
        # The mask runs on over the padding, where nothing was measured.
        return Plane(kspace, mask & whole_lines(np.asarray(kspace.any(0))))

    return masked


def _peak(volume: Volume, reference: Stored) -> float | None:
    """The stored reference's maximum, if that reference is in the units of the k-space."""
    peaks = abs(reference.part()).max((1, 2))
    ours = image_of(volume.read(int(peaks.argmax())).kspace, volume.crop).max()
    return float(ours) if np.isclose(ours, peaks.max(), rtol=1e-3, atol=0) else None


def _geometry(header: Encoding, rows: int, columns: int, count: int) -> Geometry | None:
    height, width, _ = header.fov
    thickness = header.recon_fov[2] or header.fov[2] or 1.0
    if not (height and width):
        return None
    return Geometry(
        (height / rows, width / columns), thickness, header.slice_step or thickness, count
    )
