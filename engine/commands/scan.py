"""List the convolutions and pools of an ONNX or TFLite model, with their padding hazards.

The model is read, never run. With --fail-on, the exit status is 1 if it has such a hazard.
"""

import json
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from textwrap import fill

from ..case import limits
from ..case.errors import CaseError
from ..case.words import printable
from ..models import wording
from ..models.hazards import SEVERITIES
from ..models.inputs import NeedsSize, parse_size
from ..models.scan import Report, scan
from ..readers.files import read_file
from ..readers.models import read_model

_LONGEST_NAME = 32


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="an .onnx or .tflite file")
    parser.add_argument("--json", action="store_true", help="print everything as one JSON object")
    parser.add_argument(
        "--input-size",
        metavar="HxW",
        help="the input's height and width, such as 224x224 or 224 (default: the model's own)",
    )
    parser.add_argument(
        "--fail-on",
        choices=SEVERITIES,
        type=str.lower,
        help="exit 1 on a hazard this serious or worse; a layer not analysed counts as a warning",
    )


def main(arguments: Namespace) -> int:
    size = None if arguments.input_size is None else parse_size(arguments.input_size)
    try:
        report = scan(read_model(read_file(arguments.model, limits.MODEL_BYTES)), size)
    except NeedsSize as error:
        raise CaseError(f"{error}: give one, as in --input-size 224x224.") from None
    if arguments.json:
        print(json.dumps(report.to_json()))
    else:
        print(wording.summary(report), *_table(report), *_details(report), sep="\n")
    return int(bool(arguments.fail_on) and report.fails(arguments.fail_on))


def _table(report: Report) -> Iterator[str]:
    rows = [
        {
            "#": str(layer.number),
            "Name": wording.shortened(layer.name, _LONGEST_NAME),
            **wording.columns(layer),
            "Touched": f"{touched:.0%}",
            "Hazard": hazards[0].severity if hazards else "",
        }
        for layer, hazards, touched in report.findings
    ]
    if not rows:
        return
    widths = {key: max(len(key), *(len(row[key]) for row in rows)) for key in rows[0]}
    yield ""
    for row in ({key: key for key in widths}, *rows):
        yield "  ".join(row[key].ljust(width) for key, width in widths.items()).rstrip()
    yield "\nPadding is top,left,bottom,right. Touched: the outputs that depend on any padding."


def _details(report: Report) -> Iterator[str]:
    # Many layers share a hazard word for word.
    sharing: dict[tuple[str, str], list[str]] = {}
    for layer, hazard in report.flagged:
        heading = f"{hazard.severity}: {hazard.title}"
        sharing.setdefault((heading, hazard.reason), []).append(str(layer.number))
    for (heading, reason), numbers in sharing.items():
        yield f"\n{heading} (layer{'s' * (len(numbers) > 1)} {', '.join(numbers)})"
        yield _indented(reason)
    if report.skipped:
        yield "\nNot analysed:"
        yield from (_indented(f"{node}: {reason}") for node, reason, _ in report.skipped)
    if report.findings:
        yield f"\n{wording.size_advice(report)}"


def _indented(text: str) -> str:
    return fill(printable(text), 100, initial_indent="  ", subsequent_indent="  ")
