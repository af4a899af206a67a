import json
import os
import shutil
import signal
import sys
import tracemalloc
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from filelock import FileLock
from matplotlib.image import imread
from run_support import CLASSICAL, QUICK, images, result, rows, start, write_scan
from skimage.metrics import peak_signal_noise_ratio

from dipexp import cli
from dipexp.recon import fit
from dipexp.runs import figure, single


def test_a_run_writes_every_output(drawn):
    reference = write_scan(Path("scan.npy"), slices=2)
    done = drawn("data.path=scan.npy", *QUICK, "export=nifti")
    assert done.status == 0
    (out,) = Path("outputs").iterdir()
    saved, slices = images(out), result(out)["slices"]
    assert (saved.dtype, saved.shape) == (np.float32, reference.shape)
    assert result(out).keys() >= {"format", "versions", "device", "seed"}
    for index, entry in enumerate(slices):
        assert (entry["name"], entry["steps"]) == (f"scan/{index}", 3)
        expected = peak_signal_noise_ratio(
            reference[index], saved[index].astype(float), data_range=reference.max()
        )
        assert entry["psnr"] == pytest.approx(expected, abs=1e-3)
        assert imread(out / "figures" / f"scan_{index}.png").shape[1] == 1200
    curves = rows(out / "curves.csv")
    assert [(row["slice"], row["step"]) for row in curves[-2:]] == [
        ("scan/1", "2"),
        ("scan/1", "3"),
    ]
    assert float(curves[-1]["psnr"]) == pytest.approx(slices[1]["psnr"])
    assert all(curves[-1].values())
    assert (out / "nifti" / "scan.nii.gz").exists()
    for text in (f"{np.mean([entry['psnr'] for entry in slices]):.2f}", "zero-filled", str(out)):
        assert text in done.out
    assert "loss" in done.err
    assert "PSNR" in done.err


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such names")
def test_any_file_name_gets_its_results(drawn):
    stems = ["脑部", "a$b_{x$", os.fsdecode(b"caf\xe9"), "x" * 200]
    for stem in stems:
        write_scan(Path("scans", f"{stem}.npy"))
    assert drawn("data.path=scans", *QUICK, "out=out").status == 0
    assert all(images("out", stem).any() for stem in stems)
    assert len(list(Path("out/figures").iterdir())) == 4


def test_a_picture_is_saved_as_one(drawn):
    assert drawn("task=denoise", "data.size=24", *QUICK, "out=out").status == 0
    assert imread("out/reconstructions/portrait.png").shape[:2] == (24, 24)


def test_config_yaml_repeats_the_run_from_anywhere(command, monkeypatch):
    name = "é a,b=[c] ${d}"
    write_scan(Path(name, "=scan.npy"))
    assert command(f"data.path={name}", *QUICK, "seed=4", f"out={name} out").status == 0
    first = Path(f"{name} out").absolute()
    assert rows(first / "curves.csv")[0]["slice"] == "'=scan/0"
    monkeypatch.chdir(name)
    assert command("--config-name", first / "config.yaml", "out=again").status == 0
    assert command("-cp", first, "-cn", "config", "seed=5", "out=other").status == 0
    assert np.array_equal(images("again", "=scan"), images(first, "=scan"))
    assert not np.array_equal(images("other", "=scan"), images(first, "=scan"))


def test_dipexp_file_takes_the_scan_as_it_is_and_the_users_overrides_win(command):
    reference = write_scan(Path("a, b.npy"))
    assert command("a, b.npy", *CLASSICAL, "out=whole", main=cli.main).status == 0
    assert images("whole", "a, b") == pytest.approx(reference, abs=1e-5)
    np.save("mask.npy", np.broadcast_to(np.arange(24) % 3 != 1, (24, 24)))
    masked = ("mask=file", "mask.path=mask.npy", "out=masked")
    assert command("a, b.npy", *CLASSICAL, *masked, main=cli.main).status == 0
    assert result("masked")["slices"][0]["facts"]["acceleration"] == pytest.approx(1.5)


@pytest.mark.parametrize("sent", ["SIGINT", "SIGTERM"])
def test_a_signal_keeps_the_finished_slices_and_the_same_command_resumes(
    command, user, scan, sent, request
):
    arguments = (scan, "reg=tripwire", *QUICK, *user.flags)
    on_ctrl_c = signal.signal(signal.SIGINT, signal.default_int_handler)  # `pytest &` ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, on_ctrl_c))
    user.trap(2, f"signal.raise_signal(signal.{sent})")
    stopped = command(*arguments, "out=out")
    assert stopped.status == 130
    assert "1 of 3" in stopped.err
    assert not Path("out/result.json").exists()
    assert not Path("out/reconstructions").exists()
    with h5py.File("out/incomplete/scan.h5") as file:
        assert list(file["slices"]) == [0]
    assert command(*arguments, "out=out").status == 0
    assert len(user.fits()) == 4
    assert not Path("out/incomplete").exists()
    command(*arguments, "out=straight")
    assert np.array_equal(images("out"), images("straight"))


