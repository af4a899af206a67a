"""The noise level of a scan that came without a noise measurement."""

import torch
import torch.nn.functional as F
from torch import Tensor

from dipexp.masks import radius
from dipexp.operators import FourierSampling, power
from dipexp.problem import white_noise

OUTER_SHARE, FEWEST_SAMPLES = 0.05, 1500
QUIET_SHARE, STRIPE = 0.2, 7


def noise_std(kspace: Tensor, mask: Tensor, support: Tensor) -> float:
    """The deviation of each real component of the acquired samples.

    The outermost samples hold the least signal. In their image the noise is spread evenly and the
    signal is not, so the quietest stripes of that image measure the noise. They are compared with
    the quietest stripes of unit noise, since some stripes are quiet by chance.
    """
    distance, acquired = radius(support), int(mask.sum())
    count = max(OUTER_SHARE * acquired, min(FEWEST_SAMPLES / len(kspace), acquired / 4), 1)
    outer = mask & (distance >= distance[mask].topk(int(count)).values[-1])
    A, y = FourierSampling(outer), kspace[:, outer]

    def quietest(y: Tensor) -> Tensor:
        variance = power(A.adjoint(y)).mean(0)
        profiles = (variance.mean(axis)[None] for axis in (0, 1))
        stripes = [F.avg_pool1d(p, min(STRIPE, p.shape[1]), 1) for p in profiles]
        return torch.stack([p.quantile(QUIET_SHARE) for p in stripes]).min()

    generator = torch.Generator(y.device).manual_seed(0)
    chance = torch.stack([quietest(white_noise(y, generator)) for _ in range(3)]).mean()
    return float((quietest(y) / chance).sqrt())
