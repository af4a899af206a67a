"""What to type instead of a mistyped option or key."""

from collections.abc import Iterable
from difflib import get_close_matches

from hydra._internal.config_loader_impl import ConfigLoaderImpl
from omegaconf import DictConfig, OmegaConf

from dipexp.config.plain import flatten
from dipexp.config.private_hydra import ARCHITECTURES
from dipexp.errors import ConfigError


class OtherChoiceError(ConfigError):
    """A key that exists, but not in the option that was chosen."""

    def __init__(self, message: str, key: str = "") -> None:
        super().__init__(message)
        self.key = key


def nearest(word: str, candidates: Iterable[str]) -> str | None:
    by_lower = {candidate.lower(): candidate for candidate in candidates}
    close = get_close_matches(word.lower(), by_lower, n=1)
    return by_lower[close[0]] if close else None


def listing(options: Iterable[str]) -> str:
    """`options` for people, with the sixty encoder-decoders as one pattern."""
    family = "A{2,3,4,5,8}_{zero,half,full}_{32,64,128,256}"
    return ", ".join(dict.fromkeys(family if name in ARCHITECTURES else name for name in options))


def unknown_option(group: str, option: str, options: list[str]) -> str:
    close = nearest(option, options)
    guess = f" Did you mean {group}={close}?" if close else ""
    own = "" if close else " Options of your own need --config-dir."
    return f"There is no {group}={option}.{guess} The choices are {listing(options)}.{own}"


def keys_of(cfg: DictConfig) -> list[str]:
    tree = OmegaConf.to_container(cfg)
    assert isinstance(tree, dict)
    return list(flatten({str(key): value for key, value in tree.items()}))


def unknown_key(key: str, cfg: DictConfig, loader: ConfigLoaderImpl) -> ConfigError:
    group, _, rest = key.partition(".")
    if key == "sweep":
        return ConfigError("sweep= needs -m: type python -m dipexp.run -m sweep=NAME.")
    owners = [o for o in loader.repository.get_group_options(group) if _has(loader, group, o, rest)]
    if owners:
        choice = owners[0] if len(owners) == 1 else f" with one of {listing(owners)}"
        return OtherChoiceError(f"{key} belongs to another choice: add {group}={choice}.", key)
    known = [k for k in keys_of(cfg) + loader.list_groups("") if not k.startswith("hydra")]
    same_leaf = [k for k in known if k.rpartition(".")[2] == key.rpartition(".")[2]]
    close = nearest(key, same_leaf) or (same_leaf[0] if same_leaf else nearest(key, known))
    guess = f"Did you mean {close}=?" if close else "--cfg job lists them all."
    return ConfigError(f"There is no setting {key}. {guess}")


def _has(loader: ConfigLoaderImpl, group: str, option: str, key: str) -> bool:
    loaded = loader.repository.load_config(f"{group}/{option}")
    if loaded is None or not isinstance(loaded.config, DictConfig):
        return False
    package = (loaded.header.get("package") or group).removeprefix("_global_")
    return f"{group}.{key}" in {f"{package}.{k}".lstrip(".") for k in keys_of(loaded.config)}
