"""One operator call, complete enough to reproduce. The format is in docs/case-format.md."""

from functools import cached_property
from typing import Annotated, Any, Literal, Self, cast, get_args

import numpy as np
from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from . import limits
from .observed import Observed
from .schema import Array, CaseFile, Count, Keyword, Pair, Positive, Sides, is_digits
from .tensor import Quantization, Tensor, stored_as
from .weight_orders import OHWI, as_ohwi, weight_order

Operator = Literal["conv", "conv_transpose", "max_pool", "avg_pool", "l2_pool"]
NamedPadding = Literal["valid", "same_upper", "same_lower"]
PadMode = Literal["zeros", "reflect", "replicate", "circular", "symmetric"]
BufferKind = Literal["dwconv", "igemm", "maxpool", "deconv"]
Layout = Literal["NHWC", "NCHW"]
Pads = tuple[int, int, int, int]

SIDES = ("top", "left", "bottom", "right")
OPERATORS: tuple[Operator, ...] = get_args(Operator)
CONVOLUTIONS, POOLS = OPERATORS[:2], OPERATORS[2:]
OPERATOR_TITLES = {
    "conv": "Convolution",
    "conv_transpose": "Transposed convolution",
    "max_pool": "Max pool",
    "avg_pool": "Average pool",
    "l2_pool": "L2 pool",
}

_PADS: TypeAdapter[Pads] = TypeAdapter(Sides)
_AS_THE_INPUT = Quantization()


