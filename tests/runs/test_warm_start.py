import shutil
from pathlib import Path

import numpy as np
from run_support import images, result

import dipexp
from dipexp.data.simulate import simulate

SHORT = ("recipe=fast", "steps=6", "mask=equispaced", "mask.center_lines=8", "device=cpu")


def volume(slices):
    return np.stack([simulate(size=(64, 56), coils=4, seed=seed) for seed in range(slices)])


def test_a_slice_gains_from_the_one_before():
    warm, cold = (
        dipexp.reconstruct(volume(2), *SHORT, "steps=15", warm_start=flag).slices
        for flag in (True, False)
    )
    assert np.array_equal(warm[0].image, cold[0].image)
    assert warm[1].scores["psnr"] > cold[1].scores["psnr"] + 0.2


def test_a_blank_slice_passes_the_network_on():
    kspace = volume(3)
    kspace[1] = 0
    assert dipexp.reconstruct(kspace, *SHORT).slices[2].facts["start"] == "the slice before"


def test_a_resumed_run_equals_a_whole_one_and_the_python_call(command):
    np.save("scan.npy", volume(3))
    arguments = ("data.path=scan.npy", *SHORT, "wandb.mode=disabled")
    assert command(*arguments, "out=whole").status == 0
    shutil.copytree("whole", "cut")
    Path("cut/state/slices/scan/2.json").unlink()
    assert "2 of 3 slices already finished" in command(*arguments, "out=cut").out
    assert np.array_equal(images(Path("cut")), images(Path("whole")))
    assert np.array_equal(dipexp.reconstruct(volume(3), *SHORT).image, images(Path("whole")))


def test_a_slice_is_reused_only_after_the_same_slices_of_its_own_scan(command):
    Path("scans").mkdir()
    for name in "ab":
        np.save(f"scans/{name}.npy", volume(2))
    arguments = ("data.path=scans", *SHORT, "wandb.mode=disabled")
    command(*arguments, "out=all")
    starts = [entry["facts"]["start"] for entry in result(Path("all"))["slices"]]
    assert starts == ["fresh", "the slice before"] * 2
    assert "2 of 2 slices" in command(*arguments, "data.slices=0", "reuse=all", "out=first").out
    assert "finished" not in command(*arguments, "data.slices=1", "reuse=all", "out=second").out


def test_slices_fitted_side_by_side_are_refused(command):
    for words in (["together=2"], ["-m", "slices_per_job=1"]):
        assert "warm_start=false" in command(*words, *SHORT).err
