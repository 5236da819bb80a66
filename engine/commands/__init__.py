"""See what convolution and pooling kernels really do at the edge of a tensor."""

import sys
from argparse import Action, ArgumentError, ArgumentParser, Namespace
from collections.abc import Sequence
from importlib import import_module
from typing import Any, NoReturn

from ..case.errors import CaseError
from ..case.words import printable
from ..version import __version__
from .terminal import UNUSABLE_INPUT, OutputLost, complain, guarded_streams

# Each is a module with a docstring, `add_arguments(parser)` and `main(arguments) -> int`.
COMMANDS = ("serve", "run", "compare", "diagnose", "suite", "check", "scan", "diff", "site")

_INTERRUPTED, _PIPE_CLOSED = 130, 141  # as a shell reports SIGINT and SIGPIPE


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    with guarded_streams():
        try:
            return _carry_out(words)
        except (CaseError, OutputLost) as error:
            if isinstance(error, OutputLost) and error.reader_left:
                return _PIPE_CLOSED
            complain(error)
            return UNUSABLE_INPUT
        except KeyboardInterrupt:
            return _INTERRUPTED


def _carry_out(words: list[str]) -> int:
    try:
        arguments = _parser(words).parse_args(words)
        return arguments.main(arguments)
    finally:
        sys.stdout.flush()  # also after --help, and while a failure can still be reported


class _Parser(ArgumentParser):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self.register("action", None, _OneValue)

    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


class _OneValue(Action):
    """Stores an option's value. An empty one, or one that a later one hides, would do nothing."""

    def __call__(
        self, parser: ArgumentParser, arguments: Namespace, value: Any, flag: str | None = None
    ) -> None:
        if value == "":
            raise ArgumentError(self, "is empty")
        if vars(arguments).setdefault("given", {}).setdefault(self.dest, str(value)) != str(value):
            raise ArgumentError(self, "is given twice, with different values")
        setattr(arguments, self.dest, value)


def _parser(words: list[str]) -> ArgumentParser:
    installed = __name__.startswith("padscope.")
    parser = _Parser("padscope" if installed else "python -m engine", description=__doc__)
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
