"""From a config's options to objects."""

from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import torch
from hydra.utils import instantiate
from omegaconf import DictConfig
from torch import Tensor, nn

from dipexp import checkpoints
from dipexp.errors import ConfigError, DataError
from dipexp.estimator import Estimator
from dipexp.networks import Network
from dipexp.operators import as_real
from dipexp.problem import Problem


def build(node: DictConfig, *args: Any, without: str = "", **kwargs: Any) -> Any:
    """Call an option's `_target_` with its settings, less the keys `without`, read elsewhere."""
    skipped = ("name", "needs", *without.split())
    settings = {key: node[key] for key in map(str, node) if key not in skipped}
    try:
        resolve_name(node._target_)
    except (ImportError, AttributeError) as error:
        raise ConfigError(f"{node._target_} cannot be imported: {error}.") from error
    make = instantiate(settings | dict.fromkeys(kwargs), _partial_=True, _convert_="all")
    return make(*args, **kwargs)  # outside Hydra, which would wrap the errors


def make_network(cfg: DictConfig, in_channels: int, out_channels: int) -> Network:
    """Its weights are drawn from torch's own generator, or come from the checkpoint."""
    upsampler = {"upsampler": partial(build, cfg.upsampler)} if "upsampler" in cfg.arch else {}
    network = build(
        cfg.arch, in_channels=in_channels, out_channels=out_channels, without="init", **upsampler
    )
    if cfg.arch.get("init") == "kaiming":
        for layer in network.modules():
            starts_small = cfg.arch.get("residual") and layer is network.head
            if isinstance(layer, nn.Conv2d | nn.Linear) and not starts_small:
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    if cfg.checkpoint:
        load_weights(network, cfg.checkpoint)
    return network.to(memory_format=torch.channels_last)


def make_estimator(
    cfg: DictConfig, problem: Problem, start: Tensor, precision: torch.dtype
) -> Estimator:
    """The estimator for `problem`. `start` is a first image, of which most need only the shape."""
    components = as_real(start[0, 0, 0]).numel()
    if cfg.input.name == "feedback":
        network = make_network(cfg, components, components)
        return build(cfg.input, network, precision, problem, start, without="channels scale")
    channels, adjoint = components * len(start), cfg.input.name != "noise"
    noise_channels = 0 if cfg.input.name == "adjoint" else cfg.input.channels
    network, noise = make_network(cfg, channels * adjoint + noise_channels, channels), None
    if noise_channels:
        size = network.input_size(problem.A.size)
        noise = cfg.input.scale * torch.rand(1, *size, noise_channels).permute(0, 3, 1, 2)
    return Estimator(network, noise, adjoint, precision)


def weights_of(network: Network) -> np.ndarray:
    return torch.cat([p.flatten() for p in network.parameters()]).numpy(force=True)


@torch.no_grad()
def start_from(network: Network, weights: np.ndarray) -> bool:
    """The inverse of `weights_of`. False if they are of a slice with other sets of coil maps."""
    sizes = [p.numel() for p in network.parameters()]
    if fits := sum(sizes) == len(weights):
        for p, values in zip(network.parameters(), torch.tensor(weights).split(sizes), strict=True):
            p.copy_(values.view(p.shape))
    return fits


def load_weights(network: Network, path: str | Path) -> None:
    weights = checkpoints.arrays(path, "network")
    try:
        network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    except RuntimeError as error:
        raise DataError(
            f"The network of {path} takes another number of images than this slice has: it needs "
            "the coil maps, or the number of coils, that it was trained with."
        ) from error
