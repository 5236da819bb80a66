"""The case file that a command takes, and the tensor files that replace parts of its cases."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from functools import cache

from ..case import Case, limits
from ..case.access_case import AccessCase
from ..case.errors import CaseError
from ..case.layouts import RANKS, layout_at
from ..case.schema import Json
from ..case.weight_orders import OHWI, weight_order
from ..case.words import printable
from ..readers.cases import read_cases
from ..readers.files import read_file
from ..readers.tensors import CHOICES, Ambiguous, Reading, read_input, read_observed, read_weights
from .terminal import UNUSABLE_INPUT, complain

_TENSORS = ("input", "weights", "observed")


def add_case_arguments(parser: ArgumentParser, *tensors: str) -> None:
    """FILE, and for each of "input", "weights" and "observed" a flag and its answering flags."""
    parser.add_argument(
        "file", metavar="FILE", help="a JSON case, a list of them, or one a line; - reads stdin"
    )
    for key in tensors:
        group = parser.add_argument_group(f"{key} tensor")
        group.add_argument(
            f"--{key}",
            metavar="TENSOR",
            help=f"a file in place of each case's {key}: .npy, .npz, .safetensors, .pb, .bin, "
            "CSV, JSON, a picture, a C array, a log, or a print from a library or debugger",
        )
        for choice, meaning in CHOICES.items():
            group.add_argument(f"--{key}-{choice}", metavar=choice.upper(), help=meaning)


def cases_of(
    arguments: Namespace, data: bytes | None = None
) -> list[Case | AccessCase | CaseError]:
    """The file's cases with the tensors given. What was assumed goes to standard error.

    Pass the file's `data` if it has been read already, since standard input comes only once.
    """
    for key in _TENSORS:
        for choice in _answers(arguments, key):
            if getattr(arguments, key) is None:
                raise CaseError(f"--{key}-{choice} describes a file, so it needs --{key} too.")
    data = read_file(arguments.file, limits.TEXT_BYTES) if data is None else data
    files = {
        key: read_file(path, limits.TENSOR_BYTES)
        for key in _TENSORS
        if (path := getattr(arguments, key, None)) is not None
    }

    @cache
    def tell(note: str) -> None:
        print(f"note: {printable(note)}", file=sys.stderr)

    def read(key: str, reader: Callable[..., Reading], *context: object, **stated: str) -> Reading:
        path, answers = getattr(arguments, key), _answers(arguments, key)
        try:
            reading = reader(files[key], path, *context, stated | answers)
        except Ambiguous as error:
            flags = " or ".join(f"--{key}-{error.key} {_quoted(one)}" for one in error.options)
            raise CaseError(f"{path}: {error.question} Answer with {flags}.") from None
        except CaseError as error:
            raise CaseError(f"{path}: {error}") from None
        for choice in answers:
            if choice not in reading.settings:
                raise CaseError(
                    f"{path}: --{key}-{choice} has no effect on this file. Leave it out."
                )
        for sentence in reading.assumed:
            tell(f"{path}: {sentence}")
        return reading

    def with_tensors(given: Json) -> Json:
        case = _lowered(given)
        rank = _rank(case)
        try:
            layout = layout_at(rank, str(case.get("layout") or "NHWC"))
        except CaseError as error:
            raise CaseError(f"layout: {error}") from None
        if "weights" in files:
            like = _lowered(case.get("weights"))
            # The reading is in OHWI order, so the case must not reorder it again.
            order = case.pop("weights_layout", None)
            stated = {} if order is None else {"layout": weight_order(str(order), rank)}
            like = _in_ohwi(like, stated["layout"]) if stated else like
            case["weights"] = read("weights", read_weights, like, layout, **stated).tensor
        if "input" in files:
            like = _lowered(case.get("input"))
            reading = read("input", read_input, like, layout)
            case["input"] = reading.in_layout(layout).tensor
        if "observed" in files:
            intended = Case.parse(case | {"observed": None})
            case["observed"] = read("observed", read_observed, intended).tensor
        return case

    return read_cases(data, with_tensors if files else dict)


def for_each(
    cases: Sequence[Case | AccessCase | CaseError],
    arguments: Namespace,
    tell: Callable[[Case | AccessCase, str], None],
) -> int:
    """Call `tell(case, heading)`. A case that cannot be used sets the exit status, and no more."""
    status = 0
    for number, case in enumerate(cases, 1):
        place = f"Case {number}: " * (len(cases) > 1)
        try:
            if isinstance(case, CaseError):
                raise case
            tell(case, "\n" * (number > 1) + place)
        except CaseError as error:
            status = UNUSABLE_INPUT
            # An error from reading the file names its own line.
            complain(error if error is case else CaseError(f"{place}{error}"))
            if arguments.json:
                print(json.dumps({"error": str(error)}))
    return status


def _rank(case: Json) -> int:
    """The number of spatial axes of a case, which may leave its input to a file."""
    shapes = [_lowered(case.get(key)).get("shape") for key in ("input", "weights")]
    options = [case.get(key) for key in ("kernel", "output_size", "stride", "dilation")]
    ranks = [
        *(len(shape) - 2 for shape in shapes if isinstance(shape, list)),
        *(len(option) for option in options if isinstance(option, list)),
        len(str(case.get("layout") or "").strip()) - 2,
    ]
    return next((rank for rank in ranks if rank in RANKS), 2)


def tensor_flags(arguments: Namespace) -> list[str]:
    """The flags given that name or describe a tensor file."""
    files = [f"--{key}" for key in _TENSORS if getattr(arguments, key, None)]
    return files + [f"--{key}-{choice}" for key in _TENSORS for choice in _answers(arguments, key)]


def _answers(arguments: Namespace, key: str) -> dict[str, str]:
    given = {choice: getattr(arguments, f"{key}_{choice}", None) for choice in CHOICES}
    return {choice: answer for choice, answer in given.items() if answer}


def _in_ohwi(weights: Json, order: str) -> Json:
    shape = weights.get("shape")
    if not isinstance(shape, list) or len(shape) != len(order):
        return weights
    own = weight_order(OHWI, len(order) - 2)
    return weights | {"shape": [shape[order.replace("1", "I").index(axis)] for axis in own]}


def _lowered(fields: object) -> Json:
    items = fields.items() if isinstance(fields, dict) else ()
    return {key.strip().lower(): value for key, value in items}


def _quoted(answer: str) -> str:
    return f'"{answer}"' if " " in answer else answer
