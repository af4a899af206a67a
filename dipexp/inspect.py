"""Say what a scan holds, and draw its mask and its zero-filled image."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from dipexp.config.compose import compose
from dipexp.config.plain import plain
from dipexp.data import Source, find_scans, open_scan, select
from dipexp.data.overview import describe, draw
from dipexp.data.scan import KspaceScan
from dipexp.errors import ConfigError, DataError
from dipexp.runs.console import FAILED, complain, one_line_errors


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m dipexp.inspect", description=__doc__)
    parser.add_argument("file", nargs="?", help="a file or a folder (default: the built-in scan)")
    parser.add_argument(
        "overrides",
        nargs="*",
        help="data.key=, data.axes= and data.domain= as for a run; data.slices=N for the slice "
        "to show (default: the middle one); out=FOLDER for the picture (default: outputs/inspect)",
    )
    given = parser.parse_args(arguments)
    with one_line_errors():
        path, overrides = given.file, given.overrides
        if path and "=" in path and not Path(path).exists() and not Path(path).is_absolute():
            path, overrides = None, [path, *overrides]
        cfg, failed = plain(compose(["mask=none", *overrides])), False
        for source in find_scans(path or cfg["data"]["path"]):
            try:
                _inspect(source, cfg)
            except DataError as error:
                complain(str(error))
                failed = True
    if failed:
        sys.exit(FAILED)


def _inspect(source: Source, cfg: dict[str, Any]) -> None:
    scan = open_scan(source, cfg)
    if not isinstance(scan, KspaceScan):
        raise ConfigError("Only MR scans can be inspected: leave out task=.")
    chosen = select({"slices": cfg["data"]["slices"]}, [scan])
    index = chosen[len(chosen) // 2][1]
    item = scan[index]
    picture = Path(cfg["out"] or "outputs/inspect") / f"{scan.name}.png"
    draw(item, picture)
    print(scan.label)
    for name, value in (describe(scan, item) | {f"slice {index}": str(picture)}).items():
        print(f"  {name:20}{value}")
    for note in scan.notes:
        print(f"  {note}")


if __name__ == "__main__":
    main()
