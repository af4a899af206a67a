"""From overrides to a config."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.errors import HydraException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from dipexp.config import hints
from dipexp.config.overrides import Settings, lines, parse, settings
from dipexp.config.private_hydra import private_hydra
from dipexp.config.settle import settle
from dipexp.errors import ConfigError


def compose(
    overrides: Sequence[str] = (),
    name: str | Path = "config",
    config_dirs: Sequence[str | Path] = (),
) -> DictConfig:
    """The settled config for Hydra `overrides`, or a `ConfigError` that says what to type.

    `name` is a config of the package, or the path of a YAML file such as a run's `config.yaml`.
    `config_dirs` hold the user's own options, as `<group>/<option>.yaml`.
    """
    return finished(load(settings(overrides), name, config_dirs))


def finished(cfg: DictConfig) -> DictConfig:
    """What `load` returned, without its `hydra` node and settled."""
    if any(line.split("=")[0].endswith(".dir") for line in cfg.hydra.overrides.hydra):
        raise ConfigError("Name the output folder with out=.")
    recipe = cfg.hydra.runtime.choices.get("recipe")
    with open_dict(cfg):
        del cfg["hydra"]
        if isinstance(cfg.setdefault("recipe", recipe), DictConfig):  # where nothing reads them
            raise ConfigError(
                f"recipe/{recipe}.yaml must begin with `# @package _global_`, "
                "with no byte-order mark or other text before it."
            )
    if "_target_" in (cfg.get("reg") or {}):
        raise ConfigError("Put a regularizer's settings under a key of its own, as in reg/tv.yaml.")
    with _one_line():
        if missing := sorted(OmegaConf.missing_keys(cfg)):
            raise ConfigError(f"{missing[0]} has no default: add {missing[0]}=VALUE.")
        return settle(cfg)


def load(
    chosen: Settings, name: str | Path | None, config_dirs: Sequence[str | Path] = ()
) -> DictConfig:
    """The config as Hydra composes it, with its `hydra` node and not yet settled."""
    for folder in config_dirs:
        if not Path(folder).is_dir():
            raise ConfigError(f"There is no folder of options at {folder}.")
    first, defaults = None, DictConfig({})
    if name and Path(name).suffix == ".yaml":
        if not Path(name).is_file():
            raise ConfigError(f"There is no config file at {name}.")
        first, name = Path(name).parent, Path(name).name
        defaults = load({}, "config")  # A run's stored config lacks the settings added since.
    primary = str(name) if name else None
    with private_hydra(config_dirs, first) as loader, _one_line():
        groups = _checked_groups(chosen, loader)
        try:
            cfg = loader.load_configuration(primary, lines(chosen), RunMode.RUN)
        except HydraException as error:
            if first and "defaults list" in str(error):
                raise ConfigError(
                    f"The options of {name} are already filled in, so {lines(groups)[0]} has "
                    "nothing to replace. Change single values, as in arch.depth=5."
                ) from None
            cfg = loader.load_configuration(primary, lines(groups), RunMode.RUN)
            known = hints.keys_of(cfg)
            for key in chosen:
                exists = any(f"{k}.".startswith(f"{key}.") for k in known)
                if not exists and key not in groups and key[0] not in "+~":
                    raise hints.unknown_key(key, cfg, loader) from None
            raise
    if "recipe" in cfg:
        with open_dict(cfg):
            cfg.update({key: defaults[key] for key in defaults if key not in set(cfg)})
    return cfg


def _checked_groups(chosen: Settings, loader: ConfigLoaderImpl) -> Settings:
    """Those of `chosen` that select options of a group, each known to exist."""
    groups = {}
    for key, text in chosen.items():
        group = key.lstrip("+")
        if not (options := loader.repository.get_group_options(group)):
            continue
        value = parse(f"{key}={text}").value()
        if isinstance(value, dict):
            continue
        if isinstance(value, list) and group != "reg":
            raise ConfigError(f"{key} takes one option. For a run of each, type -m {key}=a,b.")
        for option in map(str, value if isinstance(value, list) else [value]):
            if option not in options and "hydra.searchpath" not in chosen:
                raise ConfigError(hints.unknown_option(group, option, options))
        groups[key] = text
    return groups


@contextmanager
def _one_line() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise ConfigError(f"A YAML file of yours is not UTF-8: save it as that. {error}") from None
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        reason = f"{error} {error.__cause__ or ''}".partition("Config search path")[0]
        raise ConfigError(" ".join(reason.split())) from error
