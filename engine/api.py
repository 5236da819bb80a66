"""The public functions. Each imports its own parts, so that `import engine` stays quick."""

from collections.abc import Callable, Collection, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, Protocol

from .case import Case
from .case.access_case import AccessCase
from .export.result import Result, result_of
from .export.text.printing import PYTHON, Readable
from .readers.python_cases import any_case, operator_case

if TYPE_CHECKING:
    from .export.notebook.shown import Shown

Picture = Literal[
    "convolution",
    "pooling",
    "bounds",
    "window",
    "im2col",
    "indirection",
    "zero_pointer",
    "diagnosis",
]


class ModelProto(Protocol):
    """An `onnx.ModelProto`."""

    def SerializeToString(self) -> bytes: ...


Model = str | PathLike[str] | bytes | bytearray | memoryview | ModelProto
Sizes = int | str | Sequence[int]  # such as 224, "224x224" or (224, 224)


def run(case: Mapping[str, Any] | Case | AccessCase) -> Result:
    """Run a case as its runtime would. Raises `CaseError` if the case itself is malformed."""
    return result_of(any_case(case))


def compare(case: Mapping[str, Any], *, every_output: bool = False) -> dict[str, Any]:
    """The case on every runtime, as `padscope compare --json` prints it.

    Of a large layer only corners, edges and a sample are compared, unless `every_output` is set.
    """
    from .comparison.survey import survey
    from .export.text.compare import survey_lines

    found = survey(operator_case(case, "compared"), every_output)
    return Readable(found.to_json(), survey_lines(found, PYTHON), found)


def diagnose(case: Mapping[str, Any], kernel: Callable[..., Any] | None = None) -> dict[str, Any]:
    """Why the case's `observed` came out, as `padscope diagnose --json` prints it.

    A `kernel` takes the place of `observed`. It is called on many inputs of the case's shapes.
    """
    from . import diagnosis
    from .export.text.diagnosis import readable_diagnosis

    parsed = operator_case(case, "diagnosed")
    if kernel is None:
        return readable_diagnosis(diagnosis.diagnose(parsed))
    from .diagnosis.calling.kernel import PythonKernel
    from .diagnosis.calling.probing import diagnose_by_calling

    return readable_diagnosis(diagnose_by_calling(parsed, PythonKernel(kernel, case)))


def check(
    kernel: Callable[..., Any], case: Mapping[str, Any], *, cases: int = 300, seed: int = 0
) -> dict[str, Any]:
    """Try a kernel on many cases that complete a partial one, such as `{"op": "conv"}`.

    Returns a summary, or raises `Mismatch` with a small failing case and its diagnosis.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line, not this one
    from .checking.run import check
    from .diagnosis.calling.kernel import PythonKernel

    return check(PythonKernel(kernel, case), case, cases, seed)


def suite(
    op: str,
    *,
    dtype: str = "float32",
    runtime: str = "generic",
    layout: str = "NHWC",
    rank: int = 2,
    adaptive: bool = False,
) -> dict[str, Any]:
    """Edge cases for a kernel of one's own, as `padscope suite` writes them."""
    from .export.for_kernels import suite_as_dict

    return suite_as_dict(op, dtype, runtime, layout, rank, adaptive)


def diagnose_log(log: str | bytes) -> list[dict[str, Any]]:
    """The log of a suite, as `padscope diagnose --json` prints it: one diagnosis for each case."""
    from .export.for_kernels import log_as_json

    return log_as_json(log)


def probe(case: Mapping[str, Any]) -> dict[str, Any]:
    """A revealing input for the case and its right output, as `diagnose --probe` writes them."""
    from .export.for_kernels import probe_as_dict

    return probe_as_dict(operator_case(case, "probed"))


def scan(
    model: Model,
    input_size: Sizes | None = None,
    *,
    shapes: Mapping[str, str | Sequence[int]] | None = None,
    target: str | None = None,
    fail_on: Literal["error", "warning", "info"] | None = None,
    ignore: Collection[str] = (),
) -> dict[str, Any]:
    """A model's layers, hazards and halo, as `padscope scan --json` prints them.

    The model is a path, a file's bytes or an `onnx.ModelProto`.
    """
    from .export.text.scan import scan_lines
    from .models.opening import scan_from_python

    report, severity, ignored = scan_from_python(
        model, input_size, shapes or {}, target, fail_on, ignore
    )
    return Readable(
        report.to_json(severity, ignored), scan_lines(report, severity, ignored, PYTHON)
    )


def diff(
    a: Model,
    b: Model | None = None,
    *,
    dumps: str | PathLike[str] | Mapping[str, bytes] | None = None,
    input_size: Sizes | None = None,
) -> dict[str, Any]:
    """Where model `b`, or the port that wrote `dumps`, first departs from model `a`.

    The result is what `padscope diff --json` prints. Models are given as for `scan`.
    """
    from .export.text.diff import diff_lines
    from .models.diff import diff_from_python

    found = diff_from_python(a, b, dumps, input_size)
    return Readable(found.to_json(), diff_lines(found, PYTHON))


def show(
    case: Mapping[str, Any],
    picture: Picture | None = None,
    *,
    against: str | None = None,
    pin: int | Sequence[int | str] | None = None,
    batch: int = 0,
    channel: int = 0,
    input_channel: int = 0,
    explanation: int = 0,
) -> "Shown":
    """The live board of a case, or of what `diagnose` or `compare` returned, for a notebook.

    `against` is a second runtime to draw beside the first. `pin` is an output's position, such as
    `(2, 0)`, or a panel and a position, such as `("input", 0, 1)`.
    """
    from .export.notebook.shown import shown

    planes = {"batch": batch, "channel": channel, "input_channel": input_channel}
    return shown(case, picture, against, pin, planes, explanation)
