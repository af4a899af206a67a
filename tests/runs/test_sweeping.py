import os
import shutil
import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from run_support import CLASSICAL, QUICK, images, result, rows, start, wait_for, write_scan

from dipexp import report
from dipexp.errors import DipexpError
from dipexp.runs.progress import bar
from dipexp.runs.stored import write_json
from dipexp.sweep import launch, watch, worker
from dipexp.sweep.job import Job
from dipexp.sweep.plan import Plan


def psnr_rows(out):
    found = [row for row in rows(Path(out, "table.csv")) if row["score"] == "psnr"]
    return {(row["row"], row["column"]): row for row in found}


def alive(pid):
    stat = Path(f"/proc/{pid}/stat")
    return stat.exists() and stat.read_text().rpartition(")")[2].split()[0] != "Z"


def test_the_time_left_leaves_out_the_wait_in_a_queue(tmp_path, monkeypatch, capsys):
    job, shown = Job("cell", 0, 2), bar(2)
    shown.start_t -= 5 * 3600
    monkeypatch.setattr(watch, "bar", lambda *_: shown)
    with watch.watching(tmp_path, {job: 2}, 2):
        write_json(job.counter(tmp_path), {"done": 1})
    assert "1.0/2 slices [00:00<?]" in capsys.readouterr().err


def test_a_grid_gets_a_table_of_its_cells_scores(command, scan):
    done = command("-m", scan, *QUICK, "lr=0.01,0.02", "reg=none,[tv,l2]", "seed=0,1", "out=out")
    assert done.status == 0
    table = psnr_rows("out")
    assert list(table) == [(r, c) for r in ("lr 0.01", "lr 0.02") for c in ("reg none", "tv+l2")]
    cells = [result(f"out/lr=0.02,reg=tv+l2,seed={seed}") for seed in (0, 1)]
    scores = np.array([[entry["psnr"] for entry in cell["slices"]] for cell in cells])
    entry = table["lr 0.02", "tv+l2"]
    assert float(entry["mean"]) == pytest.approx(scores.mean())
    assert float(entry["sd_slices"]) == pytest.approx(scores.mean(0).std(ddof=1))
    assert float(entry["sd_seeds"]) == pytest.approx(scores.mean(1).std(ddof=1))
    for name in ("table.md", "table.tex", "report.html"):
        assert f"{scores.mean():.2f}" in Path("out", name).read_text()
    assert f"{scores.mean():.2f}" in done.out
    assert Path("out/plots/1_masked_psnr.png").exists()
    zero_filled = [
        [e["zero_filled"] for e in result(cell)["slices"]] for cell in Path("out").glob("*=0")
    ]
    assert zero_filled == zero_filled[:1] * 4  # the same slices and masks
    command(scan, *QUICK, "lr=0.02", "reg=[tv,l2]", "seed=1", "out=alone")
    assert np.array_equal(images("alone"), images("out/lr=0.02,reg=tv+l2,seed=1"))


def test_failing_cells_are_recorded_and_the_rest_go_on(command, user, scan):
    user.trap(2, "raise ValueError('no luck')")
    grid = ("reg=tripwire", "reg.tripwire.broken=false,true", "lr=0.01,-1")
    done = command("-m", scan, *QUICK, *grid, *user.flags, "out=out")
    assert done.status == 1
    table = psnr_rows("out")
    partial = table["reg.tripwire.broken False", "lr 0.01"]
    assert (partial["state"], partial["count"], partial["planned"]) == ("failed", "2", "3")
    assert {row["state"] for row in table.values()} == {"failed"}
    for text in ("only 2 of 3", "slice 2: ValueError: no luck", "Out of memory", "lr=-1"):
        assert text in Path("out/table.md").read_text()
        assert text in Path("out/report.html").read_text()
    assert "scan/1: ValueError: no luck" in done.err
    before = len(user.fits())
    again = ("reg=tripwire", "reg.tripwire.broken=false", "lr=0.01")
    assert command("-m", scan, *QUICK, *again, *user.flags, "out=out").status == 0
    assert len(user.fits()) == before + 1


def test_a_sweep_can_grow_or_be_run_in_part_but_not_be_mixed_with_another(command, user, scan):
    arguments = ("-m", scan, "data.slices=0", "reg=tripwire", *QUICK, *user.flags, "out=out")
    command(*arguments, "lr=0.01,0.02")
    command(*arguments, "lr=0.03")
    assert list(psnr_rows("out")) == [(f"lr 0.0{n}", "") for n in (1, 2, 3)]
    assert "steps was 3 and is now 4" in command(*arguments, "lr=0.04,0.05", "steps=4").errors[0]
    assert "a grid" in command(*arguments, "sweep=table3").errors[0]
    command(*arguments, "lr=0.01,0.02,0.03", "seed=0,1")
    assert [row["count"] for row in psnr_rows("out").values()] == ["2"] * 3
    assert len(user.fits()) == 6
    assert command(scan, *QUICK, "out=out").status == 2


