"""From a table of readouts to slices. ISMRMRD and Siemens twix share all of this."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dipexp.data.formats.header import Encoding
from dipexp.data.formats.readouts import (
    NOISE,
    Fetch,
    Table,
    frames_of,
    image_and_calibration,
    noise_covariance,
    references_for,
)
from dipexp.data.fourier import fft, ifft
from dipexp.data.hybrid import Hybrid
from dipexp.data.volume import Geometry, Plane, Volume, check_limits
from dipexp.errors import DataError
from dipexp.grid import middle

MAX_SPARSITY = 256
"""How many times larger than its samples a header may say that a scan is."""
MAX_NOISE_READOUTS = 512


def assemble(format: str, table: Table, fetch: Fetch, encoding: Encoding) -> Volume:
    image, calibration = image_and_calibration(table, encoding)
    frames = frames_of(image)
    grid = _Grid(image, encoding, fetch)
    if grid.coils * grid.shape[0] * grid.shape[1] * grid.shape[2] > MAX_SPARSITY * sum(
        grid.coils * int(samples) for samples in max(frames, key=len)["samples"]
    ):
        raise DataError(f"its header claims a matrix of {grid.shape}, far more than it holds")
    for frame in frames:
        if frame["reverse"].any() and not frame["reverse"].all():
            raise DataError(
                "its readouts alternate in direction, as in EPI, which is not supported"
            )
    references = references_for(frames, calibration[calibration["coils"] == grid.coils])
    volume = (_slabs if grid.shape[2] > 1 else _planes)(format, grid, frames, references)
    volume.geometry = _geometry(grid, frames, encoding)

    noise = table[(table["kind"] == NOISE) & (table["coils"] == grid.coils)][:MAX_NOISE_READOUTS]
    volume.noise = noise_covariance(noise, fetch)
    if volume.noise is not None and noise["dwell"][0] > 0 and image["dwell"][0] > 0:
        volume.noise_gain = float(noise["dwell"][0] / image["dwell"][0]) / encoding.noise_bandwidth
    if any(len(reference) for reference in references):
        volume.notes.append("Its separate calibration scan serves the coil maps alone.")
    if (places := len(np.unique(image["slice"]))) < len(frames):
        volume.notes.append(
            f"Its {len(frames) // places} repetitions or contrasts follow one another as slices."
        )
    return volume


class _Grid:
    """The centred matrix, (readout, line, partition), that the readouts are laid on."""

    def __init__(self, image: Table, encoding: Encoding, fetch: Fetch) -> None:
        self.fetch, self.coils = fetch, int(image["coils"][0])
        if (image["coils"] != self.coils).any():
            raise DataError("its number of coils changes during the scan")
        first, last = image["step"].min(0), image["step"].max(0)
        used = [
            int((image["samples"] - image["discard"].sum(1)).max()),
            *(last - first + 1).tolist(),
        ]
        if used[1] == 1:
            raise DataError("all its readouts have one line counter, so they cannot form an image")
        shape = []
        for axis in range(3):
            size = max(encoding.matrix[axis], used[axis])
            if encoding.recon_fov[axis] and encoding.fov[axis]:  # Zeros pad it to the pixel's size.
                finer = encoding.recon_matrix[axis] * encoding.fov[axis] / encoding.recon_fov[axis]
                size = round(finer) if size < round(finer) <= 4 * size else size
            shape.append(size if axis < 2 or used[2] > 1 else 1)
        self.shape = tuple(shape)
        check_limits(1, self.coils, *(shape if shape[2] > 1 else shape[:2]))
        self.crop = tuple(min(encoding.image_size(axis) or n, n) for axis, n in enumerate(shape))
        # A header whose centre would push lines off the matrix is wrong about the centre.
        sizes = np.array(shape[1:])
        self.origin = np.clip(sizes // 2, -first, sizes - 1 - last)
        shifts = (self.origin - sizes // 2).tolist()
        self.spans = [
            span and range(span.start + shifts[axis], span.stop + shifts[axis])
            for axis, span in enumerate(encoding.span(axis, shape[axis]) for axis in (1, 2))
        ]

    def places(self, rows: Table) -> tuple[Table, NDArray[Any]]:
        """The rows that lie on the matrix, and the line and partition of each."""
        places = rows["step"] + self.origin
        inside = ((places >= 0) & (places < self.shape[1:])).all(1)
        return rows[inside], places[inside]

    def lay(self, rows: Table) -> tuple[NDArray[np.complex64], NDArray[np.float32]]:
        """One partition, (coil, readout, line), with repeats averaged; and each sample's count."""
        size, lines, _ = self.shape
        total = np.zeros((lines, self.coils, size), np.complex64)
        counts = np.zeros((lines, size), np.float32)
        rows, places = self.places(rows)
        for row, (line, _), data in zip(rows, places, self.fetch(rows), strict=True):
            before, after = row["discard"][:: -1 if row["reverse"] else 1]
            data = data[:, :: -1 if row["reverse"] else 1][:, before : row["samples"] - after]
            length = data.shape[1]
            start = size // 2 - int(row["echo"] - before if row["echo"] else length // 2)
            start = sorted((0, start, size - length))[1]  # No centre may push samples off.
            kept = slice(max(start, 0), max(min(start + length, size), 0))
            total[line, :, kept] += data[:, kept.start - start : kept.stop - start]
            counts[line, kept] += 1
        total /= np.maximum(counts, 1)[:, None]
        return np.ascontiguousarray(total.transpose(1, 2, 0)), counts.T

    def along_readout(self, kspace: NDArray[np.complex64]) -> NDArray[np.complex64]:
        """Image space along the readout, less its oversampling."""
        return ifft(kspace, (1,))[:, middle(self.shape[0], self.crop[0])]


