"""The draft of a convolution or a pool. It keeps its keys consistent, and forgets no entry."""

from math import gcd, prod
from typing import Any

import numpy as np

from engine.case import Case, limits
from engine.case.layouts import (
    RANKS,
    channels_last,
    in_layout,
    layout_at,
    layouts_at,
    shape_in_layout,
)
from engine.case.operators import OPERATORS, Operator
from engine.case.schema import Json
from engine.case.tensor import Tensor, is_quantized
from engine.case.words import size_text

from . import conversion
from .draft import Draft, spelled_out, without_none

_QUANTIZATION = ("dtype", "scale", "zero_point")
_SOURCES = ("values", "seed", "fill")
_PER_AXIS = ("kernel", "stride", "dilation", "output_padding", "output_size")
# An adaptive pool's output size settles its windows, so it has no use for these keys.
_SLIDING = ("kernel", "stride", "dilation", "padding", "pad_mode", "pad_value", "ceil_mode")
_NEW_AXIS_SIZE = 8  # at most, so that a photograph does not become a huge volume
_DEFAULTS = {
    key: spelled_out(field.default)
    for key, field in Case.model_fields.items()
    if not field.is_required()
}


def rank_of(case: Json) -> int:
    return len(case["input"]["shape"]) - 2


def channels_last_sizes(case: Json) -> list[int]:
    """The input's batch, spatial sizes and channels."""
    layout = case["layout"]
    return [case["input"]["shape"][layout.index(axis)] for axis in layouts_at(rank_of(case))[0]]


