import numpy as np
import pytest
import torch
from scipy import ndimage
from torch import nn

from dipexp import regularizers as R
from dipexp.losses import MAE, MSE
from dipexp.operators import Identity
from dipexp.problem import Problem

ALL = ["bandlimit", "bandlimit_fixed", "lipschitz", "tv", "l2"]


def test_the_blur_equals_scipys():
    z = torch.rand(1, 2, 12, 9)
    expected = ndimage.gaussian_filter(z.numpy(), 1.5, mode="mirror", radius=2, axes=(2, 3))
    np.testing.assert_allclose(R.gaussian_blur(z, 5, torch.tensor(1.5)), expected, atol=1e-6)


def test_the_band_limit_accumulates_to_seven_pixels_in_a_hundred_steps():
    z, generator = torch.zeros(1, 1, 81, 81), torch.Generator().manual_seed(0)
    z[..., 40, 40] = 1
    for _ in range(100):
        z = R.BandLimit(3, [0.5, 2.0]).next_input(z, generator)
    assert float(z.sum(2).flatten() @ (torch.arange(81.0) - 40) ** 2) ** 0.5 == pytest.approx(
        7, abs=0.6
    )


def test_total_variation_and_its_gradient_follow_the_formula():
    x = torch.randn(3, 6, 7, dtype=torch.cfloat, requires_grad=True)
    parts = torch.view_as_real(x)
    plain = 0.5 * (parts.diff(dim=1).abs().sum() + parts.diff(dim=2).abs().sum()) / parts.numel()
    ours = R.TotalVariation(0.5).penalty(None, x)
    torch.testing.assert_close(ours, plain)
    torch.testing.assert_close(torch.autograd.grad(ours, x), torch.autograd.grad(plain, x))


def test_lipschitz_bounds_every_convolution_but_the_head():
    network = nn.ModuleDict({"body": nn.Conv2d(8, 8, 3), "head": nn.Conv2d(8, 2, 1)})
    head, regularizer = network["head"].weight.clone(), R.Lipschitz(2.0)
    regularizer.attach(network)
    bound = nn.functional.softplus(regularizer.bounds[0].k)
    torch.testing.assert_close(
        torch.linalg.matrix_norm(network["body"].weight.flatten(1), np.inf), bound
    )
    torch.testing.assert_close(regularizer.penalty(network, None), 2 * bound**2)
    assert network["head"].weight.equal(head)


@pytest.mark.parametrize("size", [1e-3, 10.0])
def test_a_penalty_weighs_the_same_under_every_loss(size):
    x = (size * torch.randn(1, 20, 20).sign()).requires_grad_()
    problem = Problem(Identity((20, 20)), Identity((20, 20)), torch.zeros(1, 20, 20), 1.0)
    misfits = [loss(lambda A, y: x, problem, None) for loss in (MAE(), MSE())]
    mae, mse = (torch.autograd.grad(m.value, x)[0] / m.unit for m in misfits)
    torch.testing.assert_close(mae, mse)


def test_combined_regularizers_all_act(fit):
    def image(names):
        return fit(f"reg=[{','.join(names)}] arch.width=8 steps=5 precision=float32").image

    together = image(ALL)
    for name in ALL:
        assert not np.array_equal(together, image([other for other in ALL if other != name])), name


@pytest.mark.parametrize(
    "arch", ["A2_full_32 reg=[bandlimit,lipschitz]", "conv_decoder arch.depth=4 reg=lipschitz"]
)
def test_a_tight_lipschitz_bound_does_not_collapse_the_fit_in_bfloat16(fit, arch):
    result = fit(
        f"arch={arch} arch.width=16 precision=bfloat16",
        "steps=300 lr=0.03 mask.acceleration=2",
    )
    assert result.scores["psnr"] > result.zero_filled_scores["psnr"] + 1
