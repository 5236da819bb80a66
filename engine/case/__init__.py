"""The case format: tensors, operators, validation and limits. See docs/case-format.md."""

from .case import Case

__all__ = ["Case"]
