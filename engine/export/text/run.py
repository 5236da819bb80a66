"""The result of a run, in words and small grids."""

from collections.abc import Iterator
from itertools import islice
from math import prod
from textwrap import fill

import numpy as np

from ...case import Case
from ...case.access_case import AccessCase
from ...case.layouts import channels_last
from ...case.schema import Array, Json, json_value
from ...case.words import printable
from .printing import Dialect

_MOST_PLANES = 4
_MOST_CELLS_A_SIDE = 16
_MOST_POINTERS = 400


def result_lines(case: Case | AccessCase, told: Json, dialect: Dialect) -> Iterator[str]:
    """`told` is the result as the case format writes it, but with its arrays still arrays."""
    computed = isinstance(case, Case) and case.op != "indirection"
    call = f"{case.op} on {case.runtime}" if computed else case.op
    yield f"{printable(case.name)} ({call})" if case.name else call
    if "refused" in told:
        yield f"Refused. {told['refused']}"
    elif "undefined" in told:
        yield f"Undefined. {told['undefined']}"
    elif isinstance(case, AccessCase):
        yield from _accesses(json_value(told))
    elif "output" in told:
        yield from _output(case, told["output"]["values"], dialect)
    else:
        yield from _pointers(told, dialect)
    yield from (f"Note: {note}" for note in told.get("notes", ()))


def _output(case: Case, output: Array, dialect: Dialect) -> Iterator[str]:
    stored = ", scale {:g}, zero point {}".format(*case.output_quantization)
    stored = stored if case.input.quantized else ""
    yield f"Output {list(output.shape)}, {case.layout}, {output.dtype}{stored}"
    by_channel = np.moveaxis(channels_last(output, case.layout), -1, 1)
    # A grid shows the last two spatial axes, or the only one. The axes before them get a heading.
    outer = by_channel.shape[: max(case.rank, 2)]
    for index in islice(np.ndindex(outer), _MOST_PLANES):
        if prod(outer) > 1:
            names = ["image"] * (outer[0] > 1) + ["channel"] + ["plane"] * (case.rank == 3)
            numbered = zip(names, index[-len(names) :], strict=True)
            yield ", ".join(f"{name} {number}" for name, number in numbered).capitalize() + ":"
        yield from _grid(np.atleast_2d(by_channel[index]))
    if prod(outer) > _MOST_PLANES or max(by_channel.shape[len(outer) :]) > _MOST_CELLS_A_SIDE:
        yield f"Only a part is shown; {dialect.whole_output} every value."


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


def _pointers(told: Json, dialect: Dialect) -> Iterator[str]:
    steps = "".join(f", {key} {told[key]}" for key in ("step_width", "step_height") if key in told)
    pointers = told["pointers"]
    yield f"Output size {list(told['output_size'])}{steps}"
    yield f"{len(pointers):,} pointers, each y * width + x, or -1 for the zero buffer:"
    listed = " ".join(map(str, pointers[:_MOST_POINTERS]))
    yield fill(listed, 100, initial_indent="  ", subsequent_indent="  ")
    if len(pointers) > _MOST_POINTERS:
        yield f"Only a part is shown; {dialect.whole_result} gives every pointer."


def _accesses(told: Json) -> Iterator[str]:
    window, changed = told["window"], "shrunk" if told["window_changed"] else "unchanged"
    yield f"Window x {window['x']}, y {window['y']} ({changed})"
    for index, access in enumerate(told["accesses"]):
        region = access["valid_region"]
        yield (
            f"Tensor {index}: padding {access['padding']}, needed {access['needed_padding']}, "
            f"valid region of {region['size']} at {region['anchor']}"
        )
