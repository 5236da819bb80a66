"""A convolution or pool node with its windows placed, and the tensor that it makes."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..case.case import NamedPadding
from ..case.layouts import Pads, axis_letters, pad_pairs
from ..case.operators import Operator
from ..case.schema import Array, Json
from ..core.axis import Axes, Axis
from ..core.geometry import Geometry
from .planes import LEAST_RANK, AxisReach, Irregular, Plane
from .values import Call, Dims, Gap, Value, plane_size


@dataclass(frozen=True, eq=False)
class LayerWindow:
    """A node that slides a window, with its geometry at the node's own rank."""

    call: Call
    geometry: Geometry
    channels: int
    output_channels: int
    groups: int

    @property
    def operator(self) -> Operator:
        return self.geometry.operator

    @property
    def axes(self) -> Axes:
        return self.geometry.axes

    @property
    def named(self) -> NamedPadding | None:
        return self.geometry.named_padding

    @property
    def listed(self) -> Self:
        """As a report gives it: a 1-D layer has a height of 1, and any other is unchanged."""
        if self.geometry.rank >= LEAST_RANK:
            return self
        single_row = Axis(1, 1, transposed=self.operator.transposed)
        return replace(self, geometry=self.geometry.with_axes([single_row, *self.axes]))

    @property
    def pads(self) -> Pads:
        """Never below 0. Where a runtime's SAME is negative, that is reported as a hazard."""
        return tuple(max(pad, 0) for pad in self.geometry.pads)

    @property
    def separate_pads(self) -> Pads:
        """What a pad node in front of the layer added along its axes."""
        widths = self.call[0].pad.widths if self.call[0].pad else {}
        dims = _dims(self.call, self.geometry.rank)
        pairs = [(0, 0) if dim is None else widths.get(dim, (0, 0)) for dim in dims]
        return *(before for before, _ in pairs), *(after for _, after in pairs)

    @property
    def padded_axes(self) -> Axes:
        """With the separate pad counted as padding, and no longer as part of the input."""
        if self.operator.transposed or not self.call[0].pad:
            return self.axes
        pairs = zip(self.axes, pad_pairs(self.separate_pads), strict=True)
        return tuple(_widened(axis, *pair) for axis, pair in pairs)

    @property
    def options(self) -> Json:
        """In the keys of the case format."""
        return {
            "op": self.operator.name,
            "kernel": self.geometry.kernel_size,
            "stride": tuple(axis.stride for axis in self.axes),
            "dilation": tuple(axis.dilation for axis in self.axes),
            "padding": self.named or self.pads,
            "output_padding": tuple(axis.output_padding for axis in self.axes),
            "ceil_mode": any(axis.ceil_mode for axis in self.axes),
            "count_padding": bool(self.call.attribute("count_include_pad")),
            "groups": self.groups,
        }

    def in_case_order(self, weights: Array) -> Array:
        """The file's weights as `[out, *kernel, in / groups]`."""
        order, wanted = weight_order(self.call), f"O{axis_letters(self.geometry.rank)}I"
        weights = weights.transpose([order.index(letter) for letter in wanted])
        if order.startswith("IO"):  # ONNX lists every input channel, and the outputs of one group
            return np.concatenate(np.split(weights, self.groups, axis=-1))
        return weights

    def output(self) -> Value:
        call, source = self.call, self.call[0]
        if source.plane and slides_over_plane(call):
            plane, gap = source.plane, source.gap
        else:  # tracing starts again at this layer's input
            plane = Plane(self.listed.geometry.input_size, title=f"the input of {call.node}")
            if (gap := call.gap(source)) is not source.gap:
                gap = Gap(f"what comes before {call.node}", gap.hides_padding)
        source = replace(source, plane=plane, gap=gap, dims=_dims(call, plane.rank))
        reaches = dict(zip(call.spatial_dims, map(AxisReach.of, self.axes), strict=True))
        if self.operator.weighted and weights_of(call).quantization and "float" in source.dtype:
            step = Irregular("quantizes its input as it runs, by the range of the whole tensor")
            reaches = {dim: reach._replace(step=step) for dim, reach in reaches.items()}
        value = replace(call, operands=[source]).resampled(reaches, self.output_channels)
        dtypes = {"ConvInteger": "int32", "QLinearConv": call[7].dtype}
        return replace(
            value,
            dtype=dtypes.get(call.node.kind, value.dtype),
            withheld="",
            non_negative=value.non_negative and not self.operator.weighted,
        )


def _widened(axis: Axis, before: int, after: int) -> Axis:
    if not (before or after):
        return axis
    widened = axis.padded(axis.before + before, axis.after + after).sized(axis.output_size)
    return widened.but(size=axis.size - before - after)


def _dims(call: Call, rank: int) -> Dims:
    """A layer's dimensions on a plane of that rank. A layer of lower rank takes the last axes."""
    return *[None] * (rank - len(call.spatial_dims)), *call.spatial_dims


def slides_over_plane(call: Call) -> bool:
    """Whether a layer's axes are those that were traced up to it."""
    source = call[0]
    if not source.plane or source.shape is None:
        return False
    if not 0 < len(call.spatial_dims) <= source.plane.rank:
        return False
    dims = _dims(call, source.plane.rank)
    return all(
        traced == own or (traced is None and size == 1)
        for traced, own, size in zip(source.dims, dims, plane_size(source.sizes, dims), strict=True)
    )


def weights_of(call: Call) -> Value:
    return call[3 if call.node.kind == "QLinearConv" else 1]


def weight_order(call: Call) -> str:
    """The order of the weights' dimensions, in letters such as OIHW."""
    channels = "IO" if call.node.kind == "ConvTranspose" else "OI"
    return call.attribute("weight_order", channels + axis_letters(len(call.spatial_dims)))
