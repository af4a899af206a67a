import gc

import hydra
import numpy as np
import pytest
import torch
from hydra.core.global_hydra import GlobalHydra

import dipexp
from dipexp.data.simulate import coil_maps, simulate
from dipexp.recon.hardware import fitting
from dipexp.recon.module import DeepImagePrior

FULL = simulate(size=(40, 36), coils=3)
MASK = (np.arange(36) % 2 == 0) | (abs(np.arange(36) - 18) < 5)
QUICK = ["steps=4", "loss.size=12", "solver.steps=10", "input.polish=2", "device=cpu"]


@pytest.fixture(scope="module")
def plain():
    return dipexp.reconstruct(FULL * MASK, *QUICK)


def test_it_takes_the_scan_as_acquired_with_the_best_recipe(plain):
    assert plain.image.shape == plain.uncertainty.shape == (40, 36)
    assert plain.slices[0].steps == 4 and not plain.slices[0].scores


def test_tensors_stacks_and_masks_give_the_same_image(plain):
    tensor = torch.tensor(FULL[None], requires_grad=True)
    result = dipexp.reconstruct(tensor, *QUICK, mask=torch.tensor(MASK))
    np.testing.assert_array_equal(result.image, plain.image[None])


def test_the_callers_torch_settings_neither_matter_nor_change(plain):
    torch.set_default_dtype(torch.float64)
    try:
        with torch.inference_mode():
            image = dipexp.reconstruct(FULL * MASK, *QUICK).image
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)
    np.testing.assert_array_equal(image, plain.image)


@pytest.mark.parametrize(
    "choice",
    [
        "torch.set_float32_matmul_precision('medium')",
        "torch.backends.cuda.matmul.fp32_precision = 'tf32'",
        "torch.backends.cudnn.conv.fp32_precision = 'tf32'",
        "torch.backends.mkldnn.conv.fp32_precision = 'bf16'",
    ],
)
def test_the_callers_choice_of_products_is_set_aside_and_restored(choice):
    def switches():
        cuda, cudnn, mkldnn = torch.backends.cuda, torch.backends.cudnn, torch.backends.mkldnn
        return [p.fp32_precision for p in (cuda.matmul, cudnn.conv, mkldnn.matmul, mkldnn.conv)]

    untouched = switches()
    with fitting():  # which undoes the choice afterwards
        exec(choice)
        chosen = switches()
        with fitting():
            assert switches() == ["ieee"] * 4
            assert torch.get_float32_matmul_precision() == "highest"
            assert not torch.backends.cudnn.allow_tf32 and not torch.backends.cuda.matmul.allow_tf32
        assert switches() == chosen
    assert switches() == untouched


def test_a_mask_may_be_none_but_not_of_another_shape(plain):
    image = dipexp.reconstruct(FULL * MASK, *QUICK, mask=None).image
    np.testing.assert_array_equal(image, plain.image)
    with pytest.raises(ValueError, match=r"\(35,\) does not fit .* \(3, 40, 36\)"):
        dipexp.reconstruct(FULL, mask=MASK[1:])


def test_it_leaves_hydra_the_folder_and_the_terminal_alone(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.yaml").write_text("answer: 42\n")
    with hydra.initialize_config_dir(str(tmp_path), version_base=None):
        before = GlobalHydra.instance().hydra
        dipexp.reconstruct(FULL * MASK, *QUICK)
        assert GlobalHydra.instance().hydra is before
        assert hydra.compose("mine").answer == 42
    assert [path.name for path in tmp_path.iterdir()] == ["mine.yaml"]
    assert capfd.readouterr() == ("", "")


def test_the_users_own_maps_unfold_the_image(tmp_path):
    np.save(tmp_path / "maps.npy", 1e-7 * coil_maps((40, 36), 3))
    maps = f"coils.path={tmp_path / 'maps.npy'}"
    half = ["mask=equispaced", "mask.acceleration=2", "mask.center_lines=1", "coils=file"]
    (result,) = dipexp.reconstruct(FULL, maps, *half, recipe="sense").slices
    assert result.scores["psnr"] > result.zero_filled_scores["psnr"] + 8


@pytest.mark.parametrize("fault", [{"stpes": 1}, {"out": "images"}, {"export": ["nifti"]}])
def test_faults_are_value_errors(fault):
    with pytest.raises(ValueError, match=r"steps|no file"):
        dipexp.reconstruct(FULL, **fault)


def test_no_network_outlives_the_call():
    gc.disable()
    try:
        dipexp.reconstruct(FULL * MASK, *QUICK)
        assert not any(type(item) is DeepImagePrior for item in gc.get_objects())
    finally:
        gc.enable()
