"""The `padscope_case` struct that a C kernel is handed: its definition, and one call's fields."""

from importlib.resources import files
from string import Template

import numpy as np

from ..case import Case
from ..case.layouts import axis_names, side_names
from ..case.schema import Array
from ..case.tensor import stored_range
from ..core.plan import Plan
from ..core.requantization import EXACT_MULTIPLIER

CField = int | float | str | Array | None

# C has no portable half type, and every float16 is a float.
_C_TYPES = {"float32": "float", "float16": "float"}


def c_type(dtype: str) -> str:
    return _C_TYPES.get(dtype, f"{dtype}_t")


def case_kind(case: Case) -> str:
    """Such as `2d_int8`. Cases of one kind share a struct, so one kernel can take them all."""
    return f"{case.rank}d_{c_type(case.input.dtype).removesuffix('_t')}"


def filled_template(template: str, **fields: object) -> str:
    text = files(__package__).joinpath(template).read_text("utf-8")
    return Template(text).substitute(fields).rstrip()


def case_struct(plan: Plan) -> str:
    """C that defines `padscope_case` and `padscope_value` for calls of this rank and type."""
    return filled_template(
        "case.h.in",
        kind=case_kind(plan.case),
        KIND=case_kind(plan.case).upper(),
        value_type=c_type(plan.dtype),
        wide_type="int32_t" if plan.quantized else "float",
        geometry="\n".join(f"    int {', '.join(row)};" for row in _geometry(plan)),
        kernel="".join(f"[kernel_{name.coordinate}]" for name in axis_names(plan.rank)),
    )


def case_fields(plan: Plan, expected: Array | None = None) -> dict[str, CField]:
    """The struct's fields in their order, without the last three, which only a suite fills."""
    case, scales = plan.case, plan.scales
    bounds = plan.activation
    if plan.quantized:
        bounds = np.clip(bounds, *stored_range(plan.dtype)).astype(int).tolist()
    return {
        "name": case.name or "",
        **{name: int(number) for row in _geometry(plan) for name, number in row.items()},
        "padding": case.padding if isinstance(case.padding, str) else "explicit",
        "pad_mode": case.pad_mode,
        "ceil_mode": int(case.ceil_mode),
        "count_padding": int(case.count_padding),
        "groups": case.groups,
        "input": case.input.array,
        "expected": expected,
        "weights": case.weights.array if case.weights else None,
        "bias": case.bias.array if case.bias else None,
        "input_scale": float(scales.input_scale),
        "input_zero_point": scales.input_zero_point,
        "output_scale": float(scales.output_scale),
        "output_zero_point": scales.output_zero_point,
        "weight_scale": float(scales.weight_scales[0]),
        "weight_zero_point": scales.weight_zero_point,
        **_per_channel(plan),
        "activation_min": bounds[0],
        "activation_max": bounds[1],
    }


def _geometry(plan: Plan) -> list[dict[str, int]]:
    """The struct's sizes and offsets, by name. Each dict is declared on a line of its own."""
    axes = list(zip(axis_names(plan.rank), plan.axes, strict=True))
    options = (
        {f"{option}_{name.coordinate}": getattr(axis, option) for name, axis in axes}
        for option in ("kernel", "stride", "dilation", "output_padding")
    )
    sizes = {name.size: axis.size for name, axis in axes}
    output_sizes = {f"output_{name.size}": axis.output_size for name, axis in axes}
    return [
        {"batch": plan.batch, **sizes, "channels": plan.channels},
        {**output_sizes, "output_channels": plan.output_channels},
        *options,
        {f"pad_{side}": pad for side, pad in zip(side_names(plan.rank), plan.pads, strict=True)},
    ]


def _per_channel(plan: Plan) -> dict[str, Array | None]:
    significands, shifts = EXACT_MULTIPLIER.in_fixed_point(plan.scales)
    carries = significands >> 31  # one that was rounded up to 2^31 would not fit an int32
    arrays = {
        "weight_scales": plan.scales.weight_scales,
        "multipliers": (significands >> carries).astype(np.int32),
        "shifts": (shifts + carries).astype(np.int32),
    }
    return {
        name: np.resize(values, plan.output_channels) if plan.quantized else None
        for name, values in arrays.items()
    }
