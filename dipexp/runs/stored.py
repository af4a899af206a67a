"""Writing the record: JSON that carries the version of its format, and plain text."""

import json
import math
from pathlib import Path
from typing import Any

from dipexp.errors import DataError
from dipexp.files import atomic

FORMAT = 1


def finite(numbers: dict[str, Any]) -> dict[str, Any]:
    """`numbers` without infinities and NaN, which JSON cannot hold."""
    return {k: v for k, v in numbers.items() if isinstance(v, str) or math.isfinite(v)}


def write_text(path: Path, text: str) -> None:
    with atomic(path) as scratch:
        scratch.write_text(text, encoding="utf-8", errors="backslashreplace", newline="")


def write_json(path: Path, content: dict[str, Any], indent: int | None = 1) -> None:
    write_text(path, json.dumps({"format": FORMAT, **content}, indent=indent) + "\n")


def read_json(path: Path) -> dict[str, Any] | None:
    """What `write_json` was given, or None if there is no such file."""
    try:
        content: dict[str, Any] = json.loads(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValueError:
        raise DataError(f"{path} is damaged. Delete it, and run the command again.") from None
    if content.pop("format", FORMAT) > FORMAT:
        raise DataError(f"{path} was written by a later release: upgrade dipexp to open it.")
    return content


def spreadsheet_text(text: str) -> str:
    """`text` for a CSV field, marked where a spreadsheet would take it for a formula."""
    return f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
