import pytest
import torch

from dipexp.benchmark import textbook_networks as textbook
from dipexp.coils.espirit import orthonormal
from dipexp.config.compose import compose
from dipexp.networks.layers import ConvNormReLU, Norm
from dipexp.networks.swin import Block
from dipexp.networks.upsamplers import Bilinear, Kaiser, Nearest, kaiser_taps
from dipexp.operators import FourierSampling, Identity, Sensitivities
from dipexp.problem import Problem
from dipexp.recon.build import make_estimator

UPSAMPLERS = ["nearest", "bilinear", "kaiser", "transposed", "none"]


def estimator(overrides, size=(16, 16), channels=30):
    torch.manual_seed(1)
    start = torch.zeros(channels // 2, *size, dtype=torch.cfloat)
    problem = Problem(Identity(size), Identity(size), start, 0.0)
    return make_estimator(compose(overrides.split()), problem, start, torch.float32)


@pytest.mark.parametrize(
    ("arch", "count"),
    [
        ("A2_full_64", 238_278),
        ("A5_full_64", 592_770),
        ("A8_full_64", 947_262),
        ("A2_full_256", 3_705_414),
        ("A5_full_256", 9_251_970),
        ("A8_full_256", 14_798_526),
        ("conv_decoder", 4_141_854),
        ("deep_decoder", 470_016),
    ],
)
def test_parameter_counts_are_the_published_ones(arch, count):
    assert sum(p.numel() for p in estimator(f"arch={arch}").parameters()) == count


def test_half_keeps_the_deepest_skips():
    level, skips = estimator("arch=A5_half_32").network.levels, []
    for _ in range(5):
        skips.append(level.skip is not None)
        level = level.below
    assert skips == [False, False, False, True, True]


@pytest.mark.parametrize("size", [(8, 8), (37, 21), (256, 256), (64, 2)])
def test_every_level_gets_a_gradient_at_depth_8(size):
    f = estimator("arch=A8_full_32 arch.width=8", size, 4)
    x = f(FourierSampling(torch.ones(size, dtype=torch.bool)), None)
    assert x.shape == (2, *size)
    (x - torch.randn_like(x)).abs().mean().backward()
    assert all(p.grad.abs().max() > 0 for p in f.parameters() if p.ndim == 4)


def test_kaiser_taps_are_the_papers():
    half = [0.000015, 0.000541, 0.003707, 0.014130, 0.037396, 0.075367, 0.121291, 0.159962]
    assert kaiser_taps(17, 0.1, 10).tolist() == pytest.approx(
        [*half, 0.175182, *half[::-1]], abs=1e-6
    )


@pytest.mark.parametrize("size", [(32, 24), (27, 21)])
@pytest.mark.parametrize(
    "overrides",
    [
        "arch=A3_half_32 arch.kernel=5",
        "arch=A2_zero_32 arch.kernel=1",
        "arch=unet arch.depth=2",
        "arch=unet arch.depth=1 upsampler=none",
        "arch=modl arch.unrolls=2 arch.cg_steps=30 arch.weight=0.3",
        *(f"arch=A2_full_32 upsampler={name}" for name in UPSAMPLERS),
        *(f"arch=conv_decoder arch.depth=4 upsampler={name}" for name in UPSAMPLERS),
        *(f"arch=deep_decoder arch.depth=4 upsampler={name}" for name in UPSAMPLERS),
    ],
)
def test_tuned_networks_equal_textbook_ones(overrides, size, monkeypatch):
    """Gradients would also differ if rounding put one activation across the kink of a ReLU."""
    f = estimator(f"{overrides} arch.width=8 input.scale=1", size, 2)
    mask, maps = torch.rand(size) < 0.5, orthonormal(torch.randn(1, 3, *size, dtype=torch.cfloat))
    A, physics = FourierSampling(mask) @ Sensitivities(maps), textbook.Physics(mask, maps)
    kspace = mask * torch.randn(3, *size, dtype=torch.cfloat)
    z = textbook.to_real(physics.adjoint(kspace)) if f.adjoint else f.noise.contiguous()
    ours = f(A, kspace[:, mask])
    for tuned in (Norm, ConvNormReLU, Nearest, Bilinear, Kaiser):
        monkeypatch.setattr(tuned, "forward", None)  # the baseline may borrow only parameters
    plain = textbook.to_complex(textbook.forward(f.network, z, physics))
    torch.testing.assert_close(ours, plain, atol=2e-4, rtol=1e-4)

    target, weights = torch.randn_like(ours), list(f.parameters())
    gradients = [
        torch.autograd.grad((x - target).abs().square().mean(), weights, materialize_grads=True)
        for x in (ours, plain)
    ]
    a, b = (torch.cat([g.flatten() for g in each]) for each in gradients)
    assert (a - b).norm() < 1e-3 * b.norm()


@pytest.mark.parametrize("shift", [0, 2])
def test_swin_attention_stays_within_its_window(shift):
    x = torch.randn(1, 9, 10, 8, requires_grad=True)
    Block(8, 4, shift)(x)[0, 5, 0].square().sum().backward()
    rows, columns = ((torch.arange(n) + shift) // 4 for n in (9, 10))
    expected = (rows == rows[5])[:, None] & (columns == columns[0])
    assert (x.grad[0].abs().sum(-1) > 0).equal(expected)


@pytest.mark.parametrize("upsampler", UPSAMPLERS)
@pytest.mark.parametrize("size", [(8, 8), (32, 32), (40, 70)])
def test_a_decoder_gives_a_varied_image_at_any_size(upsampler, size):
    f = estimator(f"arch=deep_decoder arch.width=16 upsampler={upsampler}", size, 2)
    x = f(FourierSampling(torch.ones(size, dtype=torch.bool)), None)
    assert x.shape == (1, *size)
    assert x.real.std(1).mean() > 0.01 and x.real.std(2).mean() > 0.01


def test_bilinear_matrices_equal_interpolation():
    x, up = torch.randn(2, 3, 5, 7), Bilinear(3, 0)
    torch.testing.assert_close(up.by_matrices(x), up(x))
