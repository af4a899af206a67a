"""`table.md`, `table.tex` and `table.csv`."""

import csv
import io
import re
from collections.abc import Iterable

from dipexp.reporting.results import Results
from dipexp.reporting.sheets import LEGEND, Grid, Sheet, baseline, paired, problems, remarks
from dipexp.reporting.statistics import spread
from dipexp.runs.stored import spreadsheet_text

_ALWAYS = (
    *(kind + score for kind in ("", "masked_", "paper_") for score in ("psnr", "ssim")),
    *("steps", "seconds"),
)
_CSV_HEADER = (
    *("table", "row", "column", "state", "score", "mean", "sd_slices", "sd_seeds"),
    *("count", "planned", "published", "baseline", "difference", "ci_low", "ci_high", "pairs"),
)
_LATEX = {
    **{sign: f"\\{sign}" for sign in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": "$<$", ">": "$>$", "|": "$|$", "[": "{[}", "]": "{]}", "*": "{*}"},
    **{"±": r"$\pm$", "“": "``", "”": "''", "λ": r"$\lambda$"},
}


def markdown(sheets: list[Sheet], results: Results) -> str:
    blocks = [f"# {_md(results.plan.title)}", _bullets(remarks(results)), LEGEND]
    for sheet in sheets:
        if sheet.table.title and len(sheets) > 1:
            blocks.append(f"## {_md(sheet.table.title)}")
        for grid in sheet.grids:
            blocks += [f"**{_md(grid.title)}**", markdown_grid(grid)]
        if sheet.verdicts:
            claims = (f"{v.outcome.upper()}: {v.says} {v.evidence}" for v in sheet.verdicts)
            blocks += ["**Claims, on this data**", _bullets(claims)]
    if found := problems(results):
        blocks += ["## Missing results", _bullets(found)]
    return "\n\n".join(blocks) + "\n"


def markdown_grid(grid: Grid) -> str:
    lines = [[_md(text) for text in line] for line in _lines(grid)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)


def latex(sheets: list[Sheet], results: Results) -> str:
    """A `table` for each grid, with the details of an entry on a line of their own."""
    blocks = [r"% Needs \usepackage{adjustbox,booktabs}."]
    for sheet in sheets:
        for grid in sheet.grids:
            caption = ". ".join(filter(None, (results.plan.title, sheet.table.title, grid.title)))
            lines = [r"\begin{table}", r"\centering\footnotesize", rf"\caption{{{_tex(caption)}.}}"]
            lines.append(r"\begin{adjustbox}{max width=\linewidth}")
            lines += [rf"\begin{{tabular}}{{l{'c' * len(grid.columns)}}}", r"\toprule"]
            lines += [_tex_row(["", *map(_tex, _headings(grid))]), r"\midrule"]
            for row, fields in grid.rows.items():
                lines.append(_tex_row([_tex(row), *(_tex(field.text) for field in fields)]))
                if any(field.detail for field in fields):
                    small = (f.detail and rf"{{\tiny {_tex(f.detail)}}}" for f in fields)
                    lines.append(_tex_row(["", *small]))
            lines += [r"\bottomrule", r"\end{tabular}", r"\end{adjustbox}", r"\end{table}"]
            blocks.append("\n".join(lines))
    return "\n\n".join(blocks) + "\n"


def comma_separated(results: Results) -> str:
    """A line for each score of each entry, at full precision."""
    text = io.StringIO()
    writer = csv.DictWriter(text, _CSV_HEADER)
    writer.writeheader()
    for table in results.plan.tables:
        for entry in table.entries:
            names = {"table": table.title, "row": entry.row, "column": entry.column}
            names["baseline"] = baseline(table)
            for score in dict.fromkeys([*table.scores, *_ALWAYS]):
                found = spread(results.sample(entry, score))
                if found is None and score not in table.scores:
                    continue
                line: dict[str, object] = {k: spreadsheet_text(v) for k, v in names.items()}
                line |= {"state": results.state(entry), "score": score, "count": 0}
                line |= {"planned": results.planned(entry), "published": entry.published.get(score)}
                if found:
                    line |= {"mean": found.mean, "count": found.count}
                    line |= {"sd_slices": found.over_slices, "sd_seeds": found.over_seeds}
                if gap := paired(entry, table, score, results):
                    low, high = gap.interval or (None, None)
                    line |= {"difference": gap.mean, "ci_low": low, "ci_high": high}
                    line["pairs"] = gap.pairs
                writer.writerow(line)
    return text.getvalue()


def _headings(grid: Grid) -> list[str]:
    return [column or ("Difference" if grid.signed else "Mean") for column in grid.columns]


def _lines(grid: Grid) -> list[list[str]]:
    return [
        ["", *_headings(grid)],
        *([row, *map(str, fields)] for row, fields in grid.rows.items()),
    ]


def _bullets(lines: Iterable[str]) -> str:
    return "\n".join(f"- {_md(line)}" for line in lines)


def _md(text: str) -> str:
    """An underscore between letters or digits is never markup, so it stays as it is."""
    return re.sub(r"[\\`*<>|\[\]&$~]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", " ".join(text.split()))


def _tex(text: str) -> str:
    return re.sub(r"(?<![^\s(])-(?=\d)", "$-$", text.translate(str.maketrans(_LATEX)))


def _tex_row(fields: list[str]) -> str:
    return " & ".join(fields) + r" \\"
