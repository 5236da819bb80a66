"""Probes and edge cases as files: above all C headers, for targets that cannot read any other."""

import json
from collections.abc import Sequence
from importlib.resources import files
from math import prod
from string import Template
from textwrap import fill, indent

from ..case.layouts import axis_letters, axis_names, side_names
from ..case.schema import Array
from ..case.tensor import npy_bytes
from ..core.plan import Plan
from ..diagnosis.probes import Probe
from ..diagnosis.suite import Edge

# C has no portable half type, and every float16 is a float.
_C_TYPES = {"float32": "float", "float16": "float"}
_NON_FINITE = {"nan": "NAN", "inf": "INFINITY", "-inf": "-INFINITY"}
_ADAPTIVE_WINDOWS = """\
 * Along an axis of n pixels, output o of m covers floor(o * n / m) up to ceil((o + 1) * n / m).
 * The kernel fields hold the longest such window, and the strides mean nothing.
 *
"""
_LITERAL_WIDTH = 72
_PER_LINE = 8


def probe_files(probe: Probe) -> dict[str, bytes]:
    """The probe as `.npy` files, as C arrays, and as a case to diagnose its output with."""
    saved = {f"probe_{name}.npy": npy_bytes(values) for name, values in probe.tensors.items()}
    case = json.dumps(probe.case.to_json())
    return saved | {"probe.h": probe_header(probe).encode(), "probe.json": case.encode()}


def probe_header(probe: Probe) -> str:
    """The probe's input and the output that is due, and its weights where those are new."""
    parts = ["/* A probe from Padscope: feed the input to the kernel, and print its output. */"]
    parts.append("#include <math.h>\n#include <stdint.h>")
    for name, values in probe.tensors.items():
        axes = f"O{axis_letters(probe.case.rank)}I" if name == "weights" else probe.case.layout
        comment = f"/* {values.dtype} {list(values.shape)}, {axes} */"
        parts.append(f"{comment}\n{_array(f'probe_{name}', values)}")
    return "\n\n".join(parts) + "\n"


def suite_header(edges: Sequence[Edge]) -> str:
    case = edges[0].probe.case
    quantized, names = case.input.quantized, axis_names(case.rank)
    sizes = [name.size for name in names]
    shape = ["c->batch", *sizes, "c->output_channels"]
    letters = ["N", *axis_letters(case.rank), "C"]
    kind = f"adaptive {case.op}" if case.output_size else case.op
    return Template(files(__package__).joinpath("suite.h.in").read_text("utf-8")).substitute(
        call=f"{kind} in {case.input.dtype}, {case.layout}, under the rules of {case.runtime}",
        value_type=_c_type(case.input.dtype),
        bias_type="int32_t" if quantized else "float",
        windows=_ADAPTIVE_WINDOWS if case.output_size else "",
        geometry="\n".join(f"    int {', '.join(row)};" for row in _geometry(edges[0].probe.plan)),
        kernel="".join(f"[kernel_{name.coordinate}]" for name in names),
        output_size=", ".join(f"c->output_{size}" for size in sizes),
        size_parameters=", ".join(f"int {size}" for size in sizes),
        size_product=" * ".join(sizes),
        shape=", ".join(shape[letters.index(letter)] for letter in case.layout),
        shape_format=",".join(["%d"] * len(shape)),
        headroom=2**case.rank,
        count=len(edges),
        largest=max(prod(edge.probe.plan.output_shape) for edge in edges),
        arrays="\n".join(_arrays(f"padscope_{n}", edge.probe) for n, edge in enumerate(edges)),
        cases="\n".join(_entry(f"padscope_{n}", edge.probe) for n, edge in enumerate(edges)),
    )


def _tensors(probe: Probe) -> dict[str, Array]:
    operands = {"weights": probe.case.weights, "bias": probe.case.bias}
    return probe.tensors | {name: tensor.array for name, tensor in operands.items() if tensor}


def _arrays(prefix: str, probe: Probe) -> str:
    return "\n".join(_array(f"{prefix}_{name}", one) for name, one in _tensors(probe).items())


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


def _entry(prefix: str, probe: Probe) -> str:
    case, plan = probe.case, probe.plan
    fields: dict[str, object] = {
        **{name: number for row in _geometry(plan) for name, number in row.items()},
        "padding": _string(case.padding if isinstance(case.padding, str) else "explicit"),
        "pad_mode": _string(case.pad_mode),
        "ceil_mode": int(case.ceil_mode),
        "count_padding": int(case.count_padding),
        "groups": case.groups,
        **{name: f"{prefix}_{name}" for name in _tensors(probe)},
    }
    scales = {
        "input": (case.input.scale, case.input.zero_point),
        "output": case.output_quantization,
    }
    if case.weights:
        scales["weight"] = case.weights.scale, case.weights.zero_point
    for name, (scale, zero_point) in scales.items():
        fields |= {f"{name}_scale": f"{scale}f", f"{name}_zero_point": zero_point}
    opening = json.dumps(case.to_json(), separators=(",", ":")).removesuffix("}")
    pieces = (opening[at : at + _LITERAL_WIDTH] for at in range(0, len(opening), _LITERAL_WIDTH))
    members = ", ".join(f".{name}={value}" for name, value in fields.items())
    body = f".name={_string(case.name or '')},\n{fill(members, 90)},\n.json=\n"
    return "    {\n" + indent(body + "\n".join(map(_string, pieces)), " " * 8) + "\n    },"


def _array(name: str, values: Array) -> str:
    if values.dtype.kind == "f":
        numbers = [
            _NON_FINITE.get(text, f"{text}f") for text in values.astype("f4").astype(str).flat
        ]
    else:
        numbers = values.astype(str).ravel().tolist()
    declared = f"static const {_c_type(values.dtype.name)} {name}[{values.size}]"
    rows = (", ".join(numbers[at : at + _PER_LINE]) for at in range(0, len(numbers), _PER_LINE))
    return f"{declared} = {{\n    " + ",\n    ".join(rows) + "\n};"


def _c_type(dtype: str) -> str:
    return _C_TYPES.get(dtype, f"{dtype}_t")


def _string(text: str) -> str:
    return json.dumps(text)  # for ASCII, JSON's escapes are C's
