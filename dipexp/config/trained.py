"""Taking a trained network's architecture from its checkpoint."""

from typing import Any

from omegaconf import DictConfig, OmegaConf

from dipexp.config.folders import CONF
from dipexp.errors import ConfigError


def adopt(cfg: DictConfig) -> None:
    """Give `cfg` the network, input and scaling that its checkpoint was trained with.

    A checkpoint only names an option and gives numbers and words for its settings. The class comes
    from the package or from the user's own config, so a checkpoint cannot choose code to run.
    """
    from dipexp import checkpoints

    stored = checkpoints.about(cfg.checkpoint)["config"]
    groups = ["arch", "upsampler", "input"] + ["coils"] * (cfg.coils.name == "auto")
    for group in groups:
        settings = stored.get(group, {})
        name = settings.get("name")
        if group == "input":
            cfg.input.name = "adjoint"
        elif cfg[group].name != name:
            cfg[group] = _option(group, name, family="skips" in settings)
        for key in cfg[group]:
            if key in settings and not str(key).startswith("_") and _is_plain(settings[key]):
                cfg[group][key] = settings[key]
    cfg.scaling = "peak"


def _option(group: str, name: Any, family: bool) -> Any:
    own = {path.stem: path for path in (CONF / group).glob("*.yaml")}
    path = own.get("encoder_decoder" if family else str(name))
    if path is None:
        raise ConfigError(
            f"The checkpoint was trained with your own {group}={name}: select it too."
        )
    return OmegaConf.load(path)


def _is_plain(value: Any) -> bool:
    return isinstance(value, int | float) or (isinstance(value, str) and value.isidentifier())
