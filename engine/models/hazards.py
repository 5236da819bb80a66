"""What can go wrong at a layer's border. Each check reads the layer's own taps."""

import json
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple, get_args

from .. import runtimes
from ..case import Case
from ..case.case import CONVOLUTIONS
from ..case.errors import CaseError, Refused, Undefined
from ..case.tensor import stored_range
from ..case.words import counted, with_and
from ..comparison import disagreements
from ..comparison.miniature import miniature
from ..core.axis import pads_of
from .layer import Layer
from .sweep import Sweep

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # most serious first

_TENSORS = ("input", "weights")

TITLES = {
    "refused": "Its own runtime refuses it",
    "runtimes_differ": "Runtimes differ",
    "empty_windows": "Windows wholly in padding",
    "pad_before_max": "Zero pad before a max pool",
    "pad_not_zero_point": "Pad is not the zero point",
    "asymmetric_same": "Asymmetric SAME",
    "ceil_overhang": "Ceil-mode overhang",
    "unread_pixels": "Pixels never read",
    "unread_padding": "Padding never read",
    "skipped_pixels": "Pixels stepped over",
    "zero_point_padding": "Padding holds the zero point",
    "not_compared": "Runtimes not compared",
}


class Hazard(NamedTuple):
    severity: Severity
    id: str
    reason: str

    @property
    def title(self) -> str:
        return TITLES[self.id]


class _Direction(NamedTuple):
    """An axis's windows, with the words for that axis."""

    sweep: Sweep
    line: str
    end: str

    def lines(self, count: int) -> str:
        return counted(count, self.line)


def hazards_of(layer: Layer) -> list[Hazard]:
    y, x = layer.window.padded_axes
    directions = _Direction(Sweep(y), "row", "bottom"), _Direction(Sweep(x), "column", "right")
    found = [*_runtimes(layer), *_padding_values(layer, directions), *_asymmetric_same(layer)]
    if not y.transposed:
        found += [*_empty_windows(layer, directions), *_overhang(directions), *_unread(directions)]
    order = list(TITLES)
    return sorted(found, key=lambda one: (SEVERITIES.index(one.severity), order.index(one.id)))


def _runtimes(layer: Layer) -> tuple[Hazard, ...]:
    try:
        case = Case.parse(layer.outline(channels=1))
        return _judged(json.dumps(miniature(case).to_json()), layer.runtime)
    except CaseError as error:
        return (Hazard("info", "not_compared", str(error)),)


@lru_cache(maxsize=256)  # a network repeats a few geometries many times
def _judged(outline: str, runtime: str) -> tuple[Hazard, ...]:
    small, hazards = Case.parse(json.loads(outline) | {"runtime": runtime}), []
    if found := disagreements(small):
        hazards.append(Hazard("error", "runtimes_differ", " ".join(one.reason for one in found)))
    # In floats, since a runtime that lacks a quantized kernel dequantizes around it.
    shapes = {key: {"shape": one.shape} for key in _TENSORS if (one := getattr(small, key))}
    try:
        runtimes.plan(small.replace(**shapes))
    except (Refused, Undefined) as error:
        hazards.append(Hazard("error", "refused", str(error)))
    return tuple(hazards)


def _asymmetric_same(layer: Layer) -> Iterator[Hazard]:
    """Converters also write SAME out as numbers, or as a pad node."""
    y, x = layer.window.padded_axes
    pads = tuple(max(pad, 0) for pad in pads_of(y, x))
    is_same = any(
        layer.window.named == name or pads == pads_of(y.padded_as(name), x.padded_as(name))
        for name in ("same_upper", "same_lower")
    )
    sides = [
        f"{pads[index]} {ends[0]} but {pads[index + 2]} {ends[1]}"
        for index, ends in enumerate([("above", "below"), ("on the left", "on the right")])
        if pads[index] != pads[index + 2]
    ]
    if is_same and sides:
        yield Hazard(
            "warning",
            "asymmetric_same",
            f"At {y.size}×{x.size}, SAME {'crops' if y.transposed else 'pads'} "
            f"{', and '.join(sides)}. A port that treats both sides alike shifts the output.",
        )


