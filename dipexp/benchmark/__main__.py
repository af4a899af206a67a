"""Time dipexp beside plain PyTorch and its peers, in one run, and print Markdown tables."""

import argparse
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from dipexp.runs.console import one_line_errors

SECTIONS = (
    "headline",
    "steps",
    "regularizers",
    "recipes",
    "parts",
    "readers",
    "overheads",
    "pictures",
    "together",
)
SIZES = ("15x640x368", "7x256x216", "5x255x217")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m dipexp.benchmark", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; all but the last")
    parser.add_argument("--sizes", nargs="+", default=SIZES, help="coils x rows x columns")
    parser.add_argument("--cases", nargs="+", help="for steps: overrides, quoted for each case")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--peers", metavar="PYTHON", help="an interpreter with SigPy and deepinv")
    parser.add_argument("--files", type=Path, help="a folder of scans, for readers")
    parser.add_argument("--quick", action="store_true", help="few steps: only to see that it runs")
    args = parser.parse_args(argv)
    if unknown := set(args.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}: choose from {', '.join(SECTIONS)}")
    if not all(re.fullmatch(r"\d+x\d+x\d+", size) for size in args.sizes):
        parser.error(f"a size is coils x rows x columns, such as {SIZES[0]}")

    import torch

    from dipexp.benchmark import overheads, parts, pictures, readers, recipes, steps
    from dipexp.benchmark.scans import Size
    from dipexp.benchmark.timing import print_table

    sizes = [Size(*map(int, size.split("x"))) for size in args.sizes]
    device, quick = args.device, args.quick
    budget = 0.01 if quick else 1.5
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads, device {device}")
    with one_line_errors(), tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        tables = {
            "headline": steps.headline(
                sizes[0], device, folder, 100 if device == "cpu" else 3000, budget
            ),
            "steps": steps.rows(sizes, args.cases or steps.CASES, device, budget),
            "regularizers": steps.regularizers(sizes, device, budget),
            "recipes": recipes.rows(sizes, device, folder, budget, "steps=2" * quick),
            "parts": parts.rows(sizes, folder, args.peers, budget),
            "readers": readers.rows(sizes[0], folder, args.files, budget),
            "overheads": overheads.rows(folder, quick),
            "pictures": pictures.rows(device, "steps=2" * quick),
            "together": recipes.together(sizes[0], device, folder, budget, 5 if quick else 3000),
        }
        for section in args.sections or SECTIONS[:-1]:
            print_table(section.capitalize(), tables[section])


if __name__ == "__main__":
    main()
