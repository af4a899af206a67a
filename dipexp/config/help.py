"""The part of `--help` that comes from the YAML files."""

import textwrap

from dipexp.config.folders import CONF
from dipexp.config.hints import listing
from dipexp.config.private_hydra import private_hydra


def options_help(sweeps: list[str]) -> str:
    with private_hydra() as loader:
        groups = sorted(set(loader.list_groups("")) - {"hydra"})
        choices = {
            group: loader.repository.get_group_options(group)
            for group in [*groups, "hydra/launcher"]
        }
    rows = [
        textwrap.fill(f"  {group + '=':17}{listing(options)}", 96, subsequent_indent=" " * 19)
        for group, options in (choices | {"sweep": sweeps}).items()
        if len(options) > 1
    ]
    values = (CONF / "config.yaml").read_text(encoding="utf-8").partition("\n\n")[2]
    heading = "\nvalues (--cfg job shows those of the chosen options too, such as data.path):"
    return "\n".join(["choices:", *rows, heading, textwrap.indent(values, "  ")])
