"""Without a GPU: pip install triton, and run this file with TRITON_INTERPRET=1."""

import math
import os

import pytest
import torch
import torch.nn.functional as F

INTERPRETED = os.environ.get("TRITON_INTERPRET") == "1"
DEVICE = "cpu" if INTERPRETED else "cuda"
pytestmark = [pytest.mark.filterwarnings("ignore")] if INTERPRETED else [pytest.mark.gpu]


def draw(*shape):
    return torch.randn(shape, generator=torch.Generator().manual_seed(sum(shape))).to(DEVICE)


def error(ours, exact):
    return float((ours.detach() - exact.detach()).norm() / exact.detach().norm())


@pytest.mark.parametrize("floor", [0.0, -math.inf])
@pytest.mark.parametrize(
    ("shape", "dtype", "mean"),
    [
        ((1, 4, 37, 21), torch.float32, 0),
        ((2, 70, 9, 5), torch.float32, 0),
        ((1, 64, 171, 101), torch.float32, 1000),
        ((1, 64, 2, 2), torch.float32, 0),
        *(((1, channels, 37, 21), torch.bfloat16, 0) for channels in (1, 2, 4, 64)),
    ],
)
def test_the_norm_equals_torchs_in_double_precision(shape, dtype, mean, floor):
    from dipexp.kernels.norm import FlooredNorm

    given = [(draw(*shape) + mean).to(dtype), *draw(2, shape[1]).clone()]
    x, weight, bias = exact = [each.double().requires_grad_() for each in given]
    given = [each.requires_grad_() for each in given]
    ours = FlooredNorm.apply(*given, floor, 1e-5)
    theirs = F.batch_norm(x, None, None, weight, bias, training=True)
    tolerance = 1e-4 if dtype == torch.float32 else 1e-2
    assert error(ours, theirs.clamp(min=floor)) < tolerance

    dy = draw(*shape).flip(2).to(dtype)
    passed = dy.double() * (ours > floor)  # rounding decides at the kink
    gradients = torch.autograd.grad(ours, given, dy), torch.autograd.grad(theirs, exact, passed)
    assert max(map(error, *gradients)) < tolerance


@pytest.mark.skipif(INTERPRETED, reason="needs a CUDA device")
def test_the_kernels_are_in_use():
    from dipexp.networks.layers import Norm

    assert "FlooredNorm" in Norm(4).cuda()(draw(1, 4, 5, 3)).grad_fn.name()


def test_the_trial_tells_right_kernels_from_wrong_ones(monkeypatch):
    from dipexp.kernels import agree_with_torch

    with torch.inference_mode():
        assert agree_with_torch(torch.device(DEVICE))
    monkeypatch.setattr("dipexp.kernels.mirrored.filtered", lambda x, taps: x)
    assert not agree_with_torch(torch.device(DEVICE))


def test_the_norm_lets_a_nan_show():
    from dipexp.kernels.norm import FlooredNorm

    x = draw(1, 4, 37, 21)
    x[0, 1, 5, 5] = math.nan
    y = FlooredNorm.apply(x, *draw(2, 4).clone(), 0.0, 1e-5)
    assert y.isnan().all((0, 2, 3)).tolist() == [False, True, False, False]


@pytest.mark.parametrize(
    ("shape", "size"), [((64, 9, 37), (3, 3)), ((70, 8, 4), (15, 7)), ((1, 1, 5), (1, 3))]
)
def test_the_filter_equals_scipys(shape, size):
    from scipy.ndimage import correlate

    from dipexp.kernels.mirrored import filtered

    x, taps = draw(1, *shape), draw(*size)
    exact = correlate(x.double().cpu(), taps[None, None].cpu(), mode="mirror")
    assert error(filtered(x, taps).cpu(), torch.tensor(exact)) < 1e-5
