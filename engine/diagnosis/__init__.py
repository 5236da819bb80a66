"""Naming the cause of a wrong output: the faults, the search, and the explanation."""

from .explanation import Explanation
from .faults import FAULTS
from .procedure import diagnose, faulty_plan
from .verdict import Diagnosis

__all__ = ["FAULTS", "Diagnosis", "Explanation", "diagnose", "faulty_plan"]
