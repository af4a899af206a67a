"""`python -m dipexp.report DIR`: rebuild a sweep's tables, plots and report, finished or not."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from dipexp.reporting.build import build_report
from dipexp.runs.console import one_line_errors


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m dipexp.report", description=__doc__)
    parser.add_argument("folder", type=Path, metavar="DIR", help="the out= folder of a sweep")
    folder = parser.parse_args(argv).folder
    with one_line_errors():
        print(build_report(folder))
        print(f"Wrote {folder / 'report.html'}")


if __name__ == "__main__":
    main()
