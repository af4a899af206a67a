"""A table's curves: a panel for each column, and a line for each row."""

from math import ceil
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from dipexp.files import atomic
from dipexp.reporting import wording
from dipexp.reporting.results import Results
from dipexp.runs.curves import mean_curve
from dipexp.runs.figure import ROUND
from dipexp.sweep.plan import Table

_MOST_PANELS = 12


def plot_curves(path: Path, table: Table, metric: str, results: Results) -> bool:
    """Draw the mean of `metric` over slices and seeds, and say whether there was any."""
    curves = {(e.column, e.row): mean_curve(results.records(e), metric) for e in table.entries}
    partial = {(e.column, e.row) for e in table.entries if results.state(e) != "finished"}
    panels, lines = table.columns, table.rows
    if len(lines) == 1:
        curves = {(row, column): curve for (column, row), curve in curves.items()}
        partial = {place[::-1] for place in partial}
        panels, lines = lines, panels
    if not any(len(curve) > 1 for curve in curves.values()):
        return False
    title = wording.title(metric)
    if len(panels) > _MOST_PANELS:
        title, panels = f"{title}: the first {_MOST_PANELS} columns", panels[:_MOST_PANELS]
    many = len(lines) > 10
    colours = (
        colormaps["viridis"](np.linspace(0, 1, len(lines)))
        if many
        else colormaps["tab10"](range(10))
    )
    down = ceil(len(panels) / 4)
    across = ceil(len(panels) / down)
    width = max(3.0 * across, 7.5)
    keys = [Line2D([], [], color=c, label=text) for text, c in zip(lines, colours, strict=False)]
    keys = keys[:: ceil(len(keys) / 24)]
    if partial:
        keys.append(Line2D([], [], color="gray", ls="--", label="some slices missing"))
    per_line = max(1, int(width / (0.7 + 0.07 * max(len(str(key.get_label())) for key in keys))))
    foot = 0.6 + 0.22 * ceil(len(keys) / per_line)
    height = 2.6 * down + foot + 0.6
    figure = Figure(figsize=(width, height), dpi=110)
    figure.subplots_adjust(
        0.65 / width, foot / height, 1 - 0.2 / width, 1 - 0.6 / height, 0.08, 0.25
    )
    figure.suptitle(title, y=1 - 0.08 / height, size=12)
    grid = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for number, (axes, panel) in enumerate(zip(grid, panels, strict=False)):
        for line, colour in zip(lines, colours, strict=False):
            curve = curves.get((panel, line), {})
            style = "--" if (panel, line) in partial else "-"
            if len(curve) > 1:
                axes.plot(list(curve), list(curve.values()), style, color=colour)
            elif curve:
                axes.axhline(*curve.values(), ls=style, color=colour)
        axes.set_title(panel, size=10, y=1, parse_math=False)
        axes.set_xlabel("step" if number >= len(panels) - across else "")
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=ROUND))
        axes.yaxis.set_major_locator(MaxNLocator(6, steps=ROUND))
        axes.tick_params(labelsize=8)
        axes.grid(alpha=0.3)
        axes.spines[["top", "right"]].set_visible(False)
    for axes in grid[len(panels) :]:
        axes.remove()
    # An untrained network's first output is far off, and would flatten all that follows.
    later = [v for curve in curves.values() for v in list(curve.values())[len(curve) > 2 :]]
    if room := 0.1 * (max(later) - min(later)):
        grid[0].set_ylim(min(later) - room, max(later) + room)
    legend = figure.legend(
        handles=keys, loc="lower center", ncols=per_line, frameon=False, fontsize=9
    )
    for text in legend.get_texts():
        text.set_parse_math(False)
    with atomic(path) as scratch:
        figure.savefig(scratch)
    return True
