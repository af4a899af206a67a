from dataclasses import replace

import numpy as np
import pytest

from dipexp.recon.fit import fit_slices


@pytest.mark.parametrize(
    ("task", "gain"),
    [
        ("denoise loss=gsure steps=100", 3),
        ("inpaint", 8),
        ("deblur input=adjoint arch=unet arch.depth=1 loss=mse lr=0.003", 1),
    ],
)
def test_each_task_clearly_beats_its_input(fit, task, gain):
    result = fit(f"data.size=[64,64] arch.width=16 steps=250 lr_decay=0.5 task={task}")
    assert result.image.shape == (3, 64, 64)
    assert result.scores["psnr"] > result.zero_filled_scores["psnr"] + gain


@pytest.mark.parametrize("task", ["denoise", "deblur", "inpaint"])
def test_a_classical_start_can_choose_its_weight_beside_a_check(fit, task):
    result = fit(f"task={task} solver=tv solver.steps=10 stop=verified arch.width=4 steps=2")
    assert "failed its check" in result.notes[-1]


def test_the_noise_of_a_picture_is_estimated(fit):
    result = fit("task=denoise data.size=[200,200] arch.width=4 steps=1")
    assert result.facts["noise_std"] == pytest.approx(0.098, rel=0.1)


def test_a_grey_picture_with_painted_out_holes_keeps_its_pixels_and_has_no_score(toy):
    cfg, picture = toy("task=inpaint arch.width=8 steps=30")
    known = np.ones(picture.pixels.shape[1:], bool)
    known[10:14] = False
    grey = picture.pixels[:1] * known
    (result,) = fit_slices(cfg, [replace(picture, pixels=grey, mask=known)])
    np.testing.assert_allclose(result.image[known], grey[0, known], atol=1e-6)
    assert result.image[~known].any() and not result.scores
