"""`dipexp FILE [overrides]`: the best image that the package can make of a scan."""

import sys
from collections.abc import Sequence
from pathlib import Path

from dipexp.config.overrides import for_the_image, quote
from dipexp.errors import ConfigError
from dipexp.run import Parser, execute
from dipexp.runs.console import one_line_errors

_EXAMPLES = """\
examples:
  dipexp scan.h5
  dipexp scans/ out=images export=[nifti]
  dipexp scan.npy recipe=fast mask=file mask.path=mask.npy
"""


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser("dipexp", "Reconstruct a scan as it was acquired, with recipe=auto.", _EXAMPLES)
    parser.add_argument("file", metavar="FILE", help="a scan, or a folder of scans")
    parser.add_overrides()
    sys.path.append(str(Path.cwd()))  # for a user's own `_target_`, as under `python -m`
    with one_line_errors():
        arguments = parser.parse_intermixed_args(argv)
        file = Path(arguments.file).expanduser()
        if "=" in arguments.file and not file.exists():
            raise ConfigError(
                f"There is no file {file}. Type the scan first: dipexp FILE key=value"
            )
        return execute(arguments, for_the_image([f"data.path={quote(file)}", *arguments.overrides]))


if __name__ == "__main__":
    sys.exit(main())
