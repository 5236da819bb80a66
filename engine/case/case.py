"""One operator call, complete enough to reproduce. The format is in docs/case-format.md."""

from collections.abc import Hashable, Sequence
from functools import cached_property, lru_cache
from math import gcd, prod
from numbers import Real
from typing import Annotated, Any, Literal, NamedTuple, Self, cast, get_args

import numpy as np
from pydantic import (
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationInfo,
    field_validator,
    model_validator,
)

from . import limits
from .as_if import AsIf
from .layouts import RANKS, Pads, axis_letters, axis_names, channels_last, layout_at, side_names
from .observed import Observed
from .operators import OPERATORS, Operator
from .outline import TENSOR_KEYS, TensorOutline, outline_of
from .schema import Array, CaseFile, Count, Json, Keyword, Positive, is_digits, json_value
from .tensor import DType, Quantization, Tensor, stored_as
from .weight_orders import OHWI, as_ohwi, weight_order
from .words import counted, size_text, with_and

NamedPadding = Literal["valid", "same_upper", "same_lower"]
PadMode = Literal["zeros", "reflect", "replicate", "circular", "symmetric"]
BufferKind = Literal["dwconv", "igemm", "maxpool", "deconv"]

_PADS: TypeAdapter[Pads] = TypeAdapter(tuple[Count, ...])
_AS_THE_INPUT = Quantization()
_BUFFER_OPERATORS = {"maxpool": "max_pool", "deconv": "conv_transpose"}  # the others serve conv
# Options whose default is one number for every axis or side.
_PLAIN = {"stride": 1, "dilation": 1, "padding": 0, "output_padding": 0}


def _rank(info: ValidationInfo) -> int:
    """That of the input, which is validated first."""
    return len(info.data["input"].shape) - 2 if "input" in info.data else 2


def _one_for_each(names: Sequence[str], given: Any, info: ValidationInfo) -> Any:
    if (isinstance(given, Real) and not isinstance(given, bool)) or is_digits(given):
        return (given,) * len(names)
    listed = isinstance(given, list | tuple | np.ndarray)
    # With a faulty input the rank is unknown, and a complaint about the count would mislead.
    if not listed or (len(given) != len(names) and "input" in info.data):
        raise ValueError(f"must be {counted(len(names), 'number')}: [{', '.join(names)}]")
    return given


def _one_an_axis(given: Any, info: ValidationInfo) -> Any:
    return _one_for_each([name.coordinate for name in axis_names(_rank(info))], given, info)


Counts = Annotated[tuple[Count, ...], BeforeValidator(_one_an_axis)]
Positives = Annotated[tuple[Positive, ...], BeforeValidator(_one_an_axis)]


def _at_the_inputs_rank(default: object) -> Any:
    return Field(default, validate_default=True)


class Windows(NamedTuple):
    """All of a case that settles where its windows lie. Unlike a case, it can be a cache's key."""

    op: str
    input_size: tuple[int, ...]
    kernel_size: tuple[int, ...]
    output_size: tuple[int, ...] | None
    stride: tuple[int, ...]
    dilation: tuple[int, ...]
    padding: Pads | NamedPadding
    output_padding: tuple[int, ...]
    pad_mode: PadMode
    ceil_mode: bool
    dtype: DType
    depthwise: bool

    @property
    def transposed(self) -> bool:
        return OPERATORS[self.op].transposed


