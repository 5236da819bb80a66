"""Write edge cases for testing a kernel, as JSONL and as a C header.

Between them they expose every known fault that applies. Fill in each line's "observed", or let
the header print the lines, and hand the file to diagnose.
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..api import run
from ..case import Case
from ..case.errors import CaseError
from ..case.layouts import RANKS, layout_at, layouts_at
from ..case.operators import OPERATORS
from ..case.words import printable
from ..diagnosis.suite import suite
from ..export.c_files import suite_header
from ..runtimes import RUNTIMES, TEXTBOOK
from .saving import add_force_argument, save


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("op", type=str.lower, choices=OPERATORS, help="the operator")
    parser.add_argument(
        "--runtime",
        type=str.lower,
        choices=RUNTIMES,
        default=TEXTBOOK,
        help="whose rules the kernel should follow; calls that it refuses are left out "
        "(default: %(default)s)",
    )
    parser.add_argument(
        "--dtype",
        type=str.lower,
        choices=("float32", "float16", "uint8", "int8"),
        default="float32",
        help="default: %(default)s",
    )
    parser.add_argument(
        "--rank", type=int, choices=RANKS, default=2, help="the spatial axes (default: %(default)s)"
    )
    parser.add_argument(
        "--adaptive", action="store_true", help="for a pool that takes an output size, not a kernel"
    )
    parser.add_argument(
        "--layout",
        type=str.upper,
        choices=[layout for rank in RANKS for layout in layouts_at(rank)],
        default="NHWC",
        help="NHWC and NCHW mean channels last and first at any rank (default: %(default)s)",
    )
    parser.add_argument(
        "--output",
        type=Path,
        default=Path(),
        metavar="FOLDER",
        help="where OP_suite.jsonl and OP_suite.h go (default: here)",
    )
    add_force_argument(parser)


def main(arguments: Namespace) -> int:
    try:
        layout = layout_at(arguments.rank, arguments.layout)
    except CaseError:
        raise CaseError(
            f"--layout {arguments.layout} needs --rank {len(arguments.layout) - 2}."
        ) from None
    call = arguments.op, arguments.runtime, arguments.dtype, layout
    edges = suite(*call, arguments.rank, arguments.adaptive)
    lines = "".join(_line(edge.probe.case) for edge in edges)
    files = {
        arguments.output / f"{arguments.op}_suite.jsonl": lines.encode(),
        arguments.output / f"{arguments.op}_suite.h": suite_header(edges).encode(),
    }
    save(files, arguments, make_folder=True)
    exposed = sorted({fault.id for edge in edges for fault in edge.exposes})
    print(f"Wrote {len(edges)} cases to {printable(' and '.join(map(str, files)))}.")
    print(f"They expose {len(exposed)} faults: {', '.join(exposed)}.")
    print('Set each line\'s "observed" to {"shape": [...], "values": [...]}, or let the header')
    print("print the lines, and then run diagnose on that file.")
    return 0


def _line(case: Case) -> str:
    """The case with its right output under `expect`, and `observed` left to be filled in."""
    return json.dumps({**case.to_json(), "expect": run(case).to_json(), "observed": None}) + "\n"