def test_slices_pair_after_the_data_moves_and_unequal_cells_are_pointed_out(command):
    write_scan(Path("here/a.npy"), slices=2)
    sweep = ("-m", *CLASSICAL, "out=out")
    command(*sweep, "data.path=here", "mask.acceleration=2,3")
    Path("here").rename("there")
    command(*sweep, "data.path=there", "mask.acceleration=3")
    assert psnr_rows("out")["mask.acceleration 3", ""]["pairs"] == "2"
    write_scan(Path("there/b.npy"))
    command(*sweep, "data.path=there", "mask.acceleration=3", "seed=0,1")
    assert [row["planned"] for row in psnr_rows("out").values()] == ["2", "6"]
    assert "they have 2 to 3" in Path("out/table.md").read_text()


def test_old_results_open_in_a_report_when_their_code_and_data_are_gone(command, user, scan):
    command("-m", scan, "reg=tripwire,none", "data.slices=0", *QUICK, *user.flags, "out=out")
    before = Path("out/table.csv").read_text()
    for gone in (user.module, Path("scan.npy"), Path("out/table.csv")):
        gone.unlink()
    Path("out").rename("archive")
    command("archive", main=report.main)
    assert Path("archive/table.csv").read_text() == before


def test_a_sweep_of_the_first_format_still_opens(command):
    shutil.copytree(Path(__file__).with_name("format_1"), "old")
    expected = rows("old/table.csv")
    Path("old/table.csv").unlink()
    command("old", main=report.main)
    for line, was in zip(rows("old/table.csv"), expected, strict=True):
        assert float(line["mean"]) == pytest.approx(float(was["mean"]))
    assert "data:image/jpeg" in Path("old/report.html").read_text()


def test_a_config_of_the_first_format_still_runs(command, scan):
    stored = Path(__file__).with_name("format_1") / "arch=A2_full_64,reg=tv" / "config.yaml"
    assert command("--config-name", stored, scan, "out=again").status == 0


def test_a_key_goes_to_the_cells_that_have_it(command, scan):
    arguments = ("-m", scan, "data.slices=0", *QUICK, "reg.tv.weight=0.1,1")
    assert command(*arguments, "reg=none,tv", "out=out").status == 0
    assert set(Plan.load(Path("out")).cells) == {
        "reg=none",
        "reg=tv,reg.tv.weight=0.1",
        "reg=tv,reg.tv.weight=1",
    }
    assert "add reg=tv" in command(*arguments, "reg=none,l2").errors[0]


def test_two_tables_share_their_cells(command):
    toy = ("arch=A2_full_64", "steps=1", "data.size=24", "data.coils=2", "wandb.mode=disabled")
    command("-m", "sweep=table2", *toy, "out=all/table2")
    done = command("-m", "sweep=table4", "reg=none", *toy, "reuse=all", "out=all/table4")
    assert "1 of 1 slice already finished" in done.out
    assert Path("all/table4/arch=A2_full_64,reg=none/result.json").exists()


def test_a_dry_run_lists_the_cells_and_writes_nothing(command, scan):
    done = command("-m", "--dry-run", scan, *QUICK, "reg=none,tv", "steps=20", "out=out")
    assert done.status == 0
    assert "reg=tv    3 slices to fit" in done.out
    assert "In all: 6 fits, about" in done.out
    assert not Path("out").exists()


def test_the_report_stands_alone_names_no_scan_and_keeps_text_as_text(command, user):
    write_scan(Path("Doe_Jane/MRN123456.npy"), slices=2)
    Path("Doe_Jane/MRN654321.npy").write_text("damaged")
    where = Path("Doe_Jane/MRN123456.npy").absolute()
    user.trap(1, f"raise ValueError('MRN123456/0 of {where} MRN123456_0.png <script>')")
    notes = "+note='<b>|$x^$_&','=1'"
    command("-m", "data.path=Doe_Jane", "reg=tripwire", notes, *QUICK, *user.flags, "out=out")
    texts = {
        n: Path("out", n).read_text() for n in ("report.html", "table.md", "table.tex", "table.csv")
    }
    for text in texts.values():
        assert "MRN123456" not in text
        assert "MRN654321" not in text
        assert "Doe_Jane" not in text
    page = texts["report.html"]
    assert "<script>" not in page
    assert "note &lt;b&gt;" in page
    assert page.count('src="') == page.count('src="data:') > 3
    assert "unreadable: 1 file" in page
    assert r"note \<b\>\|\$x^\$\_\&" in texts["table.md"]
    assert r"note $<$b$>$$|$\$x\textasciicircum{}\$\_\&" in texts["table.tex"]


