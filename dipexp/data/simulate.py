"""The built-in scan: a real MR image of a head, with simulated coils, phase and noise."""

import gzip
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dipexp.data.fourier import fft
from dipexp.data.options import Options
from dipexp.data.volume import Plane, Volume, check_limits


def sample_file(name: str) -> Path:
    """One of matplotlib's sample files, found without the cost of importing it."""
    spec = find_spec("matplotlib")
    assert spec and spec.origin
    return Path(spec.origin).parent / "mpl-data" / "sample_data" / name


def head() -> NDArray[np.float32]:
    """A 256x256 MR image of a head, with a peak of 1."""
    raw = gzip.decompress(sample_file("s1045.ima.gz").read_bytes())
    image = np.frombuffer(raw, ">u2").reshape(256, 256).astype(np.float32)
    return image / image.max()


def coil_maps(size: tuple[int, int], coils: int) -> NDArray[np.complex128]:
    """(coil, row, column): loops on a ring about the head. Their root sum of squares is 1."""
    y, x = _grid(size)
    angle = 2 * np.pi * (np.arange(coils)[:, None, None] + 0.25) / coils
    offset = (x + 1j * y) - 1.3 * np.exp(1j * angle)
    phase = angle + np.angle(-offset * np.exp(-1j * angle))
    maps = np.exp(1j * phase) / (0.5 + abs(offset) ** 2) ** 1.5
    return maps / np.linalg.norm(maps, axis=0)


def simulate(
    image: NDArray[Any] | None = None,
    size: tuple[int, int] | None = None,
    coils: int = 8,
    noise: float = 0.004,
    seed: int = 0,
) -> NDArray[np.complex64]:
    """Centred k-space, (coil, row, column), of a real `image` (the head) resized to `size`.

    Without noise, its root-sum-of-squares image is that image. `noise` is the deviation of each
    real component as a share of the image's peak, and `seed` draws the noise and the phase.
    """
    from PIL import Image

    image = head() if image is None else np.asarray(image, np.float32)
    rows, columns = size or image.shape
    resized = Image.fromarray(image).resize((columns, rows), Image.Resampling.BICUBIC)
    image = np.asarray(resized).clip(min=0)
    rng = np.random.default_rng(seed)
    y, x = _grid((rows, columns))
    a, b, c, d = rng.uniform(-0.8, 0.8, 4)
    phase = a * x + b * y + c * x * y + d * (x**2 + y**2)
    kspace = fft(coil_maps((rows, columns), coils) * (image * np.exp(1j * phase)))
    hiss = rng.standard_normal((*kspace.shape, 2)).view(np.complex128)[..., 0]
    return (kspace + noise * float(image.max()) * hiss).astype(np.complex64)


def _grid(size: tuple[int, int]) -> tuple[NDArray[np.float64], ...]:
    return np.ix_(*(np.linspace(-0.9, 0.9, side) for side in size))


def example_scan(options: Options) -> Volume:
    size = options.size or (256, 256)
    check_limits(1, options.coils, *size)
    kspace = simulate(size=size, coils=options.coils)
    note = "The built-in scan is simulated: a real MR image, with synthetic coils, phase and noise."
    shape = (options.coils, *size)
    return Volume("simulated", 1, shape, lambda _: Plane(kspace.copy()), notes=[note])
