"""Hydra keeps its state in process-wide singletons. Ours is kept apart from a caller's."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from copy import copy
from functools import cache
from itertools import product
from pathlib import Path
from threading import RLock
from typing import Any

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.config_repository import ConfigRepository
from hydra._internal.config_search_path_impl import ConfigSearchPathImpl
from hydra._internal.sources_registry import SourcesRegistry
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins
from hydra.core.singleton import Singleton
from hydra.core.utils import JobRuntime
from omegaconf import OmegaConf

from dipexp.config.folders import CONF

ARCHITECTURES = {
    f"A{depth}_{skips}_{width}": {"depth": depth, "skips": skips, "width": width}
    for depth, skips, width in product(
        (2, 3, 4, 5, 8), ("zero", "half", "full"), (32, 64, 128, 256)
    )
}
"""The first paper's encoder-decoders, by name."""

_TURN = RLock()


class _Repository(ConfigRepository):
    def __deepcopy__(self, memo: dict[int, Any]) -> "_Repository":
        """Hydra copies this for each config, with every stored option, and changes none."""
        return copy(self)


@contextmanager
def _swapped(instances: dict[type, Any]) -> Iterator[None]:
    theirs, Singleton._instances = Singleton._instances, instances
    try:
        yield
    finally:
        Singleton._instances = theirs


@cache
def _our_singletons() -> dict[type, Any]:
    ours: dict[type, Any] = {Plugins: Plugins.instance()}
    ours[SourcesRegistry] = SourcesRegistry.instance()
    stored = ConfigStore.instance().repo
    family = OmegaConf.to_container(OmegaConf.load(CONF / "arch" / "encoder_decoder.yaml"))
    assert isinstance(family, dict)
    with _swapped(ours):
        version.setbase("1.3")
        JobRuntime.instance().set("name", "dipexp")
        store = ConfigStore.instance()
        store.repo |= {name: stored[name] for name in ("hydra", "_dummy_empty_config_.yaml")}
        for name, shape in ARCHITECTURES.items():
            store.store(group="arch", name=name, node={**family, "name": name, **shape})
    return ours


@contextmanager
def private_hydra(
    config_dirs: Sequence[str | Path] = (), first: Path | None = None
) -> Iterator[ConfigLoaderImpl]:
    """Yield a loader that searches `first`, then the package's options, then `config_dirs`."""
    with _TURN, _swapped(_our_singletons()):
        search = ConfigSearchPathImpl()
        search.append("hydra", "pkg://hydra.conf")
        for folder in filter(None, (first, CONF, *config_dirs)):
            search.append("dipexp", f"file://{Path(folder).absolute()}")
        search.append("schema", "structured://")
        loader = ConfigLoaderImpl(search)
        loader.repository = _Repository(search)
        yield loader
