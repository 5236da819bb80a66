"""Running a case of any kind, and what comes of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from . import runtimes
from .access.access_window import configure
from .case import Case
from .case.access_case import AccessCase
from .case.errors import Refused, Undefined
from .case.schema import Array, Json, json_value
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


def _output(case: Case) -> Result:
    plan = runtimes.plan(case)
    computed = execute(plan)
    if computed.reason:
        return Result(undefined=computed.reason, notes=plan.notes)
    output = in_case_layout(plan, computed)
    tensor: Json = {"shape": output.shape, "dtype": case.input.dtype, "values": output}
    if case.input.quantized:
        tensor["scale"], tensor["zero_point"] = case.output_quantization
    return Result(output, notes=plan.notes, _details={"output": tensor})


def _pointers(case: Case) -> Result:
    buffer = indirection_buffer(case)
    details: Json = {"output_size": (buffer.y.output_size, buffer.x.output_size)}
    if not buffer.layout.tiled:
        details |= {"step_width": buffer.step_width, "step_height": buffer.step_height}
    written = buffer.pointers != UNWRITTEN
    details["pointers"] = buffer.pointers if written.all() else buffer.pointers[written]
    return Result(_details=details)
