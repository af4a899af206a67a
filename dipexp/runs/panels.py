"""A slice's images as 8-bit pictures on one grey scale, for figures, reports and wandb."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps
from numpy.typing import NDArray

from dipexp.runs.folder import Images, Record

ERROR_GAIN = 5


class Panel(NamedTuple):
    kind: str
    title: str
    caption: str
    pixels: NDArray[np.uint8]
    """(row, column, RGB)"""


def panels(record: Record, images: Images) -> list[Panel]:
    """Zero-filled and reconstruction, then whichever exist of reference, error and uncertainty."""
    is_scan = "complex_image" in images
    image, reference = images["image"].astype(float), images.get("reference")
    white = 1.0
    if is_scan:  # a few bright pixels would otherwise darken all the rest
        white = float(np.percentile(image if reference is None else reference, 99.8)) or 1.0

    def grey(kind: str, title: str, scores: dict[str, float]) -> Panel:
        values = np.clip(images[kind].astype(float) / white, 0, 1)
        colour = np.moveaxis(np.broadcast_to(values, (3, *values.shape[-2:])), 0, -1)
        return Panel(kind, title, caption(scores), (255 * colour).round().astype(np.uint8))

    def heat(kind: str, error: np.ndarray) -> Panel:
        size = error.reshape(-1, *error.shape[-2:]).mean(0) * (ERROR_GAIN / white)
        pixels = colormaps["magma"](np.clip(size, 0, 1), bytes=True)[..., :3]
        return Panel(kind, kind.capitalize(), f"{ERROR_GAIN} times brighter", pixels)

    shown = [
        grey("zero_filled", "Zero-filled" if is_scan else "Degraded", record.zero_filled),
        grey("image", "Reconstruction", record.scores),
    ]
    if reference is not None:
        shown += [grey("reference", "Reference", {}), heat("error", np.abs(image - reference))]
    if "uncertainty" in images:
        shown.append(heat("uncertainty", images["uncertainty"].astype(float)))
    return shown


def caption(scores: dict[str, float]) -> str:
    forms = {"psnr": "{:.2f} dB", "ssim": "SSIM {:.3f}"}
    return ", ".join(form.format(scores[name]) for name, form in forms.items() if name in scores)
