"""The table of a scanner's readouts that ISMRMRD and twix both fill, and how it is sorted."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dipexp.data.formats.header import Encoding
from dipexp.errors import DataError

OTHER, IMAGE, CALIBRATION, NOISE = range(4)
READOUT = np.dtype(
    [
        ("kind", "u1"),
        ("where", "i8"),  # The format's own address for the samples.
        ("coils", "i4"),
        ("samples", "i4"),
        ("discard", "i4", 2),  # Samples to drop at either end.
        ("echo", "i4"),  # The sample at the centre of k-space.
        ("reverse", "?"),
        ("dwell", "f4"),  # 0 where it is not known.
        ("step", "i4", 2),  # Line and partition, counted from the centre of k-space.
        ("slice", "i4"),
        ("frame", "i8"),  # Tells repetitions, contrasts and the like apart.
        ("position", "f4", 3),
        ("directions", "f4", (3, 3)),  # Of the readout, phase and partition axes.
    ]
)
Table = NDArray[Any]
type Fetch = Callable[[Table], Iterable[NDArray[np.complex64]]]
"""Yields (coil, sample) for each row of a table."""


def frame_numbers(*counters: NDArray[Any]) -> NDArray[np.intp]:
    """Number the combinations of counters, with the last varying fastest."""
    return np.unique(np.stack(counters, 1), axis=0, return_inverse=True)[1].reshape(-1)


def image_and_calibration(table: Table, encoding: Encoding) -> tuple[Table, Table]:
    """Embedded calibration lines are data like any other. A separate scan has its own contrast."""
    image, calibration = table[table["kind"] == IMAGE], table[table["kind"] == CALIBRATION]
    if not len(image):
        image, calibration = calibration, image
    if not len(image):
        raise DataError("it holds no imaging data")

    def places(rows: Table) -> set[tuple[int, ...]]:
        return set(map(tuple, np.c_[rows["frame"], rows["slice"], rows["step"]].tolist()))

    separate = encoding.calibration == "separate" or (
        encoding.calibration != "embedded"
        and len(calibration)
        and not places(calibration).isdisjoint(places(image))
    )
    return (image, calibration) if separate else (np.r_[image, calibration], calibration[:0])


def frames_of(rows: Table) -> list[Table]:
    if not len(rows):
        return []
    numbers = frame_numbers(rows["frame"], rows["slice"])
    order = np.lexsort((rows["where"], numbers))
    return np.split(rows[order], np.flatnonzero(np.diff(numbers[order])) + 1)


def references_for(frames: list[Table], calibration: Table) -> list[Table]:
    """For each frame, its own calibration lines, or else the first that were taken of its slice."""
    found: dict[Any, Table] = {}
    for rows in frames_of(calibration):
        first, last = rows["step"].min(0), rows["step"].max(0)
        # Some converters leave these lines counted from 0, not in the image's numbering.
        rows["step"] -= np.where((first > 0) | (last < 0), (first + last + 1) // 2, 0)
        found[rows["slice"][0], rows["frame"][0]] = rows
        found.setdefault(rows["slice"][0], rows)
    keys = [(frame["slice"][0], frame["frame"][0]) for frame in frames]
    return [found.get(key, found.get(key[0], calibration[:0])) for key in keys]


def noise_covariance(noise: Table, fetch: Fetch) -> NDArray[np.complex128] | None:
    """None where there are too few samples to estimate it, or nothing but zeros."""
    if not len(noise) or noise["samples"].sum() < 4 * noise["coils"][0]:
        return None
    samples = np.concatenate(list(fetch(noise)), 1).astype(np.complex128)
    if not np.isfinite(samples).all():
        raise DataError("its noise scan holds NaN or infinite values")
    return samples @ samples.conj().T / samples.shape[1] if samples.any() else None
