"""Tensors that reach the kernel in another order than it expects."""

from collections.abc import Iterator
from math import prod

import numpy as np

from ...case.layouts import channels_last, in_layout, other_layout
from ...case.operators import CONVOLUTIONS
from ...core.plan import Plan
from ..edits import flipped
from ..fault import Phase, Variant, fault

_WIDEST_GAP = 32
_FEW_PIXELS = 2**16


@fault(
    Phase.INPUT,
    title="The input is read in the wrong layout",
    symptom="Wrong throughout; hidden when there is one channel.",
    fix="The input lies in memory as {case.layout}. Transpose it for the kernel, and never "
    "guess the layout from sizes or strides.",
    windows="any",
)
def layout_misread(plan: Plan) -> Iterator[Variant]:
    layout, other = plan.layout, other_layout(plan.layout)
    if plan.channels > 1:
        misread = in_layout(plan.input, layout).reshape(in_layout(plan.input, other).shape)
        edited = plan.but(input=np.ascontiguousarray(channels_last(misread, other)))
        yield Variant(edited, f"{layout} data is read as {other}.")


@fault(
    Phase.INPUT,
    title="The row pitch is ignored",
    symptom="The image is sheared, and its tail fades to zero.",
    fix="The input was copied densely into a tensor whose rows carry alignment padding. "
    "Copy it row by row, using the tensor's strides.",
    windows="any",
)
def row_pitch_ignored(plan: Plan) -> Iterator[Variant]:
    batch, *outer, width, channels = plan.input.shape
    rows = prod(outer)
    if channels > 1 or rows == 1:
        return
    pixels = rows * width
    for spare in dict.fromkeys((0, plan.real_zero)):
        memory = np.empty((batch, rows * (width + _WIDEST_GAP)), plan.input.dtype)
        memory[:, :pixels], memory[:, pixels:] = plan.input.reshape(batch, -1), spare
        for pitch in range(width + 1, width + _WIDEST_GAP + 1):
            pitched = memory[:, : rows * pitch].reshape(batch, *outer, pitch, 1)
            misread = pitched[..., :width, :]  # a view, since a large input is costly to copy
            edited = plan.but(input=misread.copy() if misread.size <= _FEW_PIXELS else misread)
            detail = f"Rows of {width} pixels are read {pitch} apart."
            yield Variant(edited, detail, name=f"pitch {pitch}, then {spare}")


@fault(
    Phase.INPUT,
    CONVOLUTIONS,
    title="The kernel is flipped",
    symptom="Wrong throughout; hidden by a symmetric kernel.",
    fix="Reverse the weights along {height_and_width} when you port them.",
)
def kernel_flipped(plan: Plan) -> Iterator[Plan]:
    if plan.weights is not None and plan.kernel_taps > 1:
        yield plan.but(weights=np.ascontiguousarray(flipped(plan.weights)))
