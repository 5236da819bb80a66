"""PyTorch on the CPU, for floats."""

from collections.abc import Iterator

import numpy as np

from ..case.case import OPERATORS
from ..case.errors import NotMirrored, refuse_if
from ..core import steps as arithmetic
from ..core.plan import Finish, Plan, Step, Totals
from . import caveats, common, spelling


def _adapt(plan: Plan) -> Plan:
    case = plan.case
    if case.op != "conv":
        common.refuse_pad_mode(case)
    is_same = all(axis.stride == 1 and axis == axis.padded_as("same_upper") for axis in plan.axes)
    refuse_if(
        any(axis.before != axis.after for axis in plan.axes)
        and not (case.op == "conv" and is_same),
        f"padding {list(plan.pads)} is neither symmetric nor 'same' on a stride-1 convolution",
    )
    if case.transposed and min(axis.output_size for axis in plan.axes) == 0:
        raise NotMirrored("an output of size 0 is empty or refused, depending on batch and groups")
    common.refuse_empty_output(plan)
    return _convolution(plan) if case.weights else _pool(plan)


def _convolution(plan: Plan) -> Plan:
    case = plan.case
    refuse_if(case.ceil_mode, "a convolution has no ceil mode")
    for axis in plan.axes:
        refuse_if(
            axis.output_padding >= max(axis.stride, axis.dilation),
            f"output_padding {axis.output_padding} must be below stride {axis.stride} "
            f"or dilation {axis.dilation}",
        )
        pad = max(axis.before, axis.after)
        most = {"reflect": axis.size - 1, "circular": axis.size}.get(case.pad_mode, pad)
        refuse_if(pad > most, f"{case.pad_mode} padding {pad} is too wide for {axis.size} pixels")
    refuse_if(case.pad_mode == "symmetric", "there is no symmetric padding")
    return caveats.on_infinite_weights(common.multiplying_padding(plan)).noting(
        "PyTorch keeps some of these sums in float16, so its last digits may differ.",
        when=case.transposed and case.input.dtype == "float16",
    )


def _pool(plan: Plan) -> Plan:
    case = plan.case
    refuse_if(case.op != "max_pool" and common.is_dilated(case), f"{case.op} has no dilation")
    refuse_if(case.op == "l2_pool" and any(plan.pads), "l2_pool has no padding")
    for axis in plan.axes:
        refuse_if(
            axis.before > axis.kernel // 2,
            f"padding {axis.before} is more than half of kernel size {axis.kernel}",
        )
    if case.op != "l2_pool":
        return plan
    return plan.but(finish=_ROOT_OF_SCALED_MEAN).noting(
        "L2 pooling scales the mean of squares by the whole kernel, so overhang inflates it.",
        when=case.ceil_mode,
    )


def _root_of_scaled_mean(plan: Plan, totals: Totals) -> Iterator[Step]:
    (mean,) = arithmetic.divide(plan, totals)
    yield mean
    scaled = mean.value * plan.kernel_taps
    yield Step("×", scaled, plan.kernel_taps)
    yield Step("root", np.sqrt(scaled))


_ROOT_OF_SCALED_MEAN = Finish("takes the root of mean square × kernel size", _root_of_scaled_mean)

PYTORCH = common.Runtime(
    "PyTorch",
    "2.13.0",
    OPERATORS,
    ("float32", "float16"),
    _adapt,
    upstream=("conv2d", "conv_transpose2d", "max_pool2d", "avg_pool2d", "lp_pool2d"),
    spelling=spelling.PYTORCH,
    unmirrored_dtypes=("uint8", "int8"),
)
