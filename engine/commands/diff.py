"""Find the first layer at which a ported model goes wrong, and say why.

Give two models, or one model and the tensors that its port wrote. The exit status is 0 if they are
the same, 1 if they differ, and 3 if no difference was found but something could not be checked.
"""

import json
from argparse import ArgumentParser, Namespace

from ..case.errors import CaseError
from ..export.text.diff import diff_lines
from ..export.text.printing import COMMAND_LINE
from ..models.diff import diff_dumps, diff_models
from ..models.inputs import NeedsSize, parse_size, typed_size
from .terminal import DIFFERS, INCOMPLETE, progress_lines

_STATUSES = {"same": 0, "differs": DIFFERS, "incomplete": INCOMPLETE}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("a", metavar="A", help="the original: an .onnx or .tflite file")
    port = parser.add_mutually_exclusive_group(required=True)
    port.add_argument("b", metavar="B", nargs="?", help="the converted model")
    port.add_argument(
        "--dumps",
        metavar="FOLDER",
        help="the port's tensors, each named for its tensor in A or numbered in the order of "
        "execution",
    )
    parser.add_argument("--json", action="store_true", help="print everything as one JSON object")
    parser.add_argument(
        "--input-size",
        metavar="[Dx]HxW",
        help="the input's size at which to compare, such as 224x224 (default: the models' own)",
    )


def main(arguments: Namespace) -> int:
    size = None if arguments.input_size is None else parse_size(arguments.input_size)
    progress = progress_lines()
    try:
        if arguments.dumps is None:
            found = diff_models(arguments.a, arguments.b, size, progress)
        else:
            found = diff_dumps(arguments.a, arguments.dumps, size, progress)
    except NeedsSize as error:
        raise CaseError(
            f"{error}: give one, as in --input-size {typed_size(error.usual)}."
        ) from None
    lines = [json.dumps(found.to_json())] if arguments.json else diff_lines(found, COMMAND_LINE)
    print(*lines, sep="\n")
    return _STATUSES[found.verdict]
