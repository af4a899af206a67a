"""Handing jobs to one of Hydra's launchers."""

import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from joblib import cpu_count, effective_n_jobs
from omegaconf import DictConfig

from dipexp.config.compose import load
from dipexp.config.overrides import Settings, quote
from dipexp.config.private_hydra import private_hydra
from dipexp.errors import ConfigError
from dipexp.runs.tracking import Label
from dipexp.sweep.job import Job, Runner
from dipexp.sweep.worker import Share

# Hydra only starts the jobs: it keeps no logs or configs of its own.
_QUIET = {
    "hydra/hydra_logging": "none",
    "hydra/job_logging": "none",
    "hydra.output_subdir": "null",
    "hydra.sweep.subdir": ".",
}


class Launcher:
    def __init__(self, chosen: Settings, config_dirs: Sequence[str]) -> None:
        """`chosen` are the user's overrides of `hydra`, which are checked at once."""
        if "hydra.sweep.dir" in chosen:
            raise ConfigError("Name the output folder with out=.")
        self._chosen = _QUIET | chosen
        self._dirs = [Path(folder).absolute() for folder in config_dirs]
        self._settings = load(self._chosen, None, self._dirs).hydra.launcher
        self.kind: str = self._settings._target_.rpartition(".")[2]

    @property
    def detached(self) -> bool:
        """Whether the jobs go on without this process."""
        return self.kind not in {"BasicLauncher", "JoblibLauncher"}

    def launch(self, out: Path, jobs: list[Job], labels: dict[str, Label], device: str) -> None:
        cfg = load(self._chosen | {"hydra.sweep.dir": quote(out / "state")}, None, self._dirs)
        with tempfile.TemporaryDirectory() as seats:
            share = self._share(cfg.hydra.launcher, len(jobs), device, Path(seats))
            runner = Runner(out, jobs, labels, share, None if self.detached else os.getpid())
            if self.kind == "BasicLauncher":  # Hydra's own would compose each job once more.
                for job in jobs:
                    runner.run(job)
                return
            with private_hydra(self._dirs) as loader:
                context = HydraContext(loader, Callbacks(cfg))
                launcher = Plugins.instance().instantiate_launcher(context, runner, cfg)
                launcher.launch([[f"+job={number}"] for number in range(len(jobs))], 0)

    def _share(self, settings: DictConfig, jobs: int, device: str, seats: Path) -> Share:
        if self.kind == "SlurmLauncher":
            return Share(settings.cpus_per_task)
        if self.kind not in {"JoblibLauncher", "LocalLauncher"}:
            return Share()
        gpus = visible_gpus() if device in {"auto", "cuda"} else ()
        workers = jobs  # submitit's local executor starts all at once
        if self.kind == "JoblibLauncher":
            wanted = len(gpus) if gpus and settings.n_jobs == -1 else settings.n_jobs
            if wanted == 0:
                raise ConfigError("hydra.launcher.n_jobs=0 would run nothing: type 1 or more.")
            workers = settings.n_jobs = min(effective_n_jobs(wanted), jobs)
            settings.batch_size = "1"  # a batch of long jobs would leave other workers idle
        return Share(threads_each(workers), gpus, seats)


def threads_each(workers: int) -> int:
    """An equal share of the cores, and no more than the user's own limit."""
    limit = os.environ.get("OMP_NUM_THREADS", "")
    share = cpu_count(only_physical_cores=True) // workers
    return max(1, min(share, int(limit)) if limit.isdigit() else share)


def visible_gpus() -> tuple[str, ...]:
    import torch

    count = torch.cuda.device_count()
    named = os.environ.get("CUDA_VISIBLE_DEVICES")
    return tuple(named.split(",")[:count] if named else map(str, range(count)))