class Case(CaseFile):
    op: Keyword[str]
    runtime: Keyword[str] = "generic"
    input: Tensor
    layout: str = _at_the_inputs_rank("NHWC")
    kernel: Counts | None = None
    output_size: Positives | None = None  # in place of a kernel, for an adaptive pool
    stride: Positives = _at_the_inputs_rank(1)
    dilation: Positives = _at_the_inputs_rank(1)
    padding: Pads | NamedPadding = _at_the_inputs_rank(0)
    pad_mode: Keyword[PadMode] = "zeros"
    pad_value: float | None = None
    ceil_mode: bool = False
    count_padding: bool = False
    weights_layout: str = OHWI
    weights: Tensor | None = None
    bias: Tensor | None = None
    groups: Positive = 1
    output_padding: Counts = _at_the_inputs_rank(0)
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
    as_if: AsIf = ()

    @field_validator("op")
    @classmethod
    def _known_operator(cls, op: str) -> str:
        if op not in (known := [*OPERATORS, "indirection"]):
            raise ValueError(f"should be one of {', '.join(map(repr, known))}, not {op[:40]!r}")
        return op

    @field_validator("input")
    @classmethod
    def _has_a_rank(cls, tensor: Tensor) -> Tensor:
        if len(tensor.shape) - 2 not in RANKS or 0 in tensor.shape:
            raise ValueError(
                "must have 3, 4 or 5 sizes above 0: a batch, one to three spatial axes and the "
                f"channels, not {list(tensor.shape)}"
            )
        if isinstance(tensor.scale, tuple):
            raise ValueError("has one scale; only weights may have one per channel")
        return tensor

    @field_validator("layout")
    @classmethod
    def _layout_at_rank(cls, layout: str, info: ValidationInfo) -> str:
        return layout_at(_rank(info), layout) if "input" in info.data else layout

    @field_validator("padding", mode="plain")
    @classmethod
    def _numbers_or_name(cls, padding: Any, info: ValidationInfo) -> Pads | NamedPadding:
        sides = side_names(_rank(info))
        if not isinstance(padding, str) or is_digits(padding):
            if isinstance(padding, list | tuple | np.ndarray) and len(padding) == _rank(info):
                padding = (*padding, *padding)
            return _PADS.validate_python(_one_for_each(sides, padding, info))
        name = padding.strip().lower()
        if name == "same":
            return "same_upper"
        if name not in get_args(NamedPadding):
            raise ValueError(
                f"{padding[:40]!r} is none of [{', '.join(sides)}], "
                "'valid', 'same_upper' and 'same_lower'"
            )
        return cast(NamedPadding, name)

    @field_validator("weights_layout")
    @classmethod
    def _order_at_rank(cls, order: str, info: ValidationInfo) -> str:
        return weight_order(order, _rank(info)) if "input" in info.data else OHWI

    @field_validator("weights")
    @classmethod
    def _reordered(cls, weights: Tensor, info: ValidationInfo) -> Tensor:
        order = info.data.get("weights_layout", OHWI)
        if order in (OHWI, f"O{axis_letters(_rank(info))}I"):
            return weights
        values = np.ascontiguousarray(as_ohwi(weights.array, order))
        return weights.replace(shape=values.shape, values=values, seed=None, fill=None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        # The weights have been reordered, so a copy of this case must not reorder them again.
        vars(self)["weights_layout"] = OHWI
        if self.op == "indirection" and self.buffer is None:
            raise ValueError("indirection needs a buffer: dwconv, igemm, maxpool or deconv")
        _check_window(self)
        _check_weights(self)
        _check_stored_values(self)
        if self.pad_value is not None and self.pad_mode != "zeros":
            raise ValueError(f"pad_value goes with pad_mode 'zeros', not {self.pad_mode!r}")
        low, high = self.activation_range
        if not low <= high or low == np.inf or high == -np.inf:
            raise ValueError(f"activation must be [min, max], not [{low:g}, {high:g}]")
        shown = self.observed and (self.observed.shape or self.observed.full_shape)
        if shown and len(shown) != len(self.layout):
            raise ValueError(f"observed: needs {len(self.layout)} dimensions, not {list(shown)}")
        limits.WINDOW_TAPS.check(prod(self.kernel_size), f"A {size_text(self.kernel_size)} kernel")
        return self

    @classmethod
    def parse(cls, given: Any) -> Self:
        """Validating takes as long as a small layer, so an outline is validated only once."""
        if (outline := outline_of(given)) is None:
            return super().parse(given)
        blank = cast(Self, _blank_case(**outline))
        tensors = {key: getattr(blank, key).holding(given[key]) for key in TENSOR_KEYS & {*outline}}
        return blank.model_copy(update=tensors)

    def to_json(self) -> Json:
        defaults = {key: json_value(getattr(self, key)) for key in _PLAIN if self.is_plain(key)}
        defaults["layout"] = layout_at(self.rank, "NHWC")
        given = super().to_json()
        return {key: value for key, value in given.items() if defaults.get(key) != value}

    def is_plain(self, option: str) -> bool:
        """Whether the stride, dilation, padding or output padding is its default on every axis."""
        return set(getattr(self, option)) == {_PLAIN[option]}

    @property
    def operator(self) -> Operator:
        """For a bare pointer buffer, the operator that would read it."""
        if self.op == "indirection":
            return OPERATORS[_BUFFER_OPERATORS.get(self.buffer or "", "conv")]
        return OPERATORS[self.op]

    @property
    def transposed(self) -> bool:
        return self.operator.transposed

    @property
    def rank(self) -> int:
        """The number of spatial axes."""
        return len(self.input.shape) - 2

    @property
    def batch(self) -> int:
        return self.input.shape[0]

    @property
    def input_size(self) -> tuple[int, ...]:
        return self.input.shape[1:-1] if self.layout.endswith("C") else self.input.shape[2:]

    @property
    def channels(self) -> int:
        return self.input.shape[self.layout.index("C")]

    @property
    def output_channels(self) -> int:
        return self.weights.shape[0] if self.weights else self.channels

    @property
    def kernel_size(self) -> tuple[int, ...]:
        """Of an adaptive pool, the longest window along each axis."""
        if self.weights:
            return self.weights.shape[1:-1]
        if self.output_size:
            sizes = zip(self.input_size, self.output_size, strict=True)
            return tuple(-(-(n + m - gcd(n, m)) // m) for n, m in sizes)
        return self.kernel or (0,) * self.rank

    @property
    def windows(self) -> Windows:
        return Windows(
            self.operator.name,
            self.input_size,
            self.kernel_size,
            self.output_size,
            self.stride,
            self.dilation,
            self.padding,
            self.output_padding,
            self.pad_mode,
            self.ceil_mode,
            self.input.dtype,
            depthwise=self.groups == self.channels > 1,
        )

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
    def channels_last_input(self) -> Array:
        return np.ascontiguousarray(channels_last(self.input.array, self.layout))


@lru_cache(maxsize=64, typed=True)
def _blank_case(**outline: Hashable) -> Case:
    """The case of an outline. Its tensors have a shape and a type, but no values yet."""
    tensors = {key: one._asdict() for key, one in outline.items() if isinstance(one, TensorOutline)}
    return Case.validated(outline | tensors)


def _check_window(case: Case) -> None:
    if any(case.output_padding) and not case.transposed:
        raise ValueError(f"output_padding belongs to conv_transpose, not to {case.op}")
    if case.output_size is None:
        return
    if case.op not in OPERATORS or not case.operator.adaptive:
        adaptive = " and ".join(name for name, one in OPERATORS.items() if one.adaptive)
        raise ValueError(f"output_size belongs to {adaptive}, not to {case.op}")
    given = {
        "kernel": case.kernel,
        "stride": not case.is_plain("stride"),
        "dilation": not case.is_plain("dilation"),
        "padding": not case.is_plain("padding") and case.padding != "valid",
        "pad_mode": case.pad_mode != "zeros",
        "pad_value": case.pad_value is not None,
        "ceil_mode": case.ceil_mode,
    }
    if surplus := [key for key, is_given in given.items() if is_given]:
        raise ValueError(f"output_size settles the windows alone, so leave out {with_and(surplus)}")


def _check_weights(case: Case) -> None:
    weights, bias = case.weights, case.bias
    kernel = ", ".join(name.size for name in axis_names(case.rank))
    if weights is None:
        if case.op in OPERATORS and case.operator.weighted:
            raise ValueError(f"{case.op} needs weights")
        if case.kernel is None and case.output_size is None:
            raise ValueError(f"{case.op} needs a kernel: [{kernel}]")
        if bias:
            raise ValueError(f"{case.op} takes no bias")
        return
    if case.op in OPERATORS and not case.operator.weighted:
        raise ValueError(f"{case.op} takes no weights")
    shape = list(weights.shape)
    if len(shape) != len(case.input.shape) or 0 in shape:
        raise ValueError(
            f"weights must be [out_channels, {kernel}, in_channels / groups], not {shape}"
        )
    if case.kernel not in (None, case.kernel_size):
        raise ValueError(f"kernel {list(case.kernel or ())} is not the size of weights {shape}")
    if shape[-1] * case.groups != case.channels:
        raise ValueError(
            f"weights {shape} in {case.groups} group(s) take {shape[-1] * case.groups} input "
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
