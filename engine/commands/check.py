"""Try a C kernel on many cases, and shrink and diagnose the first that fails.

Write the header with --header, build a program that includes it, and pass that to --exec. The exit
status is 0 if every case agrees, 1 if one fails, and 3 if too few could be checked.
"""

import json
import shlex
from argparse import ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..case import Case
from ..case.errors import CaseError
from ..case.operators import OPERATORS
from ..case.schema import Json
from ..case.words import printable
from ..checking.c_protocol import check_header
from ..checking.mismatch import Mismatch
from ..checking.program import ProgramKernel
from ..checking.run import check
from ..checking.tally import TooFewCases
from ..readers.files import load_json
from ..runtimes import TEXTBOOK
from ..runtimes.textbook import textbook_plan
from .kernel_options import add_kernel_arguments, chosen_layout
from .saving import add_force_argument, save
from .terminal import DIFFERS, INCOMPLETE

_RUN_DEFAULTS: Json = {"runtime": TEXTBOOK, "cases": 300, "seed": 0, "timeout": 5.0}
# These have flags of their own, or no place in the struct.
_NOT_FOR_FIX = {"op", "runtime", "layout", "input", "weights_layout", "pad_value"}


def add_arguments(parser: ArgumentParser) -> None:
    add_kernel_arguments(parser)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--header", type=Path, metavar="FILE", help="write the C header there")
    action.add_argument(
        "--exec", metavar="PROGRAM", help="the program, or a quoted command line that starts it"
    )
    parser.add_argument(
        "--fix",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="keep an option of the case at one value, such as groups=1 or stride=2,1; "
        "may be repeated",
    )
    parser.add_argument("--cases", type=int, help="how many to try (default: 300)")
    parser.add_argument("--seed", type=int, help="another one gives other cases (default: 0)")
    parser.add_argument(
        "--timeout",
        type=float,
        metavar="SECONDS",
        help="a case that takes longer hangs (default: 5)",
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_force_argument(parser)


def main(arguments: Namespace) -> int:
    layout = chosen_layout(arguments)
    if arguments.header:
        return _write_header(arguments, layout)
    if arguments.force:
        raise CaseError("--force has no effect without --header.")
    if arguments.adaptive and not OPERATORS[arguments.op].adaptive:
        raise CaseError(f"--adaptive: there is no adaptive {arguments.op}.")
    given = {key: one for key in _RUN_DEFAULTS if (one := getattr(arguments, key)) is not None}
    runtime, cases, seed, timeout = (_RUN_DEFAULTS | given).values()
    if not 0 < timeout < 10**6:
        raise CaseError("--timeout must be a number of seconds above 0.")
    partial: Json = {
        "op": arguments.op,
        "runtime": runtime,
        "layout": layout,
        **_fixed(arguments.fix),
    }
    # The struct has no field for a pad value, nor one that says that a pool is adaptive.
    partial |= {"input": {"dtype": arguments.dtype}, "pad_value": None}
    if not arguments.adaptive:
        partial.setdefault("output_size", None)
    with TemporaryDirectory(prefix="padscope-") as folder:
        kernel = ProgramKernel(_command(arguments.exec), Path(folder), timeout, arguments.adaptive)
        try:
            told = check(kernel, partial, cases, seed)
            status, text = 0, str(told)
        except Mismatch as error:
            told = {"verdict": "differs", "case": error.case, "diagnosis": error.diagnosis}
            status, text = DIFFERS, str(error)
        except TooFewCases as error:
            told = {"verdict": "incomplete", "summary": str(error)}
            status, text = INCOMPLETE, f"Incomplete. {error}"
    print(json.dumps(told) if arguments.json else text)
    return status


def _write_header(arguments: Namespace, layout: str) -> int:
    for key in (*_RUN_DEFAULTS, "adaptive", "fix", "json"):
        if getattr(arguments, key):
            raise CaseError(f"--{key} has no effect on the header. Pass it with --exec.")
    tensor = {"shape": [1] * len(layout), "dtype": arguments.dtype}
    window = {"weights": tensor} if OPERATORS[arguments.op].weighted else {"kernel": 1}
    case = Case.parse({"op": arguments.op, "layout": layout, "input": tensor, **window})
    header = check_header(textbook_plan(case), printable(arguments.header.name))
    save({arguments.header: header.encode()}, arguments, make_folder=True)
    print(f"Wrote {printable(str(arguments.header))}. The comment at its top shows how to use it.")
    return 0


def _fixed(settings: list[str]) -> Json:
    fixed: Json = {}
    for setting in settings:
        key, _, text = (part.strip() for part in setting.partition("="))
        if key.lower() in _NOT_FOR_FIX:
            raise CaseError(f"--fix cannot set {key}. See --help for what can be chosen.")
        if not text or key.lower() in fixed:
            raise CaseError(f"--fix {setting[:40]}: name each option once, as in groups=1.")
        fixed[key.lower()] = _value(text)
    return fixed


def _value(text: str) -> Any:
    """JSON, in which a list needs no brackets and a word no quotes."""
    for spelling in (text.lower(), f"[{text.lower()}]"):
        with suppress(CaseError):
            return load_json(spelling)
    return None if text.lower() == "none" else text


def _command(text: str) -> list[str]:
    """No shell is involved. A program in this folder needs no `./`."""
    try:
        program, *options = [text] if Path(text).is_file() else shlex.split(text)
        return [str(Path(program).absolute()) if Path(program).is_file() else program, *options]
    except (ValueError, OSError):
        raise CaseError(f"--exec: {text[:40]!r} is no program and no command line.") from None
