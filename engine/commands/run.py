"""Run each case of a file as its runtime would, and print the result."""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from pathlib import Path
from textwrap import fill
from typing import Any

import numpy as np
from pydantic_core import to_json

from ..api import Result, run
from ..case import Case
from ..case.access_case import AccessCase
from ..case.case import to_nhwc
from ..case.errors import CaseError
from ..case.schema import Array, Json, json_value
from ..case.tensor import npy_bytes
from ..case.words import printable
from .case_files import add_case_arguments, cases_of
from .saving import add_force_argument, save
from .terminal import UNUSABLE_INPUT, complain

_MOST_PLANES = 4
_MOST_CELLS_A_SIDE = 16
_MOST_POINTERS = 400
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
            print(("\n" if number > 1 else "") + place + "\n".join(_describe(case, result)))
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


def _describe(case: Case | AccessCase, result: Result) -> Iterator[str]:
    computed = isinstance(case, Case) and case.op != "indirection"
    call = f"{case.op} on {case.runtime}" if computed else case.op
    yield f"{printable(case.name)} ({call})" if case.name else call
    if result.refused or result.undefined:
        yield f"Refused. {result.refused}" if result.refused else f"Undefined. {result.undefined}"
    elif isinstance(case, AccessCase):
        yield from _accesses(result.to_json())
    elif result.output is None:
        yield from _pointers(result._told)
    else:
        yield from _output(case, result.output)
    yield from (f"Note: {note}" for note in result.notes)


def _output(case: Case, output: Array) -> Iterator[str]:
    stored = ", scale {:g}, zero point {}".format(*case.output_quantization)
    stored = stored if case.input.quantized else ""
    yield f"Output {list(output.shape)}, {case.layout}, {output.dtype}{stored}"
    nhwc = to_nhwc(output, case.layout)
    planes = len(nhwc) * nhwc.shape[3]
    for plane in range(min(planes, _MOST_PLANES)):
        image, channel = divmod(plane, nhwc.shape[3])
        if planes > 1:
            yield f"Image {image}, channel {channel}:" if len(nhwc) > 1 else f"Channel {channel}:"
        yield from _grid(nhwc[image, :, :, channel])
    if planes > _MOST_PLANES or max(nhwc.shape[1:3]) > _MOST_CELLS_A_SIDE:
        yield "Only a part is shown; --json and --output give every value."


def _grid(plane: Array) -> Iterator[str]:
    """The corners of a large plane, since that is where padding acts."""

    def shown(size: int) -> list[int | None]:
        if size <= _MOST_CELLS_A_SIDE:
            return list(range(size))
        return [*range(4), None, *range(size - 4, size)]

    spelling = ".7g" if plane.dtype.kind == "f" else "d"
    rows = [
        ["..." if None in (y, x) else format(plane[y, x], spelling) for x in shown(plane.shape[1])]
        for y in shown(len(plane))
    ]
    width = max((len(cell) for row in rows for cell in row), default=0) + 2
    yield from ("".join(cell.rjust(width) for cell in row) for row in rows)


def _pointers(told: Json) -> Iterator[str]:
    steps = "".join(f", {key} {told[key]}" for key in ("step_width", "step_height") if key in told)
    pointers = told["pointers"]
    yield f"Output size {list(told['output_size'])}{steps}"
    yield f"{len(pointers):,} pointers, each y * width + x, or -1 for the zero buffer:"
    listed = " ".join(map(str, pointers[:_MOST_POINTERS]))
    yield fill(listed, 100, initial_indent="  ", subsequent_indent="  ")
    if len(pointers) > _MOST_POINTERS:
        yield "Only a part is shown; --json gives every pointer."


def _accesses(told: Json) -> Iterator[str]:
    window, changed = told["window"], "shrunk" if told["window_changed"] else "unchanged"
    yield f"Window x {window['x']}, y {window['y']} ({changed})"
    for index, access in enumerate(told["accesses"]):
        region = access["valid_region"]
        yield (
            f"Tensor {index}: padding {access['padding']}, needed {access['needed_padding']}, "
            f"valid region of {region['size']} at {region['anchor']}"
        )