class OperatorDraft(Draft):
    """Every change derives `case` afresh from all that the user has asked for so far.

    In this way the weights follow the kernel and the channels. A key that the operator has no use
    for is left out but remembered, so undoing a change brings everything back. A change of `input`
    or `weights` keeps their values, unless it names `values`, `seed` or `fill`. The rank changes
    only with `rank`, which adds or drops leading spatial axes.
    """

    def __init__(self, case: Case) -> None:
        super().__init__(case)
        if case.output_size is None:
            self.case["kernel"] = list(case.kernel_size)
        # A change refuses the keys of other kinds of change, so its defaults are left out.
        self.case["as_if"] = [change.to_json() for change in case.as_if]
        self._rank = case.rank
        self._of_all_axes: dict[str, list[int]] = {}  # also of those that a lower rank has dropped
        self._wanted: Json = {}
        self._sizes = channels_last_sizes(self.case)
        self._output_channels = 1
        self._dtype: str = case.input.dtype
        # A fill, or values as they were entered; the input's have their channels last.
        self._sources: dict[str, Json] = {"weights": {"seed": 2}}
        self._entered: dict[str, Json] = {}  # the last values, also once a fill has replaced them
        self._retyped: dict[str, Json] = {}  # the latest conversion of each source
        # Quantization and stored values make sense in one type only, so each has its own.
        self._by_type: dict[str, Json] = {}
        self._observed_layout = case.layout
        self.own_pads: list[int] | None = None  # the last that were given side by side
        self._redirected_in = _buffer_of(self.case)
        self._take({"output": None, "kernel": case.kernel_size} | self.case)

    def update(self, **changes: Any) -> None:
        before = self.case
        for name, cells in changes.pop("cells", {}).items():
            self._take_cells(name, cells)
        if rank := changes.pop("rank", None):
            self._take_rank(rank)
        self._take(changes)
        if "groups" not in changes and "values" in (changes.get("weights") or {}):
            self._regroup_for_weights()
        elif "groups" not in changes:
            self._stay_depthwise(before)
        self.case = self._derived()
        if "redirects" in changes:
            self._redirected_in = _buffer_of(self.case)
        if _buffer_of(self.case) != self._redirected_in:
            self.case["redirects"] = []

    def entered(self, name: str) -> Json | None:
        """The change that brings back the values that the user last gave."""
        if name not in self._entered:
            return None
        values = conversion.at_rank(self._entered[name]["values"], self._rank)
        values = in_layout(values, self.case["layout"]) if name == "input" else values
        return self._entered[name] | {"shape": values.shape, "values": values}

    def remarks(self) -> list[str]:
        remarks = [
            f"{name} cropped or repeated from {size_text(own['shape'])}"
            for name in ("input", "weights")
            if "values" in self.case.get(name, {})
            and (own := self.entered(name))
            and list(own["shape"]) != self.case[name]["shape"]
        ]
        scales = self._quantization("weights")["scale"] if "weights" in self.case else 1
        bias = self._wanted["bias"]["values"] if "bias" in self.case else 1
        for name, listed in {"weight scales": scales, "bias": bias}.items():
            if np.ndim(listed) and np.size(listed) != self.case["weights"]["shape"][0]:
                remarks.append(f"{name} cropped or repeated from {np.size(listed)}")
        if self.case["redirects"]:
            remarks.append("pointers redirected")
        elif self._wanted["redirects"]:
            remarks.append("redirects left out, as they were for another buffer")
        if "zero_buffer" in self.case:
            remarks.append(f"zero buffer holds {self.case['zero_buffer']}".removesuffix(".0"))
        return remarks

    def _take(self, changes: Json) -> None:
        changes = {key: self._at_rank(key, value) for key, value in changes.items()}
        tensors = {name: changes.pop(name, None) for name in ("input", "weights")}
        for name, change in tensors.items():
            if change and "values" in change:  # Parse first, so that a refusal changes nothing.
                present = _only(self.case.get(name, {}), _QUANTIZATION)
                same_type = change.get("dtype") == present.get("dtype")
                tensors[name] = spelled_out(Tensor.parse((present if same_type else {}) | change))
        if "observed" in changes:
            self._observed_layout = changes.get("layout") or self.case["layout"]
        self._wanted |= changes
        if isinstance(changes.get("padding"), list | tuple):
            self.own_pads = list(changes["padding"])
        for name, change in tensors.items():
            if change:
                self._take_tensor(name, change)
        for key in changes.keys() & {"output", "pad_value", "zero_buffer"}:
            self._typed[self._output_key if key == "output" else key] = self._wanted.pop(key)
        if changes.get("bias") is not None:
            values = Tensor.parse(changes["bias"]).array
            scale = _bias_scale(self.case, len(values)) if is_quantized(self._dtype) else None
            self._wanted["bias"] = {"values": values, "scale": scale}

    def _take_cells(self, name: str, cells: dict[tuple[int, ...], float]) -> None:
        """Stored values by their index, channels last. What a crop has hidden stays as it is."""
        tensor = Tensor.parse(self.case[name])
        values = (
            channels_last(tensor.array, self.case["layout"]) if name == "input" else tensor.array
        )
        if "values" in self._sources[name]:
            whole = conversion.at_rank(self._in_type(name, tensor.dtype)["values"], self._rank)
            values = conversion.resized(whole, list(map(max, whole.shape, values.shape)))
        values = values.copy()
        for index, value in cells.items():
            values[index] = conversion.stored(np.array(float(value)), tensor.dtype)
        source = self._quantization(name) | {"values": values}
        self._sources[name] = self._entered[name] = source
        self._retyped.pop(name, None)

    def _take_rank(self, rank: int) -> None:
        """A new axis starts as a copy of its neighbour, and one that comes back is as it was."""

        def moved(key: str, numbers: list[int], new: int | None = None) -> list[int]:
            outer = self._of_all_axes.get(key, [new or numbers[0]] * max(RANKS))
            self._of_all_axes[key] = [*outer[: -len(numbers)], *numbers]
            return self._of_all_axes[key][-rank:]

        wanted, old = self._wanted, self._rank
        batch, *size, channels = self._sizes
        self._sizes = [batch, *moved("size", size, min(size[0], _NEW_AXIS_SIZE)), channels]
        wanted |= {key: moved(key, wanted[key]) for key in _PER_AXIS if wanted.get(key)}
        if not isinstance(pads := wanted["padding"], str):
            wanted["padding"] = moved("before", pads[:old]) + moved("after", pads[old:])
        wanted["layout"] = layouts_at(rank)[layouts_at(old).index(wanted["layout"])]
        wanted["observed"] = self.own_pads = None
        self._rank = rank

    def _at_rank(self, key: str, value: Any) -> Any:
        """The value, or for `None` the key's default, spelled out for every axis or side."""
        value = _DEFAULTS.get(key) if value is None else value
        if key == "layout":
            return layout_at(self._rank, value)
        if key in _PER_AXIS and value is not None:
            return np.broadcast_to(value, self._rank).tolist()
        if key == "padding" and isinstance(value, int):
            return [value] * (2 * self._rank)
        return value

    def _take_tensor(self, name: str, change: Json) -> None:
        layout = self._wanted["layout"]
        if name == "input":
            self._dtype = change.get("dtype", self._dtype)
            if "shape" in change:
                self._sizes = channels_last_sizes({"input": change, "layout": layout})
        elif "shape" in change:
            self._output_channels, *self._wanted["kernel"], _ = change["shape"]
        if "values" in change:
            values = (
                channels_last(change["values"], layout) if name == "input" else change["values"]
            )
            self._sources[name] = _only(change, _QUANTIZATION) | {"values": values}
            self._entered[name] = self._sources[name]
            for typed in self._by_type.values():
                typed.pop(name, None)
        elif change.keys() & _SOURCES:
            self._sources[name] = _only(change, _SOURCES)
        same_kind = is_quantized(change.get("dtype", self._dtype)) == is_quantized(self._dtype)
        if same_kind and change.keys() & {"scale", "zero_point"}:
            self._typed[name] = self._quantization(name) | _only(change, _QUANTIZATION)
            if self._sources[name].get("dtype") == self._typed[name]["dtype"]:
                self._sources[name] |= self._typed[name]
        if change.keys() - {"shape"}:
            self._retyped.pop(name, None)

    def _regroup_for_weights(self) -> None:
        """Choose groups that suit new weights. If none do, resize an input that is only a fill."""
        outputs, *_, inputs = self._sources["weights"]["values"].shape
        groups, spare = divmod(self._sizes[-1], inputs)
        if spare or outputs % groups:
            groups = 1
            if "values" not in self._sources["input"]:
                self._sizes[-1] = inputs
        self._wanted["groups"] = groups

    def _stay_depthwise(self, before: Json) -> None:
        channels, earlier = self._sizes[-1], channels_last_sizes(before)[-1]
        depthwise = before["groups"] == earlier > 1 or before.get("buffer") == "dwconv"
        if channels != earlier and depthwise and "weights" in before:
            self._wanted["groups"] = channels
            self._output_channels = max(before["weights"]["shape"][0] // earlier, 1) * channels

    @property
    def _typed(self) -> Json:
        return self._by_type.setdefault(self._dtype, {})

    @property
    def _operator(self) -> Operator:
        return OPERATORS[self._wanted["op"]]

    @property
    def _output_key(self) -> str:
        return "convolution_output" if self._operator.weighted else "pool_output"

    def _derived(self) -> Json:
        case: Json = self._wanted | {"expect": None}
        layout = case["layout"]
        case["input"] = self._tensor("input", self._sizes)
        case["input"]["shape"] = list(shape_in_layout(self._sizes, layout))
        if "values" in case["input"]:
            case["input"]["values"] = in_layout(case["input"]["values"], layout)
        case["output"] = self._typed.get(self._output_key)
        case["zero_buffer"] = self._typed.get("zero_buffer")
        case["pad_value"] = self._typed.get("pad_value") if case["pad_mode"] == "zeros" else None
        if self._operator.weighted:
            self._add_weights(case)
        else:
            case |= {"groups": 1, "bias": None}
        if not self._operator.transposed:
            case["output_padding"] = [0] * self._rank
        if (case.get("primary_tile") or 0) < prod(case["kernel"]):
            case["primary_tile"] = None
        if not self._operator.adaptive:
            case["output_size"] = None
        elif case.get("output_size"):
            case |= {key: self._at_rank(key, None) for key in _SLIDING}
        if case.get("observed") and layout != self._observed_layout:
            case["observed"] = conversion.relaid(case["observed"], self._observed_layout, layout)
        return without_none(case)

    def _add_weights(self, case: Json) -> None:
        groups = case["groups"] = gcd(case["groups"], self._sizes[-1])
        outputs = -(-self._output_channels // groups) * groups
        case["kernel"] = [max(size, 1) for size in case["kernel"]]
        weights = self._tensor("weights", [outputs, *case["kernel"], self._sizes[-1] // groups])
        case["weights"] = weights
        if prod(weights["shape"]) > limits.ELEMENTS.most:
            case["bias"] = None
            return
        if isinstance(weights["scale"], list):
            weights["scale"] = np.resize(weights["scale"], outputs).tolist()
        quantized = is_quantized(self._dtype)
        if case.get("bias"):
            scale = _bias_scale(case, outputs) if quantized else None
            case["bias"] = conversion.refitted_bias(case["bias"], outputs, scale)
        if quantized and self._output_key not in self._typed:
            case["output"] = conversion.unsaturated_output(case["input"], weights)

    def _tensor(self, name: str, shape: list[int]) -> Json:
        tensor: Json = {"shape": list(shape)} | self._quantization(name)
        if "values" not in self._sources[name]:
            return tensor | self._sources[name]
        if prod(shape) > limits.ELEMENTS.most:
            return tensor  # Parsing this will tell the user about the limit.
        values = self._in_type(name, tensor["dtype"])["values"]
        return tensor | {"values": conversion.resized(values, shape)}

    def _quantization(self, name: str) -> Json:
        if name in self._typed:
            return self._typed[name]
        if "values" in self._sources[name]:
            return _only(self._in_type(name, self._dtype), _QUANTIZATION)
        zero_point = conversion.middle(self._dtype) if "seed" in self._sources[name] else 0
        return {"dtype": self._dtype, "scale": 1.0, "zero_point": zero_point}

    def _in_type(self, name: str, dtype: str) -> Json:
        if self._retyped.get(name, {}).get("dtype") != dtype:
            self._retyped[name] = conversion.retyped(self._sources[name], dtype, name == "weights")
        return self._retyped[name]


def _buffer_of(case: Json) -> list[Any]:
    """The keys that shape the pointer buffer. If one changes, redirects no longer apply."""
    keys = (
        *_PER_AXIS,
        "op",
        "padding",
        "groups",
        "buffer",
        "tile",
        "primary_tile",
        "old_step_height",
    )
    return [channels_last_sizes(case), case.get("weights", {}).get("shape"), *map(case.get, keys)]


def _only(tensor: Json, keys: tuple[str, ...]) -> Json:
    return {key: tensor[key] for key in keys if key in tensor}


def _bias_scale(case: Json, outputs: int) -> Any:
    return case["input"]["scale"] * np.resize(case.get("weights", {}).get("scale", 1), outputs)
