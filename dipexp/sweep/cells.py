"""Composing a sweep's cells, and finding out which of them can be run."""

from collections.abc import Sequence
from dataclasses import dataclass

from omegaconf import DictConfig

from dipexp.config.compose import finished, load
from dipexp.config.hints import OtherChoiceError
from dipexp.config.overrides import Settings, is_path, unquote
from dipexp.config.plain import plain
from dipexp.errors import DataError, DipexpError
from dipexp.runs.digests import digest
from dipexp.runs.identity import Identity, identify
from dipexp.runs.inputs import Inputs, Survey
from dipexp.sweep.expand import WANTED, Expansion
from dipexp.sweep.naming import folder_name
from dipexp.sweep.plan import Cell


@dataclass(frozen=True)
class Ready:
    """A cell that can be run."""

    cfg: DictConfig
    identity: Identity


class Cells:
    """The cells of an expansion, by name. Each is `ready`, has one of `errors`, or is skipped."""

    def __init__(self, expansion: Expansion, primary: str, config_dirs: Sequence[str]) -> None:
        self._expansion, self._source = expansion, (primary, config_dirs)
        self.all: dict[str, Cell] = {}
        self.ready: dict[str, Ready] = {}
        self.errors: dict[str, DipexpError] = {}
        self._surveys: dict[str, Survey | DataError] = {}
        self._foreign: dict[str, OtherChoiceError] = {}
        self._used: set[str] = set()
        self.tables = expansion.tables(self._add)
        if self.errors and not self.ready:
            raise next(iter(self.errors.values()))
        if not any(cell.skipped for cell in self.all.values()):
            for key in self._foreign.keys() - self._used:
                raise self._foreign[key]

    def again(self, own: Settings) -> Ready | None:
        """An earlier command's cell under this one's overrides, unless it needs more than those."""
        chosen = self._expansion.overrides(own) | own
        return None if WANTED in chosen.values() else self._ready(self._load(chosen)[0])

    def _add(self, own: Settings) -> str:
        chosen = self._expansion.overrides(own)
        if (name := self._name(own, chosen)) in self.all:
            return name
        if missing := [key for key, text in chosen.items() if text == WANTED]:
            self.all[name] = Cell(own, skipped=f"it needs {missing[0]}=PATH")
            return name
        loaded, used = self._load(chosen)
        name = self._name(own, used)
        try:
            self.ready[name], self.all[name] = self._ready(loaded), Cell(own)
        except DipexpError as error:
            if not self.all and self._fails_alike(error):
                raise
            self.errors[name], self.all[name] = error, Cell(own, refused=_public(error, chosen))
        return name

    def _fails_alike(self, error: DipexpError) -> bool:
        """Whether the shared overrides alone bring `error`, so that no cell is worth trying."""
        try:
            self._ready(load(self._expansion.overrides({}), *self._source))
        except DipexpError as shared:
            return str(shared) == str(error)
        return False

    def _name(self, own: Settings, used: Settings) -> str:
        keys = self._expansion.varied & own.keys() & used.keys()
        return folder_name({key: own[key] for key in keys if own[key] != WANTED})

    def _load(self, chosen: Settings) -> tuple[DictConfig, Settings]:
        """The config, and `chosen` less the keys that only other cells have."""
        chosen = dict(chosen)
        while True:
            try:
                cfg = load(chosen, *self._source)
            except OtherChoiceError as error:
                self._foreign[error.key] = error
                del chosen[error.key]
            else:
                self._used |= chosen.keys()
                return cfg, chosen

    def _ready(self, loaded: DictConfig) -> Ready:
        cfg = finished(loaded)
        paths = [cfg[group].get("path") for group in ("mask", "coils")]
        reads = digest([plain(cfg.data), cfg.task.name, paths])
        if reads not in self._surveys:
            try:
                self._surveys[reads] = Inputs(cfg).survey()
            except DataError as error:
                self._surveys[reads] = error
        if isinstance(survey := self._surveys[reads], DataError):
            raise survey
        return Ready(cfg, identify(cfg, survey))


def _public(error: DipexpError, chosen: Settings) -> str:
    """`error` for a report, which names no file."""
    paths = [unquote(text) for key, text in chosen.items() if is_path(key)]
    if isinstance(error, DataError) or any(path and path in str(error) for path in paths):
        return "One of its files cannot be used."
    return str(error)
