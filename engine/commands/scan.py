"""List the convolutions and pools of an ONNX or TFLite model, with their padding hazards.

The model is read, never run. With --fail-on, the exit status is 1 if it has such a hazard, and 3
if it has none but something could not be checked.
"""

import json
from argparse import ArgumentParser, Namespace

from ..case.errors import CaseError
from ..export.text.printing import COMMAND_LINE
from ..export.text.scan import scan_lines
from ..models.hazards import SEVERITIES
from ..models.inputs import NeedsSize, parse_shapes, parse_size, typed_size
from ..models.opening import scan_model
from ..models.report import hazard_ids
from ..runtimes import RUNTIMES
from .terminal import DIFFERS, INCOMPLETE, progress_lines

_STATUSES = {"passed": 0, "failed": DIFFERS, "incomplete": INCOMPLETE}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="an .onnx or .tflite file")
    parser.add_argument("--json", action="store_true", help="print everything as one JSON object")
    parser.add_argument(
        "--input-size",
        metavar="[Dx]HxW",
        help="the input's height and width, such as 224x224 or 224, after its depth if it has one "
        "(default: the model's own)",
    )
    parser.add_argument(
        "--shape",
        metavar="NAME=SIZES",
        action="append",
        default=[],
        help="the whole shape of one input, such as image=1x3x64x96; may be repeated",
    )
    parser.add_argument(
        "--target",
        metavar="RUNTIME",
        type=str.lower,
        help="flag each layer that this runtime refuses or computes otherwise, with its rewrite: "
        + ", ".join(RUNTIMES),
    )
    parser.add_argument(
        "--fail-on",
        choices=SEVERITIES,
        type=str.lower,
        help="exit 1 on a hazard this serious or worse, or else 3 if something was not checked",
    )
    parser.add_argument(
        "--ignore",
        metavar="HAZARD",
        action="append",
        default=[],
        help="the id of a hazard that does not count for --fail-on; may be repeated",
    )


def main(arguments: Namespace) -> int:
    size = None if arguments.input_size is None else parse_size(arguments.input_size)
    shapes, ignore = parse_shapes(arguments.shape), hazard_ids(arguments.ignore)
    progress = progress_lines()
    try:
        report = scan_model(arguments.model, size, shapes, arguments.target, progress)
    except NeedsSize as error:
        example = f"--input-size {typed_size(error.usual)}"
        raise CaseError(f"{error}: give one, as in {example}, or each input's --shape.") from None
    verdict = arguments.fail_on and report.verdict(arguments.fail_on, ignore)
    if arguments.json:
        print(json.dumps(report.to_json(arguments.fail_on, ignore)))
    else:
        print(*scan_lines(report, arguments.fail_on, ignore, COMMAND_LINE), sep="\n")
    return _STATUSES[verdict] if verdict else 0
