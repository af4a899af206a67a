"""The reconstruction of one slice, as a LightningModule."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext

import torch
from lightning.pytorch import LightningModule
from torch import Tensor, nn

from dipexp.errors import ConfigError
from dipexp.estimator import Estimator
from dipexp.losses import Loss
from dipexp.problem import Problem
from dipexp.recon.hardware import Graphed
from dipexp.regularizers import Regularizer
from dipexp.stopping import Stop

type MakeOptimizer = Callable[[Iterable[Tensor], Tensor], torch.optim.Optimizer]


class DeepImagePrior(LightningModule):
    """min over the weights of f: loss(f; A, y) + the regularizers' penalties.

    Its dataset is one slice's `Problem`, once for each step. The rate falls linearly to zero over
    the last `decay` share of the steps. `observer` gets the step and the loss at each logged step.
    On CUDA a step reads nothing back from the device, so that it is one graph.
    """

    def __init__(
        self,
        f: Estimator,
        loss: Loss,
        regularizers: Sequence[Regularizer],
        stop: Stop,
        optimizer: MakeOptimizer,
        generator: torch.Generator,
        *,
        steps: int,
        lr: float,
        decay: float,
        log_every: int,
        observer: Callable[[int, float], None],
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.f, self.loss, self.stop, self.generator = f, loss, stop, generator
        self.regularizers = list(regularizers)
        self.regularizer_modules = nn.ModuleList(regularizers)
        self.steps, self.lr, self.decay = steps, lr, decay
        self.log_every, self.observer = log_every, observer
        self.to(generator.device)
        self.clock, self.rate, self.value = (torch.zeros((), device=self.device) for _ in range(3))
        self.optimizer = optimizer(self.parameters(), self.rate)
        self.taken, self.finished = 0, False
        self._graph: Graphed | None = None

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.optimizer

    def release(self) -> None:
        """Destroy the graph now: the garbage collector might do so while another is captured."""
        self._graph = None

    def step(self, problem: Problem) -> None:
        """One update. All state changes in place, where a captured graph expects it."""
        if (noise := self.f.noise) is not None:
            for regularizer in self.regularizers:
                noise.copy_(regularizer.next_input(noise, self.generator))
        misfit = self.loss(self.f, problem, self.generator)
        penalty = sum(self._penalty(r, misfit.x) for r in self.regularizers)
        value = misfit.value + misfit.unit * penalty
        self.zero_grad()
        value.backward()
        self.rate.copy_(self.lr * ((1 - self.clock / self.steps) / self.decay).clamp(max=1))
        self.optimizer.step()
        self.clock += 1
        self.value.copy_(value.detach())
        self.f.advance(problem, self.clock / self.steps, self.generator)
        self.stop.observe(misfit.x.detach())

    def _penalty(self, regularizer: Regularizer, x: Tensor) -> Tensor | float:
        term = regularizer.penalty(self.f.network, x)
        if isinstance(term, Tensor) and (term.is_complex() or term.numel() != 1):
            raise ConfigError(
                f"{type(regularizer).__name__}.penalty must return one real number, not "
                f"{term.dtype} of shape {tuple(term.shape)}. For a scan, x is complex: use abs()."
            )
        return term

    def training_step(self, problem: Problem) -> None:
        if problem.y.is_cuda:
            self._graph = self._graph or Graphed(lambda: self.step(problem), self.generator)
            self._graph()
        else:
            self.step(problem)
        self.taken += 1
        with torch.cuda.stream(self._graph.stream) if self._graph else nullcontext():
            self.finished = self.stop.done(self.taken) or self.taken == self.steps
            if self.finished or self.taken == 1 or self.taken % self.log_every == 0:
                self.observer(self.taken, float(self.value))
