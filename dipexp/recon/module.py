"""The reconstruction of one slice, as a LightningModule."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn

from dipexp.errors import FitError
from dipexp.losses import Loss
from dipexp.problem import Problem
from dipexp.recon.estimator import Estimator
from dipexp.recon.hardware import Graphed
from dipexp.regularizers import Regularizer
from dipexp.stopping import Stop

Observer = Callable[[int, float, Tensor], None]
"""Called at each logged step with the step, the loss and the estimate."""


class DeepImagePrior(LightningModule):
    """min over the weights of f: loss(f; A, y) + the regularizers' penalties, by Adam.

    Its dataset is one slice's `Problem`, once for each step. Between logged steps nothing is
    read back from the device, so that on CUDA a step is one captured graph.
    """

    def __init__(
        self,
        f: Estimator,
        loss: Loss,
        regularizers: Sequence[Regularizer],
        stop: Stop,
        generator: torch.Generator,
        *,
        steps: int,
        lr: float,
        decay: float,
        log_every: int,
        observer: Observer,
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.f, self.loss, self.stop, self.generator = f, loss, stop, generator
        self.regularizers = nn.ModuleList(regularizers)
        self._regularizers = list(regularizers)
        self.steps, self.log_every, self.observer = steps, log_every, observer
        device = generator.device
        remaining = 1 - torch.arange(steps, device=device) / steps
        self.rates = lr * (remaining / decay).clamp(max=1)
        self.clock = torch.zeros(1, dtype=torch.long, device=device)
        self.rate = torch.tensor(lr, device=device)
        self.value = torch.zeros((), device=device)
        self.taken, self.finished = 0, False
        self._graph: Graphed | None = None

    def configure_optimizers(self) -> torch.optim.Optimizer:
        self.adam = torch.optim.Adam(
            self.parameters(), self.rate, fused=True, capturable=self.rate.is_cuda
        )
        return self.adam

    def step(self, problem: Problem) -> None:
        """One update. All state changes in place, where a captured graph expects it."""
        if (noise := self.f.noise) is not None:
            for regularizer in self._regularizers:
                noise.copy_(regularizer.next_input(noise, self.generator))
        misfit = self.loss(self.f, problem, self.generator)
        penalty = sum(r.penalty(self.f.network, misfit.x) for r in self._regularizers)
        value = misfit.value + misfit.unit * penalty
        self.adam.zero_grad()
        value.backward()
        self.rate.copy_(self.rates.index_select(0, self.clock).squeeze())
        self.adam.step()
        self.clock += 1
        self.value.copy_(value.detach())
        self.stop.observe(misfit.x.detach())

    def training_step(self, problem: Problem) -> None:
        if problem.y.is_cuda:
            self._graph = self._graph or Graphed(lambda: self.step(problem), self.generator)
            self._graph()
        else:
            self.step(problem)
        self.taken += 1
        with torch.cuda.stream(self._graph and self._graph.stream):
            self.finished = self.stop.done(self.taken) or self.taken == self.steps
            if self.finished or self.taken == 1 or self.taken % self.log_every == 0:
                self._log(problem)

    @torch.no_grad()
    def _log(self, problem: Problem) -> None:
        self.x = self.f(problem.A, problem.y)
        if not math.isfinite(value := float(self.value)):
            raise FitError(f"the fit diverged by step {self.taken}: lower lr=")
        self.observer(self.taken, value, self.x)
