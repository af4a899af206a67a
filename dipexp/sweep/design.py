"""Sweep files, and a user's grid in the same form. docs/sweeps.md describes the format."""

import shlex
from dataclasses import dataclass, field, replace
from itertools import chain, product
from math import prod
from pathlib import Path
from typing import Any

import yaml

from dipexp.config import hints
from dipexp.config.folders import SWEEPS
from dipexp.config.overrides import Settings, grid, settings
from dipexp.errors import ConfigError
from dipexp.sweep.naming import label, with_arch_name
from dipexp.sweep.plan import Claim, names_label

MOST_CELLS = 10_000

type Axis = dict[str, Settings]
"""The overrides of each row, or of each column, by label."""
type Grid = dict[str, list[str]]


@dataclass(frozen=True)
class Layout:
    """A table before the user's overrides have shaped it."""

    rows: Axis
    columns: Axis
    title: str = ""
    fixed: Settings = field(default_factory=dict)
    scores: list[str] = field(default_factory=lambda: ["psnr", "ssim"])
    curves: list[str] = field(default_factory=lambda: ["masked_psnr", "psnr"])
    baseline: str = ""
    claims: list[Claim] = field(default_factory=list)
    published: dict[tuple[str, str], dict[str, float]] = field(default_factory=dict)

    def own(self, row: str, column: str) -> Settings:
        return self.fixed | self.rows[row] | self.columns[column]


@dataclass(frozen=True)
class Design:
    name: str
    title: str
    layouts: list[Layout]
    paper: str = ""
    protocol: Grid = field(default_factory=dict)


def check_size(cells: int) -> None:
    if cells > MOST_CELLS:
        raise ConfigError(f"That is {cells} cells, and a sweep holds at most {MOST_CELLS}.")


def combinations(values: Grid) -> list[Settings]:
    check_size(prod(map(len, values.values())))
    return [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]


def of_grid(swept: Grid) -> Design:
    """One table: the last of the keys across, and the others down."""
    check_size(prod(map(len, swept.values())))
    keys = list(swept)
    down, across = (keys[:-1], keys[-1:]) if len(keys) > 1 else (keys, [])
    rows, columns = (
        {label(own): own for own in combinations({key: swept[key] for key in side})}
        for side in (down, across)
    )
    title = " by ".join(key.lstrip("+") for key in keys) or "one configuration"
    return Design("", f"Sweep of {title}", [Layout(rows, columns, title)])


def experiments() -> dict[str, Path]:
    """The file of each name that `sweep=` takes."""
    files = sorted(SWEEPS.glob("*.yaml"), key=lambda file: (len(file.stem), file.stem))
    return {name: file for file in files for name in _read(file).get("experiments", [file.stem])}


def of_file(choice: str) -> Design:
    """`choice` is the name of one of the package's sweeps, or the path of a user's own file."""
    if choice.lower().endswith((".yaml", ".yml")):
        file, name = Path(choice), Path(choice).stem
        if not file.is_file():
            raise ConfigError(f"There is no sweep file at {file}.")
    elif choice in (known := experiments()):
        file, name = known[choice], choice
    else:
        raise ConfigError(hints.unknown_option("sweep", choice, list(known)))
    try:
        return _design(name, **_read(file))
    except (TypeError, ValueError, KeyError, AttributeError, yaml.YAMLError) as error:
        cause = " ".join(str(error).split()).rpartition("() ")[2].replace(' in "<byte string>"', "")
        cause = cause.replace("got an unexpected keyword argument", "there is no key")
        raise ConfigError(f"{file} is not a valid sweep file: {cause}") from None


class _TextLoader(yaml.BaseLoader):
    """Keeps a label such as `No` or `0.10` as it is written, and loses none to a repeat."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if key.value in seen:
                raise ValueError(f"line {key.start_mark.line + 1} repeats {key.value!r}")
            seen.add(key.value)
        return super().construct_mapping(node, deep)


def _read(file: Path) -> dict[str, Any]:
    content = yaml.load(file.read_bytes(), _TextLoader)
    if not isinstance(content, dict) or not content.get("tables"):
        raise ValueError("it has no `tables:`")
    return content


def _listed(written: Any) -> list[Any]:
    return written if isinstance(written, list) else [written]


def _words(text: object) -> list[str]:
    if not isinstance(text, str):
        raise ValueError(f"write {text} as one line of overrides, such as reg=tv lr=0.01")
    return shlex.split(text)


def _design(
    name: str,
    /,
    tables: list[dict[str, Any]],
    title: str = "",
    paper: str = "",
    protocol: str = "",
    experiments: dict[str, dict[str, str]] | None = None,
) -> Design:
    if experiments and name not in experiments:
        name = next(iter(experiments))
    mine = experiments[name] if experiments else {}
    layouts = [_layout(name, mine.get("published", ""), **table) for table in _listed(tables)]
    if len({layout.title for layout in layouts}) < len(layouts):
        raise ValueError("each table needs a title of its own")
    overrides = grid(_words(protocol) + _words(mine.get("protocol", "")))
    return Design(name, mine.get("title") or title or name, layouts, paper, overrides)


def _layout(
    experiment: str,
    data_set: str,
    /,
    rows: str | dict[str, str],
    columns: str | dict[str, str] = "",
    fixed: str = "",
    claims: list[dict[str, Any]] | None = None,
    published: dict[str, Any] | None = None,
    **plain: Any,
) -> Layout:
    plain |= {key: _listed(plain[key]) for key in ("scores", "curves") if key in plain}
    layout = Layout(_axis(rows), _axis(columns), fixed=settings(_words(fixed)), **plain)
    figures: dict[tuple[str, str], dict[str, float]] = {}
    for score, lines in (published or {}).get(data_set, {}).items():
        for row, line in zip(layout.rows, lines, strict=True):
            for column, value in zip(layout.columns, line, strict=True):
                figures.setdefault((row, column), {})[score] = float(value)
    if layout.baseline and layout.baseline not in [*layout.rows, *layout.columns]:
        raise ValueError(f"no row or column is labelled {layout.baseline!r}")
    mine = [
        _claim(layout, **claim)
        for claim in _listed(claims or [])
        if experiment in _listed(claim.pop("only", experiment))
    ]
    return replace(layout, claims=mine, published=figures)


def _claim(
    layout: Layout, /, above: list[str], below: list[str], margin: str = "0", **plain: Any
) -> Claim:
    def side(names: list[str]) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name in _listed(names):
            axes = {"row": layout.rows, "column": layout.columns}
            hits = [
                axis for axis, texts in axes.items() if any(names_label(name, t) for t in texts)
            ]
            if not hits:
                raise ValueError(f"no row or column is labelled {name!r}")
            found.setdefault(hits[0], []).append(name)
        return found

    claim = Claim(above=side(above), below=side(below), margin=float(margin), **plain)
    if claim.of not in {"mean", "range"}:
        raise ValueError(f"of: {claim.of} is neither mean nor range")
    return claim


def _axis(written: str | dict[str, str]) -> Axis:
    if isinstance(written, dict):
        return {name: settings(_words(text)) for name, text in written.items()}
    grids = (combinations(grid(_words(text))) for text in _listed(written))
    return {label(with_arch_name(own)): own for own in chain.from_iterable(grids)}
