"""Write edge cases for testing a kernel, as JSONL and as a C header.

Between them they expose every known fault that applies. Fill in each line's "observed", or let
the header print the lines, and hand the file to diagnose.
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..case.case import OPERATORS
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
        "--layout", type=str.upper, choices=("NHWC", "NCHW"), default="NHWC", help="default: NHWC"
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
    edges = suite(arguments.op, arguments.runtime, arguments.dtype, arguments.layout)
    lines = "".join(json.dumps(edge.to_json()) + "\n" for edge in edges)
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
