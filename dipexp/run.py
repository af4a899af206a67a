"""The test bench: `python -m dipexp.run [overrides]`, with `-m` for a sweep."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from omegaconf import OmegaConf

from dipexp.config.compose import compose
from dipexp.config.help import options_help
from dipexp.errors import ConfigError
from dipexp.runs.console import one_line_errors

_EXAMPLES = """\
examples:
  python -m dipexp.run arch=A8_full_32 reg=bandlimit data.path=scan.h5
  python -m dipexp.run -m arch=A2_full_64,A8_full_32 reg=none,bandlimit seed=0,1
  python -m dipexp.run -m sweep=table2 data.path=knee_val out=results/table2
  python -m dipexp.run --config-name outputs/RUN/config.yaml
"""


class Parser(argparse.ArgumentParser):
    """The flags of both commands. They are named as Hydra's are."""

    def __init__(self, prog: str, description: str, examples: str) -> None:
        formatter = argparse.RawDescriptionHelpFormatter
        super().__init__(prog, None, description, examples, formatter_class=formatter)

    def add_overrides(self) -> None:
        add = self.add_argument
        add("overrides", nargs="*", metavar="key=value", help="choose an option or set a value")
        add("-m", "--multirun", action="store_true", help="run sweep=NAME, or a grid of key=a,b")
        add("--dry-run", action="store_true", help="with -m: list the cells and estimate the cost")
        add("-c", "--cfg", choices=["job"], help="print the config, and stop")
        add("--resolve", action="store_true", help=argparse.SUPPRESS)
        add("-cd", "--config-dir", action="append", default=[], metavar="DIR",
            help="a folder of your own options, as GROUP/OPTION.yaml")  # fmt: skip
        add("-cn", "--config-name", metavar="FILE", help="start from this config, such as a run's")
        add("-cp", "--config-path", metavar="DIR", help="the folder that holds that config")

    def format_help(self) -> str:
        from dipexp.sweep.design import experiments

        return f"{super().format_help()}\n{options_help(list(experiments()))}"

    def error(self, message: str) -> None:  # type: ignore[override]
        raise ConfigError(f"{message}. See {self.prog} --help.")


def execute(arguments: argparse.Namespace, overrides: Sequence[str]) -> int:
    name, folders = _primary(arguments), arguments.config_dir
    if arguments.multirun:
        from dipexp.sweep.command import multirun

        if arguments.cfg:
            raise ConfigError("--cfg shows one config. With -m, type --dry-run.")
        return multirun(overrides, name, folders, dry_run=arguments.dry_run)
    if arguments.dry_run:
        raise ConfigError("--dry-run needs -m.")
    cfg = compose(overrides, name, folders)
    if arguments.cfg:
        print(OmegaConf.to_yaml(cfg), end="")
        return 0
    from dipexp.runs.single import run

    return run(cfg)


def _primary(arguments: argparse.Namespace) -> str:
    """The package's config, unless the flags name a file."""
    if not (arguments.config_name or arguments.config_path):
        return "config"
    file = (arguments.config_name or "config").removesuffix(".yaml") + ".yaml"
    folders = [arguments.config_path] if arguments.config_path else [*arguments.config_dir, "."]
    places = [Path(folder, file) for folder in folders]
    return str(next(filter(Path.is_file, places), places[-1]))


def main(argv: Sequence[str] | None = None) -> int:
    parser = Parser("python -m dipexp.run", "Run an experiment, or a sweep of them.", _EXAMPLES)
    parser.add_overrides()
    with one_line_errors():
        arguments = parser.parse_intermixed_args(argv)
        return execute(arguments, arguments.overrides)


if __name__ == "__main__":
    sys.exit(main())
