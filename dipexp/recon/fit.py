"""From slices and a config to reconstructions."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from omegaconf import DictConfig
from torch import Tensor

from dipexp.data.slice import Picture, Slice
from dipexp.errors import ConfigError, FitError
from dipexp.estimator import Estimator
from dipexp.feedback.iteration import Feedback
from dipexp.operators import as_real
from dipexp.problem import Problem
from dipexp.recon import mri, pictures, seeds, trainer
from dipexp.recon.build import build, make_estimator, start_from, weights_of
from dipexp.recon.hardware import fitting, pick_device, pick_precision
from dipexp.recon.module import DeepImagePrior
from dipexp.recon.result import Progress, Reconstruction
from dipexp.recon.uncertainty import uncertainty

type OnLog = Callable[[Progress], None]
SETTLED = 100
"""Steps after which Adam's first overshoots are over."""


def fit_slices(
    cfg: DictConfig,
    slices: Sequence[Slice | Picture],
    on_log: OnLog | None = None,
    weights: np.ndarray | None = None,
) -> list[Reconstruction]:
    """Reconstruct `slices` at once on one device, each exactly as if it were alone.

    `weights` are those of an earlier slice's result, from which the networks then start.
    """
    start, device = time.perf_counter(), pick_device(cfg.device)
    with fitting():
        fits = [SliceFit(cfg, item, device, on_log, weights) for item in slices]
        if any(fit.module for fit in fits):
            trainer.run({fit.module: fit.task.fitted for fit in fits if fit.module}, device)
        results = [fit.result() for fit in fits]
    seconds = (time.perf_counter() - start) / len(slices)
    return [replace(result, seconds=seconds) for result in results]


