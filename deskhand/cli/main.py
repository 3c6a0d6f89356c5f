"""The `deskhand` command. Each module in deskhand/cli/commands is one subcommand."""

import argparse
import atexit
import gc
import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

from deskhand.cli import commands
from deskhand.domain.errors import DeskhandError


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:  # the process is ours
        _start_and_end_quickly()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # for a terminal that is not UTF-8
    options = _parser().parse_args(arguments)
    try:
        return int(options.run(options) or 0)
    except DeskhandError as error:
        print(f"deskhand: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader has gone, as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def _start_and_end_quickly() -> None:
    # The collector would walk through the imported modules again and again, and twice more at exit.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # The models use every core. NumPy's own threads would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="deskhand", description="An IT and HR help desk agent.")
    parser.add_argument("--version", action="version", version=version("deskhand"))
    parser.add_argument(
        "-C",
        dest="folder",
        metavar="DIR",
        type=Path,
        default=Path(),
        help="the folder with deskhand.toml (default: this one; with none, the sandbox company)",
    )
    subcommands = parser.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        # These modules import their work inside `run`, so that starting any one stays quick.
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        command = subcommands.add_parser(
            found.name, help=module.__doc__, description=module.__doc__
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser
