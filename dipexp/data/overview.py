"""What a scan holds, in words and in a picture."""

from pathlib import Path

import numpy as np

from dipexp.data.fourier import image_of
from dipexp.data.sampling import calibration_size, whole_lines
from dipexp.data.scan import KspaceScan
from dipexp.data.slice import Slice
from dipexp.files import atomic


def describe(scan: KspaceScan, item: Slice) -> dict[str, str]:
    """Facts about a scan, with the sampling of one of its slices."""
    coils, rows, columns = item.kspace.shape
    facts = {
        "format": scan.volume.format,
        "acquisition": scan.acquisition or "",
        "slices": str(len(scan)),
        "coils": str(coils),
        "matrix": f"{rows}x{columns}",
        "image": f"{item.crop[0]}x{item.crop[1]}",
        "voxel": "",
        "sampling": _sampling(item),
        "padding": "",
        "acceleration": f"{item.support.sum() / item.acquired.sum():.2f}x",
        "calibration region": "{}x{}".format(*calibration_size(item.acquired)),
        "noise": f"{item.noise_std:.3g} in each real component" if item.noise_std else "",
    }
    if geometry := scan.geometry:
        facts["voxel"] = "{:.3g} x {:.3g} x {:.3g} mm".format(*geometry.pixel, geometry.thickness)
    if not item.support.all():
        used = f"{item.support.any(1).sum()}x{item.support.any(0).sum()}"
        facts["padding"] = f"zeros about the central {used}"
    if item.calibration is not None:
        size = calibration_size(np.asarray(item.calibration.any(0)))
        facts["calibration region"] = "{}x{}, from a separate scan".format(*size)
    return {name: value for name, value in facts.items() if value}


def _sampling(item: Slice) -> str:
    if item.fully_sampled:
        return "fully sampled"
    if (item.acquired != whole_lines(item.acquired)).any():
        return f"undersampled in 2-D, {item.acquired.sum()} of {item.support.sum()} samples"
    parts, gaps = [], False
    for name, axis in (("rows", 1), ("columns", 0)):
        lines, possible = np.flatnonzero(item.acquired.any(axis)), item.support.any(axis).sum()
        strides = np.diff(lines)[np.diff(lines) > 1]
        gaps |= len(strides) > 0
        if len(lines) < possible:
            parts.append(f"{len(lines)} of {possible} {name}")
        if len(strides) > 4 and (strides != strides.max()).sum() <= 2:
            parts.append(f"1 in {strides.max()} outside the centre")
    return ", ".join(["undersampled" if gaps else "partial Fourier", *parts])


def draw(item: Slice, path: Path) -> None:
    """The mask, the k-space and the zero-filled image, side by side."""
    from matplotlib.figure import Figure

    image, level = image_of(item.kspace, item.crop), abs(item.kspace).max(0).astype(np.float64)
    level = np.log10(np.maximum(level / (level.max() or 1), 1e-4))
    panels = {
        "mask (white: acquired, grey: padding)": (np.where(item.support, item.acquired, 0.5), 0, 1),
        "k-space (log magnitude)": (level, -4, 0),
        "zero-filled image": (image, 0, np.quantile(image, 0.999) or 1),
    }
    figure = Figure(figsize=(12, 4.8), layout="compressed")
    figure.suptitle(item.name, parse_math=False)
    for axes, (title, (values, black, white)) in zip(
        figure.subplots(1, 3), panels.items(), strict=True
    ):
        axes.imshow(values, cmap="gray", vmin=black, vmax=white)
        axes.set(title=title, xlabel="column", ylabel="row")
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=130, bbox_inches="tight")
