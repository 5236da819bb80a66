"""Running a case of any kind, and what comes of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from . import runtimes
from .access.access_window import configure
from .case import Case
from .case.access_case import AccessCase
from .case.errors import Refused, Undefined
from .case.layouts import in_layout
from .case.schema import Array, Json, json_value
from .case.words import counted
from .core.execute import execute, in_case_layout
from .core.indirection import UNWRITTEN
from .readers.cases import parse_case
from .runtimes.xnnpack import indirection_buffer


@dataclass(frozen=True, eq=False)
class Result:
    """An operator's `output`, or why it has none."""

    output: Array | None = None  # in the case's layout
    refused: str | None = None
    undefined: str | None = None
    notes: tuple[str, ...] = ()
    # Under `as_if`: the cells that may hold anything, as indices into the flattened output.
    unknown: list[int] = field(default_factory=list)
    _details: Json = field(default_factory=dict, repr=False)

    def to_json(self) -> Json:
        """The result as the case format writes it, pointers and access windows included."""
        return json_value(self._told)

    @property
    def _told(self) -> Json:
        """The same with its arrays still arrays, for a command that prints only a part of them."""
        told = {"refused": self.refused, "undefined": self.undefined, "notes": self.notes}
        return self._details | {key: text for key, text in told.items() if text}


def run(case: Mapping[str, Any] | Case | AccessCase) -> Result:
    """Run a case as its runtime would. Raises `CaseError` if the case itself is malformed."""
    parsed = case if isinstance(case, Case | AccessCase) else parse_case(case)
    try:
        if isinstance(parsed, AccessCase):
            return Result(_details=configure(parsed).to_json())
        return _pointers(parsed) if parsed.op == "indirection" else _output(parsed)
    except Refused as error:
        return Result(refused=str(error))
    except Undefined as error:
        return Result(undefined=str(error))


def suite(
    op: str,
    *,
    dtype: str = "float32",
    runtime: str = "generic",
    layout: str = "NHWC",
    rank: int = 2,
    adaptive: bool = False,
) -> Json:
    """Edge cases for a kernel of one's own, as `padscope suite` writes them."""
    from .export.for_kernels import suite_as_dict  # a plain run does not wait for it

    made = suite_as_dict(op, dtype, runtime, layout, rank, adaptive)
    cases = [case | {"expect": run(case).to_json(), "observed": None} for case in made["cases"]]
    return made | {"cases": cases}


def _output(case: Case) -> Result:
    if case.as_if:
        return _faulty_output(case)
    plan = runtimes.plan_before_nan_scan(case)
    computed = execute(plan)
    plan = plan.after_nan_scan(computed.values)
    if computed.reason:
        return Result(undefined=computed.reason, notes=plan.notes)
    output = in_case_layout(plan, computed)
    return Result(output, notes=plan.notes, _details={"output": _tensor(case, output)})


def _faulty_output(case: Case) -> Result:
    from .diagnosis.as_if import kernel_of, output_and_unknown  # a plain run does not wait for it

    output, flags = (
        in_layout(one, case.layout) for one in output_and_unknown(kernel_of(case).plan)
    )
    unknown = flags.ravel().nonzero()[0].tolist()
    notes = ["This is the output of the faulty kernel that `as_if` describes."]
    notes += [f"Stray or never written, so unknown: {counted(len(unknown), 'cell')}."] * bool(
        unknown
    )
    details = {"output": _tensor(case, output), "unknown": unknown}
    return Result(output, notes=tuple(notes), unknown=unknown, _details=details)


def _tensor(case: Case, output: Array) -> Json:
    tensor: Json = {"shape": output.shape, "dtype": case.input.dtype, "values": output}
    if case.input.quantized:
        tensor["scale"], tensor["zero_point"] = case.output_quantization
    return tensor


def _pointers(case: Case) -> Result:
    buffer = indirection_buffer(case)
    details: Json = {"output_size": (buffer.y.output_size, buffer.x.output_size)}
    if not buffer.layout.tiled:
        details |= {"step_width": buffer.step_width, "step_height": buffer.step_height}
    written = buffer.pointers != UNWRITTEN
    details["pointers"] = buffer.pointers if written.all() else buffer.pointers[written]
    return Result(_details=details)