def test_a_finished_run_is_left_as_it_is(command, scan):
    command(scan, *CLASSICAL, "out=out")
    files = [Path("out", name) for name in ("result.json", "reconstructions/scan.h5", "curves.csv")]
    times = [file.stat().st_mtime_ns for file in files]
    Path("moved").mkdir()
    shutil.move("scan.npy", "moved")
    assert "3 of 3" in command("data.path=moved", *CLASSICAL, "device=cpu", "out=out").out
    assert [file.stat().st_mtime_ns for file in files] == times


def test_another_experiment_is_refused_with_the_difference_named(command, user, scan):
    np.save("mask.npy", np.broadcast_to(np.arange(24) % 3 != 1, (24, 24)))
    helper = user.folder / "helper_of_tripwire.py"
    helper.write_text("GAIN = 1\n")
    user.module.write_text(user.module.read_text() + "import helper_of_tripwire\n")
    arguments = (scan, "reg=tripwire", "mask=file", "mask.path=mask.npy", *QUICK, *user.flags)
    assert command(*arguments, "out=out").status == 0
    first = images("out")

    def refusal(*more):
        done = command(*arguments, "out=out", *more)
        assert done.status == 2
        (line,) = done.errors
        return line

    assert "steps was 3 and is now 4" in refusal("steps=4")
    helper.write_text("GAIN = 22\n")
    assert "helper_of_tripwire changed" in refusal()
    assert command(*arguments, "out=out", "accept_code_change=true").status == 0
    user.module.write_text(user.module.read_text() + "# edited\n")
    assert f"{user.name} changed" in refusal()
    mask = Path("mask.npy").read_bytes()
    np.save("mask.npy", np.broadcast_to(np.arange(24) % 3 != 2, (24, 24)))
    assert "slice scan/0" in refusal("accept_code_change=true")
    Path("mask.npy").write_bytes(mask)
    write_scan(Path("scan.npy"), slices=3, seed=1)
    assert "slice scan/0" in refusal("accept_code_change=true")
    assert len(user.fits()) == 3
    assert np.array_equal(images("out"), first)


def test_a_file_that_a_users_option_names_counts_by_its_content(command, scan):
    arguments = (scan, *CLASSICAL, "+mine.weights=w.pt", "+mine.out=2", "+mine.checkpoint=true")
    Path("w.pt").write_text("first")
    assert command(*arguments, "out=out").status == 0
    Path("w.pt").write_text("second")
    assert "mine.weights was a file" in command(*arguments, "out=out").errors[0]


def test_outputs_follow_slices_that_are_fitted_anew(command, scan):
    command(scan, *CLASSICAL, "out=out")
    shutil.rmtree("out/state/slices")
    for out in ("out", "fresh"):
        command(scan, *CLASSICAL, "mask.acceleration=2", f"out={out}")
    assert np.array_equal(images("out"), images("fresh"))
    assert result("out")["slices"][0]["psnr"] == result("fresh")["slices"][0]["psnr"]


def test_a_figure_that_cannot_be_drawn_costs_no_result(drawn, scan, monkeypatch):
    monkeypatch.setattr(figure, "draw", lambda *arguments: Path("no font").read_text())
    assert "no font" in drawn(scan, *CLASSICAL, "out=out").errors[0]
    assert len(result("out")["slices"]) == len(images("out")) == 3


def test_files_of_something_else_are_never_replaced(command, scan):
    Path("result.json").write_text("mine")
    assert "result.json" in command(scan, *CLASSICAL, "out=.").errors[0]
    assert "is a file" in command(scan, *CLASSICAL, "out=result.json").errors[0]
    assert Path("result.json").read_text() == "mine"


def test_two_runs_do_not_share_a_folder(command, scan):
    Path("out/state").mkdir(parents=True)
    with FileLock("out/state/run.lock"):
        assert "Another run" in command(scan, *CLASSICAL, "out=out").errors[0]


def test_a_bad_file_is_named_and_the_others_are_done(command):
    write_scan(Path("scans/good.npy"))
    Path("scans/bad.npy").write_bytes(Path("scans/good.npy").read_bytes()[:500])
    done = command("data.path=scans", *CLASSICAL, "out=out")
    assert done.status == 1
    assert "bad.npy" in done.errors[0]
    assert list(result("out")["unreadable"]) == ["bad"]
    write_scan(Path("scans/bad.npy"))
    assert command("data.path=scans", *CLASSICAL, "out=out").status == 0
    assert [entry["name"] for entry in result("out")["slices"]] == ["bad/0", "good/0"]


