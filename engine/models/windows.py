"""From a convolution or pool node to its geometry, as the model's own runtime resolves it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from .. import runtimes
from ..case import Case
from ..case.case import CONVOLUTIONS, NamedPadding, Operator, Pads
from ..case.errors import CaseError, Refused, Undefined
from ..case.schema import Json
from ..core.axis import Axis
from .planes import Plane, Reach
from .rules.resampling import resampled
from .values import Call, Dims, Unknown, Value, plane_size

WINDOW_KINDS: dict[str, Operator] = {
    "Conv": "conv",
    "ConvInteger": "conv",
    "QLinearConv": "conv",
    "ConvTranspose": "conv_transpose",
    "MaxPool": "max_pool",
    "AveragePool": "avg_pool",
    "QLinearAveragePool": "avg_pool",
    "LpPool": "l2_pool",
}
_NAMED: dict[str, NamedPadding] = {
    "VALID": "valid",
    "SAME_UPPER": "same_upper",
    "SAME_LOWER": "same_lower",
}


@dataclass(frozen=True, eq=False)
class Window:
    """A layer's geometry. A 1-D layer has a height of 1."""

    call: Call
    op: Operator
    dims: Dims
    named: NamedPadding | None
    y: Axis
    x: Axis
    channels: int
    output_channels: int
    groups: int

    @property
    def axes(self) -> tuple[Axis, Axis]:
        return self.y, self.x

    @property
    def pads(self) -> Pads:
        """Never below 0: where a runtime's SAME is, that is reported as a hazard."""
        y, x = self.axes
        return max(y.before, 0), max(x.before, 0), max(y.after, 0), max(x.after, 0)

    @property
    def separate_pads(self) -> Pads:
        """What a pad node in front of the layer added to its rows and columns."""
        widths = dict(self.call[0].pad.widths if self.call[0].pad else ())
        y, x = ((0, 0) if dim is None else widths.get(dim, (0, 0)) for dim in self.dims)
        return y[0], x[0], y[1], x[1]

    @property
    def padded_axes(self) -> tuple[Axis, Axis]:
        """With the separate pad counted as padding, and no longer as part of the input."""
        top, left, bottom, right = (0, 0, 0, 0) if self.y.transposed else self.separate_pads
        return _widened(self.y, top, bottom), _widened(self.x, left, right)

    @property
    def options(self) -> Json:
        """In the keys of the case format."""
        return {
            "op": self.op,
            **_options(self.y, self.x),
            "padding": self.named or self.pads,
            "count_padding": bool(self.call.attribute("count_include_pad")),
            "groups": self.groups,
        }

    def output(self) -> Value:
        call, source = self.call, self.call[0]
        if not slides_over_plane(call):
            title = f"the input of {call.node}"
            plane = Plane(plane_size(source.sizes, self.dims), title=title)
            source = replace(
                source, plane=plane, gap=source.gap or f"what comes before {call.node}"
            )
        call = replace(call, operands=[replace(source, dims=self.dims)])
        axes = zip(self.dims, self.axes, strict=True)
        reaches = {dim: Reach.of(axis) for dim, axis in axes if dim is not None}
        value = resampled(call, reaches, self.output_channels)
        dtypes = {"ConvInteger": "int32", "QLinearConv": self.call[7].dtype}
        return replace(
            value,
            dtype=dtypes.get(call.node.kind, value.dtype),
            non_negative=value.non_negative and self.op not in CONVOLUTIONS,
        )


def _widened(axis: Axis, before: int, after: int) -> Axis:
    if not (before or after):
        return axis
    widened = axis.padded(axis.before + before, axis.after + after).sized(axis.output_size)
    return widened.but(size=axis.size - before - after)


def _dims(call: Call) -> Dims:
    y, x = [None, *call.spatial_dims][-2:]
    return y, x


def slides_over_plane(call: Call) -> bool:
    """Whether a layer's rows and columns are those that were traced up to it."""
    source = call[0]
    if not source.plane or source.shape is None or source.rank not in (3, 4):
        return False
    sizes = plane_size(source.sizes, _dims(call))
    return all(
        theirs == ours or (theirs is None and size == 1)
        for theirs, ours, size in zip(source.dims, _dims(call), sizes, strict=True)
    )


def weights_of(call: Call) -> tuple[Value, str]:
    """A convolution's weights, and the order of their dimensions in letters such as OIHW."""
    weights = call[3 if call.node.kind == "QLinearConv" else 1]
    usual = "IOHW" if call.node.kind == "ConvTranspose" else "OIHW"
    order = call.attribute("weight_order", usual)
    return weights, order if call[0].rank == 4 else order.replace("H", "")


