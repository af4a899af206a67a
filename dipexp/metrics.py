"""PSNR and SSIM as fastMRI reports them, on real images (..., row, column)."""

import math

from torch import Tensor
from torchmetrics.functional.image import (
    peak_signal_noise_ratio,
    structural_similarity_index_measure,
)

WINDOW = 7


def psnr(image: Tensor, truth: Tensor, data_range: float) -> float:
    return float(peak_signal_noise_ratio(image / data_range, truth / data_range, data_range=1.0))


def ssim(image: Tensor, truth: Tensor, data_range: float) -> float:
    """scikit-image's default: a uniform window, sample variances, and no padded border."""
    if min(image.shape[-2:]) < WINDOW:
        return math.nan
    image, truth = (x.reshape(1, -1, *x.shape[-2:]) / data_range for x in (image, truth))
    _, similarity = structural_similarity_index_measure(
        image,
        truth,
        gaussian_kernel=False,
        kernel_size=WINDOW,
        data_range=1.0,
        k2=0.03 * math.sqrt(1 - 1 / WINDOW**2),
        return_full_image=True,
    )
    border = WINDOW // 2
    return float(similarity[..., border:-border, border:-border].mean())


def scores(
    image: Tensor, truth: Tensor, data_range: float | None = None, prefix: str = ""
) -> dict[str, float]:
    """Both scores, less any that is undefined. The range defaults to the truth's maximum."""
    data_range = data_range or float(truth.max())
    if not data_range > 0:
        return {}
    both = {"psnr": psnr(image, truth, data_range), "ssim": ssim(image, truth, data_range)}
    return {prefix + name: value for name, value in both.items() if math.isfinite(value)}


def paper_scores(image: Tensor, truth: Tensor) -> dict[str, float]:
    """The first paper's way: the truth takes the image's mean and deviation first."""
    matched = (truth - truth.mean()) / truth.std() * image.std() + image.mean()
    return scores(image, matched, prefix="paper_")
