"""recipe=auto and recipe=fast, and their parts."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter

import dipexp
from dipexp.coils.espirit import Coarse, anatomy
from dipexp.data.simulate import head, simulate
from dipexp.errors import DataError
from dipexp.feedback.iteration import _reordering
from dipexp.feedback.loss import _one_of
from dipexp.masks import hold_out
from dipexp.networks import Shrinkage
from dipexp.operators import Identity, fft2c, ifft2c, rss
from dipexp.optimizers import Muon
from dipexp.recon.fit import SliceFit, fit_slices

SCAN = "data.size=[96,96] data.coils=4 mask.center_lines=10"
SHORT = "steps=80 loss.size=24 solver.steps=40"
FAILED = "this is the classical"


@pytest.mark.parametrize("recipe", ["auto", "fast"])
def test_the_network_improves_on_its_classical_start_and_knows_its_error(fit, recipe):
    result = fit(f"recipe={recipe} uncertainty=true", SCAN, SHORT)
    assert result.scores["psnr"] > fit("recipe=wavelet", SCAN).scores["psnr"] + 0.5
    assert not any(FAILED in note for note in result.notes)
    assert result.facts["estimated_psnr"] == pytest.approx(result.scores["psnr"], abs=3)
    error = np.sqrt(gaussian_filter((result.image - result.reference) ** 2, 2))
    assert np.corrcoef(error.ravel(), result.uncertainty.ravel())[0, 1] > 0.6


@pytest.mark.parametrize("fault", ["lr=1e30", "lr=1e30 input.warm_up=0.9", "lr=3 input.trust=100"])
def test_a_fit_that_fails_its_check_gives_the_classical_image_and_says_so(fit, fault):
    common = "mask.center_lines=7 solver.weight=0.002 solver.steps=30"
    result = fit("recipe=auto steps=10 loss.size=12 log_every=5", common, fault)
    classical = fit("recipe=wavelet", common)
    assert any(FAILED in note for note in result.notes)
    assert result.scores["psnr"] == pytest.approx(classical.scores["psnr"], abs=0.2)
    assert np.isfinite(result.uncertainty).all()


def test_a_faint_lesion_survives_as_well_as_under_wavelets(toy):
    rows, columns = np.ogrid[:256, :256]
    spots = sum(np.hypot(rows - r, columns - c) < 5 for r, c in [(70, 110), (95, 150), (110, 95)])

    def contrast(recipe):
        cfg, scan = toy(recipe, SCAN, "uncertainty=false")
        pair = [simulate(head() + gain * spots, (96, 96), 4) for gain in (0, 0.1)]
        plain, marked = fit_slices(cfg, [replace(scan, kspace=kspace) for kspace in pair])
        planted = marked.reference - plain.reference
        return np.vdot(planted, marked.image - plain.image) / np.vdot(planted, planted)

    assert contrast(f"recipe=auto {SHORT}") > contrast("recipe=wavelet") - 0.02


def test_a_complete_scan_has_no_uncertainty(fit):
    assert not fit("recipe=auto mask=none").uncertainty.any()


def test_the_crop_keeps_bright_and_enclosed_anatomy_whatever_its_eigenvalue():
    image, values = torch.zeros(1, 64, 64), torch.full((64, 64), 0.5)
    image[:, 8:40, 16:48] = 1
    values[4:60, 12:52], values[4:20, 12:30], values[50:54, 30:34] = 0.999, 0.93, 0.1
    kept = anatomy(values, Coarse(fft2c(image)[:, 16:48, 16:48], values.shape), crop=0.99)
    assert kept[4:60, 12:52].all() and not kept[:, :8].any()


@pytest.mark.parametrize("lines", [8, 10, 20])
def test_the_crop_keeps_the_skin(toy, lines):
    cfg, scan = toy(SCAN, f"recipe=sense mask.center_lines={lines}")
    maps = SliceFit(cfg, scan, torch.device("cpu"), None).task.problem.S.maps
    image = rss(ifft2c(torch.tensor(scan.kspace)))
    assert (image * (maps[0, 0] == 0)).max() < 0.2 * image.max()


@pytest.mark.parametrize("brightness", [0.04, 0.1])
def test_the_crop_keeps_a_faint_object_beside_the_head(toy, brightness):
    rows, columns = np.ogrid[:384, :384]
    disc = np.hypot(rows - 190, columns - 330) < 24
    image = np.pad(head() / head().max(), [(64, 64), (10, 118)]) + brightness * disc
    cfg, scan = toy(SCAN, "recipe=sense")
    scan = replace(scan, kspace=simulate(image, (96, 96), 4))
    maps = SliceFit(cfg, scan, torch.device("cpu"), None).task.problem.S.maps
    assert maps[0, 0][torch.tensor(disc[2::4, 2::4])].all()


def test_a_lattice_with_no_centre_is_refused():
    kspace = simulate(size=(40, 36), coils=3) * (np.arange(36) % 2 == 0)
    with pytest.raises(DataError, match="coils=file"):
        dipexp.reconstruct(kspace)


def test_the_phase_of_given_maps_does_not_matter(toy):
    cfg, scan = toy("recipe=wavelet solver.weight=0.01 solver.steps=20 mask.center_lines=8")
    maps = SliceFit(cfg, scan, torch.device("cpu"), None).task.problem.S.maps.numpy()
    turned = maps * np.exp(2j * np.pi * np.random.default_rng(0).random(maps.shape[-2:]))
    smooth, rough = fit_slices(cfg, [replace(scan, maps=m) for m in (maps, turned)])
    assert abs(rough.image - smooth.image).max() < 1e-3 * smooth.image.max()


def test_the_denoiser_learns_from_each_image_by_its_energy():
    images, generator = torch.tensor([0.0, 1, 2])[:, None, None], torch.Generator().manual_seed(0)
    drawn = torch.cat([_one_of(images, generator) for _ in range(500)])
    assert drawn.all() and (drawn == 2).float().mean() == pytest.approx(0.8, abs=0.05)


def test_samples_are_held_out_in_blocks():
    mask = torch.ones(32, 32, dtype=torch.bool)
    held = hold_out(mask, 0.25, torch.Generator().manual_seed(0), block=4)
    assert sorted(held.view(8, 4, 8, 4).sum((1, 3)).flatten().tolist()) == [0] * 48 + [16] * 16


def test_shrinkage_leaves_a_constant_image_alone():
    z = torch.zeros(1, 2, 13, 10)
    z[:, 0] = 7
    assert Shrinkage(2, 2, 8, 1, 8, 3)(z, Identity((13, 10))).abs().max() < 1e-4


@pytest.mark.parametrize("seed", range(4))
def test_a_reordering_is_undone_by_its_inverse(seed):
    there, back = _reordering((5, 6), torch.Generator().manual_seed(seed))
    assert there[back].tolist() == list(range(30))


@pytest.mark.parametrize("shape", [(6, 20), (20, 6)])
def test_muon_steps_as_pytorchs_own(shape):
    generator = torch.Generator().manual_seed(0)
    ours, theirs = (torch.zeros(shape, requires_grad=True) for _ in range(2))
    optimizers = [
        Muon([ours], torch.tensor(0.1), momentum=0.9),
        torch.optim.Muon([theirs], 0.1, 0, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        ours.grad = torch.randn(shape, generator=generator)
        theirs.grad = ours.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()  # theirs works in bfloat16


def test_a_regularizer_that_could_not_act_is_refused(tmp_path):
    (tmp_path / "reg").mkdir()
    (tmp_path / "reg" / "mine.yaml").write_text(
        "mine: {_target_: dipexp.regularizers.TotalVariation, weight: 1}"
    )
    kspace, short = simulate(size=(40, 36), coils=3), ("steps=1", "mask=equispaced")
    with pytest.raises(ValueError, match="recipe=paper"):
        dipexp.reconstruct(kspace, *short, reg="mine", config_dirs=tmp_path)
    assert dipexp.reconstruct(kspace, *short, reg=["l2", "lipschitz"]).slices[0].steps == 1
