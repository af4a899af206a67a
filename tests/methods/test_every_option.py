"""Every option composes, and every architecture meets every loss and regularizer."""

from itertools import product

import pytest
import yaml

from dipexp.config.compose import compose
from dipexp.config.folders import CONF
from dipexp.config.plain import flatten
from dipexp.config.private_hydra import ARCHITECTURES
from dipexp.config.settle import settle
from dipexp.config.values import RULES
from dipexp.errors import ConfigError


def options(group):
    """Less the `quick_` ones, which are others with smaller settings."""
    names = (path.stem for path in (CONF / group).glob("*.yaml"))
    return sorted(name for name in names if not name.startswith("quick_"))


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
    "shrinkage": "arch.filters=8",
    "modl": "arch.unrolls=2 arch.cg_steps=3 mask.center_lines=7",
}
PARTNERS = [f"{group}={name}" for group in ("loss", "reg") for name in options(group)]
DECODERS = ["conv_decoder", "deep_decoder"]
MEANINGLESS = {
    **dict.fromkeys(product(DECODERS, ["loss=gsure", "loss=denoising"]), "noise input"),
    **dict.fromkeys(product(DECODERS, ["reg=bandlimit"]), "noise input"),
    **dict.fromkeys(product(["swin_unet", "modl"], ["loss=denoising"]), "patches"),
    **dict.fromkeys(product(["shrinkage"], set(PARTNERS) - {"loss=denoising"}), "loss=denoising"),
}


def test_every_architecture_is_tried():
    assert set(SMALL) == set(options("arch")) - {"none"}


def assert_learns(fit, overrides):
    common = f"arch.width=8 steps=16 lr=0.003 {overrides}"
    losses = [row["loss"] for row in fit(common, "log_every=1").curves]
    assert sum(losses[-3:]) < sum(losses[:3])
    if "lipschitz" in overrides:  # its falling penalty could hide a fit that learns nothing
        first, last = (fit(f"{common} steps={n} data_consistency=false") for n in (1, 40))
        assert last.scores["psnr"] > first.scores["psnr"]


def test_the_family_has_every_name():
    assert set(ARCHITECTURES) == set(FAMILY)
    for name in FAMILY[::7]:
        arch = compose([f"arch={name}"]).arch
        assert f"A{arch.depth}_{arch.skips}_{arch.width}" == name


@pytest.mark.parametrize("partner", PARTNERS)
@pytest.mark.parametrize("arch", SMALL)
def test_each_pair_learns_or_is_refused_with_the_reason(fit, arch, partner):
    overrides = f"arch={arch} {SMALL[arch]} {partner}"
    if reason := MEANINGLESS.get((arch, partner)):
        with pytest.raises(ConfigError, match=reason):
            fit(overrides)
    elif partner == "loss=denoising":
        assert_learns(
            fit, f"{overrides} input=feedback input.polish=1 loss.size=16 steps=40 lr=0.02"
        )
    else:
        assert_learns(fit, overrides)


GROUPS = ["upsampler", "input", "coils", "stop", "task", "mask", "optimizer"]
ELSEWHERE = {"coils=file", "mask=file", "mask=none", "input=feedback", "stop=verified"}
OTHERS = sorted({f"{g}={o}" for g in GROUPS for o in options(g)} - ELSEWHERE)
OTHERS += [f"stop=verified solver={o}" for o in options("solver") if o != "none"]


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
        ("recipe=auto reg=bandlimit", "nothing to act on"),
        ("recipe=auto input=noise", "input=feedback"),
        ("solver=wavelet", "no use for"),
        ("stop=verified", "solver=wavelet"),
        ("steps=0", "checkpoint="),
        ("recipe=sense solver.weight=null", "solver.weight="),
        ("steps='12'", "steps='12'"),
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


@pytest.mark.parametrize("group", [*GROUPS, "arch", "loss", "reg", "solver"])
def test_every_setting_has_a_rule_for_its_values(group):
    for path in (CONF / group).glob("*.yaml"):
        keys = flatten({group: yaml.safe_load(path.read_text()) or {}})
        words = ("name", "_target_", "needs", "path", "upsampler", "defaults", "reg")
        assert {key for key in keys if key.split(".")[-1] not in words} <= set(RULES)
