"""Kinds of value that a setting may take."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from dipexp.errors import ConfigError


class Rule(NamedTuple):
    accepts: Callable[[Any], bool]
    description: str

    def check(self, key: str, value: Any) -> Any:
        """`value`, if the setting `key` may take it."""
        if self.accepts(value):
            return value
        shown = repr(value) if isinstance(value, str) and not value.isidentifier() else value
        raise ConfigError(f"{key}={shown} is not valid. It takes {self.description}.")


def whole(least: int, most: float = math.inf) -> Rule:
    limits = f"from {least} to {most}" if most < math.inf else f"of at least {least}"
    return Rule(lambda v: type(v) is int and least <= v <= most, f"a whole number {limits}")


def number(accepts: Callable[[float], bool], description: str) -> Rule:
    return Rule(lambda v: type(v) in (int, float) and math.isfinite(v) and accepts(v), description)


def one_of(*values: Any) -> Rule:
    words = ", ".join("null" if v is None else str(v).lower() for v in values)
    return Rule(lambda v: any(v == x and type(v) is type(x) for x in values), words)


def either(a: Rule, b: Rule) -> Rule:
    return Rule(lambda v: a.accepts(v) or b.accepts(v), f"{a.description}, or {b.description}")


FLAG, NULL = one_of(True, False), one_of(None)