def test_a_scan_with_no_reference_gets_no_invented_score(command, scan):
    np.save("scan.npy", np.load("scan.npy") * (np.arange(24) % 3 != 1))
    assert command("-m", scan, *CLASSICAL, "seed=0,1", "out=out").status == 0
    assert "no fully sampled reference" in Path("out/table.md").read_text()
    assert "PSNR" not in Path("out/table.md").read_text()


@pytest.mark.skipif(not Path("/proc").exists(), reason="looks for processes in /proc")
def test_a_killed_fit_and_a_killed_sweep_resume_to_the_results_of_a_parallel_one(command, user):
    write_scan(Path("scan.npy"), slices=2)
    grid = ("-m", "data.path=scan.npy", "reg=tripwire", "lr=0.01,0.02", *QUICK)
    user.trap(1, "os.kill(os.getpid(), signal.SIGKILL)")  # as the system does, short of memory
    user.trap(4, "time.sleep(600)")
    with start(*grid, "out=series", user=user) as sweep:
        try:
            wait_for(lambda: len(user.fits()) == 4 or sweep.poll() is not None)
        finally:
            sweep.kill()
    wait_for(lambda: not alive(user.fits()[-1]), 30)
    command("series", main=report.main)
    assert [row["state"] for row in psnr_rows("series").values()] == ["failed", "unfinished"]
    assert "lack of memory" in Path("series/report.html").read_text()

    with start(*grid, "out=series", user=user) as sweep:
        assert "2 of 4 slices already finished" in sweep.communicate()[0]
    assert (sweep.returncode, len(user.fits())) == (0, 6)

    parallel = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2", "slices_per_job=1")
    with start(*grid, *parallel, "out=parallel", user=user) as sweep:
        errors = sweep.communicate()[1]
    assert sweep.returncode == 0, errors
    assert len(set(user.fits()[6:])) == 2
    for cell in ("lr=0.01", "lr=0.02"):
        assert np.array_equal(images(f"series/{cell}"), images(f"parallel/{cell}"))
        assert rows(f"series/{cell}/curves.csv") == rows(f"parallel/{cell}/curves.csv")


def test_detached_jobs_write_the_table_after_their_submitter_is_killed(user, scan):
    user.trap(1, "while not (HERE / 'go').exists(): time.sleep(0.05)")
    arguments = ("-m", scan, "data.slices=0", "reg=tripwire", *QUICK, "out=out")
    with start(*arguments, "hydra/launcher=submitit_local", user=user) as sweep:
        try:
            wait_for(lambda: user.fits() or sweep.poll() is not None)
        finally:
            os.kill(sweep.pid, signal.SIGKILL)
            (user.folder / "go").touch()
    wait_for(Path("out/report.html").exists)
    assert psnr_rows("out")["", ""]["state"] == "finished"


def test_a_worker_that_fails_or_dies_gives_its_reason_and_is_replaced(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2])
    share = worker.Share(threads=3)
    with pytest.raises(DipexpError, match="ValueError"):
        worker.call(share, int, "x")
    with pytest.raises(worker.WorkerDiedError, match="status 7"):
        worker.call(share, os._exit, 7)
    with pytest.raises(worker.WorkerStoppedError):
        worker.call(share, sys.exit)
    assert worker.call(share, print, "a user's class may print") is None
    assert worker.call(share, os.getenv, "OMP_NUM_THREADS") == "3"
    worker.stop()


def test_cores_are_shared_out_within_the_users_limit(monkeypatch):
    monkeypatch.setattr(launch, "cpu_count", lambda **_: 16)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    assert [launch.threads_each(workers) for workers in (1, 3, 40)] == [16, 5, 1]
    monkeypatch.setenv("OMP_NUM_THREADS", "8")
    assert [launch.threads_each(workers) for workers in (1, 4)] == [8, 4]


def test_workers_take_the_gpus_in_turn(tmp_path):
    taken = []
    for _ in range(3):
        taken.append((worker.Share(1, ("4", "7"), tmp_path).environment(), worker._seat(tmp_path)))
        worker._seat.cache_clear()  # as in the next worker's process
    assert [env["CUDA_VISIBLE_DEVICES"] for env, _ in taken] == ["4", "7", "4"]
