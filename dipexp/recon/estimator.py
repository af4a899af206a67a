"""A network with its input: the map f from measurements to an image."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import torch
from hydra.utils import instantiate
from omegaconf import DictConfig
from torch import Tensor, nn

from dipexp import checkpoints
from dipexp.errors import DataError
from dipexp.networks import Network
from dipexp.networks.layers import from_channels, to_channels
from dipexp.operators import Operator


def build(node: DictConfig, *args: Any, without: str = "", **kwargs: Any) -> Any:
    """Call an option's `_target_` with its settings, less `without`, which the caller reads."""
    settings = {key: node[key] for key in map(str, node) if key not in ("name", "needs", without)}
    make = instantiate(settings | dict.fromkeys(kwargs), _partial_=True, _convert_="all")
    return make(*args, **kwargs)  # outside Hydra, which would wrap the errors


class Estimator(nn.Module):
    """f(A, y) = G(z), where z is A^H y, fixed noise, or both side by side."""

    noise: Tensor | None

    def __init__(
        self, network: Network, noise: Tensor | None, adjoint: bool, precision: torch.dtype
    ) -> None:
        super().__init__()
        self.network, self.adjoint, self.precision = network, adjoint, precision
        self.register_buffer("noise", noise, persistent=False)

    def forward(self, A: Operator, y: Tensor) -> Tensor:
        parts = [to_channels(A.adjoint(y))] if self.adjoint else []
        if self.noise is not None:
            parts.append(self.noise)
        z = torch.cat(parts, 1) if len(parts) > 1 else parts[0]
        reduced = self.precision != torch.float32
        with torch.autocast(z.device.type, torch.bfloat16, reduced, cache_enabled=False):
            return from_channels(self.network(z, A), A.is_complex)


def make_estimator(
    cfg: DictConfig, size: tuple[int, int], channels: int, precision: torch.dtype
) -> Estimator:
    """The estimator of `cfg` for images of `channels` real channels, drawn from torch's seed."""
    adjoint = cfg.input.name != "noise"
    noise_channels = 0 if cfg.input.name == "adjoint" else cfg.input.channels
    upsampler = {"upsampler": partial(build, cfg.upsampler)} if "upsampler" in cfg.arch else {}
    network = build(
        cfg.arch,
        in_channels=channels * adjoint + noise_channels,
        out_channels=channels,
        without="init",
        **upsampler,
    )
    if cfg.arch.get("init") == "kaiming":
        for layer in network.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
    if cfg.checkpoint:
        load_weights(network, cfg.checkpoint)
    noise = None
    if noise_channels:
        noise = torch.rand(1, *network.input_size(size), noise_channels).permute(0, 3, 1, 2)
        noise *= cfg.input.scale
    network.to(memory_format=torch.channels_last)
    return Estimator(network, noise, adjoint, precision)


def load_weights(network: Network, path: str | Path) -> None:
    weights = checkpoints.arrays(path, "network")
    try:
        network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})
    except RuntimeError as error:
        raise DataError(
            f"The network of {path} takes another number of images than this slice has: it needs "
            "the coil maps, or the number of coils, that it was trained with."
        ) from error
