"""A network with its input: the map f from measurements to an image."""

import torch
from torch import Generator, Tensor, nn

from dipexp.networks import Network
from dipexp.networks.layers import from_channels, to_channels
from dipexp.operators import Operator
from dipexp.problem import Problem


class Estimator(nn.Module):
    """f(A, y) = G(z), where z is A^H y, fixed noise, or both side by side."""

    noise: Tensor | None

    def __init__(
        self, network: Network, noise: Tensor | None, adjoint: bool, precision: torch.dtype
    ) -> None:
        super().__init__()
        self.network, self.adjoint, self.precision = network, adjoint, precision
        self.register_buffer("noise", noise, persistent=False)

    def G(self, z: Tensor, A: Operator) -> Tensor:
        """The network, at the chosen precision."""
        reduced = self.precision != torch.float32
        with torch.autocast(z.device.type, torch.bfloat16, reduced, cache_enabled=False):
            return self.network(z, A)

    def forward(self, A: Operator, y: Tensor) -> Tensor:
        parts = [to_channels(A.adjoint(y))] if self.adjoint else []
        if self.noise is not None:
            parts.append(self.noise)
        z = torch.cat(parts, 1) if len(parts) > 1 else parts[0]
        return from_channels(self.G(z, A), A.is_complex)

    def advance(self, problem: Problem, progress: Tensor, generator: Generator) -> None:
        """Called after each update, with the share of the steps taken so far."""
