"""Every option composes, and every architecture meets every loss and regularizer."""

from itertools import product

import pytest

from dipexp.config.compose import compose
from dipexp.config.folders import CONF
from dipexp.config.settle import settle
from dipexp.errors import ConfigError


def options(group):
    return sorted(path.stem for path in (CONF / group).glob("*.yaml"))


FAMILY = [
    f"A{d}_{s}_{w}"
    for d, s, w in product((2, 3, 4, 5, 8), ("zero", "half", "full"), (32, 64, 128, 256))
]
SMALL = {
    "encoder_decoder": "",
    "conv_decoder": "arch.depth=4",
    "deep_decoder": "arch.depth=4",
    "unet": "arch.depth=2",
    "swin_unet": "arch.depth=1",
    "modl": "arch.unrolls=2 arch.cg_steps=3 mask.center_lines=7",
}
MEANINGLESS = set(product(["conv_decoder", "deep_decoder"], ["loss=gsure", "reg=bandlimit"]))
PARTNERS = ["loss=mae", "loss=mse", "loss=gsure", *(f"reg={name}" for name in options("reg"))]


def assert_learns(fit, overrides):
    curves = fit("arch.width=8 steps=16 log_every=1 lr=0.003", overrides).curves
    losses = [row["loss"] for row in curves]
    assert sum(losses[-3:]) < sum(losses[:3])


def test_the_family_has_every_name():
    for name in FAMILY:
        arch = compose([f"arch={name}"]).arch
        assert f"A{arch.depth}_{arch.skips}_{arch.width}" == name


@pytest.mark.parametrize("partner", PARTNERS)
@pytest.mark.parametrize("arch", SMALL)
def test_each_pair_learns_or_is_refused_with_the_reason(fit, arch, partner):
    overrides = f"arch={arch} {SMALL[arch]} {partner}"
    if (arch, partner) in MEANINGLESS:
        with pytest.raises(ConfigError, match="noise input"):
            fit(overrides)
    else:
        assert_learns(fit, overrides)


GROUPS = ["upsampler", "input", "coils", "stop", "task", "mask", "solver"]
OTHERS = [
    f"{g}={o}" for g in GROUPS for o in options(g) if o != "file" and (g, o) != ("mask", "none")
]


@pytest.mark.parametrize("option", [*OTHERS, "recipe=sure_dip", "arch.init=kaiming"])
def test_each_other_option_learns(fit, option):
    assert_learns(fit, option)


@pytest.mark.parametrize("option", [f"recipe={o}" for o in options("recipe") if o != "supervised"])
def test_settling_twice_changes_nothing(option):
    cfg = compose([option])
    assert settle(cfg.copy()) == cfg


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ("arch=modl input=noise", "input=adjoint"),
        ("loss=gsure input=noise", "input=adjoint"),
        ("input=adjoint reg=bandlimit", "input=adjoint_noise"),
        ("arch=swin_unet upsampler=kaiser", "no upsampler"),
        ("recipe=wavelet reg=tv", "no network"),
        ("task=denoise data_consistency=true", "data_consistency=false"),
        ("arch.kernel=4", "odd number"),
        ("steps=1.5", "whole number"),
        ("lr=0", "above 0"),
        ("mask.acceleration=0.5", "at least 1"),
        ("reg=bandlimit reg.bandlimit.sigma=2", "range"),
        ("precision=half", "bfloat16"),
    ],
)
def test_what_has_no_meaning_is_refused(overrides, message):
    with pytest.raises(ConfigError, match=message):
        compose(overrides.split())
