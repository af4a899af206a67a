"""Rules for when a fit ends."""

import torch
from torch import Tensor

from dipexp.operators import as_real
from dipexp.problem import Problem


class Stop:
    """Run all the steps."""

    share, block = 0.0, 1
    """So many of the samples are kept out of the fit, in squares of this side."""
    falls_back = False
    """Whether a fit that goes wrong gives the classical image, and not an error."""

    def begin(self, held_out: Problem, start: Tensor) -> None:
        """Called once, with the samples that were kept out and the first image."""

    def observe(self, x: Tensor) -> None:
        """Called within every step, so it must not read a value back from the device."""

    def done(self, step: int) -> bool:
        return False

    def rejects(self) -> bool:
        """Whether the fit is to be given up for the classical image."""
        return False


class SelfValidation(Stop):
    """After three windows, stop at the first step where the mean held-out error of the last
    `window` steps exceeds that of the `window` steps before them."""

    def __init__(self, share: float, window: int) -> None:
        self.share, self.window = share, window

    def begin(self, held_out: Problem, start: Tensor) -> None:
        self.held_out = held_out
        self.errors = torch.zeros(2 * self.window, device=held_out.y.device)

    def observe(self, x: Tensor) -> None:
        error = as_real(self.held_out.A.apply(x) - self.held_out.y).abs().mean()
        self.errors.copy_(torch.cat([self.errors[1:], error[None]]))

    def done(self, step: int) -> bool:
        before, last = self.errors.chunk(2)
        return step > 3 * self.window and bool(last.mean() > before.mean())


class Verified(Stop):
    """Run all the steps. Reject the fit if its held-out error then exceeds that of the classical
    image by more than the share `tolerance`, which allows for the chance in so few samples."""

    falls_back = True

    def __init__(self, share: float, block: int, tolerance: float) -> None:
        self.share, self.block, self.tolerance = share, block, tolerance

    def begin(self, held_out: Problem, start: Tensor) -> None:
        self.held_out, self.x = held_out, start.clone()
        self.classical_error = held_out.residual(start)

    def observe(self, x: Tensor) -> None:
        self.x.copy_(x)

    def rejects(self) -> bool:
        return not self.held_out.residual(self.x) <= (1 + self.tolerance) * self.classical_error
