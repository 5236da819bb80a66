"""The case file that a command takes, and the tensor files that replace parts of its cases."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from functools import cache

from .. import limits
from ..access_case import AccessCase
from ..case import Case
from ..errors import CaseError
from ..readers.cases import read_cases
from ..readers.files import read_file
from ..readers.tensors import CHOICES, Ambiguous, Reading, read_input, read_observed, read_weights
from ..schema import Json
from ..words import printable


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
            help=f"a file in place of each case's {key}: .npy, .npz, .bin, CSV, JSON, a picture, "
            "a C array, printf rows, or a NumPy, PyTorch or TensorFlow print",
        )
        for choice, meaning in CHOICES.items():
            group.add_argument(f"--{key}-{choice}", metavar=choice.upper(), help=meaning)


def cases_of(arguments: Namespace) -> list[Case | AccessCase | CaseError]:
    """The file's cases with the tensors given. What was assumed goes to standard error."""
    data = read_file(arguments.file, limits.TEXT_BYTES)
    files = {
        key: read_file(path, limits.TENSOR_BYTES)
        for key in ("input", "weights", "observed")
        if (path := getattr(arguments, key, None)) is not None
    }

    @cache
    def tell(note: str) -> None:
        print(f"note: {printable(note)}", file=sys.stderr)

    def read(key: str, reader: Callable[..., Reading], *context: object) -> Reading:
        path = getattr(arguments, key)
        answers = {choice: getattr(arguments, f"{key}_{choice}") for choice in CHOICES}
        try:
            reading = reader(files[key], path, *context, {k: v for k, v in answers.items() if v})
        except Ambiguous as error:
            flags = " or ".join(f"--{key}-{error.key} {_quoted(one)}" for one in error.options)
            raise CaseError(f"{path}: {error.question} Answer with {flags}.") from None
        except CaseError as error:
            raise CaseError(f"{path}: {error}") from None
        for sentence in reading.assumed:
            tell(f"{path}: {sentence}")
        return reading

    def with_tensors(given: Json) -> Json:
        case = _lowered(given)
        layout = "NCHW" if str(case.get("layout")).strip().upper() == "NCHW" else "NHWC"
        if "weights" in files:
            like = _lowered(case.get("weights"))
            case["weights"] = read("weights", read_weights, like, layout).tensor
        if "input" in files:
            like = _lowered(case.get("input"))
            reading = read("input", read_input, like, layout)
            case["input"] = reading.in_layout("NCHW" if layout == "NCHW" else "NHWC").tensor
        if "observed" in files:
            intended = Case.parse(case | {"observed": None})
            case["observed"] = read("observed", read_observed, intended).tensor
        return case

    return read_cases(data, with_tensors if files else dict)


def _lowered(fields: object) -> Json:
    items = fields.items() if isinstance(fields, dict) else ()
    return {key.strip().lower(): value for key, value in items}


def _quoted(answer: str) -> str:
    return f'"{answer}"' if " " in answer else answer
