"""The file of a trained network: a NumPy archive of arrays and one JSON text, with no pickle."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from dipexp.errors import DataError
from dipexp.files import atomic

FORMAT = 1


def save(path: Path, about: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> None:
    contents: dict[str, Any] = {"about": json.dumps({"format": FORMAT, **about}), **arrays}
    with atomic(path) as scratch, scratch.open("wb") as file:
        np.savez(file, **contents)


@contextmanager
def _opened(path: str | Path) -> Iterator[Mapping[str, np.ndarray]]:
    if not Path(path).expanduser().is_file():
        raise DataError(f"There is no checkpoint at {path}.")
    try:
        with Path(path).expanduser().open("rb") as file:
            yield np.lib.npyio.NpzFile(file, allow_pickle=False)
    except (KeyError, TypeError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise DataError(f"{path} is not a whole checkpoint of dipexp.train.") from error


def about(path: str | Path) -> dict[str, Any]:
    """The training run's `config`, its `step`, and its best validation `psnr` so far."""
    with _opened(path) as archive:
        found = json.loads(str(archive["about"]))
        newer, _ = found["format"] > FORMAT, found["config"]["arch"]["name"]
    if newer:
        raise DataError(f"{path} was written by a later dipexp: upgrade to read it.")
    return found


def arrays(path: str | Path, group: str) -> dict[str, np.ndarray]:
    """The arrays stored as `<group>/<name>`, by name."""
    with _opened(path) as archive:
        names = [key.removeprefix(f"{group}/") for key in archive if key.startswith(f"{group}/")]
        return {name: archive[f"{group}/{name}"] for name in names}
