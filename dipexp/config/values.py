"""The values that each setting may take."""

import re

from omegaconf import DictConfig, ListConfig, OmegaConf

from dipexp.rules import FLAG, NULL, Rule, either, number, one_of, whole

POSITIVE = number(lambda v: v > 0, "a number above 0")
WEIGHT = number(lambda v: v >= 0, "a number of at least 0")
SHARE = number(lambda v: 0 < v < 1, "a number between 0 and 1")
FRACTION = number(lambda v: 0 <= v <= 1, "a number from 0 to 1")
ODD = Rule(lambda v: whole(1, 255).accepts(v) and v % 2 == 1, "an odd number, such as 3 or 5")
PAIR = Rule(
    lambda v: isinstance(v, ListConfig) and len(v) == 2 and all(map(POSITIVE.accepts, v)),
    "two numbers above 0, such as [0.05,0.02]",
)
RANGE = Rule(lambda v: PAIR.accepts(v) and v[0] <= v[1], "a range such as [0.5,2.0]")
DEVICE = Rule(
    lambda v: bool(re.fullmatch(r"auto|cpu|cuda(:\d+)?", str(v))), "auto, cpu, cuda or cuda:N"
)

RULES = {
    "steps": whole(0),
    "lr": POSITIVE,
    "lr_decay": FRACTION,
    "seed": whole(0),
    "log_every": whole(1),
    "together": whole(1),
    "slices_per_job": either(whole(1), NULL),
    "data_consistency": FLAG,
    "uncertainty": FLAG,
    "warm_start": FLAG,
    "scaling": one_of("output", "peak"),
    "device": DEVICE,
    "precision": one_of("auto", "float32", "bfloat16"),
    "wandb.mode": one_of("offline", "online", "disabled"),
    "data.added_noise": WEIGHT,
    "task.noise": WEIGHT,
    "task.missing": SHARE,
    "task.intact": one_of("auto", True, False),
    "task.blur": POSITIVE,
    "mask.acceleration": number(lambda v: v >= 1, "a number of at least 1"),
    "mask.center_lines": either(whole(0), NULL),
    "mask.seed": whole(0),
    "coils.region": whole(6),
    "coils.kernel": whole(2, 16),
    "coils.threshold": SHARE,
    "coils.crop": number(lambda v: 0 <= v < 1, "a number from 0 to below 1"),
    "coils.second_crop": SHARE,
    "coils.sets": whole(1),
    "solver.weight": either(POSITIVE, NULL),
    "solver.per_noise": WEIGHT,
    "solver.steps": whole(5),
    "arch.depth": whole(1, 32),
    "arch.width": whole(1, 4096),
    "arch.skips": either(one_of("zero", "half", "full"), whole(0)),
    "arch.kernel": ODD,
    "arch.init": one_of("default", "kaiming"),
    "arch.residual": FLAG,
    "arch.unrolls": whole(1),
    "arch.cg_steps": whole(1),
    "arch.weight": POSITIVE,
    "arch.filters": whole(1, 4096),
    "arch.bias": FLAG,
    "arch.window": whole(1, 32),
    "arch.patch": whole(1, 16),
    "upsampler.stages": whole(0),
    "upsampler.taps": ODD,
    "upsampler.cutoff": SHARE,
    "upsampler.beta": WEIGHT,
    "input.channels": whole(1, 4096),
    "input.scale": POSITIVE,
    "input.levels": PAIR,
    "input.jitter": WEIGHT,
    "input.trust": POSITIVE,
    "input.cg_steps": whole(1),
    "input.warm_up": SHARE,
    "input.phase_blur": either(POSITIVE, NULL),
    "input.polish": whole(1),
    "optimizer.momentum": SHARE,
    "loss.patches": whole(1, 4096),
    "loss.size": whole(4, 1024),
    "loss.zoom": RANGE,
    "loss.turn": FLAG,
    "loss.sigma": either(POSITIVE, NULL),
    "loss.floor": FLAG,
    "loss.probe": POSITIVE,
    "loss.damping": POSITIVE,
    "loss.steps": whole(1),
    "reg.bandlimit.size": ODD,
    "reg.bandlimit.sigma": RANGE,
    "reg.bandlimit_fixed.size": ODD,
    "reg.bandlimit_fixed.sigma": POSITIVE,
    "reg.lipschitz.weight": WEIGHT,
    "reg.tv.weight": WEIGHT,
    "reg.l2.weight": WEIGHT,
    "train.validation": SHARE,
    "train.save_every": whole(1),
    "stop.share": SHARE,
    "stop.tolerance": WEIGHT,
    "stop.block": whole(1),
    "stop.window": whole(1),
}


def check_values(cfg: DictConfig) -> None:
    """Options that users wrote themselves are left to check their own settings."""
    absent = object()
    for key, rule in RULES.items():
        value = OmegaConf.select(cfg, key, default=absent)
        target = OmegaConf.select(cfg, f"{key.rpartition('.')[0]}._target_") if "." in key else None
        ours = target is None or target.startswith("dipexp.")
        if ours and value is not absent:
            rule.check(key, value)
