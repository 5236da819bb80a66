"""Padscope's engine. The names in `__all__` are public; every module below is not."""

from .api import check, compare, diagnose, diagnose_log, diff, probe, run, scan, show, suite
from .case.errors import CaseError
from .checking.mismatch import Mismatch
from .export.result import Result
from .readers.modules import case_of
from .version import __version__

__all__ = [
    "CaseError",
    "Mismatch",
    "Result",
    "__version__",
    "case_of",
    "check",
    "compare",
    "diagnose",
    "diagnose_log",
    "diff",
    "probe",
    "run",
    "scan",
    "show",
    "suite",
]