class Case(CaseFile):
    op: Keyword[Literal[Operator, "indirection"]]
    runtime: Keyword[str] = "generic"
    input: Tensor
    layout: Annotated[Layout, BeforeValidator(lambda name: str(name).strip().upper())] = "NHWC"
    kernel: Pair[Count] | None = None
    stride: Pair[Positive] = (1, 1)
    dilation: Pair[Positive] = (1, 1)
    padding: Pads | NamedPadding = (0, 0, 0, 0)
    pad_mode: Keyword[PadMode] = "zeros"
    pad_value: float | None = None
    ceil_mode: bool = False
    count_padding: bool = False
    weights_layout: Annotated[str, AfterValidator(weight_order)] = OHWI
    weights: Tensor | None = None
    bias: Tensor | None = None
    groups: Positive = 1
    output_padding: Pair[Count] = (0, 0)
    output: Quantization | None = None
    activation: tuple[float | None, float | None] | None = None

    # XNNPACK's indirection buffer
    buffer: Keyword[BufferKind] | None = None
    tile: Positive = 1
    primary_tile: Positive | None = None
    old_step_height: bool = False
    zero_buffer: float | None = None
    redirects: tuple[tuple[int, int], ...] = ()  # (slot, pointer)

    # The Compute Library's NEON pooling, after and before its bounds were hoisted
    bounds: Keyword[Literal["hoisted", "per_tap"]] = "hoisted"

    # Diagnosis
    observed: Observed | None = None
    tolerance: Annotated[float, Field(ge=0, allow_inf_nan=False)] | None = None

    @field_validator("padding", mode="plain")
    @classmethod
    def _numbers_or_name(cls, padding: Any) -> Pads | NamedPadding:
        if not isinstance(padding, str) or is_digits(padding):
            return _PADS.validate_python(padding)
        name = padding.strip().lower()
        if name == "same":
            return "same_upper"
        if name not in get_args(NamedPadding):
            raise ValueError(
                f"{padding[:40]!r} is none of [top, left, bottom, right], "
                "'valid', 'same_upper' and 'same_lower'"
            )
        return cast(NamedPadding, name)

    @field_validator("weights")
    @classmethod
    def _reordered(cls, weights: Tensor, info: ValidationInfo) -> Tensor:
        order = info.data.get("weights_layout", OHWI)
        if order == OHWI:
            return weights
        values = np.ascontiguousarray(as_ohwi(weights.array, order))
        return weights.replace(shape=values.shape, values=values, seed=None, fill=None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        # The weights have been reordered, so a copy of this case must not reorder them again.
        vars(self)["weights_layout"] = OHWI
        _check_input(self)
        _check_weights(self)
        _check_stored_values(self)
        if self.op == "indirection" and self.buffer is None:
            raise ValueError("indirection needs a buffer: dwconv, igemm, maxpool or deconv")
        if any(self.output_padding) and not self.transposed:
            raise ValueError(f"output_padding belongs to conv_transpose, not to {self.op}")
        if self.pad_value is not None and self.pad_mode != "zeros":
            raise ValueError(f"pad_value goes with pad_mode 'zeros', not {self.pad_mode!r}")
        low, high = self.activation_range
        if not low <= high or low == np.inf or high == -np.inf:
            raise ValueError(f"activation must be [min, max], not [{low:g}, {high:g}]")
        height, width = self.kernel_size
        limits.WINDOW_TAPS.check(height * width, f"A {height}×{width} kernel")
        return self

    @property
    def transposed(self) -> bool:
        return self.op == "conv_transpose" or (self.op, self.buffer) == ("indirection", "deconv")

    @cached_property
    def nhwc_shape(self) -> tuple[int, int, int, int]:
        batch, height, width, channels = (self.input.shape[self.layout.index(d)] for d in "NHWC")
        return batch, height, width, channels

    @property
    def input_size(self) -> tuple[int, int]:
        return self.nhwc_shape[1:3]

    @property
    def channels(self) -> int:
        return self.nhwc_shape[3]

    @property
    def output_channels(self) -> int:
        return self.weights.shape[0] if self.weights else self.channels

    @property
    def kernel_size(self) -> tuple[int, int]:
        if self.weights:
            return self.weights.shape[1], self.weights.shape[2]
        return self.kernel or (0, 0)

    @property
    def activation_range(self) -> tuple[float, float]:
        low, high = self.activation or (None, None)
        return -np.inf if low is None else low, np.inf if high is None else high

    @cached_property
    def output_quantization(self) -> tuple[float, int]:
        given = self.output or _AS_THE_INPUT
        return (
            cast(float, self.input.scale) if given.scale is None else given.scale,
            self.input.zero_point if given.zero_point is None else given.zero_point,
        )

    @property
    def real_zero(self) -> float:
        """The stored value that means 0 in the input."""
        return self.input.zero_point if self.input.quantized else 0.0

    @property
    def output_zero(self) -> float:
        return self.output_quantization[1] if self.input.quantized else 0.0

    @cached_property
    def nhwc_input(self) -> Array:
        return np.ascontiguousarray(to_nhwc(self.input.array, self.layout))


def to_nhwc(array: Array, layout: Layout) -> Array:
    return array.transpose([layout.index(axis) for axis in "NHWC"])


def from_nhwc(array: Array, layout: Layout) -> Array:
    return array.transpose(["NHWC".index(axis) for axis in layout])


def _check_input(case: Case) -> None:
    shape = list(case.input.shape)
    if len(shape) != 4 or 0 in shape:
        raise ValueError(f"input must have 4 sizes above 0, in {case.layout} order, not {shape}")
    if isinstance(case.input.scale, tuple):
        raise ValueError("input has one scale; only weights may have one per channel")


def _check_weights(case: Case) -> None:
    weights, bias = case.weights, case.bias
    if weights is None:
        if case.op in CONVOLUTIONS:
            raise ValueError(f"{case.op} needs weights")
        if case.kernel is None:
            raise ValueError(f"{case.op} needs a kernel: [height, width]")
        if bias:
            raise ValueError(f"{case.op} takes no bias")
        return
    if case.op in POOLS:
        raise ValueError(f"{case.op} takes no weights")
    shape = list(weights.shape)
    if len(shape) != 4 or 0 in shape:
        raise ValueError(
            f"weights must be [out_channels, height, width, in_channels / groups], not {shape}"
        )
    if case.kernel not in (None, case.kernel_size):
        raise ValueError(f"kernel {list(case.kernel or ())} is not the size of weights {shape}")
    if shape[3] * case.groups != case.channels:
        raise ValueError(
            f"weights {shape} in {case.groups} group(s) take {shape[3] * case.groups} input "
            f"channel(s), but the {case.layout} input {list(case.input.shape)} has {case.channels}"
        )
    if shape[0] % case.groups:
        raise ValueError(f"{shape[0]} output channel(s) do not divide into {case.groups} groups")
    if weights.quantized != case.input.quantized:
        raise ValueError(f"{weights.dtype} weights do not go with a {case.input.dtype} input")
    if isinstance(weights.scale, tuple) and len(weights.scale) != shape[0]:
        raise ValueError(f"weights have {len(weights.scale)} scales for {shape[0]} output channels")
    if bias and bias.shape != (shape[0],):
        raise ValueError(f"bias must have shape [{shape[0]}], not {list(bias.shape)}")


def _check_stored_values(case: Case) -> None:
    """Numbers that stand in a tensor must fit its type."""
    dtype, quantized = case.input.dtype, case.input.quantized
    stored = {
        "pad_value": (case.pad_value, dtype),
        "zero_buffer": (case.zero_buffer, dtype),
        "output.zero_point": (case.output_quantization[1] if quantized else None, dtype),
        "bias": (case.bias.array if case.bias and quantized else None, "int32"),
    }
    for key, (value, wanted) in stored.items():
        try:
            if value is not None:
                stored_as(np.atleast_1d(np.asarray(value, np.float64)), wanted)
        except (ValueError, OverflowError) as error:
            raise ValueError(f"{key}: {error}") from None
