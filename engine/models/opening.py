"""From what a user hands over, on the command line or in Python, to a finished scan."""

from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from typing import Any

from ..case import limits
from ..case.errors import CaseError
from ..core.progress import Progress, silent
from ..readers.files import read_file
from ..readers.models import read_model
from ..readers.models.graph import Graph
from .hazards import SEVERITIES, Severity
from .inputs import NeedsSize, chosen_size, find_picture, parse_shape, parse_size, with_shapes
from .planes import Size
from .report import Report, hazard_ids
from .scan import scan


def open_model(model: object) -> Graph:
    """From a path, a file's bytes, or an `onnx.ModelProto`."""
    if isinstance(model, str | PathLike):
        return read_model(read_file(model, limits.MODEL_BYTES))
    if isinstance(model, bytes | bytearray | memoryview):
        return read_model(bytes(model))
    if hasattr(model, "SerializeToString"):
        return read_model(model.SerializeToString())
    raise CaseError(
        f"A model is a path, a file's bytes or an onnx.ModelProto, not {type(model).__name__}."
    )


def scan_model(
    model: object,
    input_size: Size | None,
    shapes: Mapping[str, Sequence[int]],
    target: str | None,
    progress: Progress = silent,
) -> Report:
    graph = with_shapes(open_model(model), shapes)
    if input_size and shapes and (picture := find_picture(graph)):
        is_shaped = not shapes.keys().isdisjoint(("", graph.title(picture.name)))
        if is_shaped and chosen_size(picture, input_size) != picture.size:
            raise CaseError(
                "The input size and that input's shape disagree. Give only one of them."
            )
    report = scan(graph, input_size, progress, target)
    report.sizes.suggestions(progress)
    return report


def scan_from_python(
    model: object,
    input_size: Any,
    shapes: Mapping[str, Any],
    target: str | None,
    fail_on: str | None,
    ignore: Collection[str],
) -> tuple[Report, Severity | None, set[str]]:
    """The report, and `fail_on` and `ignore` as it takes them. Sizes may be numbers or text."""
    severity = next((one for one in SEVERITIES if one == fail_on), None)
    if fail_on is not None and not severity:
        raise CaseError(f"fail_on must be one of {', '.join(SEVERITIES)}.")
    ignored = hazard_ids([ignore] if isinstance(ignore, str) else ignore)
    size = None if input_size is None else parse_size(typed_sizes(input_size))
    parsed = {name: parse_shape(typed_sizes(one), f"{name}={one}") for name, one in shapes.items()}
    try:
        return scan_model(model, size, parsed, target), severity, ignored
    except NeedsSize as error:
        raise CaseError(f"{error}: give one, as in input_size={error.usual}, or shapes.") from None


def typed_sizes(sizes: Any) -> str:
    is_listed = isinstance(sizes, Collection) and not isinstance(sizes, str)
    return "x".join(map(str, sizes)) if is_listed else str(sizes)
