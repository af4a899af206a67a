"""Running reconstructions under Lightning, with none of its per-step bookkeeping."""

import logging
import signal
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import repeat
from typing import Any

import torch
from lightning.pytorch import LightningModule, Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment

from dipexp.problem import Problem
from dipexp.recon.module import DeepImagePrior

type Fits = dict[DeepImagePrior, Problem]


class Together(LightningModule):
    """Independent reconstructions stepped in turn. On CUDA each has a stream, so they overlap."""

    def __init__(self, fits: Iterable[DeepImagePrior]) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.fits = list(fits)  # no submodules, which Lightning would move to the CPU at the end

    def configure_optimizers(self) -> None:
        """Each fit steps its own."""

    def transfer_batch_to_device(self, batch: Any, *_: Any, **__: Any) -> Any:
        return batch  # problems are made on the device

    def training_step(self, problems: list[Problem]) -> None:
        for fit, problem in zip(self.fits, problems, strict=True):
            if not fit.finished:
                fit.training_step(problem)
        self.trainer.should_stop = all(fit.finished for fit in self.fits)


def run(fits: Fits, device: torch.device) -> None:
    """Fit each module to its problem, as one epoch."""
    try:
        with quiet_trainer(device, max_epochs=1) as trainer:
            trainer.fit(Together(fits), repeat(list(fits.values()), max(fit.steps for fit in fits)))
    finally:
        if device.type == "cuda":
            torch.cuda.synchronize(device)
        for fit in fits:
            fit.release()


@contextmanager
def quiet_trainer(device: torch.device, **settings: Any) -> Iterator[Trainer]:
    """A trainer that prints and writes nothing, leaves Slurm alone and lets Ctrl-C through."""
    logger = logging.getLogger("lightning.pytorch")
    level, on_interrupt = logger.level, signal.getsignal(signal.SIGINT)
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*capturable=True")  # said of the warm-up steps
            warnings.filterwarnings("ignore", module="lightning")
            yield Trainer(
                accelerator=device.type,
                devices=[device.index] if device.type == "cuda" else 1,
                plugins=[LightningEnvironment()],
                barebones=True,
                **settings,
            )
    except SystemExit as error:
        if isinstance(error.__context__, KeyboardInterrupt):
            signal.signal(signal.SIGINT, on_interrupt)
            raise KeyboardInterrupt from None
        raise
    finally:
        logger.setLevel(level)
