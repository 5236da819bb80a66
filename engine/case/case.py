"""One operator call, complete enough to reproduce. The format is in docs/case-format.md."""

from collections.abc import Hashable
from functools import cached_property, lru_cache
from math import gcd
from typing import Annotated, Any, Literal, NamedTuple, Self, cast, get_args

import numpy as np
from pydantic import (
    Field,
    ValidationInfo,
    field_validator,
    model_validator,
)

from .as_if import AsIf
from .consistency import check_consistent
from .layouts import RANKS, Pads, axis_letters, channels_last, layout_at, side_names
from .observed import Observed
from .operators import OPERATORS, Operator
from .outline import TENSOR_KEYS, TensorOutline, outline_of
from .per_axis import Counts, Positives, as_pads, input_rank
from .schema import Array, CaseFile, Keyword, Positive, is_digits
from .tensor import DType, Quantization, Tensor
from .weight_orders import OHWI, as_ohwi, weight_order

NamedPadding = Literal["valid", "same_upper", "same_lower"]
PadMode = Literal["zeros", "reflect", "replicate", "circular", "symmetric"]
BufferKind = Literal["dwconv", "igemm", "maxpool", "deconv"]

_AS_THE_INPUT = Quantization()
_BUFFER_OPERATORS = {"maxpool": "max_pool", "deconv": "conv_transpose"}  # the others serve conv
# Options whose default is one number for every axis or side.
_PLAIN = {"stride": 1, "dilation": 1, "padding": 0, "output_padding": 0}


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
        return layout_at(input_rank(info), layout) if "input" in info.data else layout

    @field_validator("padding", mode="plain")
    @classmethod
    def _numbers_or_name(cls, padding: Any, info: ValidationInfo) -> Pads | NamedPadding:
        if not isinstance(padding, str) or is_digits(padding):
            return as_pads(padding, info)
        name = padding.strip().lower()
        if name == "same":
            return "same_upper"
        if name not in get_args(NamedPadding):
            raise ValueError(
                f"{padding[:40]!r} is none of [{', '.join(side_names(input_rank(info)))}], "
                "'valid', 'same_upper' and 'same_lower'"
            )
        return cast(NamedPadding, name)

    @field_validator("weights_layout")
    @classmethod
    def _order_at_rank(cls, order: str, info: ValidationInfo) -> str:
        return weight_order(order, input_rank(info)) if "input" in info.data else OHWI

    @field_validator("weights")
    @classmethod
    def _reordered(cls, weights: Tensor, info: ValidationInfo) -> Tensor:
        order = info.data.get("weights_layout", OHWI)
        if order in (OHWI, f"O{axis_letters(input_rank(info))}I"):
            return weights
        values = np.ascontiguousarray(as_ohwi(weights.array, order))
        return weights.replace(shape=values.shape, values=values, seed=None, fill=None)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        # The weights have been reordered, so a copy of this case must not reorder them again.
        vars(self)["weights_layout"] = OHWI
        check_consistent(self)
        return self

    @classmethod
    def parse(cls, given: Any) -> Self:
        """Validating takes as long as a small layer, so an outline is validated only once."""
        if (outline := outline_of(given)) is None:
            return super().parse(given)
        blank = cast(Self, _blank_case(**outline))
        tensors = {key: getattr(blank, key).holding(given[key]) for key in TENSOR_KEYS & {*outline}}
        return blank.model_copy(update=tensors)

    def is_default(self, key: str) -> bool:
        if key == "layout":
            return self.layout == layout_at(self.rank, "NHWC")
        return (key in _PLAIN and self.is_plain(key)) or super().is_default(key)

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
