from pathlib import Path

import pytest
import torch

from dipexp.config.compose import compose
from dipexp.data import find_scans, open_scan
from dipexp.recon.fit import fit_slices

SCANS = Path(__file__).parents[2] / "shared" / "data" / "scans"
TOY = ["data.size=[40,36]", "data.coils=3", "device=cpu"]


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")


@pytest.fixture
def toy():
    """From overrides to a config and the first slice of its data, at toy size by default."""

    def make(*overrides):
        cfg = compose([*TOY, *" ".join(overrides).split()])
        return cfg, open_scan(find_scans(cfg.data.path, cfg.task.name)[0], cfg)[0]

    return make


@pytest.fixture
def fit(toy):
    """From overrides to a `Reconstruction` of that slice."""

    def run(*overrides):
        cfg, item = toy(*overrides)
        return fit_slices(cfg, [item])[0]

    return run


@pytest.fixture
def real_scans():
    if not SCANS.is_dir():
        pytest.skip("needs real scans")
    return SCANS
