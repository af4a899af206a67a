"""From the command line to a plan that agrees with what `out` already holds. Nothing is written."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path

from dipexp.config.overrides import is_path, unquote
from dipexp.errors import ConfigError
from dipexp.runs.digests import digest
from dipexp.runs.folder import RunFolder, refuse_foreign
from dipexp.runs.identity import Identity, is_incidental
from dipexp.sweep.cells import Cells
from dipexp.sweep.design import Grid, of_file, of_grid
from dipexp.sweep.expand import Expansion
from dipexp.sweep.plan import Plan


def prepare(
    typed: Grid, out: Path | None, primary: str, config_dirs: Sequence[str]
) -> tuple[Plan, Cells]:
    """The sweep that `out` will hold, and the cells that this command names."""
    typed = dict(typed)
    choices = typed.pop("sweep", None) or typed.pop("+sweep", None)
    earlier = Plan.load(out) if out else None
    # A key stays an axis when a later command gives it one value, so that cells keep their names.
    swept = [key for key in (earlier.swept if earlier else []) if key in typed]
    swept += [key for key, values in typed.items() if len(values) > 1 and key not in swept]
    if choices is None:
        design = of_grid({key: typed.pop(key) for key in swept if key != "seed"})
    elif len(choices) == 1:
        design = of_file(str(unquote(choices[0])))
    else:
        raise ConfigError("sweep= takes one name. Run each with its own out=; reuse= shares cells.")

    started = _started(out, earlier) if out else {}
    if earlier and started and earlier.name != design.name:
        was = f"sweep={earlier.name}" if earlier.name else "a grid"
        raise ConfigError(f"{out} holds a different experiment: {was}. Choose another out=.")
    expansion = Expansion(design, typed, swept)
    cells = Cells(expansion, primary, config_dirs)
    plan = Plan(
        name=design.name,
        title=design.title,
        paper=design.paper,
        protocol=_public(
            {key: values for key, values in design.protocol.items() if key not in typed}
        ),
        typed=_public({key: values for key, values in typed.items() if key not in expansion.picks}),
        swept=swept,
        cells=cells.all,
        tables=cells.tables,
    )
    if out:
        for name, ready in cells.ready.items():
            RunFolder(out / name).check(ready.identity, ready.cfg.accept_code_change)
    return (_joined(plan, cells, earlier, out, started) if earlier and out else plan), cells


def _started(out: Path, earlier: Plan | None) -> dict[str, Identity]:
    """The cells in `out` that hold results."""
    if earlier is None:
        refuse_foreign(out)
        return {}
    started = {}
    for name in earlier.cells:
        folder = RunFolder(out / name)
        folder.recall_files()
        if (identity := folder.identity()) and folder.finished(identity):
            started[name] = identity
    return started


def _joined(
    plan: Plan, cells: Cells, earlier: Plan, out: Path, started: dict[str, Identity]
) -> Plan:
    """`plan` with the earlier results that it does not name, if they are of the same experiment."""
    planned = {_essence(ready.identity) for ready in cells.ready.values()}
    kept = set()
    for name, identity in started.items():
        if name in cells.errors:
            raise cells.errors[name]
        if name in cells.all:
            if cells.all[name].skipped:
                plan = replace(plan, cells=plan.cells | {name: earlier.cells[name]})
        elif _essence(identity) not in planned:
            if ready := cells.again(earlier.cells[name].own):
                RunFolder(out / name).check(ready.identity, ready.cfg.accept_code_change)
            kept.add(name)
    # An entry pools seeds and nothing else, though its label may now stand for other settings.
    places = plan.places()
    for place, names in earlier.places().items():
        now = [cells.ready[name] for name in places.get(place, []) if name in cells.ready]
        for name, ready in product(sorted(kept.intersection(names)), now):
            seed = started[name].settings["seed"]
            alike = replace(ready.identity, settings=ready.identity.settings | {"seed": seed})
            RunFolder(out / name).check(alike, ready.cfg.accept_code_change)
            if seed == ready.cfg.seed:  # the same cell, from when the data had fewer slices
                kept.discard(name)
    return plan.keeping(earlier, kept)


def _essence(identity: Identity) -> str:
    return digest([identity.settings, identity.slices])


def _public(values: Grid) -> list[str]:
    return [
        f"{key}={'PATH' if is_path(key) or os.sep in ''.join(texts) else ','.join(texts)}"
        for key, texts in values.items()
        if not is_incidental(key)
    ]
