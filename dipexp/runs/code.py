"""Fingerprints of the code that makes a result: the package's, and a user's own classes."""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.metadata import version
from importlib.util import find_spec, resolve_name
from pathlib import Path

from dipexp.errors import ConfigError
from dipexp.runs.digests import file_digest

_PACKAGE = Path(__file__).resolve().parents[1]
# These choose, store and show results, and cannot change one: a config counts by its values.
_BYSTANDERS = {
    *("config", "runs", "sweep", "reporting"),
    *("api", "benchmark", "cli", "dashboard", "inspect", "report", "run", "train"),
}


def fingerprints(targets: Iterable[str]) -> dict[str, str]:
    """A digest for each source file behind a config whose `_target_` values are `targets`."""
    found = dict(_package())
    for target in targets:
        if target.partition(".")[0] not in {"dipexp", "torch", *sys.stdlib_module_names}:
            found |= _users_own(target)
    return found


@cache
def _package() -> dict[str, str]:
    files = (path.relative_to(_PACKAGE) for path in sorted(_PACKAGE.rglob("*.py")))
    digests = {
        f"dipexp/{file.as_posix()}": file_digest(_PACKAGE / file)
        for file in files
        if file.parts[0].removesuffix(".py") not in _BYSTANDERS
    }
    return digests | {"torch": version("torch").partition("+")[0]}


def _users_own(target: str) -> dict[str, str]:
    """The target's module and all that it imports, short of other installed libraries."""
    own = target.partition(".")[0]
    if not _source(own)[0]:
        raise ConfigError(
            f"Cannot import {own} for _target_: {target}. "
            "Run from the folder that holds it, or add that folder to PYTHONPATH."
        )
    digests: dict[str, str] = {}
    seen, waiting = set(), [target]
    while waiting:
        name = waiting.pop()
        top = name.partition(".")[0]
        if name in seen or not name or (top != own and _is_library(top)):
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])
        if file := _source(name)[1]:
            digests[name] = file_digest(file)
            waiting.extend(_imports(name, file))
    return digests


def _is_library(top: str) -> bool:
    if top == "dipexp" or top in sys.stdlib_module_names:
        return True
    exists, file = _source(top)
    return not exists or bool(file and {"site-packages", "dist-packages"} & set(file.parts))


def _source(module: str) -> tuple[bool, Path | None]:
    """Whether `module` exists, and its file if it has one."""
    parent = module.rpartition(".")[0]
    try:
        # Only a package has submodules, and asking a plain module for one would run it.
        if parent and not ((above := find_spec(parent)) and above.submodule_search_locations):
            return False, None
        spec = find_spec(module)
    except (ImportError, ValueError):
        return module in sys.modules, None
    return bool(spec), Path(spec.origin) if spec and spec.origin and spec.has_location else None


def _imports(module: str, file: Path) -> Iterator[str]:
    if file.suffix != ".py":
        return
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    try:
        tree = ast.parse(file.read_bytes())
    except SyntaxError as error:
        raise ConfigError(f"{file}, line {error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{base}.{alias.name}" for alias in node.names)
