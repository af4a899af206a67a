"""What a reconstruction returns, and what it reports while it runs."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Progress:
    """One logged step of one slice."""

    name: str
    step: int
    steps: int
    metrics: dict[str, float]
    """`loss` and, with a reference, `psnr` and `ssim`, bare and with `masked_` and `acquired_`."""


@dataclass(frozen=True)
class Reconstruction:
    """One slice's result. Images are in the input's units: (row, column), or with a leading
    channel axis for a colour picture."""

    name: str
    image: NDArray[np.float32]
    zero_filled: NDArray[np.float32]
    """The measurements without a prior; for a picture, the degraded input."""
    mask: NDArray[np.bool_]
    """(row, column): the samples that the reconstruction saw."""
    steps: int
    seconds: float = 0.0
    complex_image: NDArray[np.complex64] | None = None
    """`image` with its phase; None for a picture."""
    uncertainty: NDArray[np.float32] | None = None
    """The expected size of each pixel's error, where the recipe estimates it."""
    reference: NDArray[np.float32] | None = None
    weights: NDArray[np.float32] | None = None
    """Under `warm_start`, the fitted network as one vector, for the next slice to start from."""
    scores: dict[str, float] = field(default_factory=dict)
    """`psnr` and `ssim`, bare and with `masked_` and `paper_`; empty without a reference.
    A score that is undefined (a slice of zeros, nothing masked) is left out."""
    zero_filled_scores: dict[str, float] = field(default_factory=dict)
    curves: list[dict[str, float]] = field(default_factory=list)
    """A row for each logged step: `step` and the metrics of `Progress`."""
    facts: dict[str, float | int | str] = field(default_factory=dict)
    """What the run found or chose, such as `acceleration`, `noise_std` and `parameters`."""
    notes: list[str] = field(default_factory=list)
    """Sentences for the user, such as whether the scan was undersampled here or as acquired."""
