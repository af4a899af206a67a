"""Short digests of values and of files."""

import hashlib
import json
from pathlib import Path
from typing import Any

KNOWN_FILES: dict[str, str] = {}
"""Digests by path, size and times. A run stores them, so that unchanged scans are read once."""


def digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def stamp(path: Path) -> str:
    status = path.stat()
    return digest([str(path.resolve()), status.st_size, status.st_mtime_ns, status.st_ctime_ns])


def file_digest(path: Path) -> str:
    key = stamp(path)
    if key not in KNOWN_FILES:
        with path.open("rb") as file:
            KNOWN_FILES[key] = hashlib.file_digest(file, "sha256").hexdigest()[:16]
    return KNOWN_FILES[key]
