"""Scoring against the reference. Nothing here flows back into a fit."""

from torch import Tensor

from dipexp import metrics
from dipexp.operators import FourierSampling, Sampling
from dipexp.recon.task import Task


class Scorer:
    """Holds the true `channels` and their `data_range`, both in units of `unit`."""

    def __init__(self, task: Task, channels: Tensor, unit: float, data_range: float | None) -> None:
        self.task, self.unit, self.data_range = task, unit, data_range
        self.image = task.image(channels)
        self.regions = self._regions(channels)

    def _regions(self, channels: Tensor) -> dict[str, Tensor]:
        """The images of only the unacquired, and of only the acquired, samples."""
        M = self.task.problem.M
        if not isinstance(M, Sampling | FourierSampling) or self.task.facts["acceleration"] == 1:
            return {}
        acquired = M.normal(channels)
        parts = {"masked_": channels - acquired, "acquired_": acquired}
        return {prefix: self.task.image(part) for prefix, part in parts.items()}

    def curve(self, saved: Tensor, raw: Tensor) -> dict[str, float]:
        """Scores of the channels that stopping now would save, and of the raw ones by region."""
        factor = self.task.unit / self.unit
        scores = metrics.scores(self.task.image(saved) * factor, self.image, self.data_range)
        for prefix, part in self._regions(raw).items():
            scores |= metrics.scores(part * factor, self.regions[prefix], prefix=prefix)
        return scores

    def final(self, saved: Tensor) -> dict[str, float]:
        scores = {k: v for k, v in self.curve(saved, saved).items() if "acquired" not in k}
        image = self.task.image(saved) * (self.task.unit / self.unit)
        return scores | metrics.paper_scores(image, self.image)
