import shutil
import subprocess

import numpy as np
import pytest
import torch
from skimage.restoration import denoise_tv_chambolle

from dipexp.coils.espirit import calibration_region
from dipexp.coils.models import Espirit
from dipexp.config.compose import compose
from dipexp.data.simulate import simulate
from dipexp.operators import Identity, fft2c, ifft2c, rss
from dipexp.problem import Problem
from dipexp.recon.build import build
from dipexp.solvers import TotalVariation, Wavelet, shrink


def maps_of(kspace, region=24):
    mask = torch.ones(kspace.shape[1:], dtype=torch.bool)
    return Espirit(region, 6, 0.02, 0.8, 0.8, 2).calibrate(kspace, mask, [])


def agreement_with_bart(kspace, folder):
    """|<ours, BART's>| at each pixel of the head: 1 where they differ only in phase."""
    kspace = kspace / abs(kspace).max()
    coils, rows, columns = kspace.shape
    (folder / "k.hdr").write_text(f"# Dimensions\n{rows} {columns} 1 {coils}\n")
    kspace.transpose(0, 2, 1).astype(np.complex64).tofile(folder / "k.cfl")
    subprocess.run(
        ["bart", "ecalib", "-m1", "k", "maps"], cwd=folder, check=True, capture_output=True
    )
    theirs = np.fromfile(folder / "maps.cfl", np.complex64).reshape(coils, columns, rows)
    image = rss(ifft2c(torch.tensor(kspace))).numpy()
    ours = maps_of(torch.tensor(kspace)).maps[0].numpy()
    return abs((ours.conj() * theirs.transpose(0, 2, 1)).sum(0))[image > 0.15 * image.max()]


needs_bart = pytest.mark.skipif(not shutil.which("bart"), reason="needs BART")


@needs_bart
@pytest.mark.parametrize("size", [(96, 80), (75, 67)])
def test_maps_agree_with_barts(size, tmp_path):
    assert agreement_with_bart(simulate(size=size, coils=6), tmp_path).min() > 0.99


@needs_bart
@pytest.mark.parametrize("name", ["moco", "graz", "espirit"])
def test_maps_agree_with_barts_on_real_scans(name, real_scans, tmp_path):
    assert (
        np.percentile(agreement_with_bart(np.load(real_scans / f"{name}.npy"), tmp_path), 1) > 0.995
    )


def test_a_second_set_appears_only_where_the_image_wraps_around():
    kspace = torch.tensor(simulate(size=(96, 96), coils=8, noise=0.001))
    assert len(maps_of(kspace).maps) == 1
    folded = kspace[:, :, ::2].contiguous()
    S, coils = maps_of(folded), ifft2c(folded)
    assert len(S.maps) == 2
    assert (S(S.adjoint(coils)) - coils).norm() < 0.05 * coils.norm()


@pytest.mark.parametrize(
    ("count", "width", "lines"),
    [*((8, 62, lines) for lines in range(8, 16)), (3, 62, 14), (4, 56, 10), (8, 56, 10)],
)
def test_a_narrow_centre_finds_the_whole_of_a_wrap(count, width, lines):
    whole = ifft2c(torch.tensor(simulate(size=(96, 96), coils=count, noise=0.001)))
    folded = (torch.arange(96) - 48 + width // 2) % width
    coils = torch.zeros_like(whole[..., :width]).index_add_(2, folded, whole)
    mask = torch.zeros(96, width, dtype=torch.bool)
    mask[:, width // 2 - lines // 2 :][:, :lines] = True
    S = build(compose(["coils=espirit"]).coils).calibrate(fft2c(coils) * mask, mask, [])
    assert len(S.maps) == 2
    assert (S(S.adjoint(coils)) - coils).norm() < 0.03 * coils.norm()


def test_two_coils_keep_their_one_set_in_nearly_all_of_an_image_that_does_not_wrap():
    kspace = torch.tensor(simulate(size=(96, 96), coils=2, noise=0.001, seed=0))
    mask = torch.zeros(96, 96, dtype=torch.bool)
    mask[:, ::2] = mask[:, 45:51] = True
    S = build(compose(["coils=espirit"]).coils).calibrate(kspace * mask, mask, [])
    assert S.maps[1:].any(1).sum() < 0.03 * mask.numel()


def test_the_calibration_region_is_the_full_centre():
    mask = torch.zeros(100, 60, dtype=torch.bool)
    mask[:, ::3] = mask[:, 26:36] = True
    assert calibration_region(mask, 48) == (slice(26, 74), slice(26, 37))


def test_too_small_a_centre_gives_a_sound_image_by_another_route(fit):
    result = fit("recipe=wavelet mask.center_lines=3 mask.acceleration=2")
    assert any("too small for coil maps" in note for note in result.notes)
    assert result.scores["psnr"] > result.zero_filled_scores["psnr"]


@pytest.mark.parametrize("recipe", ["sense", "tv", "wavelet"])
def test_classical_recipes_beat_zero_filled(fit, recipe):
    result = fit(
        f"recipe={recipe} data.size=[64,64] data.coils=6 mask.center_lines=12 mask.acceleration=3"
    )
    assert result.scores["psnr"] > result.zero_filled_scores["psnr"] + 2


@pytest.mark.parametrize("recipe", ["tv", "wavelet"])
def test_the_chosen_weight_grows_with_the_noise(fit, recipe):
    base = f"recipe={recipe} mask.center_lines=8 mask.acceleration=2"
    quiet, noisy = (fit(base, f"data.added_noise={noise}").facts["weight"] for noise in (0, 0.1))
    assert noisy > 2 * quiet


def test_total_variation_denoises_as_scikit_image_does():
    image = torch.zeros(1, 32, 32)
    image[:, 10:22, 10:22] = 1 + 0.2 * torch.randn(
        12, 12, generator=torch.Generator().manual_seed(0)
    )
    problem = Problem(Identity((32, 32)), Identity((32, 32)), image, 0.2)
    expected = denoise_tv_chambolle(image[0].numpy(), 0.1, eps=1e-9, max_num_iter=2000)
    np.testing.assert_allclose(TotalVariation(0.1, 400)(problem, None).x[0], expected, atol=0.01)


def test_the_wavelet_transform_inverts_and_its_threshold_is_soft():
    x = torch.randn(2, 13, 9, dtype=torch.cfloat)
    torch.testing.assert_close(Wavelet(None, 5).denoise(x, 0.0), x)
    torch.testing.assert_close(shrink(x.real, 0.3), torch.nn.functional.softshrink(x.real, 0.3))


def test_total_variation_stays_stable_without_maps(fit):
    result = fit("recipe=tv data.size=[65,48] mask.center_lines=4")
    assert result.scores["psnr"] > result.zero_filled_scores["psnr"] - 0.5
