import json
import pickle
import shutil

import numpy as np
import pytest

from dipexp import checkpoints
from dipexp.config.compose import compose
from dipexp.data.simulate import simulate
from dipexp.errors import ConfigError, DataError
from dipexp.recon.supervised import Supervised
from dipexp.train import main, split

NETWORKS = {
    "unet": ["arch.width=8", "arch.depth=2", "steps=120"],
    "modl": ["arch=modl", "arch.width=8", "arch.unrolls=2", "arch.cg_steps=4", "steps=30"],
}
MASK = ["mask.center_lines=8", "mask.acceleration=3"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Four scans of ellipses, unlike the built-in head, with different coils and sizes."""
    folder = tmp_path_factory.mktemp("scans")
    rng, (rows, columns) = np.random.default_rng(0), np.mgrid[-1:1:48j, -1:1:48j]
    for index in range(4):
        slices = []
        for seed in range(3):
            image = np.zeros((48, 48))
            for row, column, height, width, level in rng.random((12, 5)):
                distance = np.hypot(
                    (rows - row + 0.5) / (0.1 + height / 3),
                    (columns - column + 0.5) / (0.1 + width / 3),
                )
                image[distance < 1] = level
            slices.append(simulate(image, (44, 40 + 2 * index), 3 + index, seed=seed))
        np.save(folder / f"scan{index}.npy", np.stack(slices))
    return folder


def train(folder, out, *overrides):
    main([f"data.path={folder}", f"out={out}", "device=cpu", *MASK, *overrides])
    return out / "best.ckpt"


@pytest.fixture(scope="module", params=NETWORKS)
def checkpoint(request, folder, tmp_path_factory):
    return train(folder, tmp_path_factory.mktemp("trained"), "lr=0.003", *NETWORKS[request.param])


def test_a_briefly_trained_network_beats_zero_filled_on_an_unseen_scan(checkpoint, fit):
    result = fit(f"checkpoint={checkpoint} data.size=[48,48] data.coils=8", *MASK)
    assert result.steps == 0
    assert result.scores["psnr"] > result.zero_filled_scores["psnr"] + 1


def test_gsure_adapts_a_checkpoint(checkpoint, fit):
    result = fit(f"checkpoint={checkpoint} loss=gsure steps=30 lr=0.001 log_every=1", *MASK)
    losses = [row["loss"] for row in result.curves]
    assert np.mean(losses[-10:]) < np.mean(losses[:10])
    assert compose([f"checkpoint={checkpoint}", "loss=gsure"]).steps == 100


def test_a_resumed_training_equals_an_uninterrupted_one(folder, tmp_path):
    small = ["arch.width=4", "arch.depth=1", "train.save_every=4"]
    train(folder, tmp_path / "whole", *small, "steps=12")
    for steps in (4, 12):
        train(folder, tmp_path / "parts", *small, f"steps={steps}")
    whole, parts = (
        checkpoints.arrays(tmp_path / name / "last.ckpt", "network") for name in ("whole", "parts")
    )
    np.testing.assert_equal(parts, whole)
    record = json.loads((tmp_path / "parts" / "training.json").read_text())
    assert len(record["training"]) == 3 and not set(record["training"]) & set(record["validation"])
    with pytest.raises(SystemExit):
        train(folder, tmp_path / "parts", *small, "lr=0.1")


def test_a_training_resumes_on_moved_scans_but_not_on_others(folder, tmp_path, capsys):
    small = ["arch.width=4", "arch.depth=1"]
    train(folder, tmp_path / "out", *small, "steps=1")
    moved = shutil.copytree(folder, tmp_path / "moved")
    train(moved, tmp_path / "out", *small, "steps=2")
    np.save(moved / "scan0.npy", np.load(moved / "scan0.npy")[::-1])
    with pytest.raises(SystemExit):
        train(moved, tmp_path / "out", *small, "steps=3")
    assert "other data" in capsys.readouterr().err


def test_a_mistake_leaves_the_folder_free_for_the_corrected_command(folder, tmp_path):
    small = ["arch.width=4", "arch.depth=1", "steps=1"]
    with pytest.raises(SystemExit):
        train(folder, tmp_path, *small, "mask.center_lines=40")
    assert train(folder, tmp_path, *small).exists()


def test_a_second_training_cannot_enter_a_folder_before_its_first_checkpoint(
    folder, tmp_path, monkeypatch, capsys
):
    small, step = ["arch.width=4", "arch.depth=1", "steps=1"], Supervised.training_step

    def interrupted(self, index):
        monkeypatch.undo()
        with pytest.raises(SystemExit):
            train(folder, tmp_path, *small, "seed=1")
        step(self, index)

    monkeypatch.setattr(Supervised, "training_step", interrupted)
    train(folder, tmp_path, *small)
    assert "Another run is working" in capsys.readouterr().err
    assert json.loads((tmp_path / "training.json").read_text())["seed"] == 0


def test_training_says_when_it_has_no_coil_maps(tmp_path, capsys):
    for seed in range(2):
        np.save(tmp_path / f"scan{seed}.npy", simulate(size=(32, 32), coils=2, seed=seed))
    train(tmp_path, tmp_path / "out", "arch.width=4", "steps=1", "mask.center_lines=3")
    assert "too small for coil maps" in capsys.readouterr().out


def test_one_scan_cannot_be_split():
    with pytest.raises(DataError, match="two scans"):
        split(["only"], 0.2, 0)


class Touch:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_a_pickle_is_refused_and_not_run(tmp_path):
    marker = tmp_path / "ran"
    (tmp_path / "a.ckpt").write_bytes(pickle.dumps(Touch(marker)))
    np.savez(tmp_path / "b.npz", about=np.array(Touch(marker), object))
    for name in ("a.ckpt", "b.npz"):
        with pytest.raises(DataError, match="not a whole checkpoint"):
            compose([f"checkpoint={tmp_path / name}"])
    assert not marker.exists()


def test_a_checkpoint_cannot_name_the_code_that_loads_it(checkpoint, tmp_path):
    about = checkpoints.about(checkpoint)
    about["config"]["arch"] |= {"_target_": "builtins.print", "width": "${oc.env:HOME}"}
    checkpoints.save(tmp_path / "edited.ckpt", about, {})
    arch = compose([f"checkpoint={tmp_path / 'edited.ckpt'}"]).arch
    assert arch._target_.startswith("dipexp.networks.") and isinstance(arch.width, int)
    about["config"]["arch"]["name"] = "mine"
    checkpoints.save(tmp_path / "edited.ckpt", about, {})
    with pytest.raises(ConfigError, match="your own arch=mine"):
        compose([f"checkpoint={tmp_path / 'edited.ckpt'}"])


@pytest.mark.parametrize("choice", ["arch=swin_unet", "arch.width=7", "recipe=wavelet"])
def test_a_checkpoint_never_silently_replaces_a_chosen_network(checkpoint, choice):
    with pytest.raises(ConfigError, match="checkpoint decides"):
        compose([f"checkpoint={checkpoint}", choice])


@pytest.mark.parametrize(
    "choice", ["loss=mse", "optimizer=muon", "lr_decay=0.5", "mask=none", "scaling=output"]
)
def test_training_refuses_what_it_would_ignore(choice):
    with pytest.raises(ConfigError, match="Training"):
        compose([choice], "train")


def test_a_mask_among_the_scans_is_not_trained_on(tmp_path):
    scans = tmp_path / "scans"
    scans.mkdir()
    for seed in range(2):
        np.save(scans / f"scan{seed}.npy", simulate(size=(32, 32), coils=2, seed=seed))
    np.save(scans / "mask.npy", (np.arange(32) % 2 == 0) | (abs(np.arange(32) - 16) < 5))
    mask = ["mask=file", f"mask.path={scans / 'mask.npy'}"]
    main([f"data.path={scans}", f"out={tmp_path / 'out'}", "arch.width=4", "steps=1", *mask])
    record = json.loads((tmp_path / "out/training.json").read_text())
    assert sorted(record["training"] + record["validation"]) == ["scan0", "scan1"]
