"""Padscope's engine. The names in `__all__` are public; every module below is not."""

from collections.abc import Callable, Collection, Mapping, Sequence
from os import PathLike
from typing import Any

from .api import Result, run, suite
from .case.errors import CaseError
from .checking.mismatch import Mismatch
from .readers.modules import case_of
from .version import __version__

__all__ = [
    "CaseError",
    "Mismatch",
    "Result",
    "__version__",
    "case_of",
    "check",
    "diagnose",
    "diagnose_log",
    "diff",
    "probe",
    "run",
    "scan",
    "suite",
]


def diagnose(case: Mapping[str, Any], kernel: Callable[..., Any] | None = None) -> dict[str, Any]:
    """Why the case's `observed` came out, as `padscope diagnose --json` prints it.

    A `kernel` takes the place of `observed`. It is called on many inputs of the case's shapes.
    """
    from . import diagnosis  # `run` does not wait for the catalogue of faults
    from .case import Case

    if kernel is None:
        return diagnosis.diagnose(Case.parse(case)).to_json()
    from .diagnosis.calling.kernel import PythonKernel
    from .diagnosis.calling.probing import diagnose_by_calling

    return diagnose_by_calling(Case.parse(case), PythonKernel(kernel, case)).to_json()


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


def diagnose_log(log: str | bytes) -> list[dict[str, Any]]:
    """The log of a suite, as `padscope diagnose --json` prints it: one diagnosis for each case."""
    from .export.for_kernels import log_as_json

    return log_as_json(log)


def probe(case: Mapping[str, Any]) -> dict[str, Any]:
    """A revealing input for the case and its right output, as `diagnose --probe` writes them."""
    from .export.for_kernels import probe_as_dict

    return probe_as_dict(case)


def scan(
    model: object,
    input_size: int | str | Sequence[int] | None = None,
    *,
    shapes: Mapping[str, str | Sequence[int]] | None = None,
    target: str | None = None,
    fail_on: str | None = None,
    ignore: Collection[str] = (),
) -> dict[str, Any]:
    """A model's layers, hazards and halo, as `padscope scan --json` prints them.

    The model is a path, a file's bytes or an `onnx.ModelProto`.
    """
    from .models.opening import scan_as_json

    return scan_as_json(model, input_size, shapes or {}, target, fail_on, ignore)


def diff(
    a: object,
    b: object = None,
    *,
    dumps: str | PathLike[str] | Mapping[str, bytes] | None = None,
    input_size: int | str | Sequence[int] | None = None,
) -> dict[str, Any]:
    """Where model `b`, or the port that wrote `dumps`, first departs from model `a`.

    The result is what `padscope diff --json` prints. Models are given as for `scan`.
    """
    from .models.diff import diff_as_json

    return diff_as_json(a, b, dumps, input_size)
