"""Each slice's own random numbers."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch


def seed(run_seed: int, name: str, purpose: str) -> int:
    """A seed that depends on the run's, on its purpose and on the slice's place in its scan.

    The scan's name plays no part, so that renaming or converting a file changes nothing.
    """
    identity = zlib.crc32(f"{name.rpartition('/')[2]}/{purpose}".encode())
    return int(np.random.SeedSequence([run_seed, identity]).generate_state(1)[0])


def generator(
    run_seed: int, name: str, purpose: str, device: torch.device | str = "cpu"
) -> torch.Generator:
    return torch.Generator(device).manual_seed(seed(run_seed, name, purpose))


@contextmanager
def globally(run_seed: int, name: str, purpose: str) -> Iterator[None]:
    """Seed torch's own CPU generator, from which layers draw their weights, and then restore it."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed(run_seed, name, purpose))
        yield
