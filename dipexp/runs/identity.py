"""What makes two runs the same experiment: their settings, their data and their code."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from pathlib import Path
from typing import Any

from omegaconf import DictConfig

from dipexp.config.overrides import holds_path
from dipexp.config.plain import flatten, plain
from dipexp.data.export import check_formats
from dipexp.errors import DataError
from dipexp.runs import code
from dipexp.runs.digests import digest, file_digest
from dipexp.runs.inputs import Inputs, Survey, split

# Where and how a run is carried out. The files behind these paths count through the slices.
_INCIDENTAL = {
    *("out", "reuse", "accept_code_change", "export", "wandb"),
    *("device", "together", "slices_per_job"),
    *("data.path", "mask.path", "coils.path"),
}
_SELECTION = {"data.slices", "data.count", "data.acquisition", "data.draw_seed"}


@dataclass(frozen=True)
class Identity:
    settings: dict[str, Any]
    """The config under dotted keys, with a file's digest in place of its path."""
    code: dict[str, str]
    slices: dict[str, str]
    """By name and in the run's order: a digest of each slice's file, with the mask and maps."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Why each of the other files gave no slices."""
    stamps: dict[str, str] = field(default_factory=dict)
    """The part of `KNOWN_FILES` that concerns this run."""

    @cached_property
    def method(self) -> str:
        """A digest of what is done to each slice, whichever slices are chosen."""
        return digest({k: v for k, v in self.settings.items() if k not in _SELECTION})

    @cached_property
    def before(self) -> dict[str, str]:
        """The slice that each slice starts from, under `warm_start`."""
        pairs = pairwise(self.slices if self.settings.get("warm_start") else ())
        return {name: earlier for earlier, name in pairs if split(name)[0] == split(earlier)[0]}

    @cached_property
    def keys(self) -> dict[str, str]:
        """For each slice, a digest of all that its result depends on but the code."""
        keys: dict[str, str] = {}
        for name, content in self.slices.items():
            start = [keys[self.before[name]]] if name in self.before else []
            keys[name] = digest([self.method, name, content, *start])
        return keys

    def differences(self, earlier: "Identity") -> Iterator[str]:
        """How the settings and the data differ from `earlier`. Further slices are welcome."""
        for key in sorted(self.settings.keys() | earlier.settings.keys()):
            was, now = (side.settings.get(key, "not set") for side in (earlier, self))
            if was != now:
                yield f"{key} was {was} and is now {now}"
        for name, content in earlier.slices.items():
            if name not in self.slices:
                yield f"slice {name} is no longer in the data"
            elif self.slices[name] != content:
                yield f"the file, mask or maps of slice {name} changed"

    def changed_code(self, earlier: dict[str, str]) -> list[str]:
        names = self.code.keys() | earlier.keys()
        return sorted(name for name in names if self.code.get(name) != earlier.get(name))


def identify(cfg: DictConfig, survey: Survey | None = None) -> Identity:
    """The identity of `cfg`, whose data is read unless its `survey` is given."""
    check_formats(cfg.export, cfg.task.name)
    settings = settings_of(cfg)
    return Identity(settings, code_of(settings), *(survey or Inputs(cfg).survey()))


def is_incidental(key: str) -> bool:
    return key in _INCIDENTAL or key.partition(".")[0] in _INCIDENTAL


def settings_of(cfg: DictConfig) -> dict[str, Any]:
    leaves = flatten(plain(cfg))
    settings = {}
    for key, value in leaves.items():
        group, _, leaf = key.rpartition(".")
        is_label = leaf == "name" and f"{group}._target_" in leaves
        if is_label or is_incidental(key):
            continue
        if holds_path(key, value):
            path = Path(value).expanduser().absolute()
            if key == "checkpoint" and not path.is_file():
                raise DataError(f"There is no checkpoint at {value}.")
            value = f"a file with digest {file_digest(path)}" if path.is_file() else str(path)
        settings[key] = value
    return settings


def code_of(settings: dict[str, Any]) -> dict[str, str]:
    def targets(key: str, value: Any) -> Iterator[str]:
        if key.endswith("_target_"):
            yield value
        elif isinstance(value, dict):
            for name, item in value.items():
                yield from targets(str(name), item)
        elif isinstance(value, list):
            for item in value:
                yield from targets("", item)

    return code.fingerprints(targets("", settings))
