"""MoDL: a denoiser and data consistency in turn."""

import math

import torch
from torch import Tensor, nn

from dipexp.linalg import consistent
from dipexp.networks.layers import ConvNormReLU, Network, Norm, from_channels, to_channels, working
from dipexp.operators import Operator


class MoDL(Network):
    """x <- argmin |A x - y|^2 + lambda |x - D(x)|^2, `unrolls` times from x = A^H y.

    D is `depth` bias-free convolutions with batch norm and a residual, shared by all unrolls.
    lambda is learned from `weight`. Input channels beyond A^H y go to D beside x.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        unrolls: int,
        depth: int,
        width: int,
        kernel: int,
        weight: float,
        cg_steps: int,
    ) -> None:
        super().__init__()
        self.unrolls, self.cg_steps = unrolls, cg_steps
        self.body = nn.Sequential(
            *(
                ConvNormReLU(n, width, kernel, bias=False)
                for n in [in_channels] + [width] * (depth - 2)
            )
        )
        self.head = nn.Conv2d(width, out_channels, kernel, padding=kernel // 2, bias=False)
        self.norm = Norm(out_channels)
        nn.init.constant_(self.norm.weight, 0.01)  # D starts near the identity
        self.log_weight = nn.Parameter(torch.tensor(math.log(weight)))

    def forward(self, z: Tensor, A: Operator) -> Tensor:
        image, beside = z.tensor_split([self.head.out_channels], 1)
        u = from_channels(image, A.is_complex).contiguous()
        for _ in range(self.unrolls):
            features = self.body(working(torch.cat([image, beside], 1)))
            denoised = from_channels(image + self.norm(self.head(features)), A.is_complex)
            image = to_channels(consistent(denoised, A, u, self.log_weight.exp(), self.cg_steps))
        return image
