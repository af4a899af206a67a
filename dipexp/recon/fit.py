"""From slices and a config to reconstructions."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
from omegaconf import DictConfig
from torch import Tensor

from dipexp.data.slice import Picture, Slice
from dipexp.errors import FitError
from dipexp.estimator import Estimator
from dipexp.operators import as_real
from dipexp.recon import mri, pictures, seeds, trainer
from dipexp.recon.build import build, make_estimator
from dipexp.recon.hardware import heap_kept, pick_device, pick_precision
from dipexp.recon.module import DeepImagePrior
from dipexp.recon.result import Progress, Reconstruction

OnLog = Callable[[Progress], None]


def fit_slices(
    cfg: DictConfig, slices: Sequence[Slice | Picture], on_log: OnLog | None = None
) -> list[Reconstruction]:
    """Reconstruct `slices` at once on one device, each exactly as if it were alone."""
    start, device = time.perf_counter(), pick_device(cfg.device)
    with heap_kept(), torch.enable_grad():
        fits = [SliceFit(cfg, item, device, on_log) for item in slices]
        if modules := [(fit.module, fit.task.fitted) for fit in fits if fit.module]:
            trainer.run([m for m, _ in modules], [problem for _, problem in modules], device)
        seconds = (time.perf_counter() - start) / len(fits)
        return [fit.result(seconds) for fit in fits]


class SliceFit:
    """One slice on its way: its task, its estimate so far, and its curves."""

    def __init__(
        self, cfg: DictConfig, item: Slice | Picture, device: torch.device, on_log: OnLog | None
    ) -> None:
        self.cfg, self.device, self.on_log = cfg, device, on_log
        self.curves: list[dict[str, float]] = []
        self.module: DeepImagePrior | None = None
        self.feedback = cfg.input.name == "feedback"
        self.stop = build(cfg.stop)
        if isinstance(item, Slice):
            self.task, self.scorer = mri.prepare(cfg, item, self.stop.share, device)
        else:
            self.task, self.scorer = pictures.prepare(cfg, item, self.stop.share, device)
        task, problem = self.task, self.task.problem
        task.facts["noise_std"] = problem.noise_std * task.unit
        self.generator = seeds.generator(cfg.seed, task.name, "fit", device)
        self.x = problem.A.adjoint(problem.y)
        if not problem.y.any() or (cfg.data_consistency and task.facts["acceleration"] == 1):
            task.notes.append("Nothing was missing from the samples, so nothing was fitted.")
            return
        if cfg.solver.name != "none":
            self.x, weight = build(cfg.solver)(task.fitted, self.generator)
            task.facts |= {} if weight is None else {"weight": weight}
        if cfg.arch.name != "none":
            self.module = self._module()

    def _module(self) -> DeepImagePrior | None:
        cfg, task = self.cfg, self.task
        precision = pick_precision(cfg.precision, self.device)
        with seeds.globally(cfg.seed, task.name, "weights"):
            f = make_estimator(cfg, task.fitted, self.x, precision)
            task.facts["parameters"] = sum(p.numel() for p in f.parameters())
            task.facts["precision"] = str(precision).removeprefix("torch.")
            regularizers = [build(node) for node in cfg.reg.values()]
            for regularizer in regularizers:
                regularizer.attach(f.network)
                if f.noise is not None:
                    f.noise = regularizer.first_input(f.noise)
        classical, unit = self.x, task.unit
        self._start(f.to(self.device))
        if not cfg.steps:
            return None
        if task.held is not None:
            self.stop.begin(task.problem.subset(task.held), classical * (unit / task.unit))
        return DeepImagePrior(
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

    def _start(self, f: Estimator) -> None:
        """Take the first output, and scale the data to it where the config says so."""
        self.f = f
        if not self.feedback:
            self.x = self._estimate()
        if self.cfg.scaling == "output":
            self.task.rescale(float(as_real(self.x).norm() / as_real(self.task.fitted.y).norm()))
        self.first_residual = self.task.problem.residual(self.x)

    @torch.no_grad()
    def _estimate(self) -> Tensor:
        """Feedback's last iterations may use every sample, since they change no weight."""
        problem = self.task.problem if self.feedback else self.task.fitted
        return self.f(problem.A, problem.y)

    def _observe(self, step: int, loss: float) -> None:
        assert self.module is not None
        if not math.isfinite(loss):
            self.module.finished = True
            if self.stop.rejects():
                return
            raise FitError(f"The fit diverged by step {step}: lower lr=.")
        metrics = {"loss": loss}
        if self.scorer or self.module.finished:
            self.x = self._estimate()
        if self.scorer:
            raw = self.task.channels(self.x, consistent=False)
            metrics |= self.scorer.curve(self.task.channels(self.x, self.cfg.data_consistency), raw)
        self.curves.append({"step": step, **metrics})
        if self.on_log:
            self.on_log(Progress(self.task.name, step, self.cfg.steps, metrics))

    def _check(self) -> None:
        """A fit far worse than where it began, or than an empty image, has diverged."""
        if not self.module:
            return
        slack = 2 if self.module.taken >= 100 else 20  # Adam's first steps overshoot
        if self.stop.rejects():
            self.x = build(self.cfg.solver)(self.task.problem, self.generator).x
            self.task.notes.append(
                "The network failed its check against held-out samples, so this is the classical "
                f"({self.cfg.solver.name}) image."
            )
        elif not self.task.problem.residual(self.x) <= slack * max(1, self.first_residual):
            raise FitError("The fit diverged: lower lr=.")

    def result(self, seconds: float) -> Reconstruction:
        self._check()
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
            seconds=seconds,
            complex_image=None if phased is None else saved(phased),
            reference=saved(scorer.image, scorer.unit) if scorer else None,
            scores=scorer.final(channels) if scorer else {},
            zero_filled_scores=scorer.final(task.zero_filled()) if scorer else {},
            curves=self.curves,
            facts=task.facts,
            notes=task.notes,
        )
