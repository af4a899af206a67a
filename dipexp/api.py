"""The door for notebooks and scripts."""

from __future__ import annotations

import gc
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from dipexp.recon.result import Reconstruction


@dataclass(frozen=True)
class Result:
    """`slices` has each slice's scores, curves and notes. The arrays are (row, column) for one
    slice's k-space, and (slice, row, column) for a stack."""

    slices: list[Reconstruction]
    stacked: bool

    def _gather(self, field: str) -> Any:
        import numpy as np

        arrays = [getattr(item, field) for item in self.slices]
        if any(array is None for array in arrays):
            return None
        return np.stack(arrays) if self.stacked else arrays[0]

    @property
    def image(self) -> NDArray:
        return self._gather("image")

    @property
    def complex_image(self) -> NDArray:
        return self._gather("complex_image")

    @property
    def zero_filled(self) -> NDArray:
        return self._gather("zero_filled")

    @property
    def uncertainty(self) -> NDArray | None:
        return self._gather("uncertainty")


def reconstruct(
    kspace: Any,
    *overrides: str,
    config_dirs: str | Path | Sequence[str | Path] = (),
    **settings: Any,
) -> Result:
    """Reconstruct centred k-space, (coil, row, column) or (slice, coil, row, column), as acquired.

    `kspace` is a NumPy array or a tensor, with zeros where nothing was measured. The defaults are
    `recipe=auto mask=none`. Overrides are those of the command line, as strings or as keywords:

        reconstruct(kspace, "reg.tv.weight=0.01", recipe="paper", reg=["bandlimit", "tv"])

    `mask=` may also be an array that broadcasts against `kspace` and marks the measured samples.
    Nothing is written or printed. Faults in the options or the data raise `ValueError`.
    """
    import numpy as np
    import torch

    from dipexp.config.compose import compose
    from dipexp.config.overrides import for_the_image
    from dipexp.data import from_array, select
    from dipexp.errors import ConfigError
    from dipexp.recon.fit import fit_slices

    def numpy(values: Any) -> NDArray:
        return values.numpy(force=True) if isinstance(values, torch.Tensor) else np.asarray(values)

    array = numpy(kspace)
    if not isinstance(settings.get("mask", ""), str) and (mask := settings.pop("mask")) is not None:
        mask = numpy(mask)
        try:
            array = np.where(np.broadcast_to(mask, array.shape), array, 0)
        except ValueError:
            raise ConfigError(
                f"A mask of shape {mask.shape} does not fit k-space of shape {array.shape}."
            ) from None
    keywords = [f"{key}={_typed(value)}" for key, value in settings.items()]
    folders = [config_dirs] if isinstance(config_dirs, str | Path) else config_dirs
    cfg = compose(for_the_image([*overrides, *keywords]), config_dirs=folders)
    if cfg.out or cfg.export or cfg.data.path:
        raise ConfigError("reconstruct reads and writes no file: for that, use dipexp FILE.")
    scan = from_array(array, cfg)  # type: ignore[arg-type]
    indices = [index for _, index in select(cfg.data, [scan])]
    scan.check(indices)
    slices: list[Reconstruction] = []
    for start in range(0, len(indices), cfg.together):
        batch = [scan[index] for index in indices[start : start + cfg.together]]
        slices += fit_slices(cfg, batch, weights=slices[-1].weights if slices else None)
        if slices[-1].steps:
            gc.collect()  # Hydra and Lightning leave the network and its input in reference cycles
    return Result(slices, stacked=len(scan) > 1 or (array.ndim == 4 and len(array) == 1))


def _typed(value: Any) -> str:
    """`value` as the command line spells it."""
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_typed, value))}]"
    return "null" if value is None else str(value)
