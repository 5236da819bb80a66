"""A layer of a model: what is listed about it, and the case that opens it on the other pages."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from .. import runtimes
from ..case import Case
from ..case.errors import CaseError, Refused, Undefined
from ..case.layouts import layouts_at, shape_in_layout
from ..case.schema import Array, Json
from ..case.tensor import BYTE_TYPES
from ..readers.models.graph import Quantized
from .operands import LayerOperands, real_values
from .planes import Plane
from .values import ABSENT, MALFORMED, Gap, SeparatePad
from .windows import LayerWindow

_INPUT_SEED, _WEIGHT_SEED = 1, 2


@dataclass(frozen=True, eq=False)
class Layer:
    number: int  # from 1, in the file's order
    window: LayerWindow
    operands: LayerOperands
    runtime: str
    plane: Plane  # its output
    gap: Gap | None
    # If its input's size depends on the data: how. The window then has a stand-in for that size.
    unsized: str = ""

    @property
    def name(self) -> str:
        return self.window.call.node.name

    @property
    def dtype(self) -> str:
        return self.operands.input.dtype

    @property
    def layout(self) -> str:
        last, first = layouts_at(self.window.geometry.rank)
        return last if self.window.call.attribute("channels_last") else first

    @property
    def listed(self) -> Self:
        """As a report gives it, in which a 1-D layer has a height of 1."""
        return replace(self, window=self.window.listed)

    @property
    def pad(self) -> SeparatePad | None:
        """The pad node that feeds it, if that pads any of its spatial axes."""
        return self.operands.input.pad if any(self.window.separate_pads) else None

    @property
    def has_fixed_padding(self) -> bool:
        """Whether it is the same at every input size."""
        window = self.window
        if window.operator.transposed:
            return not (window.call.attribute("output_shape") or window.call[3] is not ABSENT)
        return window.named in (None, "valid") or all(axis.stride == 1 for axis in window.axes)

    @property
    def notes(self) -> list[str]:
        """The ways in which its case differs from what the file holds."""
        operands, notes = self.operands, []
        if operands.weights is not ABSENT and not operands.weights.constant:
            where = operands.weights.withheld or "are known only when the model runs"
            notes.append(f"Its weights {where}, so it opens with made-up ones.")
        elif operands.bias is not ABSENT and not operands.bias.constant:
            notes.append("Its bias cannot be read, so it opens without one.")
        if self.case_dtype != self.dtype:
            notes.append(f"A case cannot state this {self.dtype} layer, so it opens in float32.")
        elif operands.weights.quantization and not operands.in_8_bits:
            notes.append(f"Its {operands.weights.dtype} weights open dequantized.")
        call = self.window.call
        if other := call.attribute("other_activation"):
            notes.append(f"A case cannot state its fused {other}, so it opens without that.")
        if call.node.kind == "Conv" and call[3] is not ABSENT:
            notes.append("It adds a further input to its output, and opens without that.")
        if self.pad and self.pad.value is None and self.pad.mode == "zeros":
            held = "differ from one another" if self.pad.parts else "are not fixed in the file"
            notes.append(f"The values padded in front of it {held}, so they open as pixels.")
        if self.unsized:
            notes.append("Its input's size depends on the data, so it opens at a made-up size.")
        return notes

    @property
    def case_dtype(self) -> str:
        operands = self.operands
        on_bytes = self.window.operator.selects and self.dtype in BYTE_TYPES
        return (
            self.dtype if operands.in_8_bits or on_bytes or self.dtype == "float16" else "float32"
        )

    def outline(self, channels: int | None = None) -> Json:
        """Its case with made-up weights, no bias and no pad node, and fewer channels if asked."""
        window, operands, dtype = self.window, self.operands, self.case_dtype
        inputs = channels or window.channels
        shape = shape_in_layout((1, *window.geometry.input_size, inputs), self.layout)
        case: Json = window.options | {
            "runtime": self.runtime,
            "layout": self.layout,
            "input": {"shape": shape, "dtype": dtype, "seed": _INPUT_SEED},
            "activation": operands.activation,
        }
        if window.operator.weighted:
            case["groups"] = groups = 1 if channels else window.groups
            shape = (channels or window.output_channels, *case["kernel"], inputs // groups)
            case["weights"] = {"shape": shape, "dtype": dtype, "seed": _WEIGHT_SEED}
        if operands.in_8_bits:
            case["input"] |= quantization_json(operands.input.quantization)
            case["output"] = quantization_json(operands.output)
            if stored := quantization_json(operands.weights.quantization):
                scales = np.resize(stored["scale"], shape[0]) if np.ndim(stored["scale"]) else None
                case["weights"] |= stored | {"dtype": operands.weights.dtype}
                case["weights"]["scale"] = stored["scale"] if scales is None else scales.tolist()
        return case

    def case(self) -> Case:
        """It has the file's weights and a made-up input, and the file's runtime if that runs it."""
        given: Json = self.outline() | {"name": self.name}
        if self.pad and not any(self.window.pads) and not self.window.operator.transposed:
            given |= self._pad_as_padding(self.pad, given["input"])
        try:
            if self.operands.weights.constant:
                given["weights"] |= {"values": self._weights(), "seed": None}
                given["bias"] = self._bias()
        except MALFORMED:
            raise CaseError(f"The weights of layer {self.number} are damaged.") from None
        case = Case.parse(given)
        try:
            runtimes.plan(case)
        except Refused:
            return case.replace(runtime=runtimes.TEXTBOOK)
        except Undefined:
            pass  # the pages show why
        return case

    def _pad_as_padding(self, pad: SeparatePad, input: Json) -> Json:
        if pad.value is None and pad.mode == "zeros":
            return {}
        shape = 1, *(axis.size for axis in self.window.padded_axes), self.window.channels
        quantization, value = self.operands.input.quantization, pad.value
        if quantization and value is not None and not self.operands.in_8_bits:
            value = float(quantization.dequantize(np.array([value]))[0])
        return {
            "input": input | {"shape": shape_in_layout(shape, self.layout)},
            "padding": self.window.separate_pads,
            "pad_mode": pad.mode,
            "pad_value": value if pad.mode == "zeros" else None,
        }

    def _weights(self) -> Array:
        weights = self.operands.weights
        assert weights.constant
        array = weights.constant.load() if self.operands.in_8_bits else real_values(weights)
        return np.ascontiguousarray(self.window.in_case_order(array))

    def _bias(self) -> Array | None:
        operands, bias = self.operands, self.operands.bias
        if not bias.constant:
            return None
        if not operands.in_8_bits:
            return real_values(bias).ravel()
        if bias.dtype == "int32":
            return bias.constant.load().ravel()
        assert operands.input.quantization and operands.weights.quantization
        step = operands.input.quantization.scale * operands.weights.quantization.scale
        return Quantized(step, np.zeros(step.shape)).quantize(real_values(bias).ravel(), "int32")

    def to_json(self) -> Json:
        window, operands = self.window.listed, self.operands
        told = {
            "number": self.number,
            "name": self.name,
            "node": window.call.node.op,
            "input_size": window.geometry.input_size,
            "output_size": window.geometry.output_size,
            **window.options,
            "padding": window.pads,
            "padding_name": window.named,
            "channels": (window.channels, window.output_channels),
            "dtype": self.dtype,
            "activation": operands.activation,
        }
        quantized = {
            "input": operands.input.quantization,
            "weights": operands.weights.quantization,
            "output": operands.output,
        }
        told["quantization"] = {k: quantization_json(q) for k, q in quantized.items() if q} or None
        told["separate_pad"] = self.pad and {
            "name": self.pad.name,
            "padding": window.separate_pads,
            "pad_mode": self.pad.mode,
            "pad_value": self.pad.value if self.pad.mode == "zeros" else None,
        }
        if self.unsized:
            told |= {"input_size": None, "output_size": None}
            told["padding"] = told["padding"] if self.has_fixed_padding else None
            told["channels"] = told["channels"] if window.operator.weighted else None
        return told | {"notes": self.notes}


def quantization_json(given: Quantized | None) -> Json:
    if given is None:
        return {}
    scales, zero_points = given.scale.tolist(), given.zero_point.tolist()
    return {
        "scale": scales[0] if len(scales) == 1 else scales,
        "zero_point": zero_points[0] if len(set(zero_points)) == 1 else zero_points,
    }
