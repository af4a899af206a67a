from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats

from dipexp.reporting.claims import judge
from dipexp.reporting.results import score_of
from dipexp.reporting.statistics import difference
from dipexp.runs.curves import mean_curve
from dipexp.sweep.plan import Claim, Entry, Table


def sample(values):
    """From an array of (slice, seed)."""
    return {(("", str(i)), seed): float(v) for (i, seed), v in np.ndenumerate(values)}


@pytest.mark.parametrize(("shape", "axis"), [((7, 1), 1), ((5, 3), 1), ((1, 4), 0)])
def test_the_interval_is_that_of_a_paired_t_test(shape, axis):
    a, b = np.random.default_rng(0).normal(size=(2, *shape))
    expected = stats.ttest_rel(a.mean(axis), b.mean(axis)).confidence_interval()
    assert difference([sample(a)], [sample(b)]).interval == pytest.approx(tuple(expected))


def verdict(gains, state="finished", **options):
    """On slices that differ far more from each other than the two rows do."""
    base = np.linspace(20, 40, len(gains))[:, None]
    values = {("old", "x"): base, ("new", "x"): base + np.c_[gains], ("new", "y"): base + 99}
    table = Table("", ["old", "new"], ["x", "y"], [Entry(*p, []) for p in values], ["psnr"], [])
    results = SimpleNamespace(
        state=lambda entry: state, sample=lambda e, score: sample(values[e.row, e.column])
    )
    claim = Claim("", {"row": ["new"]}, {"row": ["old"]}, **options)
    return judge(claim, table, results).outcome


def test_a_claim_is_decided_only_by_a_whole_interval_on_whole_cells():
    assert verdict([0.2, 0.3, 0.25]) == "held"
    assert verdict([-0.2, -0.3, -0.25]) == "failed"
    assert verdict([-0.2, -0.3, -0.25], margin=0.5) == "held"
    assert verdict([0.9, -0.3, 0.25]) == "undecided"
    assert verdict([5.0]) == "undecided"
    assert verdict([0.2, 0.3, 0.25], state="failed") == "undecided"


def test_ranges_are_compared_slice_by_slice():
    wide = [sample(np.c_[[0, 10]]), sample(np.c_[[4, 15]])]
    narrow = [sample(np.c_[[1, 20]]), sample(np.c_[[2, 19]])]
    assert difference(wide, narrow, "range").mean == 3.5


def record(curve):
    rows = [{"step": step, "psnr": value} for step, value in curve.items()]
    return SimpleNamespace(curves=rows, facts={}, scores={}, steps=0, seconds=0)


def test_readings_of_a_curve():
    one = record({0: 10, 20: 30, 100: 27})
    assert [score_of(one, f"{kind}_psnr") for kind in ("peak", "drop", "early")] == [30, 3, 20]
    assert score_of(one, "peak_ssim") is None


def test_a_slice_that_stops_early_stays_in_the_mean_curve():
    records = [record({0: 10, 10: 20}), record({0: 20, 10: 30, 20: 40})]
    assert mean_curve(records, "psnr") == {0: 15, 10: 25, 20: 30}
