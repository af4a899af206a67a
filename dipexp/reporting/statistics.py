"""Means, spreads and paired confidence intervals."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt
from statistics import fmean, stdev

from scipy.special import stdtrit

from dipexp.reporting.results import Sample

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Spread:
    mean: float
    over_slices: float | None
    """The standard deviation of the slices, each averaged over its seeds."""
    over_seeds: float | None
    """The standard deviation of the seeds, each averaged over the slices that all seeds have."""
    count: int


@dataclass(frozen=True)
class Difference:
    mean: float
    interval: tuple[float, float] | None
    """Student's t. None where there is only one pair."""
    pairs: int
    unit: str
    """What the pairs are: slices, or seeds where there is only one slice."""


def spread(sample: Sample) -> Spread | None:
    if not sample:
        return None
    slices = _means(sample, 0)
    seeds = {seed for _, seed in sample}
    common = {
        key: v for key, v in sample.items() if all((key[0], seed) in sample for seed in seeds)
    }
    return Spread(fmean(slices), _deviation(slices), _deviation(_means(common, 1)), len(sample))


def difference(
    above: Sequence[Sample], below: Sequence[Sample], of: str = "mean"
) -> Difference | None:
    """The `mean` or `range` of `above` less that of `below`, on the slices and seeds all have."""

    def side(samples: Sequence[Sample], key: tuple) -> float:
        values = [sample[key] for sample in samples]
        return fmean(values) if of == "mean" else max(values) - min(values)

    common = [key for key in above[0] if all(key in sample for sample in (*above, *below))]
    gaps = {key: side(above, key) - side(below, key) for key in common}
    if not gaps:
        return None
    values, unit = _means(gaps, 0), "slice"
    if len(values) == 1 and len(gaps) > 1:
        values, unit = _means(gaps, 1), "seed"
    mean, deviation = fmean(values), _deviation(values)
    if deviation is None:
        return Difference(mean, None, 1, unit)
    half = float(stdtrit(len(values) - 1, (1 + CONFIDENCE) / 2)) * deviation / sqrt(len(values))
    return Difference(mean, (mean - half, mean + half), len(values), unit)


def _means(sample: Sample, part: int) -> list[float]:
    groups = defaultdict(list)
    for key, value in sample.items():
        groups[key[part]].append(value)
    return [fmean(values) for values in groups.values()]


def _deviation(values: list[float]) -> float | None:
    return stdev(values) if len(values) > 1 else None
