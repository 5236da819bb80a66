"""Naming the cause of a wrong output: the faults, the search, and the explanation."""

from .explanation import Explanation
from .faults import FAULTS
from .verdict import Diagnosis, diagnose, faulty_plan

__all__ = ["FAULTS", "Diagnosis", "Explanation", "diagnose", "faulty_plan"]
