"""Reading a convolution's or a pool's attributes, and placing its windows as its runtime does."""

from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from .. import runtimes
from ..case import limits
from ..case.case import NamedPadding
from ..case.errors import CaseError, Refused, Undefined
from ..case.layouts import RANKS, axis_letters
from ..case.operators import OPERATORS, Operator
from ..core.axis import Axes, Axis, padded_by
from ..core.geometry import Geometry
from .values import Call, CannotRun, NotUnderstood
from .windows import LayerWindow, weight_order, weights_of

WINDOW_KINDS = {
    "Conv": OPERATORS["conv"],
    "ConvInteger": OPERATORS["conv"],
    "QLinearConv": OPERATORS["conv"],
    "ConvTranspose": OPERATORS["conv_transpose"],
    "MaxPool": OPERATORS["max_pool"],
    "AveragePool": OPERATORS["avg_pool"],
    "QLinearAveragePool": OPERATORS["avg_pool"],
    "LpPool": OPERATORS["l2_pool"],
}
_NAMED: dict[str, NamedPadding] = {
    "VALID": "valid",
    "SAME_UPPER": "same_upper",
    "SAME_LOWER": "same_lower",
}
_STAND_IN_WINDOWS = 8  # along an axis whose length is not known


def window_of(call: Call, runtime: str) -> LayerWindow:
    operator, source, rank = WINDOW_KINDS[call.node.kind], call[0], len(call.spatial_dims)
    if rank not in RANKS:
        raise NotUnderstood(
            f"{call.node} is {rank}-D, and only 1-D, 2-D and 3-D layers are analysed"
        )
    if operator.squares and (norm := call.attribute("p", 2)) != 2:
        raise NotUnderstood(f"{call.node} takes the L{norm} norm, and only L2 pooling is analysed")
    channels = output_channels = source.sizes[call.channel_dim]
    kernel, groups = call.attribute("kernel_shape"), 1
    if operator.weighted:
        kernel, channels, output_channels, groups = _from_weights(call, channels)
    named = _NAMED.get(call.attribute("auto_pad"))
    try:
        axes = _stated_axes(call, kernel, named)
        if operator.transposed:
            axes, named = _with_stated_output(call, axes, named)
        geometry = _placed(runtime, operator, named, tuple(axes))
    except (CaseError, Refused, Undefined) as error:
        reason = str(error).removeprefix(f"{runtimes.RUNTIMES[runtimes.TEXTBOOK].title}: ")
        kind = NotUnderstood if isinstance(error, CaseError) else CannotRun
        raise kind(f"{call.node} cannot run: {reason.rstrip('.')}") from None
    return LayerWindow(call, geometry, channels, output_channels, groups)


def window_at_any_size(call: Call, runtime: str) -> LayerWindow:
    """For an input whose size depends on the data: the layer on one that is long enough."""
    source, last = call[0], call.attribute("channels_last")
    kernel, channels, dtype = call.attribute("kernel_shape"), 1, source.dtype
    if WINDOW_KINDS[call.node.kind].weighted:
        weights = weights_of(call)
        ranked = replace(call, operands=[replace(source, shape=weights.sizes), *call.operands[1:]])
        # TFLite leaves the groups to be worked out from the input, so take the usual channels.
        kernel, channels, _, _ = _from_weights(ranked, weights.sizes[-1])
        dtype = weights.dtype if "float" in weights.dtype else dtype
    steps = (call.attribute(name, [1] * len(kernel)) for name in ("strides", "dilations"))
    rings = sum(map(sum, source.pad.widths.values())) if source.pad else 0
    size = [
        stride * (_STAND_IN_WINDOWS + taps * dilation + rings)
        for taps, stride, dilation in zip(kernel, *steps, strict=True)
    ]
    shape = (1, *size, channels) if last else (1, channels, *size)
    stand_in = replace(source, shape=shape, dtype=dtype, unknown="", by_data=False)
    return window_of(replace(call, operands=[stand_in, *call.operands[1:]]), runtime)


