"""Toy scans, a user's own regularizer that can be told to go wrong, and readers of results."""

import csv
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import h5py
import numpy as np

QUICK = ["steps=3", "log_every=2", "arch.width=4", "precision=float32", "wandb.mode=disabled"]
CLASSICAL = ["recipe=zero_filled", "wandb.mode=disabled"]

TRIPWIRE = '''
import os, signal, time
from pathlib import Path

from dipexp.regularizers import Regularizer

HERE = Path(__file__).parent


class Tripwire(Regularizer):
    """Counts fits in fits.log. A file named after a fit's number holds what that fit does."""

    def __init__(self, broken=False):
        super().__init__()
        self.broken = broken

    def attach(self, network):
        with (HERE / "fits.log").open("a") as log:
            print(os.getpid(), file=log)
        trap = HERE / str(len((HERE / "fits.log").read_text().split()))
        self.action = trap.read_text() if trap.exists() else ""

    def penalty(self, network, x):
        exec("raise MemoryError" if self.broken else self.action)
        return 0.0
'''


class UserCode:
    """A folder with a user's module and its option, `reg=tripwire`."""

    def __init__(self, folder):
        self.folder = folder
        self.name = f"own_{folder.parent.name}"  # modules stay imported from test to test
        self.module = folder / f"{self.name}.py"
        (folder / "reg").mkdir(parents=True)
        self.module.write_text(TRIPWIRE)
        option = f"tripwire:\n  _target_: {self.name}.Tripwire\n  broken: false\n"
        (folder / "reg" / "tripwire.yaml").write_text(option)
        self.flags = ["--config-dir", str(folder)]

    def trap(self, fit, action):
        (self.folder / str(fit)).write_text(action)

    def fits(self):
        log = self.folder / "fits.log"
        return [int(pid) for pid in log.read_text().split()] if log.exists() else []


def write_scan(path, slices=1, seed=0, size=24):
    rng = np.random.default_rng(seed)
    y, x = np.mgrid[-1 : 1 : size * 1j, -1 : 1 : size * 1j]
    radii = rng.uniform(0.3, 0.7, (slices, 1, 1, 1))
    coils = (x**2 + y**2 < radii) * np.stack([1.5 + x, 1.5 + 1j * y])
    coils = coils + 0.01 * rng.standard_normal(coils.shape)
    kspace = np.fft.fftshift(np.fft.fft2(np.fft.ifftshift(coils, (2, 3)), norm="ortho"), (2, 3))
    path.parent.mkdir(parents=True, exist_ok=True)
    np.save(path, kspace.astype(np.complex64))
    return np.linalg.norm(coils, axis=1)


def images(out, stem="scan"):
    with h5py.File(Path(out) / "reconstructions" / f"{stem}.h5") as file:
        return file["reconstruction"][:]


def result(out):
    return json.loads((Path(out) / "result.json").read_text())


def rows(path):
    with Path(path).open(newline="") as file:
        return list(csv.DictReader(file))


def start(*arguments, user=None, **options):
    """The real command, in a process of its own and on one thread."""
    paths = [str(Path(__file__).parents[2]), *([str(user.folder)] if user else [])]
    env = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": os.pathsep.join(paths)}
    return subprocess.Popen(
        [sys.executable, "-m", "dipexp.run", *arguments, *(user.flags if user else [])],
        env=env,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        **options,
    )


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)
