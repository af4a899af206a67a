"""A scan, read a slice at a time, with the steps that every format shares."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from dipexp.data.channels import compressor, mixed, whitener
from dipexp.data.companions import read_maps, read_mask
from dipexp.data.fourier import image_of
from dipexp.data.options import Options
from dipexp.data.sampling import measured, support_of
from dipexp.data.slice import Picture, Slice
from dipexp.data.source import Source, blaming
from dipexp.data.volume import Geometry, Plane, Volume, middle_out
from dipexp.errors import DataError
from dipexp.grid import middle

PEAK_SAMPLES = 2**27
"""How many samples are read to find a volume's peak: all of 1 GB, or slices spread over more."""


class Scan(ABC):
    """The slices of one input, or its picture. Every fault in it is raised as a `DataError`."""

    acquisition: str | None = None
    """fastMRI's type of scan, such as `AXT2`."""
    geometry: Geometry | None = None

    def __init__(self, source: Source) -> None:
        self.source, self.name = source, source.name
        self.notes: list[str] = []
        """Sentences for the user on how it was read."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def __getitem__(self, index: int) -> Slice | Picture: ...

    def __iter__(self) -> Iterator[Slice | Picture]:
        return (self[index] for index in range(len(self)))

    def check(self, indices: Iterable[int] | None = None) -> None:
        """Read these slices (all by default) once, to meet any fault before a fit starts."""
        for index in range(len(self)) if indices is None else indices:
            self[index]

    @property
    def label(self) -> str:
        """What messages call it."""
        return str(self.source.path or self.name)


class KspaceScan(Scan):
    def __init__(self, source: Source, volume: Volume, options: Options) -> None:
        super().__init__(source)
        self.volume, self._options = volume, options
        self.notes, self.acquisition = list(volume.notes), volume.acquisition
        self.geometry = volume.geometry
        coils, rows, columns = volume.shape
        wanted = volume.crop or (rows, columns)
        self.crop = (min(wanted[0], rows), min(wanted[1], columns))
        self._mask = self._maps = self._whitener = self._noise_std = None
        if options.mask_path:
            self._mask = read_mask(options.mask_path, (rows, columns), volume.placement)
        if options.maps_path:
            self._maps = read_maps(options.maps_path, len(self), volume.shape, volume.placement)
        if options.prewhiten and volume.noise is not None:
            self._whitener, deviation = whitener(volume.noise)
            self._noise_std = volume.noise_gain and deviation * volume.noise_gain**0.5
            self.notes.append("Prewhitened the coils with the noise scan.")
        self._compress = options.compress if (options.compress or coils) < coils else None
        if self._compress:
            self.notes.append(f"Compressed {coils} coils to {self._compress}.")

    def __len__(self) -> int:
        return self.volume.count

    def __getitem__(self, index: int) -> Slice:
        index = range(len(self))[index]
        with blaming(self.label):
            item = self._slice(index)
            scored = item.fully_sampled and self._options.mask.get("name") != "none"
            if not scored or len(self) == 1:
                return item
            own = float(image_of(item.kspace, self.crop).max())
            return replace(item, data_range=max(self._peak, own))

    def check(self, indices: Iterable[int] | None = None) -> None:
        with blaming(self.label):
            for index in range(len(self)) if indices is None else indices:
                self._acquired(self._plane(index))
                if self._maps:
                    self._maps(index)

    def _plane(self, index: int) -> Plane:
        """A slice with nothing but finite numbers, and zeros where the file has no sample."""
        with np.errstate(over="ignore", invalid="ignore"):
            plane = self.volume.read(index)
        if plane.acquired is not None and not plane.acquired.all():
            plane = plane._replace(kspace=np.where(plane.acquired, plane.kspace, 0))
        finite = np.isfinite(plane.kspace).all()
        if not finite and self._mask is not None:  # What the mask leaves out may be anything.
            known = None if plane.acquired is None else plane.acquired & self._mask
            plane = plane._replace(kspace=np.where(self._mask, plane.kspace, 0), acquired=known)
            finite = np.isfinite(plane.kspace).all()
        if not finite or not (plane.calibration is None or np.isfinite(plane.calibration).all()):
            raise DataError(f"slice {index} holds NaN, or values that are infinite in float32")
        return plane

    @cached_property
    def _usual(self) -> NDArray[np.bool_]:
        """The samples of a slice near the middle, for slices of zeros, which cannot show theirs."""
        for index in middle_out(len(self)):
            with suppress(DataError):  # A faulty slice is reported if it is asked for.
                if (plane := self._plane(index)).kspace.any():
                    return measured(plane.kspace)
        raise DataError("it holds only zeros")

    def _acquired(self, plane: Plane) -> NDArray[np.bool_]:
        acquired = measured(plane.kspace) if plane.acquired is None else plane.acquired
        acquired = acquired if acquired.any() else self._usual.copy()
        if self._mask is not None and not (self._mask & acquired).any():
            raise DataError(f"mask.path={self._options.mask_path} keeps none of its samples")
        return acquired

    def _slice(self, index: int) -> Slice:
        kspace, _, calibration, averages = plane = self._plane(index)
        acquired, mask = self._acquired(plane), self._mask
        support = support_of(acquired, self.volume.encoded)
        if mask is not None and not acquired[support].all():
            acquired, mask = acquired & mask, None
            kspace = np.where(acquired, kspace, 0)
            support = support_of(acquired, self.volume.encoded)
        item = Slice(
            name=f"{self.name}/{index}",
            kspace=kspace,
            acquired=acquired,
            support=support,
            crop=self.crop,
            noise_std=self._noise_std and self._noise_std / float(np.sqrt(averages)),
            calibration=calibration,
            maps=self._maps(index) if self._maps else None,
            mask=mask,
        )
        if self._whitener is not None:
            item = _mixed(self._whitener, item)
        if self._compress:
            item = _mixed(compressor(item.kspace[:, self._certain(item)], self._compress), item)
        return item

    def _certain(self, item: Slice) -> NDArray[np.bool_]:
        """Samples that the fit is sure to be given, whichever mask is drawn for it later."""
        mask = self._options.mask
        if item.mask is not None:
            return item.acquired & item.mask
        if not item.fully_sampled or mask.get("name", "none") == "none":
            return item.acquired
        from dipexp.masks import centre_width

        rows, columns = item.acquired.shape
        used, lines = int(item.support.any(0).sum()), mask.get("center_lines")
        if not (
            width := min(centre_width(used, mask.get("acceleration", 4), lines), rows, columns)
        ):
            raise DataError("data.compress needs a fully sampled centre: type mask.center_lines=")
        lines = mask.get("name") in ("equispaced", "random")
        centre = np.zeros_like(item.acquired)
        centre[middle(rows, rows if lines else width), middle(columns, width)] = True
        return centre

    @cached_property
    def _peak(self) -> float:
        if self.volume.peak and not self._compress and (stated := self.volume.peak()):
            return stated
        count = min(len(self), max(3, PEAK_SAMPLES // int(np.prod(self.volume.shape))))
        peaks = [0.0]
        for index in np.linspace(0, len(self) - 1, count).round().astype(int).tolist():
            with suppress(DataError):
                peaks.append(float(image_of(self._slice(index).kspace, self.crop).max()))
        return max(peaks)


def _mixed(matrix: NDArray[np.complex128], item: Slice) -> Slice:
    return replace(
        item,
        kspace=mixed(matrix, item.kspace),
        calibration=None if item.calibration is None else mixed(matrix, item.calibration),
        maps=None if item.maps is None else mixed(matrix, item.maps),
    )
