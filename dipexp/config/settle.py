"""Fill in the options that follow from others, and refuse what has no meaning."""

from omegaconf import DictConfig, OmegaConf, open_dict

from dipexp.config.folders import CONF
from dipexp.config.trained import adopt
from dipexp.config.values import check_values
from dipexp.errors import ConfigError

BAND_LIMITS = ("bandlimit", "bandlimit_fixed")


def settle(cfg: DictConfig) -> DictConfig:
    """`cfg` with every `auto` that the config alone decides replaced by its value."""
    with open_dict(cfg):
        _fill_in(cfg)
    check_values(cfg)
    if reason := _meaningless(cfg):
        raise ConfigError(reason)
    return cfg


def _choose(cfg: DictConfig, group: str, option: str) -> None:
    path = CONF / group / f"{option}.yaml"
    if not path.is_file():
        raise ConfigError(f"There is no {group} called {option}: select one with {group}=.")
    cfg[group] = OmegaConf.load(path)


def _needs_adjoint(cfg: DictConfig) -> str | None:
    """The option, if any, under which the network must depend on the measurements."""
    for group in ("arch", "loss"):
        if cfg[group].get("needs") == "adjoint":
            return f"{group}={cfg[group].name}"
    return None


def _fill_in(cfg: DictConfig) -> None:
    mri = cfg.task.name == "mri"
    if cfg.checkpoint:
        adopt(cfg)
    if cfg.steps == "auto":
        cfg.steps = 3000 if not cfg.checkpoint else 100 if cfg.loss.name == "gsure" else 0
    if cfg.lr == "auto":
        cfg.lr = 1e-4 if cfg.checkpoint else 0.008
    if cfg.input.name == "auto":
        wanted = _needs_adjoint(cfg) or cfg.recipe == "sure_dip"
        limited = any(name in cfg.reg for name in BAND_LIMITS)
        cfg.input.name = "noise" if not wanted else "adjoint_noise" if limited else "adjoint"
    if cfg.input.channels == "auto":
        cfg.input.channels = cfg.arch.get("width", 32)
    if cfg.coils.name == "auto":
        _choose(cfg, "coils", "espirit" if mri and cfg.arch.name == "modl" else "per_coil")
    if "sets" in cfg.coils and (cfg.checkpoint or "train" in cfg):
        cfg.coils.sets = 1  # a trained network takes the same number of images from every scan
    if cfg.arch.get("residual") == "auto":
        cfg.arch.residual = cfg.input.name in ("adjoint", "adjoint_noise")
    if "upsampler" in cfg.arch:
        if cfg.upsampler.name == "own":
            _choose(cfg, "upsampler", cfg.arch.upsampler)
        cfg.arch.upsampler = cfg.upsampler.name
    if cfg.data_consistency == "auto":
        cfg.data_consistency = cfg.task.name in ("mri", "inpaint") and cfg.loss.name != "gsure"
    if cfg.scaling == "auto":
        cfg.scaling = "output" if mri and cfg.input.name == "noise" else "peak"


def _meaningless(cfg: DictConfig) -> str | None:
    arch, task, source = f"arch={cfg.arch.name}", cfg.task.name, cfg.input.name
    limit = next((name for name in BAND_LIMITS if name in cfg.reg), None)
    if cfg.arch.name == "none":
        if cfg.solver.name == "none":
            return "arch=none needs a classical solver: type recipe=wavelet, or choose solver=."
        if cfg.reg or cfg.stop.name != "last":
            return f"solver={cfg.solver.name} fits no network: leave out reg= and stop=."
    elif cfg.arch.get("needs") == "noise" and source != "noise":
        cause = _needs_adjoint(cfg) or f"input={source}"
        return f"{arch} grows its image from a small noise input, so it cannot take {cause}."
    elif (
        cfg.arch.get("needs") == "noise" and "bandlimit" in cfg.reg and cfg.upsampler.name != "none"
    ):
        return (
            f"reg=bandlimit would blur the 8x4 noise input of {arch} to a constant: type "
            "reg=bandlimit_fixed."
        )
    elif (cause := _needs_adjoint(cfg)) and source == "noise":
        return f"{cause} needs the measurements as the network's input: type input=adjoint."
    elif cfg.arch.get("residual") and source == "noise":
        return "arch.residual adds to A^H y: type input=adjoint, or arch.residual=false."
    if "train" in cfg and (source != "adjoint" or cfg.reg or cfg.checkpoint or not cfg.steps):
        return (
            "Training takes input=adjoint and at least one step, and neither reg= nor checkpoint=."
        )
    if (cfg.checkpoint or "train" in cfg) and task != "mri":
        return f"Trained networks are for task=mri, not task={task}."
    if limit and source == "adjoint":
        return f"reg={limit} blurs the noise input, and there is none: type input=adjoint_noise."
    if "upsampler" not in cfg.arch and cfg.upsampler.name != "own":
        return f"{arch} has no upsampler to replace: leave out upsampler=."
    if task != "mri" and cfg.coils.name != "per_coil" and cfg.arch.name != "none":
        return f"task={task} has no coils: type coils=per_coil."
    if task in ("denoise", "deblur") and cfg.data_consistency:
        return f"task={task} has no samples to put back: type data_consistency=false."
    if task in ("denoise", "deblur") and cfg.mask.name == "file":
        return f"task={task} takes no mask: type task=inpaint."
    if task == "inpaint" and cfg.mask.name == "none":
        return "task=inpaint needs to know which pixels are missing: type mask=file mask.path=FILE."
    return None
