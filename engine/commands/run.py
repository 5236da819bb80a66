"""Run each case of a file as its runtime would, and print the result."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from ..case import Case
from ..case.access_case import AccessCase
from ..case.errors import CaseError
from ..case.schema import json_value
from ..case.tensor import npy_bytes
from ..export.result import result_of
from ..export.text.printing import COMMAND_LINE
from ..export.text.run import result_lines
from .case_files import add_case_arguments, cases_of, for_each
from .saving import add_force_argument, save

_NUMBERS_PER_PIECE = 2**13


def add_arguments(parser: ArgumentParser) -> None:
    add_case_arguments(parser, "input", "weights")
    parser.add_argument("--json", action="store_true", help="print one JSON result a line")
    parser.add_argument("--output", metavar="FILE.npy", help="also save the output of one case")
    add_force_argument(parser)


def main(arguments: Namespace) -> int:
    if arguments.force and not arguments.output:
        raise CaseError("--force has no effect without --output.")
    cases = cases_of(arguments)
    if arguments.output and len(cases) > 1:
        raise CaseError(f"--output saves one output, but the file has {len(cases)} cases.")

    def tell(case: Case | AccessCase, heading: str) -> None:
        result = result_of(case)
        if arguments.output:
            if result.output is None:
                why = result.refused or result.undefined or f"{case.op} gives no tensor."
                raise CaseError(f"The case has no output to save as {arguments.output}. {why}")
            saved = npy_bytes(np.ascontiguousarray(result.output))
            save({Path(arguments.output): saved}, arguments)
        if arguments.json:
            sys.stdout.writelines(_json_pieces(result._told))
            print()
        else:
            print(heading + "\n".join(result_lines(case, result._told, COMMAND_LINE)))

    return for_each(cases, arguments, tell)


def _json_pieces(value: Any) -> Iterator[str]:
    """JSON text a piece at a time. Millions of numbers as one Python list would take gigabytes."""
    if isinstance(value, dict):
        yield "{"
        for index, (key, item) in enumerate(value.items()):
            yield f"{', ' if index else ''}{json.dumps(key)}: "
            yield from _json_pieces(item)
        yield "}"
    elif isinstance(value, np.ndarray) and value.size > _NUMBERS_PER_PIECE:
        numbers = value.ravel()
        for start in range(0, len(numbers), _NUMBERS_PER_PIECE):
            listed = to_json(json_value(numbers[start : start + _NUMBERS_PER_PIECE])).decode()
            yield ("," if start else "[") + listed[1:-1]
        yield "]"
    else:
        yield json.dumps(json_value(value))