def window_of(call: Call, runtime: str) -> Window:
    op, source, spatial = WINDOW_KINDS[call.node.kind], call[0], call.spatial_dims
    if len(spatial) not in (1, 2):
        raise Unknown(f"{call.node} is {len(spatial)}-D, and only 1-D and 2-D layers are analysed")
    if op == "l2_pool" and (norm := call.attribute("p", 2)) != 2:
        raise Unknown(f"{call.node} takes the L{norm} norm, and only L2 pooling is analysed")
    channels = output_channels = source.sizes[call.channel_dim]
    kernel, groups = call.attribute("kernel_shape"), 1
    if op in CONVOLUTIONS:
        kernel, channels, output_channels, groups = _from_weights(call, channels)
    named = _NAMED.get(call.attribute("auto_pad"))
    count = len(spatial)
    pads = call.attribute("pads", [0] * 2 * count)
    axes = [
        Axis(
            source.sizes[dim],
            kernel[index],
            call.attribute("strides", [1] * count)[index],
            call.attribute("dilations", [1] * count)[index],
            pads[index],
            pads[index + count],
            ceil_mode=bool(call.attribute("ceil_mode")),
            transposed=op == "conv_transpose",
            output_padding=call.attribute("output_padding", [0] * count)[index],
        )
        for index, dim in enumerate(spatial)
    ]
    if op == "conv_transpose":
        axes, named = _with_stated_output(call, axes, named)
    y, x = [Axis(1, 1, transposed=axes[0].transposed), *axes][-2:]
    try:
        y, x = _resolved(runtime, op, named, y, 0), _resolved(runtime, op, named, x, 1)
    except (CaseError, Refused, Undefined) as error:
        reason = str(error).removeprefix(f"{runtimes.RUNTIMES[runtimes.TEXTBOOK].title}: ")
        raise Unknown(f"{call.node} cannot run: {reason.rstrip('.')}") from None
    return Window(call, op, _dims(call), named, y, x, channels, output_channels, groups)


def _from_weights(call: Call, channels: int) -> tuple[list[int], int, int, int]:
    """The kernel, the channels in and out, and the groups."""
    weights, order = weights_of(call)
    sizes = dict(zip(order, weights.sizes, strict=True))
    kernel = [sizes[letter] for letter in "HW" if letter in sizes]
    if order.startswith("IO"):
        groups = call.attribute("group", 1)
        return kernel, sizes["I"], sizes["O"] * groups, groups
    # TFLite leaves the groups to be worked out; in ONNX the channels may be dynamic.
    groups = call.attribute("group", channels // sizes["I"] if order[1] == "H" else 1)
    if min(groups, *sizes.values()) < 1:
        raise ValueError("no channels")
    return kernel, sizes["I"] * groups, sizes["O"], groups


def _with_stated_output(
    call: Call, axes: list[Axis], named: NamedPadding | None
) -> tuple[list[Axis], NamedPadding | None]:
    """A transposed convolution may state its output's size, and leave the padding to follow."""
    if stated := call.attribute("output_shape"):  # ONNX: the odd pixel is cropped first
        cropped = []
        for axis, size in zip(axes, stated[-len(axes) :], strict=True):
            total = max(axis.padded(0, 0).output_size - size, 0)
            cropped.append(
                _cropped(axis, total // 2 if named == "same_upper" else -(-total // 2), size)
            )
        return cropped, None
    if not (stated := call.numbers("size", 3)[1:3]) or not named:
        return axes, named
    # TFLite pads as the convolution would that leads from the output back to the input.
    backward = [
        Axis(size, axis.kernel, axis.stride).padded_as(named)
        for axis, size in zip(axes, stated, strict=True)
    ]
    if [axis.output_size for axis in backward] != [axis.size for axis in axes]:
        raise Unknown(f"{call.node} has a fixed output size {stated}, made for another input size")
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


def _options(y: Axis, x: Axis) -> dict[str, Any]:
    return {
        "kernel": (y.kernel, x.kernel),
        "stride": (y.stride, x.stride),
        "dilation": (y.dilation, x.dilation),
        "padding": (y.before, x.before, y.after, x.after),
        "output_padding": (y.output_padding, x.output_padding),
        "ceil_mode": y.ceil_mode or x.ceil_mode,
    }


@lru_cache(maxsize=4096)
def _resolved(
    runtime: str, op: Operator, named: NamedPadding | None, axis: Axis, place: int
) -> Axis:
    """One axis is planned at a time, so that no tensor of the layer's full size is needed."""
    y, x = (axis, Axis(1, 1)) if place == 0 else (Axis(1, 1), axis)
    given = {"op": op, "input": {"shape": (1, y.size, x.size, 1)}, **_options(y, x)}
    if named:
        given["padding"] = named
    if op in CONVOLUTIONS:
        given["weights"] = {"shape": (1, y.kernel, x.kernel, 1)}
    case = Case.parse(given)
    try:
        planned = runtimes.plan(case, runtime).axes[place]
    except (Refused, Undefined):
        return runtimes.plan(case, runtimes.TEXTBOOK).axes[place]
    return (
        planned if planned.output_size > 0 else runtimes.plan(case, runtimes.TEXTBOOK).axes[place]
    )
