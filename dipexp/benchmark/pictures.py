"""Image quality on the built-in picture, beside scikit-image's classical methods."""

from collections.abc import Iterator

import numpy as np

from dipexp.benchmark.steps import example
from dipexp.benchmark.timing import Row
from dipexp.recon.fit import fit_slices
from dipexp.recon.result import Reconstruction

CASES = {
    "denoise": ["", "arch=A2_full_32 loss=gsure steps=300 lr_decay=1", "recipe=wavelet"],
    "inpaint": ["steps=1000", "arch=A5_full_32 reg=tv steps=1000 lr_decay=0.5", "recipe=tv"],
    "deblur": ["", "recipe=fast", "recipe=tv"],
}


def _classical(task: str, result: Reconstruction, blur: float) -> tuple[str, np.ndarray]:
    from skimage import restoration

    given, sigma = result.zero_filled, float(result.facts["noise_std"])
    if task == "denoise":
        denoised = restoration.denoise_nl_means(
            given, 5, 6, 0.6 * sigma, sigma=sigma, channel_axis=0
        )
        return "non-local means", denoised
    if task == "inpaint":
        return "biharmonic", restoration.inpaint_biharmonic(given, ~result.mask, channel_axis=0)
    taps = np.exp(-0.5 * (np.arange(-8, 9) / blur) ** 2)
    kernel = np.outer(taps, taps) / taps.sum() ** 2
    padded = np.pad(given, [(0, 0), (16, 16), (16, 16)], "symmetric")
    deblurred = [restoration.unsupervised_wiener(colour, kernel, rng=0)[0] for colour in padded]
    return "Wiener", np.stack(deblurred)[:, 16:-16, 16:-16]


def rows(device: str, extra: str) -> Iterator[Row]:
    from skimage.metrics import peak_signal_noise_ratio

    for task, cases in CASES.items():
        for case in cases:
            cfg, picture = example(
                f"task={task} data.size=[150,128] device={device} {case} {extra}"
            )
            (result,) = fit_slices(cfg, [picture])
            name, image = _classical(task, result, cfg.task.get("blur", 0))
            theirs = peak_signal_noise_ratio(result.reference, image.clip(0, 1), data_range=1)
            yield {
                "Overrides": f"`{f'task={task} {case}'.strip()}`",
                "Input": f"{result.zero_filled_scores['psnr']:.1f}",
                "dipexp": f"{result.scores['psnr']:.1f}",
                "scikit-image": f"{theirs:.1f} ({name})",
            }
