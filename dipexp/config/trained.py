"""Taking a trained network's architecture from its checkpoint."""

from collections.abc import Iterator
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
    if conflict := next(_conflicts(cfg, stored), None):
        raise ConfigError(
            f"The checkpoint decides the network, and it differs from {conflict}: type "
            "recipe=supervised, and leave out arch=, upsampler= and input=."
        )
    cfg.input.name = "adjoint"
    for group in ["arch", "upsampler"] + ["coils"] * (cfg.coils.name == "auto"):
        settings = stored.get(group, {})
        if cfg[group].name != (name := settings.get("name")):
            cfg[group] = _option(group, name, family="skips" in settings)
        for key in cfg[group]:
            if key in settings and not str(key).startswith("_") and _is_plain(settings[key]):
                cfg[group][key] = settings[key]
    cfg.scaling = "peak"


def _conflicts(cfg: DictConfig, stored: dict[str, Any]) -> Iterator[str]:
    """The choices that are neither the checkpoint's nor the defaults."""
    for group, default in (("arch", "A2_full_64"), ("upsampler", "own"), ("input", "auto")):
        if (name := cfg[group].name) not in (default, stored.get(group, {}).get("name")):
            yield f"{group}={name}"
    if str(cfg.arch.get("_target_")).startswith("dipexp."):
        defaults = _option("arch", cfg.arch.name, family="skips" in cfg.arch)
        for key, value in cfg.arch.items():
            if key != "name" and value not in (defaults.get(key), stored["arch"].get(key)):
                yield f"arch.{key!s}={value}"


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
