"""Fill in the options that follow from others, and refuse what has no meaning."""

from omegaconf import DictConfig, OmegaConf, open_dict

from dipexp.config.folders import CONF
from dipexp.config.meaning import BAND_LIMITS, needing, objections
from dipexp.config.trained import adopt
from dipexp.config.values import check_values
from dipexp.errors import ConfigError


def settle(cfg: DictConfig) -> DictConfig:
    """`cfg` with every `auto` that the config alone decides replaced by its value."""
    with open_dict(cfg):
        _fill_in(cfg)
    check_values(cfg)
    if reason := next(objections(cfg), None):
        raise ConfigError(reason)
    return cfg


def _choose(cfg: DictConfig, group: str, option: str) -> None:
    path = CONF / group / f"{option}.yaml"
    if not path.is_file():
        raise ConfigError(f"There is no {group} called {option}: select one with {group}=.")
    cfg[group] = OmegaConf.load(path)


def _fill_in(cfg: DictConfig) -> None:
    mri = cfg.task.name == "mri"
    if cfg.checkpoint:
        adopt(cfg)
    if cfg.steps == "auto":
        cfg.steps = 3000 if not cfg.checkpoint else 100 if cfg.loss.name == "gsure" else 0
    if cfg.lr == "auto":
        cfg.lr = 1e-4 if cfg.checkpoint else 0.008
    if cfg.input.name == "auto" and needing(cfg, "feedback"):
        cfg.input = OmegaConf.merge(cfg.input, OmegaConf.load(CONF / "input" / "feedback.yaml"))
    if cfg.input.name == "auto":
        wanted = needing(cfg, "adjoint") or cfg.recipe == "sure_dip"
        limited = any(name in cfg.reg for name in BAND_LIMITS)
        cfg.input.name = "noise" if not wanted else "adjoint_noise" if limited else "adjoint"
    if cfg.input.channels == "auto":
        cfg.input.channels = cfg.arch.get("width", 32)
    if cfg.coils.name == "auto":
        mapped = cfg.arch.name == "modl" or cfg.input.name == "feedback"
        _choose(cfg, "coils", "espirit" if mri and mapped else "per_coil")
    if cfg.stop.name == "auto":
        fits_noise = cfg.task.name in ("denoise", "deblur") and cfg.input.name == "noise"
        _choose(
            cfg, "stop", "self_validation" if fits_noise and cfg.arch.name != "none" else "last"
        )
    if "sets" in cfg.coils and (cfg.checkpoint or "train" in cfg):
        cfg.coils.sets = 1  # a trained network takes the same number of images from every scan
    if cfg.arch.get("residual") == "auto":
        cfg.arch.residual = cfg.input.name in ("adjoint", "adjoint_noise")
    if "upsampler" in cfg.arch:
        if cfg.upsampler.name == "own":
            _choose(cfg, "upsampler", cfg.arch.upsampler)
        cfg.arch.upsampler = cfg.upsampler.name
    if cfg.data_consistency == "auto":
        denoises = cfg.loss.name == "gsure" and cfg.arch.name != "none"
        cfg.data_consistency = cfg.task.name in ("mri", "inpaint") and not denoises
    if cfg.scaling == "auto":
        cfg.scaling = "output" if mri and cfg.input.name == "noise" else "peak"
