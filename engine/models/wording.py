"""A report in words, as the command line and the page both put it."""

from ..case.case import OPERATOR_TITLES
from ..case.words import counted, size_text
from .hazards import SEVERITIES
from .layer import Layer
from .scan import Report

NOUNS = {"error": "error", "warning": "warning", "info": "note"}


def shortened(name: str, most: int) -> str:
    """The end of a name tells layers apart; the start is a path that they share."""
    return name if len(name) <= most else f"…{name[1 - most :]}"


def summary(report: Report) -> str:
    counts = report.counts
    found = [
        counted(counts[severity], NOUNS[severity]) for severity in SEVERITIES if counts[severity]
    ]
    size = f" at {size_text(report.input_size)}" if report.input_size else ""
    unchecked = sum(one.unchecked for one in report.skipped)
    return (
        f"{report.format}, {counted(len(report.findings), 'layer')}{size}: "
        f"{', '.join(found) or 'no hazards'}."
    ) + (f" {counted(unchecked, 'more layer')} could not be analysed." if unchecked else "")


def size_advice(report: Report) -> str:
    if not report.uneven:
        return "Every strided layer uses its padding evenly."
    uses = "uses its" if report.uneven == 1 else "use their"
    now = f"{counted(report.uneven, 'strided layer')} {uses} padding unevenly."
    if not report.suggestions:
        return f"{now} No nearby input size mends that."
    sizes = " or ".join(size_text(one.size) for one in report.suggestions)
    left = max(one.uneven for one in report.suggestions)
    if left:
        return f"{now} No size mends all, but {sizes} leaves only {left}."
    return f"{now} At an input of {sizes}, none does."


def columns(layer: Layer) -> dict[str, str]:
    """A layer's row in the table."""
    window, quantization = layer.window, layer.operands.input.quantization
    options = window.options
    depthwise = window.groups == window.channels > 1
    kind = OPERATOR_TITLES[window.op] + " (depthwise)" * depthwise
    steps = [size_text(options["kernel"])]
    for word, pair in (("stride", options["stride"]), ("dilation", options["dilation"])):
        if pair != (1, 1):
            steps.append(f"{word} {pair[0] if pair[0] == pair[1] else size_text(pair)}")
    padding = [",".join(map(str, window.pads))]
    if window.named in ("same_upper", "same_lower"):
        padding.append("SAME")
    if options["ceil_mode"]:
        padding.append("ceil")
    if layer.pad:
        mode = "" if layer.pad.mode == "zeros" else f"{layer.pad.mode} "
        separate = f"{','.join(map(str, window.separate_pads))} by a {mode}pad node"
        padding = [*padding, "and", separate] if padding != ["0,0,0,0"] else [separate]
    stored = ""
    if quantization:
        stored = f" scale {quantization.scale[0]:.3g}, zero {quantization.zero_point[0]}"
    return {
        "Operator": kind,
        "Input": size_text((window.y.size, window.x.size, window.channels)),
        "Output": size_text((window.y.output_size, window.x.output_size, window.output_channels)),
        "Window": " ".join(steps),
        "Padding": " ".join(padding),
        "Type": layer.dtype + stored,
    }
