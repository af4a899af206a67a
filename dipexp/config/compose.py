"""From overrides to a config."""

from collections.abc import Sequence
from itertools import product

from hydra import compose as hydra_compose
from hydra import initialize_config_dir
from hydra.core.config_store import ConfigStore
from omegaconf import DictConfig, OmegaConf

from dipexp.config.folders import CONF
from dipexp.config.settle import settle


def register_architectures() -> None:
    """Name the first paper's encoder-decoders, such as `A8_full_32`."""
    family = OmegaConf.load(CONF / "arch" / "encoder_decoder.yaml")
    for depth, skips, width in product((2, 3, 4, 5, 8), ("zero", "half", "full"), (32, 64, 128, 256)):
        name = f"A{depth}_{skips}_{width}"
        node = OmegaConf.merge(family, {"name": name, "depth": depth, "skips": skips, "width": width})
        ConfigStore.instance().store(group="arch", name=name, node=node)


def compose(overrides: Sequence[str] = (), name: str = "config") -> DictConfig:
    """The settled config for Hydra `overrides`, or a `ConfigError`."""
    register_architectures()
    with initialize_config_dir(str(CONF), version_base="1.3"):
        return settle(hydra_compose(name, list(overrides)))
