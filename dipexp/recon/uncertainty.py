"""The size of a reconstruction's error, estimated without a reference."""

from collections.abc import Callable
from dataclasses import replace

import torch
from torch import Generator, Tensor

from dipexp.operators import FourierSampling, GaussianBlur
from dipexp.problem import Problem, white_noise
from dipexp.recon.mri import MriTask

SHIFTS, BLUR = (2, 1, 3), 2.0


def uncertainty(
    task: MriTask,
    x: Tensor,
    classical: Tensor,
    reconstruct: Callable[[Problem], Tensor],
    generator: Generator,
) -> Tensor:
    """The root of the local mean of e^2 + d^2 / 2, for each pixel of the image of `x`.

    e is the error of a rehearsal. The result, with noise where nothing was measured, stands in for
    the truth. It is sampled at other places and reconstructed, so the real samples must now be
    predicted. That misses what the prior gets wrong both times, of which d, the difference from the
    `classical` image, shows a part.
    """

    def image(coils: Tensor) -> Tensor:
        return task.image(task.unpadded(coils))

    problem, mask = task.problem, task.problem.mask
    result = problem.restored(x)
    noise = problem.noise_std * white_noise(result, generator)
    truth = result + noise - problem.M.normal(noise)
    shifted = (mask.roll((n, n), (0, 1)) for n in SHIFTS)
    M = FourierSampling(min(shifted, key=lambda other: int((other & mask).sum())))
    rehearsal = replace(problem, M=M, y=M.apply(truth))

    e = image(rehearsal.restored(reconstruct(rehearsal))) - image(truth)
    d = image(result) - image(problem.restored(classical))
    local_mean = GaussianBlur((e.shape[0], e.shape[1]), BLUR, e.device)
    return torch.sqrt(local_mean.apply(e**2 + d**2 / 2))
