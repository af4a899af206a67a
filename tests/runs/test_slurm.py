"""On a real Slurm. These take minutes, and run only under scripts/with_slurm.sh."""

import os
import subprocess
from pathlib import Path

import pytest
from run_support import QUICK, result, rows, start, wait_for

pytestmark = pytest.mark.skipif(
    "DIPEXP_PRIVATE_SLURM" not in os.environ, reason="needs scripts/with_slurm.sh"
)
SLURM = ("hydra/launcher=slurm", "hydra.launcher.gres=null", "hydra.launcher.cpus_per_task=1")
SWEEP = ("-m", "data.path=scan.npy", "reg=tripwire", *QUICK, *SLURM, "out=out")


def finished():
    table = Path("out/table.csv")
    return table.exists() and {row["state"] for row in rows(table)} == {"finished"}


def queue():
    return subprocess.check_output(["squeue", "--noheader", "--array"], text=True).splitlines()


@pytest.fixture(autouse=True)
def _empty_queue():
    yield
    wait_for(lambda: not queue())


def test_a_cell_is_split_by_slice_and_the_table_appears_without_the_submitter(user, scan):
    with start(*SWEEP, "slices_per_job=2", user=user) as submitter:
        wait_for(lambda: queue() or submitter.poll() is not None)
        submitter.kill()
    assert not user.fits()
    wait_for(finished)
    assert (len(user.fits()), len(set(user.fits()))) == (3, 2)
    assert len(result("out/cell")["slices"]) == 3


@pytest.mark.parametrize("cause", ["pre-emption", "time-out"])
def test_an_interrupted_job_is_requeued_and_resumes(user, scan, cause):
    user.trap(2, "time.sleep(600)")
    limit = ("hydra.launcher.timeout_min=2", "hydra.launcher.signal_delay_s=60")
    with start(*SWEEP, *(limit if cause == "time-out" else ()), user=user) as submitter:
        wait_for(lambda: len(user.fits()) == 2 or submitter.poll() is not None)
        if cause == "pre-emption":
            subprocess.run(["srun", "--partition=urgent", "--exclusive", "true"], check=True)
        errors = submitter.communicate(timeout=400)[1]
    assert submitter.returncode == 0, errors
    assert finished()
    assert len(user.fits()) == 4  # the first slice was not fitted again
    (log,) = Path("out/state/.submitit").glob("*/*_log.out")
    assert log.read_text().count("Starting with JobEnvironment") == 2
