"""The hazards that show in a layer's own taps, and in what its padding holds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..case.layouts import axis_names, pad_pairs
from ..case.tensor import BYTE_TYPES, stored_range
from ..case.words import counted, size_text, with_and
from ..core.axis import pads_of
from .hazards import Hazard
from .layer import Layer
from .porting import runtime_hazards
from .sweep import Sweep
from .values import AS_MINUS_INFINITY, SeparatePad

_ENDS = ("in front", "behind"), ("above", "below"), ("on the left", "on the right")


class _Direction(NamedTuple):
    """An axis's windows, with the words for that axis."""

    sweep: Sweep
    line: str
    end: str

    def lines(self, count: int) -> str:
        return counted(count, self.line)


def hazards_of(layer: Layer) -> list[Hazard]:
    axes = layer.window.padded_axes
    directions = [
        _Direction(Sweep(axis), name.line, name.last_side)
        for axis, name in zip(axes, axis_names(len(axes)), strict=True)
    ]
    found = list(_padding_values(layer, directions))
    if layer.unsized:
        reason = f"What depends on the input's size was not checked: {layer.unsized}."
        found.append(Hazard("info", "unknown_size", reason))
    # Without a stride, the windows meet the borders alike at every size.
    transposed = layer.window.operator.transposed
    unstrided = transposed or all(axis.stride == 1 for axis in axes)
    if not layer.unsized or (unstrided and layer.has_fixed_padding):
        found += [*runtime_hazards(layer), *_asymmetric_same(layer)]
        if not transposed:
            found += [
                *_empty_windows(layer, directions),
                *_overhang(directions),
                *_unread(directions),
            ]
    return found


def _asymmetric_same(layer: Layer) -> Iterator[Hazard]:
    """Converters also write SAME out as numbers, or as a pad node."""
    window = layer.window.listed
    # A layer that asks for SAME by name works it out on what a pad node gave it.
    axes = window.axes if window.named in ("same_upper", "same_lower") else window.padded_axes
    pads = tuple(max(pad, 0) for pad in pads_of(axes))
    is_same = any(
        window.named == name or pads == pads_of(tuple(axis.padded_as(name) for axis in axes))
        for name in ("same_upper", "same_lower")
    )
    sides = [
        f"{before} {first} but {after} {last}"
        for (before, after), (first, last) in zip(pad_pairs(pads), _ENDS[-len(axes) :], strict=True)
        if before != after
    ]
    if is_same and sides:
        yield Hazard(
            "warning",
            "asymmetric_same",
            f"At {size_text(axis.size for axis in axes)}, "
            f"SAME {'crops' if window.operator.transposed else 'pads'} "
            f"{', and '.join(sides)}. A port that treats both sides alike shifts the output.",
        )


def _empty_windows(layer: Layer, directions: Sequence[_Direction]) -> Iterator[Hazard]:
    lines = [one.lines(count) for one in directions if (count := one.sweep.empty_windows)]
    if not lines or (layer.pad and layer.pad.mode != "zeros" and not any(layer.window.pads)):
        return
    where = f"The windows of {with_and(lines)} of the output hold no pixel"
    if layer.window.operator.weighted or layer.pad:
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
        # A stride wider than the kernel leaves a gap behind every window. Such a gap behind the
        # last window counts as stepped over, not as a remainder.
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
    window, quantization = layer.window, layer.operands.input.quantization
    zero = int(quantization.zero_point[0]) if quantization else 0
    rings = [
        ring
        for ring in (layer.pad.rings if layer.pad else ())
        if ring.mode == "zeros"
        and any(any(ring.widths.get(d, ())) for d in window.call.spatial_dims)
    ]
    in_integers = "int" in layer.dtype
    for ring in rings:
        if ring.value is None and (window.operator.selects or in_integers):
            reason = (
                f"The value that '{ring.name}' pads with cannot be read, so it was not checked."
            )
            yield Hazard("info", "unknown_pad_value", reason)
        elif window.operator.selects:
            yield from _pad_before_max(layer, ring, zero)
        elif in_integers and not quantization:
            reason = (
                f"The zero point is not fixed, so it is not known that '{ring.name}' pads with it."
            )
            yield Hazard("info", "unknown_pad_value", reason)
        elif quantization and ring.value == 0 != zero:
            yield Hazard(
                "error",
                "pad_not_zero_point",
                f"The pad node writes the stored value 0, but real zero is stored as {zero}: "
                f"the padding stands for {-zero * quantization.scale[0]:g}.",
            )
            return
    reads_own = window.operator.weighted or window.options["count_padding"]
    if window.operator.selects or not (
        rings or (reads_own and (any(window.pads) or not layer.pad))
    ):
        return
    if zero:
        reason = f"Real zero is stored as {zero} here, so a kernel must pad with that, not with 0."
        yield Hazard("info", "zero_point_padding", reason)
    elif in_integers and not quantization:
        reason = "A kernel must pad with the input's zero point, which the file does not fix."
        yield Hazard("info", "zero_point_padding", reason)


def _pad_before_max(layer: Layer, pad: SeparatePad, zero: int) -> Iterator[Hazard]:
    lowest = stored_range(layer.dtype)[0] if layer.dtype in BYTE_TYPES else AS_MINUS_INFINITY
    if pad.value is None or pad.value <= lowest:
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
