"""See what convolution and pooling kernels really do at the edge of a tensor."""

import os
import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from importlib import import_module

from ..errors import CaseError
from ..version import __version__
from .output import UNUSABLE_INPUT, complain

# Each is a module with a docstring, `add_arguments(parser)` and `main(arguments) -> int`.
COMMANDS = ("serve", "run", "diagnose", "suite", "scan")

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    arguments = _parser(words).parse_args(words)
    try:
        status = arguments.main(arguments)
        sys.stdout.flush()
    except CaseError as error:
        complain(error)
        return UNUSABLE_INPUT
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # or exit flushes again
        return _PIPE_CLOSED
    return status


def _parser(words: list[str]) -> ArgumentParser:
    installed = __name__.startswith("padscope.")
    parser = ArgumentParser("padscope" if installed else "python -m engine", description=__doc__)
    parser.add_argument("--version", action="version", version=f"padscope {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    # A command does not wait for the others' imports.
    for name in [name for name in COMMANDS if [name] == words[:1]] or COMMANDS:
        module = import_module(f".{name}", __name__)
        description = module.__doc__ or ""
        command = commands.add_parser(
            name, help=description.partition("\n")[0], description=description
        )
        module.add_arguments(command)
        command.set_defaults(main=module.main)
    return parser
