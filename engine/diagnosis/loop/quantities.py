"""A call's numbers, under the names that a loop's formulas use."""

import numpy as np

from ...case.layouts import axis_names
from ...case.tensor import stored_range
from ...core.axis import NoPixel
from ...core.plan import Plan
from ...core.summands import CENTRED, REAL
from .templates import on_axis

_TILE = 4


def quantities_of(plan: Plan, style: str) -> dict[str, float]:
    numbers: dict[str, float] = {"batch": plan.batch, "channels": plan.channels}
    for axis, name in zip(plan.axes, axis_names(plan.rank), strict=True):
        own = {"{size}": axis.size, "out_{size}": max(axis.output_size, 0)}
        if not plan.adaptive:
            own |= {"kernel_{a}": axis.kernel, "stride_{a}": axis.stride}
            own |= {"dilation_{a}": axis.dilation}
            own |= {"pad_{first}": axis.before, "pad_{last}": axis.after}
        own |= {"output_padding_{a}": axis.output_padding} if plan.transposed else {}
        own |= {"tile_{a}": _TILE} if style == "tiled" else {}
        numbers |= {on_axis(key, name): value for key, value in own.items()}
    numbers |= {"tile_c": _TILE} if style == "tiled" else {}
    if plan.operator.weighted:
        numbers |= {"out_channels": plan.output_channels, "groups": plan.groups}
        numbers["group_inputs"] = plan.group_inputs
        numbers["group_outputs"] = plan.output_channels // plan.groups
    least, most = stored_range(plan.dtype) if plan.quantized else (-np.inf, np.inf)
    numbers["low"], numbers["high"] = np.clip(plan.activation, least, most).tolist()
    numbers["lowest"] = max(plan.start, least) if plan.operator.selects else least
    numbers["pad_value"] = plan.stand_ins.get(NoPixel.PADDING, neutral_value(plan))
    if plan.quantized:
        scales = plan.scales
        numbers |= {"input_zero": plan.real_zero, "output_zero": scales.output_zero_point}
        numbers["input_scale"] = float(np.float32(scales.input_scale))
        numbers |= {"weight_zero": scales.weight_zero_point} if plan.operator.weighted else {}
    return numbers


def takes_zero_point_off(plan: Plan) -> bool:
    return plan.operator.weighted or plan.summand in (CENTRED, REAL)


def neutral_value(plan: Plan) -> float:
    """The stored value that changes no total."""
    if plan.operator.selects:
        return stored_range(plan.dtype)[0] if plan.quantized else -np.inf
    return plan.real_zero if takes_zero_point_off(plan) else 0


def fills_padding(plan: Plan) -> bool:
    """Whether skipping the padding would give another result."""
    stand_in = plan.stand_ins.get(NoPixel.PADDING)
    meets_infinity = plan.weights is not None and not np.isfinite(plan.weights).all()
    return stand_in is not None and (stand_in != neutral_value(plan) or meets_infinity)
