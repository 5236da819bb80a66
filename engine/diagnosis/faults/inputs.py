"""Tensors that reach the kernel in another order than it expects."""

from collections.abc import Iterator

import numpy as np

from ...case.case import CONVOLUTIONS, Layout, from_nhwc, to_nhwc
from ...core.plan import Plan
from ..fault import Stage, Variant, fault

_WIDEST_GAP = 32
_FEW_PIXELS = 2**16


@fault(
    Stage.INPUT,
    title="The input is read in the wrong layout",
    symptom="Wrong throughout; hidden when there is one channel.",
    fix="The input lies in memory as {case.layout}. Transpose it for the kernel, and never "
    "guess the layout from sizes or strides.",
)
def layout_misread(plan: Plan) -> Iterator[Variant]:
    layout = plan.case.layout
    other: Layout = "NCHW" if layout == "NHWC" else "NHWC"
    if plan.case.channels > 1:
        misread = from_nhwc(plan.input, layout).reshape(from_nhwc(plan.input, other).shape)
        edited = plan.but(input=np.ascontiguousarray(to_nhwc(misread, other)))
        yield Variant(edited, f"{layout} data is read as {other}.")


@fault(
    Stage.INPUT,
    title="The row pitch is ignored",
    symptom="The image is sheared, and its tail fades to zero.",
    fix="The input was copied densely into a tensor whose rows carry alignment padding. "
    "Copy it row by row, using the tensor's strides.",
)
def row_pitch_ignored(plan: Plan) -> Iterator[Variant]:
    batch, height, width, channels = plan.input.shape
    if channels > 1 or height == 1:
        return
    pixels = height * width
    for spare in dict.fromkeys((0, plan.case.real_zero)):
        memory = np.empty((batch, height * (width + _WIDEST_GAP)), plan.input.dtype)
        memory[:, :pixels], memory[:, pixels:] = plan.input.reshape(batch, -1), spare
        for pitch in range(width + 1, width + _WIDEST_GAP + 1):
            rows = memory[:, : height * pitch].reshape(batch, height, pitch, 1)
            misread = rows[:, :, :width]  # a view, since a large input is costly to copy
            edited = plan.but(input=misread.copy() if misread.size <= _FEW_PIXELS else misread)
            yield Variant(edited, f"Rows of {width} pixels are read {pitch} apart.")


@fault(
    Stage.INPUT,
    CONVOLUTIONS,
    title="The kernel is flipped",
    symptom="Wrong throughout; hidden by a symmetric kernel.",
    fix="Reverse the weights along height and width when you port them.",
)
def kernel_flipped(plan: Plan) -> Iterator[Plan]:
    if plan.weights is not None and plan.kernel_taps > 1:
        yield plan.but(weights=np.ascontiguousarray(plan.weights[:, ::-1, ::-1]))
