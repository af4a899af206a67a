"""Overrides as text: paths are quoted for the user, and grids are split into their values."""

import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig

from dipexp.errors import ConfigError

type Settings = dict[str, str]
"""Overrides by key, with values in Hydra's grammar. A key keeps its `+` or `~`."""


def is_path(key: str) -> bool:
    """Whether the value of `key` names a file or a folder."""
    return key.endswith(".path") or key.lstrip("+") in {"out", "checkpoint", "reuse", "sweep"}


def holds_path(key: str, value: object) -> bool:
    """Whether a setting is a path: by its key or, in a user's option, since it names a file."""
    if not isinstance(value, str):
        return False
    return is_path(key) or bool(Path(value).suffix and os.path.isfile(value))  # noqa: PTH113


def escape(text: str) -> str:
    """`text` as a config value that reads back unchanged, with `${` meaning nothing."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def quote(path: str | Path) -> str:
    """`path` as the value of an override, whatever characters it holds."""
    return QuotedString(escape(str(path)), Quote.single).with_quotes()


def unquote(text: str) -> str | None:
    """The inverse of `quote`; None for `null`."""
    value = DictConfig({"path": parse(f"path={text}").value()}).path
    return None if value is None else str(value)


def parse(override: str) -> Override:
    try:
        return OverridesParser.create().parse_override(override)
    except HydraException:
        key, _, value = override.partition("=")
        if not re.fullmatch(r"[+~]*[\w./@-]+", key):
            raise ConfigError(f"Cannot read {override!r}: type it as key=value.") from None
        raise ConfigError(
            f"Cannot read the value in {override!r}. Type a list as {key}=[a,b], "
            f'and text with special characters as "{key}={quote(value)}".'
        ) from None


def grid(overrides: Iterable[str], multirun: bool = True) -> dict[str, list[str]]:
    """The values of each key: several where it is swept. The last mention of a key wins."""
    values = {}
    for override in overrides:
        key, equals, text = override.partition("=")
        if not equals and not key.startswith("~"):
            hint = "data.path=" + override if Path(override).exists() else "key=value"
            raise ConfigError(f"{override!r} is not an override: type {hint}, with no spaces.")
        if not equals:
            values[key] = [""]
        elif is_path(key) and (paths := _paths(key, text, multirun)):
            values[key] = [quote(Path(path).expanduser()) for path in paths]
        else:
            values[key] = _values(override, multirun)
    return values


def settings(overrides: Iterable[str]) -> Settings:
    """The one value of each key."""
    return {key: values[0] for key, values in grid(overrides, multirun=False).items()}


def for_the_image(overrides: Sequence[str]) -> list[str]:
    """`overrides` after the defaults of someone who wants an image, and not an experiment."""
    typed = grid(overrides)
    recipe = "auto" if typed.get("task", ["mri"]) == ["mri"] else "paper"
    trained = typed.get("checkpoint", ["null"]) != ["null"]
    return ["mask=none", f"recipe={'supervised' if trained else recipe}", *overrides]


def lines(chosen: Settings) -> list[str]:
    return [key if key[0] == "~" and not v else f"{key}={v}" for key, v in chosen.items()]


def _paths(key: str, text: str, multirun: bool) -> list[str]:
    """The paths that `text` names as typed, or none if it is in Hydra's grammar already."""
    if not text:
        raise ConfigError(f"{key}= is empty: type a path after it.")
    if os.path.exists(text) and text != "null":  # noqa: PTH110 - a long list is no error
        return [text]
    if text in {"null", "???"} or (text[0] in "'\"" and text[-1] == text[0]):
        return []
    return text.split(",") if multirun and key not in {"out", "reuse"} else [text]


def _values(override: str, multirun: bool) -> list[str]:
    parsed = parse(override)
    key, _, text = override.partition("=")
    if not parsed.is_sweep_override():
        return [parsed.get_value_element_as_str()]
    if not multirun:
        both = f". Where a list is meant, type {key}=[{text}]" if "(" not in text else ""
        raise ConfigError(f"{override} gives several values: add -m for a run of each{both}.")
    if not parsed.is_discrete_sweep():
        raise ConfigError(f"{override} is not a list of values: type {key}=a,b or range(a,b).")
    return list(dict.fromkeys(parsed.sweep_string_iterator()))
