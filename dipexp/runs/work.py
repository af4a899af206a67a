"""Fitting the slices that a run's folder lacks, and finishing the folder."""

import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

import numpy as np
from filelock import FileLock
from omegaconf import DictConfig

from dipexp.data import Picture, Slice
from dipexp.errors import DipexpError
from dipexp.recon.result import Progress, Reconstruction
from dipexp.runs.console import complain, reason_of
from dipexp.runs.digests import digest
from dipexp.runs.folder import Images, Record, RunFolder
from dipexp.runs.identity import Identity
from dipexp.runs.inputs import Inputs
from dipexp.runs.outputs import write_outputs
from dipexp.runs.progress import Report
from dipexp.runs.startup import import_fit
from dipexp.runs.stored import finite
from dipexp.runs.tracking import Label, mirror

type Fit = Callable[[list[Slice | Picture]], list[Reconstruction]]
_IMAGES = ("image", "zero_filled", "complex_image", "uncertainty", "reference", "weights")


class Work:
    """The work on a folder that has been claimed for `identity`."""

    def __init__(self, folder: RunFolder, cfg: DictConfig, identity: Identity) -> None:
        self.folder, self.cfg, self.identity = folder, cfg, identity

    def fit(self, names: Sequence[str], report: Report) -> None:
        """Fit and store these slices. One that fails is recorded, and the rest go on."""
        fit_slices = import_fit().fit_slices
        inputs = Inputs(self.cfg)
        report(0, {})
        for start in range(0, len(names), self.cfg.together):
            batch = names[start : start + self.cfg.together]

            def on_log(progress: Progress, done: int = start, size: int = len(batch)) -> None:
                # The first step warms up, and so says nothing about the time left.
                report(done + size * (progress.step - 1) / progress.steps, progress.metrics)

            fit = partial(fit_slices, self.cfg, on_log=on_log, weights=self._start_of(batch[0]))
            self._fit_batch(inputs, batch, fit)
            report(start + len(batch), {})

    def finish(self, label: Label) -> list[Record]:
        """Write the outputs of the finished slices, and mirror a complete run to wandb."""
        with FileLock(self.folder.state / "finish.lock"):
            records = self.folder.records(self.identity)
            if not records:
                return []
            write_outputs(self.folder, self.cfg, self.identity, records)
            for record in records:
                if not self.folder.figure(record.name).exists():
                    self._draw(record, self.folder.images(record.name))
            if len(records) == len(self.identity.slices):
                try:
                    mirror(self.folder, self.cfg, records, label)
                except Exception as error:  # The results are safe, and the next run tries again.
                    complain(f"The results are saved, but wandb failed: {reason_of(error)}")
        return records

    def _start_of(self, name: str) -> np.ndarray | None:
        before = self.identity.before.get(name)
        if before and self.folder.record(self.identity, before):
            return self.folder.images(before, "weights").get("weights")
        return None

    def _fit_batch(self, inputs: Inputs, names: Sequence[str], fit: Fit) -> None:
        try:
            read = [inputs.read(name, self.identity.slices[name]) for name in names]
            results = fit([item for item, _ in read])
        except Exception as error:
            if len(names) == 1:
                trace = "" if isinstance(error, DipexpError) else traceback.format_exc()
                self.folder.fail(names[0], reason_of(error), trace)
                return
        else:
            for name, result, (_, notes) in zip(names, results, read, strict=True):
                self._store(name, result, notes)
            return
        # Out here the failed fit's memory is free again. Alone, each slice has its own fate.
        for name in names:
            self._fit_batch(inputs, [name], fit)

    def _store(self, name: str, result: Reconstruction, notes: list[str]) -> None:
        import torch

        from dipexp.recon.hardware import pick_device

        record = Record(
            name=name,
            key=self.identity.keys[name],
            code=digest(self.identity.code),
            device=str(pick_device(self.cfg.device)),
            threads=torch.get_num_threads(),
            steps=result.steps,
            seconds=result.seconds,
            scores=finite(result.scores),
            zero_filled=finite(result.zero_filled_scores),
            curves=[finite(row) for row in result.curves],
            facts=finite(result.facts),
            notes=[*notes, *result.notes],
        )
        images = {kind: image for kind in _IMAGES if (image := getattr(result, kind)) is not None}
        self.folder.save(record, images)
        with suppress(
            Exception
        ):  # No figure may stop the fits: `finish` tries again, and says why.
            self._draw(record, images)

    def _draw(self, record: Record, images: Images) -> None:
        from dipexp.runs.figure import draw

        draw(self.folder.figure(record.name), record, images)
