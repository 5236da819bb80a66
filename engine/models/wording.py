"""A report in words, as the command line and the page both put it."""

from ..case.layouts import Pads, side_names
from ..case.words import counted, size_text
from .hazards import SEVERITIES
from .layer import Layer
from .planes import Size
from .report import Report
from .tiling import Tiling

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
    gaps = not_checked(report)
    nothing = "no hazards in what was checked" if gaps else "no hazards"
    layers = counted(len(report.findings), "layer")
    return " ".join([f"{report.format}, {layers}{size}: {', '.join(found) or nothing}.", *gaps])


def not_checked(report: Report) -> list[str]:
    """A sentence for each way in which the scan falls short of the whole model."""
    unchecked = sum(one.unchecked for one in report.skipped)
    partly = sum(any(hazard.unchecked for hazard in one.hazards) for one in report.findings)
    return [
        *[f"{counted(partly, 'layer')} could be checked only in part."] * bool(partly),
        *[f"{counted(unchecked, 'more node')} could not be analysed."] * bool(unchecked),
    ]


def tiling_advice(tiling: Tiling) -> str:
    if not (tiling.multiple and tiling.halo):
        return tiling.reason
    several = len(tiling.outputs) > 1
    crops = ", ".join(
        tiling.sides_text(tiling.crop(output)) + f" of '{shortened(output.name, 32)}'" * several
        for output in tiling.outputs
    )
    if stream := tiling.stream:
        return (
            f"To stream it, cut the input at multiples of {tiling.multiple[tiling.cut_axes[0]]}, "
            f"with a history of {stream[0]} and a lookahead of {stream[1]}. "
            f"Of a chunk's output, drop {crops}."
        )
    return (
        f"To tile it, cut the input at multiples of {size_text(tiling.multiple)}, with a halo of "
        f"{tiling.sides_text(tiling.halo)}. Of a tile's output, drop {crops}."
    )


def halo_text(tiling: Tiling) -> str:
    """For a column: one number, or one a side, and the multiple that it goes with."""
    if not (tiling.multiple and tiling.halo):
        return "-"
    multiple = [tiling.multiple[axis] for axis in tiling.cut_axes]
    halo, steps = (
        str(one[0]) if len(set(one)) == 1 else between.join(map(str, one))
        for one, between in ((tiling.stream or tiling.halo, ","), (multiple, "×"))
    )
    return f"{halo} /{steps}"


def tiling_columns(tiling: Tiling) -> dict[str, str]:
    """A layer's row in the table of tiles. Where the sides differ, they are ordered as padding."""
    if not (tiling.multiple and tiling.halo):
        return {"Multiple": "", "Halo": "none", "Crop": "", "Note": tiling.reason}
    axes, rank = tiling.cut_axes, len(tiling.multiple)

    def sides(pads: Pads) -> str:
        cut = [pads[end + axis] for end in (0, rank) for axis in axes]
        return ", ".join(map(str, cut if len(set(cut)) > 1 else cut[:1]))

    return {
        "Multiple": size_text(tiling.multiple[axis] for axis in axes),
        "Halo": sides(tiling.halo),
        "Crop": sides(tiling.crop(tiling.outputs[0])),
        "Note": "",
    }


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


def padding_sides(layer: Layer) -> tuple[str, ...]:
    """The order of the numbers in its "Padding" column."""
    return side_names(layer.window.listed.geometry.rank)


def columns(layer: Layer) -> dict[str, str]:
    """A layer's row in the table."""
    window, quantization = layer.window.listed, layer.operands.input.quantization
    options = window.options
    depthwise = window.groups == window.channels > 1
    kind = window.operator.title + " (depthwise)" * depthwise
    steps = [size_text(options["kernel"])]
    for option in ("stride", "dilation"):
        values = options[option]
        if max(values) > 1:
            steps.append(f"{option} {values[0] if len(set(values)) == 1 else size_text(values)}")
    fixed = layer.has_fixed_padding or not layer.unsized
    padding = [",".join(map(str, window.pads)) if fixed else "?"]
    if window.named in ("same_upper", "same_lower"):
        padding.append("SAME")
    if options["ceil_mode"]:
        padding.append("ceil")
    if layer.pad:
        mode = "" if layer.pad.mode == "zeros" else f"{layer.pad.mode} "
        separate = f"{','.join(map(str, window.separate_pads))} by a {mode}pad node"
        has_own = any(window.pads) or len(padding) > 1
        padding = [*padding, "and", separate] if has_own else [separate]
    stored = ""
    if quantization:
        stored = f" scale {quantization.scale[0]:.3g}, zero {quantization.zero_point[0]}"

    def tensor(size: Size, channels: int) -> str:
        if not layer.unsized:
            return size_text((*size, channels))
        return f"?×{channels}" if window.operator.weighted else "?"

    return {
        "Operator": kind,
        "Input": tensor(window.geometry.input_size, window.channels),
        "Output": tensor(window.geometry.output_size, window.output_channels),
        "Window": " ".join(steps),
        "Padding": " ".join(padding),
        "Type": layer.dtype + stored,
    }