def _planes(format: str, grid: _Grid, frames: list[Table], references: list[Table]) -> Volume:
    # Dropping the oversampling halves the work, but is exact for complete readouts alone.
    size = grid.shape[0]
    complete = all((f["samples"] - f["discard"].sum(1) == size).all() for f in frames)
    rows = grid.crop[0] if complete else size

    def trimmed(lines: Table) -> tuple[NDArray[np.complex64], NDArray[np.float32]]:
        kspace, counts = grid.lay(lines)
        if rows == size:
            return kspace, counts
        counts = counts[np.arange(rows) * size // rows]
        return np.where(counts > 0, fft(grid.along_readout(kspace), (1,)), 0), counts

    def read(index: int) -> Plane:
        kspace, counts = trimmed(frames[index])
        calibration = trimmed(references[index])[0] if len(references[index]) else None
        # Some converters write zeros for the lines that were skipped.
        acquired = (counts > 0) & kspace.any((0, 1))
        return Plane(kspace, acquired, calibration, _averages(counts))

    shape, crop = (grid.coils, rows, grid.shape[1]), (grid.crop[0], grid.crop[1])
    return Volume(format, len(frames), shape, read, crop, (None, grid.spans[0]))


def _slabs(format: str, grid: _Grid, frames: list[Table], references: list[Table]) -> Volume:
    slices, shape = grid.crop[0], (grid.coils, grid.shape[1], grid.shape[2])

    def cut(lines: Table) -> tuple[Hybrid, NDArray[np.float32]]:
        lines, places = grid.places(lines)
        counts = np.zeros(shape[1:], np.float32)
        np.add.at(counts, tuple(places.T), 1)

        def partition(z: int) -> NDArray[np.complex64]:
            return grid.along_readout(grid.lay(lines[places[:, 1] == z])[0])

        return Hybrid(partition, slices, shape), counts

    @lru_cache(maxsize=1)
    def slab(number: int) -> tuple[Hybrid, NDArray[np.float32], Hybrid | None]:
        reference = references[number]
        return *cut(frames[number]), cut(reference)[0] if len(reference) else None

    def read(index: int) -> Plane:
        number, place = divmod(index, slices)
        hybrid, counts, reference = slab(number)
        calibration = reference[place] if reference else None
        return Plane(hybrid[place], None, calibration, _averages(counts))

    crop, spans = (grid.crop[1], grid.crop[2]), (grid.spans[0], grid.spans[1])
    note = f"Cut the 3-D scan into {slices} slices along its readout."
    return Volume(format, len(frames) * slices, shape, read, crop, spans, notes=[note])


def _averages(counts: NDArray[np.float32]) -> float:
    return float(np.median(counts[counts > 0])) if counts.any() else 1.0


def _geometry(grid: _Grid, frames: list[Table], encoding: Encoding) -> Geometry | None:
    if not (encoding.fov[0] and encoding.fov[1]):
        return None
    dx, dy, dz = (fov / size or 1.0 for fov, size in zip(encoding.fov, grid.shape, strict=True))
    centres = np.array([frame["position"][0] for frame in frames], np.float64)
    axes = np.array([frame["directions"][0] for frame in frames], np.float64)
    if encoding.siemens:  # Their sign of the Fourier transform is the opposite of the usual one.
        axes = -axes
    plane = axes[:, 1:] if grid.shape[2] > 1 else axes[:, :2]
    placed = np.allclose(plane @ plane.mT, np.eye(2), atol=1e-3) and np.isfinite(centres).all()
    if grid.shape[2] > 1:
        count = grid.crop[0]
        offsets = dx * (np.arange(count) - count // 2)
        centres = (centres[:, None] + offsets[:, None] * axes[:, None, 0]).reshape(-1, 3)
        sized, plane = Geometry((dy, dz), dx, dx, count), plane.repeat(count, 0)
    else:
        count = len({frame["slice"][0] for frame in frames})
        sized = Geometry((dx, dy), dz, encoding.slice_step or dz, count)
    return replace(sized, centres=centres, directions=plane) if placed else sized
