"""Training a network on fully sampled slices, for comparison with the untrained ones."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import LightningModule
from omegaconf import DictConfig, OmegaConf
from torch import Tensor

from dipexp import checkpoints
from dipexp.data.scan import Scan
from dipexp.data.slice import Slice
from dipexp.errors import DataError, FitError
from dipexp.operators import as_real, ifft2c
from dipexp.recon import mri, seeds
from dipexp.recon.build import load_weights, make_estimator
from dipexp.recon.hardware import fitting, pick_device, pick_precision
from dipexp.recon.scoring import Scorer
from dipexp.recon.task import Task
from dipexp.recon.trainer import quiet_trainer
from dipexp.stopping import Stop

type Place = tuple[Scan, int]
type Example = tuple[Task, Scorer, Tensor]
CACHED_SLICES = 32


class Supervised(LightningModule):
    """min over the weights of f: the mean over slices of |f(A, y) - S^H (true coil images)|_1.

    The slice of each step follows from the seed and the step alone, so a resumed run equals an
    uninterrupted one.
    """

    def __init__(
        self,
        cfg: DictConfig,
        training: Sequence[Place],
        validation: Sequence[Place],
        out: Path,
        report: Callable[[int, dict[str, float]], None],
    ) -> None:
        super().__init__()
        self.automatic_optimization = False
        self.cfg, self.out, self.report = cfg, out, report
        self.places, self.validation = training, validation
        self.target_device = pick_device(cfg.device)
        self.example = lru_cache(CACHED_SLICES)(self._example)
        self.channels = 0
        task, _, truth = self.example(training[0])
        self.notes = task.notes[1:]  # the first says that it was undersampled here
        with seeds.globally(cfg.seed, "", "weights"):
            precision = pick_precision(cfg.precision, self.target_device)
            self.f = make_estimator(cfg, task.problem, truth, precision)
        self.f.to(self.target_device)
        self.adam = torch.optim.Adam(self.parameters(), cfg.lr)
        self.taken, self.best = 0, -float("inf")
        if (out / "last.ckpt").exists():
            self._resume(out / "last.ckpt")

    def _example(self, place: Place) -> Example:
        scan = place[0][place[1]]
        assert isinstance(scan, Slice)
        task, scorer = mri.prepare(self.cfg, scan, Stop(), self.target_device)
        assert scorer is not None
        coils = ifft2c(
            torch.tensor(scan.kspace, device=self.target_device).to(torch.cdouble) / task.unit
        )
        truth = task.problem.S.adjoint(coils.to(torch.cfloat))
        self.channels = self.channels or len(truth)
        if len(truth) != self.channels:
            raise DataError(
                f"{scan.name} has {len(truth)} images where the first slice has {self.channels}: "
                "type coils=espirit, with a mask.center_lines= of 6 or more."
            )
        return task, scorer, truth

    def _order(self) -> Iterator[int]:
        for step in range(self.taken, self.cfg.steps):
            epoch, position = divmod(step, len(self.places))
            generator = seeds.generator(self.cfg.seed, str(epoch), "order")
            yield int(torch.randperm(len(self.places), generator=generator)[position])

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return self.adam

    def training_step(self, index: int) -> None:
        task, _, truth = self.example(self.places[index])
        loss = as_real(self.f(task.problem.A, task.problem.y) - truth).abs().mean()
        if not loss.isfinite():
            raise FitError(f"the training diverged at step {self.taken + 1}: lower lr=")
        self.adam.zero_grad()
        loss.backward()
        self.adam.step()
        self.taken += 1
        metrics = {"loss": float(loss.detach())}
        if self.taken % self.cfg.train.save_every == 0 or self.taken == self.cfg.steps:
            metrics["psnr"] = psnr = self._validate()
            if psnr > self.best:
                self.best = psnr
                self._save("best.ckpt")
            self._save("last.ckpt")
        self.report(self.taken, metrics)

    @torch.no_grad()
    def _validate(self) -> float:
        scores = []
        for task, scorer, _ in map(self.example, self.validation):
            x = self.f(task.problem.A, task.problem.y)
            scores.append(scorer.final(task.channels(x, self.cfg.data_consistency)).get("psnr"))
        return float(torch.tensor([s for s in scores if s is not None]).mean())

    def _save(self, name: str) -> None:
        tensors = {f"network/{key}": value for key, value in self.f.network.state_dict().items()}
        for index, state in self.adam.state_dict()["state"].items():
            tensors |= {f"adam/{index}/{key}": value for key, value in state.items()}
        config: Any = OmegaConf.to_container(self.cfg, resolve=True)
        kept = {group: config[group] for group in ("arch", "upsampler", "input", "mask")}
        kept["mask"].pop("path", None)  # a checkpoint may be shared, and paths can name patients
        kept["coils"] = config["coils"] if self.cfg.coils.name != "file" else {"name": "espirit"}
        about = {"config": kept, "step": self.taken, "psnr": self.best}
        checkpoints.save(self.out / name, about, {k: v.cpu().numpy() for k, v in tensors.items()})

    def _resume(self, path: Path) -> None:
        about = checkpoints.about(path)
        self.taken, self.best = about["step"], about["psnr"]
        load_weights(self.f.network, path)
        state: dict[int, dict[str, Tensor]] = {}
        for name, array in checkpoints.arrays(path, "adam").items():
            index, key = name.split("/")
            state.setdefault(int(index), {})[key] = torch.from_numpy(array)
        self.adam.load_state_dict(self.adam.state_dict() | {"state": state})

    def train_to_the_end(self) -> None:
        with fitting(), quiet_trainer(self.target_device, max_epochs=1) as trainer:
            trainer.fit(self, self._order())
