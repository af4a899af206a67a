"""The built-in scan at a benchmark's sizes."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

import dipexp
from dipexp.data.simulate import simulate


class Size(NamedTuple):
    coils: int
    rows: int
    columns: int

    def __str__(self) -> str:
        return "x".join(map(str, self))

    def overrides(self) -> str:
        return f"data.coils={self.coils} data.size=[{self.rows},{self.columns}]"

    def full_scan(self, seed: int = 0) -> np.ndarray:
        return simulate(size=(self.rows, self.columns), coils=self.coils, seed=seed)

    def undersampled(self) -> np.ndarray:
        kspace = self.full_scan()
        (result,) = dipexp.reconstruct(kspace, recipe="zero_filled", mask="equispaced").slices
        return kspace * result.mask


def write_cfl(stem: Path, kspace: np.ndarray) -> None:
    coils, rows, columns = kspace.shape
    stem.with_suffix(".hdr").write_text(f"# Dimensions\n{rows} {columns} 1 {coils}\n")
    kspace.transpose(0, 2, 1).tofile(stem.with_suffix(".cfl"))
