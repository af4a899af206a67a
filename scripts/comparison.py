"""Draw the README's picture from the built-in scan: python scripts/comparison.py FILE.png"""

import sys

from matplotlib.figure import Figure

import dipexp
from dipexp.data.simulate import simulate

METHODS = {
    "Zero-filled, 4x": "recipe=zero_filled",
    "arch=A8_full_32 reg=bandlimit": "recipe=paper arch=A8_full_32 reg=bandlimit",
    "recipe=wavelet": "recipe=wavelet",
    "recipe=auto": "recipe=auto",
}
HEAD, DETAIL = (slice(20, 236), slice(20, 236)), (slice(110, 190), slice(110, 190))

results = {
    title: dipexp.reconstruct(simulate(), *words.split(), mask="equispaced").slices[0]
    for title, words in METHODS.items()
}
panels = {f"{title}\n{r.scores['psnr']:.1f} dB": r.image for title, r in results.items()}
panels["Fully sampled\n(simulated coils)"] = reference = results["recipe=auto"].reference

figure = Figure(figsize=(12.5, 5.5), layout="constrained")
for axes, (title, image) in zip(figure.subplots(2, len(panels)).T, panels.items(), strict=True):
    axes[0].set_title(title, fontsize=11)
    for ax, part in zip(axes, (HEAD, DETAIL), strict=True):
        ax.imshow(image[part], cmap="gray", vmin=0, vmax=reference[part].max())
        ax.set_axis_off()
figure.savefig(sys.argv[1], dpi=100)
