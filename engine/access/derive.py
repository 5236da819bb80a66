"""The accesses that a planar NEON kernel would declare for a convolution or a pool."""

from math import ceil

import numpy as np

from ..case import Case, limits
from ..case.access_case import AccessCase, Window
from ..case.tensor import Tensor
from ..core.axis import Axis, axes_of
from ..runtimes.arm import VECTOR_BYTES
from ..runtimes.common import refuse_empty_output, textbook_plan
from .access_window import Reach, reaches


def derived_accesses(case: Case) -> AccessCase:
    """Each step makes one vector of neighbouring outputs in a row of one channel."""
    refuse_empty_output(textbook_plan(case))
    y, x = map(_as_sliding, axes_of(case))
    lanes = VECTOR_BYTES // np.dtype(case.input.dtype).itemsize
    steps = -(-x.output_size // lanes)
    load = {
        "tensor": {"size": (y.size, x.size)},
        "x": -x.before,
        "y": -y.before,
        "width": (lanes - 1) * x.stride + x.span,
        "height": y.span,
        "scale_x": x.stride,
        "scale_y": y.stride,
    }
    store = {
        "kind": "horizontal",
        "tensor": {"size": (y.output_size, x.output_size)},
        "width": lanes,
    }
    return AccessCase.parse(
        {
            "op": "access_window",
            "name": case.name,
            "window": {"x": (0, steps * lanes, lanes), "y": (0, y.output_size, 1)},
            "accesses": [load, store],
            "border": [max(pad, 0) for pad in (y.before, x.before, y.after, x.after)],
            "kernel": (y.span, x.span),
            "input": None if case.transposed else _first_plane(case),
        }
    )


def max_window(case: AccessCase) -> Window:
    """As `calculate_max_window`: whole steps from the corner, until the last tensor is covered."""
    output = case.accesses[-1]

    def covering(size: int, reach: Reach, step: int) -> tuple[int, int, int]:
        step = max(step, 1)
        return 0, ceil(min(size / reach.scale, limits.EXTENT.most) / step) * step, step

    y, x = map(covering, output.tensor.size, reaches(output), (case.window.y[2], case.window.x[2]))
    return Window.parse({"x": x, "y": y})


def _as_sliding(axis: Axis) -> Axis:
    """The library spreads a transposed convolution's input out, then convolves at stride 1."""
    if not axis.transposed:
        return axis
    before, after = axis.span - 1 - axis.before, axis.span - 1 - axis.after + axis.output_padding
    return Axis(axis.extent, axis.kernel, 1, axis.dilation, before, after)


def _first_plane(case: Case) -> Tensor:
    """A fill stays a rule, so that the case still fits in a link."""
    values = None if case.input.values is None else case.nhwc_input[0, :, :, 0].copy()
    return case.input.replace(shape=case.input_size, values=values)
