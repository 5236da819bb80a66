"""Probes and edge cases as files: above all C headers, for targets that cannot read any other."""

import json
from collections.abc import Sequence
from hashlib import sha256
from math import prod
from textwrap import fill

import numpy as np

from ..case import Case
from ..case.layouts import axis_letters, axis_names
from ..case.schema import Array
from ..case.tensor import npy_bytes
from ..diagnosis.probes import Probe
from ..readers.logs import LOGGED_TENSORS
from .c_case import CField, c_type, case_fields, case_kind, case_struct, filled_template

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


def suite_header(probes: Sequence[Probe]) -> str:
    """Its lines are read back by `engine/readers/logs.py`."""
    plan = probes[0].plan
    case, sizes = plan.case, [name.size for name in axis_names(plan.rank)]
    operator = f"adaptive {case.op}" if case.output_size else case.op
    # Two suites can meet in one program, so each has names of its own.
    prefix = "_".join(["padscope", *operator.split(), case.input.dtype, case.layout, case.runtime])
    prefix = prefix.lower()
    arrays: dict[str, str] = {}
    entries = [_entry(probe, prefix, n, arrays) for n, probe in enumerate(probes, 1)]
    header = filled_template(
        "suite.h.in",
        call=f"{operator} in {case.input.dtype}, {case.layout}, under the rules of {case.runtime}",
        windows=_ADAPTIVE_WINDOWS if case.output_size else "",
        output_size=", ".join(f"c->output_{size}" for size in sizes),
        struct=case_struct(plan),
        log=_log_functions(case, sizes),
        prefix=prefix,
        PREFIX=prefix.upper(),
        id=sha256("".join([*entries, *arrays.values()]).encode()).hexdigest()[:6],
        count=len(probes),
        names="\n".join(f"    {_literal(probe.case.name)}," for probe in probes),
        arrays="\n".join(arrays.values()),
        cases="\n".join(entries),
        headroom=2**case.rank,
        largest=max(prod(probe.plan.output_shape) for probe in probes),
    )
    return header + "\n"


def _log_functions(case: Case, sizes: Sequence[str]) -> str:
    return filled_template(
        "log.h.in",
        kind=case_kind(case),
        KIND=case_kind(case).upper(),
        input_product=" * ".join(f"c->{size}" for size in sizes),
        kernel_product=" * ".join(f"c->kernel_{one.coordinate}" for one in axis_names(case.rank)),
        output_product=" * ".join(f"c->output_{size}" for size in sizes),
        size_parameters=", ".join(f"int {size}" for size in sizes),
        size_product=" * ".join(sizes),
        add_sizes="\n".join(f"    padscope_add_integer(&record, {size});" for size in sizes),
        number_kind="integer" if case.input.quantized else "float",
    )


def _entry(probe: Probe, prefix: str, number: int, arrays: dict[str, str]) -> str:
    """One case's initializer. The arrays that it points to are added to `arrays`, by name."""
    members = []
    for field, value in case_fields(probe.plan, probe.tensors["expected"]).items():
        if isinstance(value, np.ndarray):
            members.append(name := f"{prefix}_{number}_{field}")
            arrays[name] = _array(name, value)
        else:
            members.append(_literal(value))
    # The fields go unnamed, because C++ cannot name them before C++20.
    rest = fill(", ".join(members[1:]), 98, initial_indent=" " * 5, subsequent_indent=" " * 5)
    last = f"{_outline(probe.case)},\n     &{prefix}_suite, {number}"
    return f"    {{{members[0]},\n{rest},\n     {last}}},"


def _literal(value: CField) -> str:
    if isinstance(value, float):
        text = str(np.float32(value))
        return _NON_FINITE.get(text, f"{text}f")
    return "NULL" if value is None else json.dumps(value)  # for ASCII, JSON's escapes are C's


def _array(name: str, values: Array) -> str:
    numbers = [_literal(value) for value in values.ravel().tolist()]
    declared = f"static const {c_type(values.dtype.name)} {name}[{values.size}]"
    rows = (", ".join(numbers[at : at + _PER_LINE]) for at in range(0, len(numbers), _PER_LINE))
    return f"{declared} = {{\n    " + ",\n    ".join(rows) + "\n};"


def _outline(case: Case) -> str:
    """The log takes the tensors' values from their arrays, so flash need not hold them twice."""
    fields = case.to_json()
    for key in fields.keys() & LOGGED_TENSORS:
        del fields[key]["values"]
    text = json.dumps(fields, separators=(",", ":"))
    pieces = (text[at : at + _LITERAL_WIDTH] for at in range(0, len(text), _LITERAL_WIDTH))
    return "\n     ".join(map(_literal, pieces))