def _empty_windows(layer: Layer, directions: Sequence[_Direction]) -> Iterator[Hazard]:
    lines = [one.lines(count) for one in directions if (count := one.sweep.empty_windows)]
    if not lines or (layer.pad and layer.pad.mode != "zeros" and not any(layer.window.pads)):
        return
    where = f"The windows of {with_and(lines)} of the output hold no pixel"
    if layer.window.op in CONVOLUTIONS or layer.pad:
        yield Hazard("warning", "empty_windows", f"{where}, so no input changes those outputs.")
    else:
        yield Hazard("error", "empty_windows", f"{where}, and a pool of nothing has no value.")


def _overhang(directions: Sequence[_Direction]) -> Iterator[Hazard]:
    over = [
        f"{one.lines(-one.sweep.left_over)} at the {one.end}"
        for one in directions
        if one.sweep.axis.ceil_mode and one.sweep.overhangs
    ]
    if over:
        yield Hazard(
            "warning",
            "ceil_overhang",
            f"Ceil mode adds a last window that hangs over by {with_and(over)}. "
            "A runtime without it gives a smaller output, or needs more padding.",
        )


def _unread(directions: Sequence[_Direction]) -> Iterator[Hazard]:
    padding, dropped, stepped_over = [], [], []
    for one in directions:
        axis, left_over = one.sweep.axis, max(one.sweep.left_over, 0)
        if unused := min(left_over, max(axis.after, 0)):
            padding.append(f"{one.lines(unused)} of the {one.end} padding")
        # A stride above the kernel leaves a gap behind every window, the last one included.
        last = left_over - unused
        if last > max(axis.stride - axis.span, 0):
            dropped.append(f"the last {one.lines(last)}".replace("last 1 ", "last "))
        else:
            last = 0
        if skipped := axis.size - last - one.sweep.pixels_read:
            stepped_over.append(f"{skipped} of {one.lines(axis.size)}")
    if dropped:
        reason = f"No window reads {with_and(dropped)} of the input: the stride leaves a remainder."
        yield Hazard("warning", "unread_pixels", reason)
    if padding:
        reason = (
            f"No window reaches {with_and(padding)}, so opposite borders are not treated alike."
        )
        yield Hazard("warning", "unread_padding", reason)
    if stepped_over:
        reason = f"The stride steps over {with_and(stepped_over)}, which no window reads."
        yield Hazard("info", "skipped_pixels", reason)


def _padding_values(layer: Layer, directions: Sequence[_Direction]) -> Iterator[Hazard]:
    if not any(one.sweep.meets_padding for one in directions):
        return
    pad, quantization = layer.pad, layer.operands.input.quantization
    zero = int(quantization.zero_point[0]) if quantization else 0
    if pad and pad.mode != "zeros":
        return
    if layer.window.op == "max_pool":
        yield from _pad_before_max(layer, zero)
    elif pad and quantization and pad.value == 0 != zero:
        yield Hazard(
            "error",
            "pad_not_zero_point",
            f"The pad node writes the stored value 0, but real zero is stored as {zero}: "
            f"the padding stands for {-zero * quantization.scale[0]:g}.",
        )
    elif zero and (pad or layer.window.op in CONVOLUTIONS or layer.window.options["count_padding"]):
        reason = f"Real zero is stored as {zero} here, so a kernel must pad with that, not with 0."
        yield Hazard("info", "zero_point_padding", reason)


def _pad_before_max(layer: Layer, zero: int) -> Iterator[Hazard]:
    pad = layer.pad
    lowest = stored_range(layer.dtype)[0] if layer.dtype in ("int8", "uint8") else -6e4
    if not pad or not pad.value > lowest:
        return
    held = "zeros" if pad.value == zero else f"{pad.value:g}"
    start = f"A separate pad node writes {held} that enter the maximum"
    if pad.around_non_negative and pad.value <= zero:
        yield Hazard("info", "pad_before_max", f"{start}, harmlessly while no input is negative.")
    else:
        yield Hazard(
            "error",
            "pad_before_max",
            f"{start}: they beat every lower pixel. A pool's own padding would not.",
        )