@pytest.mark.parametrize("typed", ["data.path=absent.npy", "export=[jpeg]", "reuse=absent"])
def test_a_fault_before_fitting_is_one_line_and_leaves_no_folder(command, typed):
    done = command(typed, "data.size=24")
    assert done.status in {1, 2}
    assert len(done.err.splitlines()) == 1
    assert not Path("outputs").exists()


def test_a_slice_that_fails_among_others_is_not_saved_and_they_are(command, user, scan):
    for number in (2, 5):  # once in the group, and once alone
        user.trap(number, "raise ValueError('no luck')")
    done = command(scan, "reg=tripwire", "together=3", *QUICK, *user.flags, "out=out")
    assert done.status == 1
    assert done.errors == ["error: scan/1: ValueError: no luck"]
    assert not Path("out/result.json").exists()
    assert {row["slice"] for row in rows("out/curves.csv")} == {"scan/0", "scan/2"}


def test_reuse_copies_only_slices_that_were_made_alike(command, user, scan):
    arguments = (scan, "reg=tripwire", *QUICK, *user.flags)
    command(*arguments, "data.slices=[0,2]", "out=all/part")
    command(*arguments, "reuse=all", "out=all/whole")
    assert len(user.fits()) == 3
    assert np.array_equal(images("all/whole")[[0, 2]], images("all/part"))
    command(*arguments, "reuse=all", "data.slices=0", "seed=1", "out=all/seed")
    user.module.write_text(user.module.read_text() + "# edited\n")
    command(*arguments, "reuse=all", "data.slices=0", "out=all/code")
    assert len(user.fits()) == 5


def test_an_uncertainty_map_is_saved_and_drawn(drawn, monkeypatch):
    def with_map(*arguments, real=fit.fit_slices, **options):
        return [replace(r, uncertainty=r.image / 8) for r in real(*arguments, **options)]

    monkeypatch.setattr(fit, "fit_slices", with_map)
    write_scan(Path("scan.npy"))
    drawn("data.path=scan.npy", *CLASSICAL, "out=out")
    with h5py.File("out/reconstructions/scan.h5") as file:
        assert np.array_equal(file["uncertainty"][:], file["reconstruction"][:] / 8)
    assert imread("out/figures/scan_0.png").shape[1] == 1500


def test_no_slices_images_stay_in_memory(command):
    write_scan(Path("scan.npy"), slices=30, size=256)
    command("data.path=scan.npy", *CLASSICAL, "data.slices=0")
    peaks = []
    for slices in (5, 30):
        tracemalloc.start()
        command("data.path=scan.npy", *CLASSICAL, f"data.slices=0:{slices}")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 25 * 256 * 256 * 4 / 2


def test_a_later_format_is_refused_by_name(command, scan):
    command(scan, *CLASSICAL, "out=out")
    Path("out/state/run.json").write_text(json.dumps({"format": 99}))
    assert "upgrade dipexp" in command(scan, *CLASSICAL, "out=out").errors[0]


def test_the_time_left_is_not_estimated_from_the_first_step(command, scan, monkeypatch):
    shares = []
    report = nullcontext(lambda slices, _: shares.append(slices))
    monkeypatch.setattr(single, "progress_bar", lambda *_: report)
    assert command(scan, *QUICK, "data.slices=0").status == 0
    assert shares == [0, 0, 1 / 3, 2 / 3, 1]


def test_the_real_command_puts_only_its_progress_on_standard_error(scan):
    with start(scan, *QUICK, "data.slices=0", "wandb.mode=offline") as process:
        lines = process.communicate()[1].splitlines()
    assert process.returncode == 0
    assert [line for line in lines if line.strip() and "%|" not in line] == []


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("class Tripwire", "class Tripwyre", "Tripwire cannot be imported"),
        ("return 0.0", "return x.square().mean()", "Tripwire.penalty must return one real"),
        ("return 0.0", "return x.abs()", "Tripwire.penalty must return one real"),
    ],
    ids=["name", "complex", "image"],
)
def test_a_slip_in_ones_own_class_gets_one_line(command, scan, user, old, new, said):
    user.module.write_text(user.module.read_text().replace(old, new))
    ran = command(scan, *QUICK, "reg=tripwire", *user.flags)
    assert ran.status and len(ran.errors) == 1 and said in ran.errors[0]
    assert "Traceback" not in ran.err
