"""Curves over several slices."""

from collections.abc import Sequence

import numpy as np

from dipexp.runs.folder import Record

CURVES = (
    "loss",
    *(region + score for region in ("", "masked_", "acquired_") for score in ("psnr", "ssim")),
)


def mean_curve(records: Sequence[Record], metric: str) -> dict[int, float]:
    """The mean over slices at each logged step. A slice that stopped early keeps its last value."""
    curves = [{row["step"]: row[metric] for row in r.curves if metric in row} for r in records]
    curves = [curve for curve in curves if curve]
    if not curves:
        return {}
    steps = sorted({int(step) for curve in curves for step in curve})
    values = np.mean([np.interp(steps, list(c), list(c.values())) for c in curves], axis=0)
    return dict(zip(steps, values.tolist(), strict=True))