class SliceFit:
    """One slice on its way: its task, its estimate `x` so far, and its curves."""

    def __init__(
        self,
        cfg: DictConfig,
        item: Slice | Picture,
        device: torch.device,
        on_log: OnLog | None = None,
        weights: np.ndarray | None = None,
    ) -> None:
        self.cfg, self.device, self.on_log, self.weights = cfg, device, on_log, weights
        self.curves: list[dict[str, float]] = []
        self.f: Estimator | None = None
        self.module: DeepImagePrior | None = None
        self.uncertainty: Tensor | None = None
        self.diverged = False
        self.stop = build(cfg.stop)
        if isinstance(item, Slice):
            self.task, self.scorer = mri.prepare(cfg, item, self.stop, device)
        else:
            self.task, self.scorer = pictures.prepare(cfg, item, self.stop, device)
        task, problem = self.task, self.task.problem
        task.facts["noise_std"] = problem.noise_std * task.unit
        self.generator = seeds.generator(cfg.seed, task.name, "fit", device)
        complete = cfg.data_consistency and task.facts["acceleration"] == 1
        self.idle = complete or not problem.y.any()
        if self.idle:
            cause = "Nothing was missing from the samples" if complete else "Every sample is zero"
            hint = " To undersample and score it, type mask=equispaced."
            testable = isinstance(item, Slice) and item.fully_sampled and cfg.mask.name == "none"
            task.notes.append(f"{cause}, so nothing was fitted.{hint if testable else ''}")
            self.x = self.classical = problem.A.adjoint(problem.y)
            return
        self.x = self.classical = self._solve(task.fitted)
        if cfg.arch.name != "none":
            self._set_up_network()

    def _solve(self, problem: Problem) -> Tensor:
        """The classical image. A solver chooses its weight only the first time."""
        if self.cfg.solver.name == "none":
            return problem.A.adjoint(problem.y)
        facts = self.task.facts
        chosen: dict[str, Any] = {"weight": facts["weight"]} if "weight" in facts else {}
        x, weight = build(self.cfg.solver, **chosen)(problem, self.generator)
        facts |= {} if weight is None else {"weight": weight}
        return x

    def _set_up_network(self) -> None:
        cfg, task = self.cfg, self.task
        precision = pick_precision(cfg.precision, self.device)
        with seeds.globally(cfg.seed, task.name, "weights"):
            f = make_estimator(cfg, task.fitted, self.classical, precision)
            task.facts["parameters"] = sum(p.numel() for p in f.parameters())
            task.facts["precision"] = str(precision).removeprefix("torch.")
            regularizers = [build(node) for node in cfg.reg.values()]
            for regularizer in regularizers:
                regularizer.attach(f.network)
                if f.noise is not None:
                    f.noise = regularizer.first_input(f.noise)
        if cfg.warm_start:
            warm = self.weights is not None and start_from(f.network, self.weights)
            task.facts["start"] = "the slice before" if warm else "fresh"
        self.f = f.to(self.device)
        if not isinstance(f, Feedback):
            self.x = self._estimate()
        elif not all(r.acts_on_weights(f.network, self.x) for r in regularizers):
            raise ConfigError(
                "Only a regularizer of the weights can act on a self-taught denoiser: type "
                "recipe=paper."
            )
        if cfg.scaling == "output":
            factor = float(as_real(self.x).norm() / as_real(task.fitted.y).norm())
            task.rescale(factor)
            self.classical = factor * self.classical
        self.first_residual = task.problem.residual(self.x)
        if task.held is not None:
            self.stop.begin(task.problem.subset(task.held), self.classical)
        if cfg.steps:
            self.module = DeepImagePrior(
                f,
                build(cfg.loss, without="sigma"),
                regularizers,
                self.stop,
                partial(build, cfg.optimizer),
                self.generator,
                steps=cfg.steps,
                lr=cfg.lr,
                decay=cfg.lr_decay,
                log_every=cfg.log_every,
                observer=self._observe,
            )

    @torch.no_grad()
    def _estimate(self) -> Tensor:
        """Feedback's last iterations may use every sample, since they change no weight."""
        assert self.f is not None
        problem = self.task.problem if isinstance(self.f, Feedback) else self.task.fitted
        return self.f(problem.A, problem.y)

    def _observe(self, step: int, loss: float) -> None:
        assert self.module is not None
        if not math.isfinite(loss):
            self.diverged = self.module.finished = True
            return
        metrics = {"loss": loss}
        if self.scorer or self.module.finished:
            self.x = self._estimate()
        if self.scorer:
            raw = self.task.channels(self.x, consistent=False)
            metrics |= self.scorer.curve(self.task.channels(self.x, self.cfg.data_consistency), raw)
        self.curves.append({"step": step, **metrics})
        if self.on_log:
            self.on_log(Progress(self.task.name, step, self.cfg.steps, metrics))

    def _fault(self, steps: int) -> str | None:
        """What is wrong with a fit far worse than where it began, or flat where there is signal."""
        problem, slack = self.task.problem, 2 if steps >= SETTLED else 20
        if self.diverged or not problem.residual(self.x) <= slack * max(1, self.first_residual):
            return f"diverged by step {steps}"
        signal = as_real(problem.A.adjoint(problem.y)).std((1, 2)).max()
        flat = as_real(self.x).std((1, 2)).max() < 1e-3 * signal
        if flat and steps >= SETTLED and signal > 2 * problem.noise_std:
            return "collapsed to a flat image"
        return "failed its check against held-out samples" if self.stop.rejects() else None

    def _again(self, problem: Problem) -> Tensor:
        """This reconstruction of other samples, with what it has learnt."""
        x = self._solve(problem)
        return self.f.apply_to(problem, x) if isinstance(self.f, Feedback) else x

    def _conclude(self) -> None:
        """Check the fit, and estimate its error."""
        task = self.task
        if self.module and (fault := self._fault(self.module.taken)):
            if not self.stop.falls_back:
                raise FitError(f"The fit {fault}: lower lr=.")
            self.f, self.weights, self.x = None, None, self._solve(task.problem)
            task.notes.append(
                f"The network {fault}, so this is the classical ({self.cfg.solver.name}) image."
            )
        if not (self.cfg.uncertainty and isinstance(task, mri.MriTask)):
            return
        image = task.image(task.channels(self.x, consistent=True))
        self.uncertainty = torch.zeros_like(image)
        if not self.idle:
            self.uncertainty = uncertainty(
                task, self.x, self.classical, self._again, self.generator
            )
            error = self.uncertainty.square().mean().sqrt() / image.max()
            task.facts["estimated_psnr"] = float(-20 * error.log10())

    def result(self) -> Reconstruction:
        self._conclude()
        task, scorer = self.task, self.scorer
        channels = task.channels(self.x, self.cfg.data_consistency)
        phased = task.complex_image(channels)

        def saved(image: Tensor, unit: float = task.unit) -> np.ndarray:
            return (image.contiguous() * unit).cpu().numpy()

        return Reconstruction(
            name=task.name,
            image=saved(task.image(channels)),
            zero_filled=saved(task.image(task.zero_filled())),
            mask=task.problem.mask.cpu().numpy(),
            steps=self.module.taken if self.module else 0,
            complex_image=None if phased is None else saved(phased),
            uncertainty=None if self.uncertainty is None else saved(self.uncertainty),
            reference=saved(scorer.image, scorer.unit) if scorer else None,
            weights=weights_of(self.f.network) if self.f and self.cfg.warm_start else self.weights,
            scores=scorer.final(channels) if scorer else {},
            zero_filled_scores=scorer.final(task.zero_filled()) if scorer else {},
            curves=self.curves,
            facts=task.facts,
            notes=task.notes,
        )
