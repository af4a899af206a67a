"""The picture of one slice: its images side by side, and its curves. It names no scan."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator

from dipexp.files import atomic
from dipexp.runs.folder import Images, Record
from dipexp.runs.panels import Panel, panels

ROUND = (1, 2, 5, 10)  # steps between ticks
_SIDE = 3.0  # inches
_REGIONS = {"": "saved image", "masked_": "masked region", "acquired_": "acquired region"}


def draw(path: Path, record: Record, images: Images) -> None:
    shown = panels(record, images)
    plots = [m for m in ("loss", "psnr", "ssim") if sum(m in row for row in record.curves) > 1]
    rows, columns = images["image"].shape[-2:]
    tall = _SIDE * float(np.clip(rows / columns, 0.6, 1.6))
    below = 2.5 if plots else 0.0
    width, height = _SIDE * len(shown), 0.6 + tall + below
    # Fixed positions: a layout engine would draw everything twice.
    figure = Figure(figsize=(width, height), dpi=100)
    for place, panel in enumerate(shown):
        box = (
            (place + 0.01) / len(shown),
            (below + 0.05) / height,
            0.98 / len(shown),
            tall / height,
        )
        _image(figure.add_axes(box), panel)
    for place, metric in enumerate(plots):
        left = place / len(plots) + 0.75 / width
        box = (left, 0.5 / height, 1 / len(plots) - 0.9 / width, (below - 0.65) / height)
        _curves(figure.add_axes(box), record, metric)
    if "psnr" in plots:  # The loss falls, which leaves a corner of its plot free.
        keys = figure.axes[len(shown) + plots.index("psnr")].get_legend_handles_labels()
        figure.axes[len(shown)].legend(*keys, fontsize=8, frameon=False, loc="upper right")
    with atomic(path) as scratch:
        figure.savefig(scratch, pil_kwargs={"compress_level": 2})
    figure.clear()


def _image(axes: Axes, panel: Panel) -> None:
    axes.imshow(panel.pixels)
    axes.set_title(f"{panel.title}\n{panel.caption}", size=10, y=1)
    axes.set_axis_off()


def _curves(axes: Axes, record: Record, metric: str) -> None:
    for prefix, region in _REGIONS.items():
        points = [(r["step"], r[prefix + metric]) for r in record.curves if prefix + metric in r]
        if points:
            axes.plot(*zip(*points, strict=True), label=region, c="k" if metric == "loss" else None)
    if metric in record.zero_filled:
        axes.axhline(record.zero_filled[metric], color="gray", ls=":", label="no prior")
    losses = [row["loss"] for row in record.curves if "loss" in row]
    if metric == "loss" and min(losses) > 0 and max(losses) > 100 * min(losses):
        axes.set_yscale("log")
        axes.yaxis.set_minor_locator(NullLocator())
    else:
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=ROUND))
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=ROUND))
    axes.set(xlabel="step", ylabel={"psnr": "PSNR (dB)", "ssim": "SSIM"}.get(metric, metric))
    axes.tick_params(labelsize=8)
    axes.spines[["top", "right"]].set_visible(False)
