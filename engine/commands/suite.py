"""Write edge cases for testing a kernel, as JSONL and as a C header.

Between them they expose every known fault that applies. Save the log that the header prints, or
fill in each line's "observed", and hand the file to diagnose.
"""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..api import suite
from ..case.words import printable
from ..runtimes import TEXTBOOK
from .kernel_options import add_kernel_arguments, chosen_layout
from .saving import add_force_argument, save


def add_arguments(parser: ArgumentParser) -> None:
    add_kernel_arguments(parser)
    parser.add_argument(
        "--output",
        type=Path,
        default=Path(),
        metavar="FOLDER",
        help="where OP_suite.jsonl and OP_suite.h go (default: here)",
    )
    add_force_argument(parser)


def main(arguments: Namespace) -> int:
    made = suite(
        arguments.op,
        dtype=arguments.dtype,
        runtime=arguments.runtime or TEXTBOOK,
        layout=chosen_layout(arguments),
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
