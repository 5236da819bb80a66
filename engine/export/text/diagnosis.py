"""A diagnosis as Python's functions return it."""

from ...diagnosis import Diagnosis
from ...diagnosis.calling.probing import CalledDiagnosis
from ..report import plain_lines
from .printing import Readable


def readable_diagnosis(found: Diagnosis | CalledDiagnosis) -> Readable:
    if isinstance(found, Diagnosis):
        return Readable(found.to_json(), plain_lines(found), found)
    lines = [found.failure] if found.failure else []
    # A kernel that fails in another way does not agree, whatever its values are.
    shown = (
        None
        if lines and found.diagnosis and found.diagnosis.verdict == "agrees"
        else found.diagnosis
    )
    return Readable(found.to_json(), [*lines, *(plain_lines(shown) if shown else ())], shown)
