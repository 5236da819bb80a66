"""Padscope's engine. The names in `__all__` are public; every module below is not."""

from collections.abc import Collection, Mapping, Sequence
from os import PathLike
from typing import Any

from .api import Result, run
from .case.errors import CaseError
from .readers.modules import case_of
from .version import __version__

__all__ = ["CaseError", "Result", "__version__", "case_of", "diagnose", "diff", "run", "scan"]


def diagnose(case: Mapping[str, Any]) -> dict[str, Any]:
    """Why the case's `observed` came out, as `padscope diagnose --json` prints it."""
    from . import diagnosis  # `run` does not wait for the catalogue of faults
    from .case import Case

    return diagnosis.diagnose(Case.parse(case)).to_json()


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
