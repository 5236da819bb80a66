"""Whether the keys of a case, each valid by itself, go together."""

from __future__ import annotations

from math import prod
from typing import TYPE_CHECKING

import numpy as np

from . import limits
from .layouts import axis_names
from .operators import OPERATORS
from .tensor import stored_as
from .words import size_text, with_and

if TYPE_CHECKING:
    from .case import Case


def check_consistent(case: Case) -> None:
    if case.op == "indirection" and case.buffer is None:
        raise ValueError("indirection needs a buffer: dwconv, igemm, maxpool or deconv")
    _check_window(case)
    _check_weights(case)
    _check_stored_values(case)
    if case.pad_value is not None and case.pad_mode != "zeros":
        raise ValueError(f"pad_value goes with pad_mode 'zeros', not {case.pad_mode!r}")
    low, high = case.activation_range
    if not low <= high or low == np.inf or high == -np.inf:
        raise ValueError(f"activation must be [min, max], not [{low:g}, {high:g}]")
    shown = case.observed and (case.observed.shape or case.observed.full_shape)
    if shown and len(shown) != len(case.layout):
        raise ValueError(f"observed: needs {len(case.layout)} dimensions, not {list(shown)}")
    limits.WINDOW_TAPS.check(prod(case.kernel_size), f"A {size_text(case.kernel_size)} kernel")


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
