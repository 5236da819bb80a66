"""Run each case of a file as its runtime would, and print the result."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pydantic_core import to_json

from ..api import run
from ..case.errors import CaseError
from ..case.schema import json_value
from ..case.tensor import npy_bytes
from ..export.text.printing import COMMAND_LINE
from ..export.text.run import result_lines
from .case_files import add_case_arguments, cases_of
from .saving import add_force_argument, save
from .terminal import UNUSABLE_INPUT, complain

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
    status = 0
    for number, case in enumerate(cases, 1):
        place = f"Case {number}: " if len(cases) > 1 else ""
        try:
            if isinstance(case, CaseError):
                place = ""  # it names its own line
                raise case
            result = run(case)
            if arguments.output and result.output is not None:
                saved = npy_bytes(np.ascontiguousarray(result.output))
                save({Path(arguments.output): saved}, arguments)
        except CaseError as error:
            status = UNUSABLE_INPUT
            complain(CaseError(f"{place}{error}"))
            if arguments.json:
                print(json.dumps({"error": str(error)}))
            continue
        if arguments.json:
            for piece in _json_pieces(result._told):
                print(piece, end="")
            print()
        else:
            lines = result_lines(case, result._told, COMMAND_LINE)
            print(("\n" if number > 1 else "") + place + "\n".join(lines))
        if arguments.output and result.output is None:
            raise CaseError(f"The case has no output to save as {arguments.output}.")
    return status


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
