"""What a fit needs to know of a slice or a picture, with the reference kept apart."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import replace

from torch import Tensor

from dipexp.problem import Problem


class Task(ABC):
    """The measurements as a `problem`, and the way from an estimate back to an image."""

    problem: Problem
    """Scaled, so that the zero-filled image peaks near 1."""
    unit: float
    """What 1 of the problem is in the input's own units."""
    held: Tensor | None = None
    """(row, column): the samples that the stopping rule keeps out of the fit."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.facts: dict[str, float | int | str] = {}
        self.notes: list[str] = []

    def rescale(self, factor: float) -> None:
        y, noise_std = self.problem.y * factor, self.problem.noise_std * factor
        self.problem, self.unit = (
            replace(self.problem, y=y, noise_std=noise_std),
            self.unit / factor,
        )

    @property
    def fitted(self) -> Problem:
        """The problem less its held-out samples."""
        return self.problem if self.held is None else self.problem.subset(~self.held)

    def channels(self, x: Tensor, consistent: bool) -> Tensor:
        """The coil images or colours of an estimate, with or without the samples put back."""
        return self.problem.restored(x) if consistent else self.problem.S.apply(x)

    @abstractmethod
    def image(self, channels: Tensor) -> Tensor:
        """The real image to save, in the problem's units."""

    def complex_image(self, channels: Tensor) -> Tensor | None:
        return None

    @abstractmethod
    def zero_filled(self) -> Tensor:
        """The channels that the measurements give with no prior."""
