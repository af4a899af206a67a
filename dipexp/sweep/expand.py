"""A design under the user's overrides: which entries remain, and what each one's cells are.

A key that the design varies picks entries, and a value that it lacks adds some. Any other key
goes to every cell; with several values it repeats the tables, except that seeds are pooled.
"""

from collections.abc import Callable
from dataclasses import replace
from itertools import product
from math import prod

from dipexp.config.overrides import Settings
from dipexp.errors import ConfigError
from dipexp.sweep.design import Axis, Design, Grid, Layout, check_size, combinations
from dipexp.sweep.naming import SHAPE, label, meaning, with_arch_name
from dipexp.sweep.plan import Entry, Table

WANTED = "???"
"""The value of a key that a cell needs from the user, and that other cells must not get."""
_NEVER_PICK = {"steps", "seed", "data.count"}


class Expansion:
    def __init__(self, design: Design, typed: Grid, swept: list[str]) -> None:
        """`swept` are the keys to treat as having several values, even where they now have one."""
        self._names_arch = bool(design.name) and "arch" not in design.protocol
        places = _places(design.layouts)
        self._wanted = {key for own in places for key, text in own.items() if text == WANTED}
        on_axes = {
            key
            for layout in design.layouts
            for own in (*layout.rows.values(), *layout.columns.values())
            for key in own
        } - self._wanted
        if self._names_arch and any(with_arch_name(own) != own for own in places):
            on_axes.add("arch")
        self.picks = {key: typed[key] for key in typed if key in on_axes - _NEVER_PICK}
        self._layouts = design.layouts
        for key, values in self.picks.items():
            for text in values:
                self._grow(key, text)

        others = {
            k: values for k, values in (design.protocol | typed).items() if k not in self.picks
        }
        self._repeats = {k: values for k, values in others.items() if len(values) > 1 or k in swept}
        self._shared = {k: values[0] for k, values in others.items() if k not in self._repeats}
        self._forced = {key: text for key, text in self._shared.items() if key in typed}
        fixed = [set(layout.fixed.items()) for layout in design.layouts]
        by_table = {key for key, _ in set.union(*fixed) - set.intersection(*fixed)}
        self.varied = on_axes | by_table | {*self._repeats} | {"arch"}
        """The keys that tell cells apart."""
        check_size(len(places) * prod(map(len, self._repeats.values())))

    def overrides(self, own: Settings) -> Settings:
        """All the overrides of a cell. The user's win over its own, and those over the protocol."""
        chosen = self._given(self._shared, own) | own | self._given(self._forced, own)
        # Shortening a sweep must not start to fit a network that it applies as it is.
        return chosen | {"steps": "0"} if own.get("steps") == "0" else chosen

    def tables(self, cell: Callable[[Settings], str]) -> list[Table]:
        """The tables, given a function from a cell's own overrides to its name."""
        repeats = {key: values for key, values in self._repeats.items() if key != "seed"}
        pairs = product(combinations(repeats), self._layouts)
        tables = [table for pair in pairs if (table := self._table(*pair, cell)).entries]
        if not tables:
            typed = " ".join(f"{key}={','.join(values)}" for key, values in self.picks.items())
            raise ConfigError(f"No cell of this sweep has {typed}. --dry-run lists its cells.")
        return tables

    def _table(self, extra: Settings, layout: Layout, cell: Callable[[Settings], str]) -> Table:
        seeds = combinations(
            {key: values for key, values in self._repeats.items() if key == "seed"}
        )
        entries = []
        for place in product(layout.rows, layout.columns):
            own = layout.own(*place)
            if all(_has(own, key, values) for key, values in self.picks.items()):
                own = (with_arch_name(own) if self._names_arch else own) | self._given(extra, own)
                names = [cell(own | seed) for seed in seeds]
                entries.append(Entry(*place, names, layout.published.get(place, {})))
        return Table(
            title=", ".join(filter(None, (layout.title, label(extra)))),
            rows=[row for row in layout.rows if any(e.row == row for e in entries)],
            columns=[
                column for column in layout.columns if any(e.column == column for e in entries)
            ],
            entries=entries,
            scores=layout.scores,
            curves=layout.curves,
            baseline=layout.baseline,
            claims=layout.claims,
        )

    def _given(self, chosen: Settings, own: Settings) -> Settings:
        return {key: text for key, text in chosen.items() if key in own or key not in self._wanted}

    def _grow(self, key: str, text: str) -> None:
        if not any(_has(own, key, [text]) for own in _places(self._layouts)):
            self._layouts = [
                replace(
                    one, rows=_grown(one.rows, key, text), columns=_grown(one.columns, key, text)
                )
                for one in self._layouts
            ]


def _places(layouts: list[Layout]) -> list[Settings]:
    return [one.own(*place) for one in layouts for place in product(one.rows, one.columns)]


def _has(own: Settings, key: str, values: list[str]) -> bool:
    text = (with_arch_name(own) | own).get(key)
    return text is not None and any(meaning(key, text) == meaning(key, v) for v in values)


def _grown(axis: Axis, key: str, text: str) -> Axis:
    """`axis` with a copy of each entry that sets `key`, set to `text`."""
    grown = dict(axis)
    for own in axis.values():
        if key in own or (key == "arch" and own.keys() >= set(SHAPE)):
            new = {k: v for k, v in own.items() if not k.startswith(f"{key}.")} | {key: text}
            grown.setdefault(label(with_arch_name(new)), new)
    return grown
