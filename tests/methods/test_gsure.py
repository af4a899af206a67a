"""GSURE's mean over noise draws is the projected error, which is computed here from the truth."""

import numpy as np
import pytest
import torch

from dipexp.coils.noise import noise_std
from dipexp.data.simulate import simulate
from dipexp.linalg import conjugate_gradient
from dipexp.losses import GSURE, _floored
from dipexp.operators import ifft2c, inner, rss
from dipexp.problem import Problem, white_noise
from dipexp.recon.fit import SliceFit, fit_slices
from dipexp.solvers import shrink


def gaps(f, problem, x, s, draws):
    """GSURE less the true projected error for each draw, that error, and the data term alone."""
    loss, A, generator = GSURE(0.5, 0.1, 6, floor=True), problem.A, torch.Generator().manual_seed(0)
    rows = []
    with torch.no_grad():
        for _ in range(draws):
            y = A(x) + s * white_noise(problem.y, generator)
            misfit = loss(f, Problem(problem.M, problem.S, y, s), generator)
            error, residual = (loss.weighted(A, A(misfit.x) - b) for b in (A(x), y))
            rows.append(
                [misfit.value * problem.grid, inner(error, error), inner(residual, residual)]
            )
    return np.array(rows).T


def assert_unbiased(estimate, error, residual, tolerance):
    assert estimate.mean() == pytest.approx(error.mean(), rel=tolerance)
    assert abs(residual.mean() / error.mean() - 1) > 3 * tolerance  # the data term alone would fail


ESTIMATORS = {
    "linear": lambda A, y: conjugate_gradient(A, A.adjoint(y), 0.05, 12),
    "nonlinear": lambda A, y: shrink(A.adjoint(y), 0.03),
}
COILS = ["data.coils=1", "coils=per_coil", "coils=espirit mask.center_lines=8 mask.acceleration=2"]


@pytest.mark.parametrize("coils", COILS)
@pytest.mark.parametrize("name", ESTIMATORS)
def test_gsure_is_unbiased(toy, name, coils):
    cfg, scan = toy("recipe=zero_filled", coils)
    fit = SliceFit(cfg, scan, torch.device("cpu"), None)
    assert_unbiased(*gaps(ESTIMATORS[name], fit.task.problem, fit.x, 0.05, 150), tolerance=0.05)


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_gsure_is_unbiased_for_a_fitted_network(toy, precision):
    cfg, scan = toy(
        "recipe=sure_dip arch.width=8 arch.depth=2 loss=mse lr=0.005",
        COILS[2],
        f"precision={precision}",
    )
    fit = SliceFit(cfg, scan, torch.device("cpu"), None)
    problem = fit.task.problem
    for _ in range(150):
        fit.module.step(problem)
    x = fit.module.f(problem.A, problem.y).detach()
    assert_unbiased(*gaps(fit.module.f, problem, x, 0.02, 150), tolerance=0.035)


@pytest.mark.parametrize("lines", [1, 4])
def test_the_noise_level_is_estimated_from_the_scan(lines):
    clean = torch.tensor(simulate(size=(128, 128), coils=4, noise=0.0))
    clean = clean / rss(ifft2c(clean)).max()
    noisy = clean + 0.02 * white_noise(clean, torch.Generator().manual_seed(0))
    support = torch.ones(128, 128, dtype=torch.bool)
    mask = support & (torch.arange(128) % lines == 0)
    assert noise_std(noisy * mask, mask, support) == pytest.approx(0.02, rel=0.15)


def test_a_given_noise_level_is_in_the_units_of_the_added_noise(toy):
    cfg, scan = toy("recipe=sure_dip arch.width=4 steps=1 data.size=[96,96] data.added_noise=0.1")
    estimated = fit_slices(cfg, [scan])[0].facts["noise_std"]
    cfg.loss.sigma = 0.1
    assert fit_slices(cfg, [scan])[0].facts["noise_std"] == pytest.approx(estimated, rel=0.15)


def test_the_floor_keeps_a_long_fit_from_ruining_the_image(fit):
    long = "task=denoise data.size=[24,24] loss=gsure arch.width=16 steps=250"
    kept, ruined = (fit(long, f"loss.floor={floor}").scores["psnr"] for floor in (True, False))
    assert kept > ruined + 2


@pytest.mark.parametrize("case", ["reg=none", "reg=[tv,lipschitz]", "optimizer=muon"])
def test_a_fit_is_the_same_without_the_zeros_sent_back_from_the_floor(fit, monkeypatch, case):
    noisy = f"task=denoise data.size=[24,24] loss=gsure arch.width=8 steps=60 log_every=1 {case}"
    short, signs = fit(noisy), set()

    def in_full(risk):
        signs.add(bool(risk > 0))
        return risk * (risk > 0)

    monkeypatch.setattr("dipexp.losses._floored", in_full)
    np.testing.assert_array_equal(short.image, fit(noisy).image)
    assert signs == {True, False}


def test_the_floor_gives_zeros_to_the_weights_in_use_and_skips_their_layers():
    used = torch.ones(2, dtype=torch.cfloat, requires_grad=True)
    layer, passes = used.exp(), []
    layer.register_hook(passes.append)
    risk = _floored(-inner(layer, layer))
    risk.backward()
    assert risk.item() == pytest.approx(-2 * np.e**2)
    assert (used.grad.tolist(), passes) == ([0, 0], [])
