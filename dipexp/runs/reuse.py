"""Copying slices that another run has already made in the same way."""

import os
from pathlib import Path

from dipexp.errors import ConfigError
from dipexp.runs.digests import digest
from dipexp.runs.folder import RunFolder
from dipexp.runs.identity import Identity


class Donors:
    """The runs under `root`, at any depth. With no root, there are none."""

    def __init__(self, root: str | None) -> None:
        self._by_method: dict[str, list[RunFolder]] = {}
        if root is None:
            return
        if not Path(root).is_dir():
            raise ConfigError(f"reuse={root} is not a folder.")
        for parent, children, _ in os.walk(root):
            folder = RunFolder(Path(parent))
            if "state" in children and (identity := folder.identity()):
                self._by_method.setdefault(identity.method, []).append(folder)
                children.clear()

    def give(self, folder: RunFolder, identity: Identity, accept_code_change: bool) -> None:
        """Copy into `folder` the slices that it lacks."""
        code = digest(identity.code)
        for donor in self._by_method.get(identity.method, []):
            for name in identity.slices.keys() - folder.finished(identity):
                record = donor.record(identity, name)
                if record and (record.code == code or accept_code_change):
                    folder.save(record, donor.images(name))
