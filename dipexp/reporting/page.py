"""`report.html`: one file that loads nothing else, and names no scan."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from dipexp.reporting.gallery import MOST_PICTURED, data_url, gallery
from dipexp.reporting.results import Results
from dipexp.reporting.sheets import LEGEND, Field, Grid, Sheet, problems, remarks
from dipexp.runs.panels import ERROR_GAIN


def page(sheets: list[Sheet], plots: list[list[Path]], results: Results) -> str:
    """`plots` are the files of each sheet's curves."""
    entries = sum(len(sheet.table.entries) for sheet in sheets)
    most = MOST_PICTURED if entries <= MOST_PICTURED else max(1, MOST_PICTURED // len(sheets))
    sections = [
        {
            "sheet": sheet,
            "plots": [data_url(path.read_bytes(), "png") for path in paths],
            "cards": gallery(sheet.table, results, most),
            "most": most,
        }
        for sheet, paths in zip(sheets, plots, strict=True)
    ]
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    template = environment.from_string(Path(__file__).with_suffix(".html").read_text("utf-8"))
    return template.render(
        title=results.plan.title,
        remarks=remarks(results),
        problems=problems(results),
        sections=sections,
        legend=LEGEND,
        gain=ERROR_GAIN,
        shade=_shade,
    )


def _shade(field: Field, grid: Grid) -> str:
    """A background: deeper blue for better, and orange for a clear loss."""
    if field.value is None:
        return "none"
    values = [f.value for row in grid.rows.values() for f in row if f.value is not None]
    if grid.signed:
        strength = field.value / max(map(abs, values))
    else:
        strength = (field.value - min(values)) / ((max(values) - min(values)) or 1)
    colour = "30, 120, 200" if strength >= 0 else "230, 110, 30"
    return f"rgba({colour}, {0.06 + 0.5 * abs(strength):.2f})"
