"""Composing every cell, and checking it against what `out` already holds. Nothing is written."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from omegaconf import DictConfig

from dipexp.config.compose import finished, load
from dipexp.config.hints import OtherChoiceError
from dipexp.config.overrides import Settings, is_path, unquote
from dipexp.config.plain import plain
from dipexp.errors import ConfigError, DataError, DipexpError
from dipexp.runs.digests import digest
from dipexp.runs.folder import RunFolder
from dipexp.runs.identity import Identity, identify, is_incidental
from dipexp.runs.inputs import Inputs, Survey
from dipexp.sweep.design import Design, Grid, of_file, of_grid
from dipexp.sweep.expand import expand
from dipexp.sweep.naming import folder_name
from dipexp.sweep.plan import Cell, Plan

MOST_CELLS = 10_000


@dataclass(frozen=True)
class Ready:
    """A cell that can be run."""

    cfg: DictConfig
    identity: Identity


class Preparation:
    """`plan` is the sweep that `out` will hold; `ready` are the cells that this command runs."""

    def __init__(
        self, typed: Grid, out: Path | None, primary: str, config_dirs: Sequence[str]
    ) -> None:
        self._source = (primary, config_dirs)
        self.ready: dict[str, Ready] = {}
        self.errors: dict[str, DipexpError] = {}
        self._cells: dict[str, Cell] = {}
        self._surveys: dict[str, Survey | DataError] = {}
        self._unused: dict[str, OtherChoiceError] = {}
        self._used: set[str] = set()

        earlier = Plan.load(out) if out else None
        if out and earlier:
            for name in earlier.cells:
                RunFolder(out / name).recall_files()
        self.plan = self._plan(dict(typed), earlier)
        if out:
            self._check(out, earlier)

    def _plan(self, typed: Grid, earlier: Plan | None) -> Plan:
        choices = typed.pop("sweep", None) or typed.pop("+sweep", None)
        known = earlier.swept if earlier else []
        swept = [
            k for k in dict.fromkeys([*known, *typed]) if len(typed.get(k, "")) > (k not in known)
        ]
        if choices is None:
            design = of_grid({key: typed[key] for key in swept if key != "seed"})
            rest = {
                key: values for key, values in typed.items() if key == "seed" or key not in swept
            }
        else:
            design, rest = _chosen_design(choices), typed
        self._expansion = expansion = expand(design, rest, swept)
        if (
            size := sum(len(e.cells) for t in expansion.tables(str) for e in t.entries)
        ) > MOST_CELLS:
            raise ConfigError(f"That is {size} cells, and a sweep holds at most {MOST_CELLS}.")
        tables = expansion.tables(self._add)
        if not self.ready and self.errors:
            raise next(iter(self.errors.values()))
        for key in self._unused.keys() - self._used:
            raise self._unused[key]
        shown = {key: values for key, values in typed.items() if key not in expansion.picks}
        protocol = {key: values for key, values in design.protocol.items() if key not in typed}
        described = (_public(protocol), _public(shown), swept)
        return Plan(design.name, design.title, design.paper, *described, self._cells, tables)

    def _overrides(self, own: Settings) -> Settings:
        shared, forced = self._expansion.shared, self._expansion.forced
        chosen = shared | own | forced
        wanting = any(
            "checkpoint" in o.own(r, c)
            for o in self._expansion.layouts
            for r in o.rows
            for c in o.columns
        )
        if wanting and "checkpoint" not in own:
            chosen.pop("checkpoint", None)
        return chosen

    def _load(self, chosen: Settings) -> tuple[DictConfig, Settings]:
        """The config, and `chosen` less the keys that only other cells have."""
        chosen = dict(chosen)
        while True:
            try:
                cfg = load(chosen, *self._source)
            except OtherChoiceError as error:
                self._unused[error.key] = error
                del chosen[error.key]
            else:
                self._used |= chosen.keys()
                return cfg, chosen

    def _add(self, own: Settings) -> str:
        def name_by(keys: Settings) -> str:
            return folder_name(
                {k: v for k, v in own.items() if k in self._expansion.varied and k in keys}
            )

        chosen = self._overrides(own)
        if (name := name_by(own)) in self._cells:
            return name
        if missing := [key for key, text in chosen.items() if text == "???"]:
            self._cells[name] = Cell(own, skipped=f"it needs {missing[0]}=PATH")
            return name
        cfg, used = self._load(chosen)
        name = name_by(used)
        try:
            self.ready[name] = self._ready(cfg)
            self._cells[name] = Cell(own)
        except DipexpError as error:
            self.errors[name] = error
            public = "An input cannot be read." if isinstance(error, DataError) else str(error)
            self._cells[name] = Cell(own, refused=public)
        return name

    def _ready(self, loaded: DictConfig) -> Ready:
        cfg = finished(loaded)
        tree = plain(cfg)
        reads = digest(
            [tree["data"], tree["task"]["name"], *(tree[g].get("path") for g in ("mask", "coils"))]
        )
        if reads not in self._surveys:
            try:
                self._surveys[reads] = Inputs(cfg).survey()
            except DataError as error:
                self._surveys[reads] = error
        if isinstance(survey := self._surveys[reads], DataError):
            raise survey
        return Ready(cfg, identify(cfg, survey))

    def _check(self, out: Path, earlier: Plan | None) -> None:
        """Refuse another experiment, and keep the earlier cells that this command does not name."""
        if earlier is None:
            taken = [
                n
                for n in ("result.json", "config.yaml", "table.md", "table.csv", "report.html")
                if (out / n).exists()
            ]
            if taken:
                raise ConfigError(
                    f"{out} holds {taken[0]}, which is not this sweep's. Choose another out=."
                )
        started = [name for name in (earlier.cells if earlier else ()) if _has_results(out / name)]
        if earlier and started and earlier.name != self.plan.name:
            was = f"sweep={earlier.name}" if earlier.name else "a grid"
            raise ConfigError(f"{out} holds a different experiment: {was}. Choose another out=.")
        for name, ready in self.ready.items():
            RunFolder(out / name).check(ready.identity, ready.cfg.accept_code_change)
        if earlier is None:
            return
        for name in self.errors.keys() & set(started):
            raise self.errors[name]
        planned = {_essence(ready.identity) for ready in self.ready.values()}
        kept = set()
        for name in started:
            folder, own = RunFolder(out / name), earlier.cells[name].own
            if name in self._cells or _essence(folder.identity()) in planned:
                continue
            chosen = self._overrides(own) | own
            if "???" not in chosen.values():
                ready = self._ready(self._load(chosen)[0])
                folder.check(ready.identity, ready.cfg.accept_code_change)
            kept.add(name)
        self.plan = self.plan.keeping(earlier, kept)


def _chosen_design(choices: list[str]) -> Design:
    if len(choices) > 1:
        raise ConfigError("sweep= takes one name. Run each with its own out=; reuse= shares cells.")
    return of_file(str(unquote(choices[0])))


def _public(values: Grid) -> list[str]:
    return [
        f"{key}={'PATH' if is_path(key) else ','.join(texts)}"
        for key, texts in values.items()
        if not is_incidental(key)
    ]


def _has_results(path: Path) -> bool:
    identity = RunFolder(path).identity()
    return bool(identity and RunFolder(path).finished(identity))


def _essence(identity: Identity | None) -> str:
    return digest([identity.settings, identity.slices] if identity else None)
