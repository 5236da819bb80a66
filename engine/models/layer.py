"""A layer of a model: what is listed about it, and the case that opens it on the other pages."""

from dataclasses import dataclass

import numpy as np

from .. import runtimes
from ..case import Case
from ..case.case import CONVOLUTIONS, Layout
from ..case.errors import CaseError, Refused, Undefined
from ..case.schema import Array, Json
from ..readers.models.graph import Quantized
from .operands import Operands, real_values
from .planes import Plane
from .values import ABSENT, MALFORMED, SeparatePad
from .windows import Window, weights_of

_INPUT_SEED, _WEIGHT_SEED = 1, 2


@dataclass(frozen=True, eq=False)
class Layer:
    number: int  # from 1, in the file's order
    window: Window
    operands: Operands
    runtime: str
    plane: Plane  # its output
    gap: str  # a node before it through which pixels could not be followed

    @property
    def name(self) -> str:
        return self.window.call.node.name

    @property
    def dtype(self) -> str:
        return self.operands.input.dtype

    @property
    def layout(self) -> Layout:
        return "NHWC" if self.window.call.attribute("channels_last") else "NCHW"

    @property
    def pad(self) -> SeparatePad | None:
        """The pad node that feeds it, if that adds to its rows or columns."""
        return self.operands.input.pad if any(self.window.separate_pads) else None

    @property
    def notes(self) -> list[str]:
        """Where its case is not what the file holds."""
        operands, notes = self.operands, []
        if operands.weights is not ABSENT and not operands.weights.constant:
            where = operands.weights.withheld or "are known only when the model runs"
            notes.append(f"Its weights {where}, so it opens with made-up ones.")
        elif operands.bias is not ABSENT and not operands.bias.constant:
            notes.append("Its bias cannot be read, so it opens without one.")
        if self._case_dtype != self.dtype:
            notes.append(f"A case cannot state this {self.dtype} layer, so it opens in float32.")
        elif operands.weights.quantization and not operands.in_8_bits:
            notes.append(f"Its {operands.weights.dtype} weights open dequantized.")
        return notes

    @property
    def _case_dtype(self) -> str:
        operands = self.operands
        on_bytes = self.window.op == "max_pool" and self.dtype in ("int8", "uint8")
        return (
            self.dtype if operands.in_8_bits or on_bytes or self.dtype == "float16" else "float32"
        )

    def outline(self, channels: int | None = None) -> Json:
        """Its case without weights, bias or separate pad; with fewer `channels` if asked."""
        window, operands, dtype = self.window, self.operands, self._case_dtype
        sizes = {"N": 1, "H": window.y.size, "W": window.x.size, "C": channels or window.channels}
        shape = [sizes[letter] for letter in self.layout]
        case: Json = window.options | {
            "runtime": self.runtime,
            "layout": self.layout,
            "input": {"shape": shape, "dtype": dtype, "seed": _INPUT_SEED},
            "activation": operands.activation,
        }
        if window.op in CONVOLUTIONS:
            case["groups"] = groups = 1 if channels else window.groups
            shape = [channels or window.output_channels, *case["kernel"], sizes["C"] // groups]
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
        """With the file's weights and a made-up input, on the file's runtime if it can be."""
        given: Json = self.outline() | {"name": self.name}
        if self.pad and not any(self.window.pads) and not self.window.y.transposed:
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
        y, x = self.window.padded_axes
        sizes = {"N": 1, "H": y.size, "W": x.size, "C": self.window.channels}
        quantization, value = self.operands.input.quantization, pad.value
        if quantization and not self.operands.in_8_bits:
            value = float(quantization.dequantize(np.array([value]))[0])
        return {
            "input": input | {"shape": [sizes[letter] for letter in self.layout]},
            "padding": self.window.separate_pads,
            "pad_mode": pad.mode,
            "pad_value": value if pad.mode == "zeros" else None,
        }

    def _weights(self) -> Array:
        weights, (_, order) = self.operands.weights, weights_of(self.window.call)
        assert weights.constant
        array = weights.constant.load() if self.operands.in_8_bits else real_values(weights)
        if "H" not in order:
            array, order = array[None], f"H{order}"
        array = array.transpose([order.index(letter) for letter in "OHWI"])
        if "IO" in order:  # ONNX lists every input channel, and the outputs of one group
            array = np.concatenate(np.split(array, self.window.groups, axis=3))
        return np.ascontiguousarray(array)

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
        window, operands = self.window, self.operands
        told = {
            "number": self.number,
            "name": self.name,
            "node": window.call.node.op,
            "input_size": (window.y.size, window.x.size),
            "output_size": (window.y.output_size, window.x.output_size),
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
            "padding": self.window.separate_pads,
            "pad_mode": self.pad.mode,
            "pad_value": self.pad.value if self.pad.mode == "zeros" else None,
        }
        return told | {"notes": self.notes}


def quantization_json(given: Quantized | None) -> Json:
    if given is None:
        return {}
    scales, zero_points = given.scale.tolist(), given.zero_point.tolist()
    return {
        "scale": scales[0] if len(scales) == 1 else scales,
        "zero_point": zero_points[0] if len(set(zero_points)) == 1 else zero_points,
    }
