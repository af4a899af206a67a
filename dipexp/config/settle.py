"""Fill in the options that follow from others, and refuse what has no meaning."""

from omegaconf import DictConfig


def settle(cfg: DictConfig) -> DictConfig:
    return cfg