def _stated_axes(call: Call, kernel: list[int], named: NamedPadding | None) -> list[Axis]:
    """The axes as the node's attributes give them. Named padding is not yet worked out."""
    rank = len(call.spatial_dims)

    def stated(name: str, least: int, count: int = rank) -> list[int]:
        return _checked(name, call.attribute(name, [least] * count), least, count)

    transposed = WINDOW_KINDS[call.node.kind].transposed
    ceil_mode = bool(call.attribute("ceil_mode"))
    options = zip(
        _checked("input sizes", [call[0].sizes[dim] for dim in call.spatial_dims], 1, rank),
        _checked("kernel_shape", kernel, 0, rank),
        stated("strides", 1),
        stated("dilations", 1),
        stated("output_padding", 0) if transposed else [0] * rank,
        strict=True,
    )
    axes = tuple(
        Axis(size, taps, stride, dilation, 0, 0, ceil_mode, transposed, extra)
        for size, taps, stride, dilation, extra in options
    )
    return list(axes if named else padded_by(axes, tuple(stated("pads", 0, 2 * rank))))


def _checked(name: str, numbers: list[int], least: int, count: int) -> list[int]:
    """A damaged file can hold anything in an attribute."""
    if len(numbers) != count or not all(isinstance(one, int) for one in numbers):
        raise ValueError(f"{name} should be {count} whole numbers")
    if min(numbers) < least:
        raise CaseError(f"its {name} must be at least {least}, not {numbers}")
    limits.EXTENT.check(max(numbers), f"one of its {name}")
    return numbers


def _from_weights(call: Call, channels: int) -> tuple[list[int], int, int, int]:
    """The kernel, the channels in and out, and the groups."""
    order = weight_order(call)
    sizes = dict(zip(order, weights_of(call).sizes, strict=True))
    kernel = [sizes[letter] for letter in axis_letters(len(call.spatial_dims))]
    if order.startswith("IO"):
        groups = call.attribute("group", 1)
        return kernel, sizes["I"], sizes["O"] * groups, groups
    # TFLite leaves the groups to be worked out. ONNX states them, and its channels may be dynamic.
    groups = call.attribute("group", 1 if order.startswith("OI") else channels // sizes["I"])
    if min(groups, *sizes.values()) < 1:
        raise ValueError("no channels")
    return kernel, sizes["I"] * groups, sizes["O"], groups


def _with_stated_output(
    call: Call, axes: list[Axis], named: NamedPadding | None
) -> tuple[list[Axis], NamedPadding | None]:
    """A transposed convolution may state its output's size, and leave the padding to follow."""
    if stated := call.attribute("output_shape"):  # ONNX: the odd pixel is cropped first
        cropped, sizes = [], _checked("output_shape", stated[-len(axes) :], 1, len(axes))
        for axis, size in zip(axes, sizes, strict=True):
            total = max(axis.padded(0, 0).output_size - size, 0)
            cropped.append(
                _cropped(axis, total // 2 if named == "same_upper" else -(-total // 2), size)
            )
        return cropped, None
    if not (stated := call.numbers("size", 3)[1:-1]) or not named:
        return axes, named
    # TFLite pads as the convolution would that leads from the output back to the input.
    _checked("output sizes", stated, 1, len(axes))
    backward = [
        Axis(size, axis.kernel, axis.stride, axis.dilation).padded_as(named)
        for axis, size in zip(axes, stated, strict=True)
    ]
    if [axis.output_size for axis in backward] != [axis.size for axis in axes]:
        raise CannotRun(
            f"{call.node} has a fixed output size {stated}, made for another input size"
        )
    if (
        [axis.padded_as(named).output_size for axis in axes]
        == stated
        == [axis.size * axis.stride for axis in axes]
    ):
        return axes, named
    return [_cropped(a, b.before, b.size) for a, b in zip(axes, backward, strict=True)], None


def _cropped(axis: Axis, before: int, size: int) -> Axis:
    after = axis.padded(before, 0).output_size - size
    return axis.padded(before, max(after, 0)).but(
        output_padding=axis.output_padding - min(after, 0)
    )


@lru_cache(maxsize=4096)  # a network repeats a few geometries many times
def _placed(runtime: str, operator: Operator, named: NamedPadding | None, axes: Axes) -> Geometry:
    """Where the runtime gives no output, the textbook's windows are used and a hazard says so."""
    asked = Geometry(operator, tuple(a.padded_as(named) if named else a for a in axes), named)
    for axis in asked.axes:
        limits.WINDOW_TAPS.check(axis.kernel, "The kernel's length")
        limits.TAPS.check(axis.kernel * axis.output_size, "Outputs × kernel size along one axis")
    with suppress(Refused, Undefined):
        placed = runtimes.place(asked, runtime)
        if 0 not in placed.output_size:
            return placed
    return runtimes.place(asked, runtimes.TEXTBOOK)
