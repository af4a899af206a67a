"""The noise level of a scan that came without a noise measurement."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dipexp.masks import radius
from dipexp.operators import ifft2c, power

OUTER_SHARE, QUIET_SHARE, STRIPE = 0.2, 0.15, 7


def noise_std(kspace: Tensor, mask: Tensor, support: Tensor) -> float:
    """The deviation of each real component of the acquired samples.

    The outermost samples hold the least signal. In their image the noise is spread evenly and the
    signal is not, so the quietest stripes of that image measure the noise.
    """
    distance = radius(support)
    cut = distance[mask].kthvalue(max(1, int((1 - OUTER_SHARE) * int(mask.sum())))).values
    outer = mask & (distance >= cut)
    variance = power(ifft2c(kspace * outer)).mean(0) / (2 * outer.float().mean())
    profiles = (variance.mean(axis)[None] for axis in (0, 1))
    quiet = [F.avg_pool1d(p, min(STRIPE, p.shape[1]), 1).quantile(QUIET_SHARE) for p in profiles]
    return float(torch.stack(quiet).min().sqrt())
