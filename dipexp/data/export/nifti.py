"""NIfTI-1, with (row, column, slice) as its first three axes."""

from collections.abc import Sequence
from pathlib import Path

import nibabel
import numpy as np
from numpy.typing import NDArray

from dipexp.data.volume import Geometry
from dipexp.files import atomic

LPS_TO_RAS = np.diag([-1.0, -1.0, 1.0, 1.0])


def write_nifti(
    path: Path, images: NDArray[np.float32], indices: Sequence[int], geometry: Geometry | None
) -> None:
    """Slices that form an even stack are put in spatial order and placed in the scanner's frame.

    Otherwise one affine cannot describe them, so they keep their order and claim no orientation.
    """
    known, geometry = geometry is not None, geometry or Geometry.unknown(max(indices) + 1)
    frames, places = np.divmod(indices, geometry.places)
    first = list(indices[: int((frames == frames[0]).sum())])
    if places.tolist() != places[: len(first)].tolist() * len(set(frames.tolist())):
        first = list(indices)
    volume = images.reshape(-1, len(first), *images.shape[1:]).transpose(2, 3, 1, 0)
    if stack := _stack(geometry, first, images.shape[1:]):
        affine, order = stack
        volume = volume[:, :, order]
    else:
        strides = set(np.diff(first).tolist())
        step = geometry.step * (abs(strides.pop()) if len(strides) == 1 else 1)
        affine = np.diag([*geometry.pixel, step, 1.0])
    image = nibabel.Nifti1Image(volume if volume.shape[3] > 1 else volume[..., 0], affine)
    image.set_qform(affine, "scanner" if stack else "unknown")
    image.set_sform(affine, "scanner" if stack else "unknown")
    image.header.set_xyzt_units("mm" if known else "unknown")
    with atomic(path) as scratch:
        nibabel.save(image, scratch)


def _stack(
    geometry: Geometry, indices: list[int], size: tuple[int, ...]
) -> tuple[NDArray[np.float64], NDArray[np.intp]] | None:
    if geometry.directions is None:
        return None
    corners, directions = zip(*(geometry.place(index, size) for index in indices), strict=True)
    normal = np.cross(*directions[0])
    order = np.argsort(np.array(corners) @ normal)
    ordered = np.array(corners)[order]
    gaps = np.diff(ordered, axis=0) if len(indices) > 1 else [normal * geometry.thickness]
    step = np.mean(gaps, 0)
    even = np.allclose(gaps, step, atol=0.01) and step @ normal > 0.01
    if not (even and np.allclose(directions, directions[0], atol=1e-3)):
        return None
    affine = np.eye(4)
    affine[:3] = np.c_[directions[0].T * geometry.pixel, step, ordered[0]]
    return LPS_TO_RAS @ affine, order
