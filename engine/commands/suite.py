"""Write edge cases for testing a kernel, as JSONL and as a C header.

Between them they expose every known fault that applies. Save the log that the header prints, or
fill in each line's "observed", and hand the file to diagnose.
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..api import suite
from ..case.errors import CaseError
from ..case.layouts import RANKS, layout_at, layouts_at
from ..case.operators import OPERATORS
from ..case.words import printable
from ..diagnosis.suite.cases import SUITE_DTYPES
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
        choices=SUITE_DTYPES,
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


def chosen_layout(arguments: Namespace) -> str:
    """What --layout means at --rank."""
    try:
        return layout_at(arguments.rank, arguments.layout)
    except CaseError:
        raise CaseError(
            f"--layout {arguments.layout} needs --rank {len(arguments.layout) - 2}."
        ) from None


def main(arguments: Namespace) -> int:
    layout = chosen_layout(arguments)
    made = suite(
        arguments.op,
        dtype=arguments.dtype,
        runtime=arguments.runtime,
        layout=layout,
        rank=arguments.rank,
        adaptive=arguments.adaptive,
    )
    lines = "".join(json.dumps(case) + "\n" for case in made["cases"])
    files = {
        arguments.output / f"{arguments.op}_suite.jsonl": lines.encode(),
        arguments.output / f"{arguments.op}_suite.h": made["header"].encode(),
    }
    save(files, arguments, make_folder=True)
    print(f"Wrote {len(made['cases'])} cases to {printable(' and '.join(map(str, files)))}.")
    print(f"They expose {len(made['exposes'])} faults: {', '.join(made['exposes'])}.")
    print("Run the loop at the top of the header and save what it prints, or set each line's")
    print('"observed" to {"shape": [...], "values": [...]}. Then run diagnose on that file.')
    return 0
