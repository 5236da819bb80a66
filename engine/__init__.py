"""Padscope's engine. The names in `__all__` are public; every module below is not."""

from collections.abc import Mapping
from typing import Any

from .api import Result, run
from .case.errors import CaseError
from .version import __version__

__all__ = ["CaseError", "Result", "__version__", "diagnose", "run"]


def diagnose(case: Mapping[str, Any]) -> dict[str, Any]:
    """Why the case's `observed` came out, as `padscope diagnose --json` prints it."""
    from . import diagnosis  # `run` does not wait for the catalogue of faults
    from .case import Case

    return diagnosis.diagnose(Case.parse(case)).to_json()
