"""What must hold of any reconstruction, whatever its method."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from skimage.metrics import peak_signal_noise_ratio, structural_similarity
from torch.utils._python_dispatch import TorchDispatchMode

from dipexp.errors import FitError
from dipexp.operators import Identity, ifft2c
from dipexp.problem import Problem
from dipexp.recon.fit import SliceFit, fit_slices
from dipexp.stopping import SelfValidation

PAPER = "arch.width=8 reg=bandlimit steps=8"
SURE = "recipe=sure_dip arch.width=4 steps=4 mask.center_lines=7"
WAVELET = "recipe=wavelet solver.steps=20 mask.center_lines=7"
AUTO = "recipe=auto steps=6 loss.size=12 solver.steps=10 input.polish=2 mask.center_lines=7"
METHODS = [PAPER, SURE, WAVELET, AUTO]


def numpy_rss(kspace):
    shifted = np.fft.ifftshift(kspace.astype(complex), (-2, -1))
    return np.linalg.norm(np.fft.fftshift(np.fft.ifft2(shifted, norm="ortho"), (-2, -1)), axis=0)


@pytest.mark.parametrize("method", METHODS)
def test_unsampled_kspace_cannot_reach_the_image(toy, method):
    cfg, scan = toy(method)
    (first,) = fit_slices(cfg, [scan])
    other = replace(scan, kspace=np.where(first.mask, scan.kspace, np.complex64(1e20)))
    np.testing.assert_array_equal(fit_slices(cfg, [other])[0].image, first.image)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_scaling_the_input_scales_the_image_and_leaves_the_scores(toy, method, scale):
    cfg, scan = toy(method, "precision=float32")
    plain, scaled = fit_slices(cfg, [scan, replace(scan, kspace=scan.kspace * np.float32(scale))])
    np.testing.assert_allclose(scaled.image / scale, plain.image, atol=0.01 * plain.image.max())
    assert scaled.scores == pytest.approx(plain.scores, abs=0.02)


def test_one_seed_gives_one_result_and_leaves_torchs_generator_alone(fit):
    before = torch.get_rng_state()
    first, again, other = (fit(PAPER, f"seed={seed}").image for seed in (3, 3, 4))
    np.testing.assert_array_equal(first, again)
    assert not np.array_equal(first, other)
    assert torch.get_rng_state().equal(before)


def test_no_seed_collapses(fit):
    for seed in range(5):
        result = fit(PAPER, f"steps=150 mask.acceleration=2 seed={seed}")
        assert result.scores["psnr"] > result.zero_filled_scores["psnr"] + 0.5


def test_slices_fitted_together_equal_slices_fitted_alone(toy):
    cfg, first = toy(PAPER, "stop=self_validation stop.window=2 steps=40 lr=0.1")
    second = replace(toy("data.size=[31,44] data.coils=2")[1], name="other/1")
    for joint, scan in zip(fit_slices(cfg, [first, second]), (first, second), strict=True):
        (alone,) = fit_slices(cfg, [scan])
        np.testing.assert_array_equal(joint.image, alone.image)
        assert joint.curves == alone.curves


def test_logging_does_not_change_the_result(fit):
    np.testing.assert_array_equal(fit(PAPER, "log_every=1").image, fit(PAPER).image)


def test_scores_are_those_of_the_saved_image(toy):
    cfg, scan = toy(PAPER)
    truth = numpy_rss(scan.kspace)[5:35, 8:28]
    peak = 2 * truth.max()
    (result,) = fit_slices(cfg, [replace(scan, crop=(30, 20), data_range=peak)])
    image = result.image.astype(float)
    assert result.scores["psnr"] == pytest.approx(
        peak_signal_noise_ratio(truth, image, data_range=peak), abs=1e-3
    )
    assert result.scores["ssim"] == pytest.approx(
        structural_similarity(truth, image, data_range=peak), abs=1e-4
    )
    assert result.curves[-1]["psnr"] == result.scores["psnr"]
    np.testing.assert_allclose(abs(result.complex_image), result.image, rtol=1e-5)


def test_the_masked_score_compares_only_unacquired_kspace(toy):
    cfg, scan = toy("recipe=zero_filled")
    (result,) = fit_slices(cfg, [scan])
    truth = numpy_rss(scan.kspace * ~result.mask)
    expected = peak_signal_noise_ratio(truth, 0 * truth, data_range=truth.max())
    assert result.scores["masked_psnr"] == pytest.approx(expected, abs=1e-3)


def test_a_fully_sampled_odd_scan_equals_numpys_image(toy):
    cfg, scan = toy("mask=none data.size=[55,37]")
    (result,) = fit_slices(cfg, [scan])
    np.testing.assert_allclose(result.image, numpy_rss(scan.kspace), atol=1e-5 * result.image.max())
    assert (result.steps, result.scores) == (0, {})


def test_padding_is_neither_counted_nor_filled_in(toy):
    cfg, scan = toy(PAPER)
    support = np.zeros_like(scan.support)
    support[:, 6:30] = True
    scan = replace(scan, kspace=scan.kspace * support, acquired=support, support=support)
    fit = SliceFit(cfg, scan, torch.device("cpu"), None)
    assert fit.task.facts["acceleration"] == 4
    kspace = torch.fft.fftshift(torch.fft.fft2(fit.task.channels(fit.x, True)), (1, 2)).abs()
    assert kspace[:, ~support].max() < 1e-5 * kspace.max()


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("level", [0, 1])
def test_slices_of_zeros_or_only_noise_finish(toy, method, level):
    cfg, scan = toy(method)
    noise = np.random.default_rng(0).normal(size=(*scan.kspace.shape, 2)).astype(np.float32)
    empty = replace(scan, kspace=level * noise.view(np.complex64)[..., 0], data_range=100.0)
    (result,) = fit_slices(cfg, [empty])
    assert np.isfinite([*result.image.ravel(), *result.scores.values()]).all()
    assert result.image.any() == bool(level)


@pytest.mark.parametrize("rate", ["lr=100", "lr=1e30", "lr=1 steps=100 reg=none"])
def test_a_diverged_or_collapsed_fit_has_no_result(fit, rate):
    with pytest.raises(FitError, match="lower lr="):
        fit(PAPER, rate)


def test_an_image_combined_by_maps_is_scored_against_a_reference_combined_alike(toy):
    fit = SliceFit(*toy(SURE, "data.size=[64,64] data.coils=6"), torch.device("cpu"), None)
    truth = ifft2c(torch.tensor(toy("data.size=[64,64] data.coils=6")[1].kspace)) / fit.task.unit
    perfect = fit.task.channels(fit.task.problem.S.adjoint(truth), consistent=False)
    assert fit.scorer.final(perfect)["ssim"] > 0.9999


def test_a_mask_that_is_all_centre_still_has_samples_to_hold_out(fit):
    result = fit(PAPER, "coils=espirit stop=self_validation mask.center_lines=9")
    assert np.isfinite(result.scores["psnr"])


def test_the_rate_falls_to_zero_over_the_last_steps(toy):
    fit = SliceFit(*toy(PAPER, "lr=0.01 lr_decay=0.5"), torch.device("cpu"), None)
    rates = [fit.module.step(fit.task.fitted) or float(fit.module.rate) for _ in range(8)]
    assert rates == pytest.approx([0.01] * 5 + [0.0075, 0.005, 0.0025])


@pytest.mark.parametrize("method", [PAPER + " input=adjoint_noise", SURE])
def test_held_out_samples_reach_neither_the_loss_nor_the_input(toy, method):
    cfg, scan = toy(method, "stop=self_validation data_consistency=false")
    held = SliceFit(cfg, scan, torch.device("cpu"), None).task.held.numpy()
    changed = replace(scan, kspace=np.where(held, 100 * scan.kspace, scan.kspace))
    first, second = fit_slices(cfg, [scan, changed])
    assert 0.03 < held.sum() / first.mask.sum() < 0.06 or method == SURE
    assert held.any()
    np.testing.assert_array_equal(first.image, second.image)


def test_self_validation_stops_an_overfitting_network(fit):
    result = fit("arch.width=16 stop=self_validation stop.window=10 steps=1000")
    assert 30 < result.steps < 1000 and result.curves[-1]["step"] == result.steps


@pytest.mark.parametrize(("lowest", "stops_at"), [(3, 31), (44, 54), (47, 57)])
def test_the_validation_window_slides_by_one_step(lowest, stops_at):
    """Two windows of 10 straddle the lowest point of a V evenly 9.5 steps after it."""
    same = Identity((1, 1))
    stop = SelfValidation(share=0.05, window=10)
    stop.begin(Problem(same, same, torch.zeros(1, 1, 1), 0.0), None)
    for step in range(1, 100):
        stop.observe(torch.full((1, 1, 1), float(step - lowest)))
        if stop.done(step):
            break
    assert step == stops_at


def test_ctrl_c_comes_through_lightning(toy):
    def interrupt(progress):
        raise KeyboardInterrupt

    cfg, scan = toy(PAPER)
    with pytest.raises(KeyboardInterrupt):
        fit_slices(cfg, [scan], interrupt)


class NoWaiting(TorchDispatchMode):
    """Fails on any operation that reads a value back, sizes its result by one, or uploads one."""

    BANNED = ("_local_scalar_dense", "nonzero", "unique", "masked_select", "equal", "lift_fresh")

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        assert not any(name in func.__name__ for name in self.BANNED), func
        if func.__name__.startswith("index."):
            assert all(index is None or index.dtype != torch.bool for index in args[1]), func
        return func(*args, **(kwargs or {}))


STEPS = [
    "reg=[bandlimit,lipschitz,tv,l2] stop=self_validation",
    "arch=conv_decoder upsampler=kaiser loss=mse",
    "arch=swin_unet arch.depth=1",
    "recipe=sure_dip mask.center_lines=7",
    "arch=modl arch.unrolls=2 loss=gsure mask.center_lines=7",
    "task=inpaint",
    AUTO,
]


@pytest.mark.parametrize("method", STEPS)
def test_a_step_never_waits_on_the_host(toy, method, monkeypatch):
    monkeypatch.setattr(torch.Tensor, "is_cpu", False)  # to take a GPU's branches
    fit = SliceFit(*toy(method, "arch.width=8"), torch.device("cpu"), None)
    problem = fit.task.fitted
    fit.module.step(problem)
    with NoWaiting():
        fit.module.step(problem)
        with pytest.raises(AssertionError):
            float(fit.module.value)


@pytest.mark.gpu
@pytest.mark.parametrize("method", STEPS)
def test_captured_steps_equal_eager_ones_alone_and_together(toy, method, monkeypatch):
    cfg, scan = toy(method, "arch.width=8 steps=12 device=cuda precision=float32")
    together = fit_slices(cfg, [scan, scan])
    monkeypatch.setattr("dipexp.recon.hardware.WARM_UP_STEPS", 100)
    (eager,) = fit_slices(cfg, [scan])
    for result in together:
        np.testing.assert_allclose(result.image, eager.image, atol=0.01 * eager.image.max())


@pytest.mark.gpu
@pytest.mark.parametrize("method", STEPS)
def test_one_seed_gives_one_result_on_a_gpu(fit, method):
    first, again = (fit(method, "arch.width=8 steps=12 device=cuda").image for _ in range(2))
    np.testing.assert_array_equal(first, again)
