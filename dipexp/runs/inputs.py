"""The slices that a config names."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

from omegaconf import DictConfig

from dipexp.config.plain import plain
from dipexp.data import Picture, Scan, Slice, find_scans, open_scan, select
from dipexp.data.source import Source, blaming, locate
from dipexp.errors import DataError
from dipexp.runs.digests import digest, file_digest, stamp


class Survey(NamedTuple):
    """The fields of an `Identity` that come from the data."""

    slices: dict[str, str]
    unreadable: dict[str, str]
    stamps: dict[str, str]


def split(name: str) -> tuple[str, int]:
    """The scan and the index of a slice's name."""
    scan, _, index = name.rpartition("/")
    return scan, int(index)


class Inputs:
    def __init__(self, cfg: DictConfig) -> None:
        self._cfg = plain(cfg)
        paths = [path for group in ("mask", "coils") if (path := cfg[group].get("path"))]
        self._companions: list[Path] = []
        for path in paths:
            with blaming(path):
                self._companions += Source(locate(path), "").files
        found = find_scans(cfg.data.path, cfg.task.name, skip=paths)
        self.sources = {source.name: source for source in found}
        self._open: Scan | None = None

    def survey(self) -> Survey:
        """Choose the slices and read each once, so that a faulty file is met before any fit."""
        scans, unreadable = [], {}
        for name, source in self.sources.items():
            try:
                scans.append(open_scan(source, self._cfg))
            except DataError as error:
                unreadable[name] = str(error)
        chosen = defaultdict(list)
        for scan, index in select(self._cfg["data"], scans):
            chosen[scan].append(index)
        slices: dict[str, str] = {}
        stamps: dict[str, str] = {}
        for scan, indices in chosen.items():
            try:
                scan.check(indices)
            except DataError as error:
                unreadable[scan.name] = str(error)
                continue
            content = self.content(scan.name)
            slices |= {f"{scan.name}/{index}": content for index in indices}
            stamps |= {stamp(file): file_digest(file) for file in self._files(scan.name)}
        if not slices:
            raise DataError("\n".join(dict.fromkeys(unreadable.values())))
        return Survey(slices, unreadable, stamps)

    def scan(self, name: str) -> Scan:
        if self._open is None or self._open.name != name:
            self._open = open_scan(self._source(name), self._cfg)
        return self._open

    def read(self, name: str, surveyed: str) -> tuple[Slice | Picture, list[str]]:
        """A slice and its scan's notes, if its files are still as they were `surveyed`."""
        scan_name, index = split(name)
        scan = self.scan(scan_name)
        item = scan[index]
        if self.content(scan_name) != surveyed:
            raise DataError(f"{scan.label}, its mask or its maps changed after the run began.")
        return item, scan.notes

    def _source(self, name: str) -> Source:
        if name not in self.sources:
            raise DataError(f"{name} is no longer in {self._cfg['data']['path']}.")
        return self.sources[name]

    def _files(self, name: str) -> list[Path]:
        return [*self._source(name).files, *self._companions]

    def content(self, name: str) -> str:
        """A digest of a scan's files, with its mask and maps."""
        return digest([file_digest(file) for file in self._files(name)])
