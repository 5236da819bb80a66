"""Padscope's engine. The names in `__all__` are public; every module below is not."""

from .errors import CaseError
from .result import Result, run
from .version import __version__

__all__ = ["CaseError", "Result", "__version__", "run"]
