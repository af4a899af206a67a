"""A design under the user's overrides: which entries remain, and what each one's cells are.

A key that the design varies picks entries, and a value that it lacks adds some. Any other key
goes to every cell; with several values it repeats the tables, except that seeds are pooled.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product

from dipexp.config.overrides import Settings
from dipexp.errors import ConfigError
from dipexp.sweep.design import Axis, Design, Grid, Layout, combinations
from dipexp.sweep.naming import label, meaning, with_arch_name
from dipexp.sweep.plan import Entry, Table

_NEVER_PICK = {"steps", "seed", "checkpoint", "data.count"}


@dataclass(frozen=True)
class Expansion:
    design: Design
    layouts: list[Layout]
    picks: Grid
    repeats: Grid
    shared: Settings
    """The overrides of every cell, the user's included."""
    forced: Settings
    """Those of the user, which win over a cell's own."""
    varied: set[str]
    """The keys that tell the cells of the whole design apart."""

    def tables(self, cell: Callable[[Settings], str]) -> list[Table]:
        """The tables, given a function from a cell's own overrides to its name."""
        repeats = dict(self.repeats)
        seeds = combinations({"seed": repeats.pop("seed")} if "seed" in repeats else {})
        tables = []
        for extra, layout in product(combinations(repeats), self.layouts):
            entries = []
            for row, column in product(layout.rows, layout.columns):
                own = layout.own(row, column)
                if all(_has(own, key, values) for key, values in self.picks.items()):
                    own = with_arch_name(own) if self.design.name else own
                    names = [cell(own | extra | seed) for seed in seeds]
                    entries.append(
                        Entry(row, column, names, layout.published.get((row, column), {}))
                    )
            if entries:
                title = ", ".join(filter(None, (layout.title, label(extra))))
                rows = [row for row in layout.rows if any(e.row == row for e in entries)]
                columns = [c for c in layout.columns if any(e.column == c for e in entries)]
                shown = (layout.scores, layout.curves, layout.baseline, layout.claims)
                tables.append(Table(title, rows, columns, entries, *shown))
        if not tables:
            typed = " ".join(f"{key}={','.join(values)}" for key, values in self.picks.items())
            raise ConfigError(f"No cell of this sweep has {typed}. --dry-run lists its cells.")
        return tables


def expand(design: Design, typed: Grid, swept: list[str]) -> Expansion:
    """`swept` are the keys to treat as having several values, even where they now have one."""
    layouts = design.layouts
    places = [with_arch_name(own) for own in _places(layouts)]
    varied = {key for own in places for key in own if any(p.get(key) != own[key] for p in places)}
    on_axes = {key for one in layouts for axis in (one.rows, one.columns) for key in _keys(axis)}
    if {"arch.depth", "arch.width"} <= on_axes and design.name:
        on_axes.add("arch")
    picks = {key: values for key, values in typed.items() if key in on_axes - _NEVER_PICK}
    for key, values in picks.items():
        for text in values:
            if not any(_has(own, key, [text]) for own in _places(layouts)):
                layouts = [
                    replace(
                        one,
                        rows=_grown(one.rows, key, text),
                        columns=_grown(one.columns, key, text),
                    )
                    for one in layouts
                ]
    others = {key: values for key, values in (design.protocol | typed).items() if key not in picks}
    repeats = {key: values for key, values in others.items() if len(values) > 1 or key in swept}
    shared = {key: values[0] for key, values in others.items() if key not in repeats}
    forced = {key: text for key, text in shared.items() if key in typed}
    if any("arch" in own for own in places):
        varied |= {"arch.depth", "arch.skips", "arch.width"} & on_axes
    return Expansion(design, layouts, picks, repeats, shared, forced, varied | {*picks, *repeats})


def _places(layouts: list[Layout]) -> list[Settings]:
    return [one.own(*place) for one in layouts for place in product(one.rows, one.columns)]


def _keys(axis: Axis) -> set[str]:
    return {key for own in axis.values() for key in own}


def _has(own: Settings, key: str, values: list[str]) -> bool:
    text = (with_arch_name(own) | own).get(key)
    return text is not None and any(meaning(key, text) == meaning(key, v) for v in values)


def _grown(axis: Axis, key: str, text: str) -> Axis:
    """`axis` with a copy of each entry that sets `key`, set to `text`."""
    grown = dict(axis)
    for own in axis.values():
        if key in own or (key == "arch" and {"arch.depth", "arch.width"} <= own.keys()):
            new = {k: v for k, v in own.items() if not k.startswith(f"{key}.")} | {key: text}
            grown.setdefault(label(with_arch_name(new)), new)
    return grown
