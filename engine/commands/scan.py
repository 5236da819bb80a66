"""List the convolutions and pools of an ONNX or TFLite model, with their padding hazards.

The model is read, never run. With --fail-on, the exit status is 1 if it has such a hazard, and 3
if it has none but something could not be checked.
"""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from itertools import groupby
from textwrap import fill

from ..case.errors import CaseError
from ..case.words import printable
from ..core.progress import at_most_every
from ..models import wording
from ..models.hazards import SEVERITIES, Hazard
from ..models.inputs import NeedsSize, parse_shapes, parse_size, typed_size
from ..models.opening import scan_model
from ..models.report import Report, hazard_ids
from ..runtimes import RUNTIMES

_STATUS = {"passed": 0, "failed": 1, "incomplete": 3}
_PATIENCE_SECONDS = 1.0
_LONGEST_NAME = 32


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
    progress = at_most_every(_PATIENCE_SECONDS, _tell)
    try:
        report = scan_model(arguments.model, size, shapes, arguments.target, progress)
    except NeedsSize as error:
        example = f"--input-size {typed_size(error.usual)}"
        raise CaseError(f"{error}: give one, as in {example}, or each input's --shape.") from None
    verdict = arguments.fail_on and report.verdict(arguments.fail_on, ignore)
    if arguments.json:
        print(json.dumps(report.to_json(arguments.fail_on, ignore)))
    else:
        print(wording.summary(report), *_table(report), *_details(report, ignore), sep="\n")
        if verdict:
            print(f"\n--fail-on {arguments.fail_on}: {verdict}.")
    return _STATUS[verdict] if verdict else 0


def _tell(share: float, work: str) -> None:
    print(f"{share:4.0%} {work}", file=sys.stderr)


def _table(report: Report) -> Iterator[str]:
    rows = [
        {
            "#": str(layer.number),
            "Name": wording.shortened(layer.name, _LONGEST_NAME),
            **wording.columns(layer),
            "Touched": "?" if touched is None else f"{touched:.0%}",
            "Halo": wording.halo_text(report.tilings[layer]),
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
    orders = dict.fromkeys(",".join(wording.padding_sides(one.layer)) for one in report.findings)
    yield f"\nPadding is {' or '.join(orders)}. Touched: the outputs that depend on any padding."
    yield "Halo: what a tile needs for the model up to there, / the multiple to cut at."


def _details(report: Report, ignore: set[str]) -> Iterator[str]:
    # Many layers share a hazard word for word.
    sharing: dict[Hazard, list[int]] = {hazard: [] for _, hazard in report.failures}
    for layer, hazard in report.flagged:
        sharing.setdefault(hazard, []).append(layer.number)
    for hazard, numbers in sharing.items():
        layers = f" (layer{'s' * (len(numbers) > 1)} {_in_runs(numbers)})" if numbers else ""
        ignored = ", ignored" * (hazard.id in ignore)
        yield f"\n{hazard.severity}: {hazard.title}{layers} [{hazard.id}{ignored}]"
        yield _indented(hazard.reason)
        yield from (_indented(f"{at}. {step}") for at, step in enumerate(hazard.rewrite, 1))
    if report.skipped:
        yield "\nNot analysed:"
        yield from (_indented(f"{node}: {reason}") for node, reason, _ in report.skipped)
    if report.open_inputs:
        yield _indented(f"Give a --shape for {', '.join(report.open_inputs)}.")
    for reason in dict.fromkeys(filter(None, (one.why_not_traced for one in report.findings))):
        yield f"\n{fill(printable(reason), 100)}"
    if report.findings:
        yield f"\n{wording.size_advice(report)}"
    yield fill(printable(wording.tiling_advice(report.tiling)), 100)


def _in_runs(numbers: list[int]) -> str:
    """Four or more in a row are written as a range."""
    runs = groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])
    listed = ([str(number) for _, number in run] for _, run in runs)
    return ", ".join(f"{run[0]} to {run[-1]}" if len(run) > 3 else ", ".join(run) for run in listed)


def _indented(text: str) -> str:
    return fill(printable(text), 100, initial_indent="  ", subsequent_indent="  ")
