"""The result of running a case, as Python and the command line get it."""

from dataclasses import dataclass, field, replace

from .. import runtimes
from ..access.access_window import configure
from ..case import Case
from ..case.access_case import AccessCase
from ..case.errors import Refused, Undefined
from ..case.layouts import in_layout
from ..case.schema import Array, Json, json_value
from ..case.words import counted
from ..core.execute import execute, in_case_layout
from ..core.indirection import UNWRITTEN
from ..runtimes.xnnpack import indirection_buffer
from .text.printing import PYTHON
from .text.run import result_lines


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """An operator's `output`, or why it has none."""

    output: Array | None = None  # in the case's layout
    refused: str | None = None
    undefined: str | None = None
    notes: tuple[str, ...] = ()
    # Under `as_if`: the cells that may hold anything, as indices into the flattened output.
    unknown: list[int] = field(default_factory=list)
    _details: Json = field(default_factory=dict)
    _case: Case | AccessCase | None = None

    def __repr__(self) -> str:
        if self._case is None:
            return super().__repr__()
        return "\n".join(result_lines(self._case, self._told, PYTHON))

    def to_json(self) -> Json:
        """The result as the case format writes it, pointers and access windows included."""
        return json_value(self._told)

    @property
    def _told(self) -> Json:
        """The same with its arrays still arrays, for a command that prints only a part of them."""
        told = {"refused": self.refused, "undefined": self.undefined, "notes": self.notes}
        return self._details | {key: text for key, text in told.items() if text}


def result_of(case: Case | AccessCase) -> Result:
    return replace(_result(case), _case=case)


def _result(case: Case | AccessCase) -> Result:
    try:
        if isinstance(case, AccessCase):
            return Result(_details=configure(case).to_json())
        return _pointers(case) if case.op == "indirection" else _output(case)
    except Refused as error:
        return Result(refused=str(error))
    except Undefined as error:
        return Result(undefined=str(error))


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
    from ..diagnosis.as_if import kernel_of, output_and_unknown  # slow to import

    output, flags = (
        in_layout(one, case.layout) for one in output_and_unknown(kernel_of(case).plan)
    )
    unknown = flags.ravel().nonzero()[0].tolist()
    notes = ["This is the output of the faulty kernel that `as_if` describes."]
    if unknown:
        notes.append(f"Stray or never written, so unknown: {counted(len(unknown), 'cell')}.")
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
