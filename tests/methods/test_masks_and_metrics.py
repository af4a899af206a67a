import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from dipexp import masks, metrics
from dipexp.data.simulate import simulate
from dipexp.errors import ConfigError
from dipexp.operators import ifft2c, rss

KINDS = [masks.equispaced, masks.random, masks.variable_density_2d]


def draw(kind, support, acceleration=4, center_lines=None):
    return kind(support, torch.Generator().manual_seed(0), acceleration, center_lines)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.sampled_from(KINDS), st.integers(40, 400), st.integers(0, 30), st.floats(1, 10))
def test_a_mask_achieves_its_acceleration_within_one_line(kind, width, padding, acceleration):
    support = torch.zeros(33, width + 2 * padding, dtype=torch.bool)
    support[:, padding : padding + width] = True
    mask = draw(kind, support, acceleration)
    assert abs(int(mask.sum()) / 33 - width / acceleration) <= 0.5001
    assert mask[16, mask.shape[1] // 2]
    assert not mask[~support].any()


@pytest.mark.parametrize(
    ("width", "acceleration", "lines"), [(368, 4, 25), (320, 4, 25), (128, 4, 10), (368, 8, 12)]
)
def test_the_default_centre_is_the_papers_in_proportion(width, acceleration, lines):
    support = torch.ones(4, width, dtype=torch.bool)
    default = draw(masks.equispaced, support, acceleration)
    assert default.equal(draw(masks.equispaced, support, acceleration, lines))
    assert default[0, width // 2 - lines // 2 :][:lines].all()


def test_too_wide_a_centre_is_refused_with_both_numbers():
    with pytest.raises(ConfigError, match=r"40 lines.*allows 25"):
        draw(masks.equispaced, torch.ones(8, 100, dtype=torch.bool), 4, 40)


@pytest.mark.parametrize("size", [(64, 64), (57, 43)])
@pytest.mark.parametrize("scale", [1e-12, 1.0, 1e12])
def test_metrics_equal_scikit_images(size, scale):
    truth, image = (
        rss(ifft2c(torch.tensor(simulate(size=size, noise=noise)))) * scale
        for noise in (0.001, 0.03)
    )
    peak = 1.2 * float(truth.max())
    a, b = truth.double().numpy(), image.double().numpy()
    expected = {
        "psnr": peak_signal_noise_ratio(a, b, data_range=peak),
        "ssim": structural_similarity(a, b, data_range=peak),
    }
    assert metrics.scores(image, truth, peak) == pytest.approx(expected, abs=1e-4)


def test_colour_ssim_equals_scikit_images():
    a = np.random.default_rng(0).random((3, 20, 24), np.float32)
    expected = structural_similarity(a, a**2, data_range=1, channel_axis=0)
    assert metrics.ssim(torch.tensor(a**2), torch.tensor(a), 1) == pytest.approx(expected, abs=1e-4)


def test_the_papers_scores_ignore_the_truths_gain_and_offset():
    truth = torch.rand(16, 16)
    image = truth + 0.1 * torch.rand(16, 16)
    expected = metrics.paper_scores(image, truth)
    assert metrics.paper_scores(image, 3 * truth + 2) == pytest.approx(expected, abs=1e-3)
