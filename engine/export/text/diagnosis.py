"""A diagnosis as Python's functions return it."""

from ...diagnosis import Diagnosis
from ...diagnosis.calling.probing import CalledDiagnosis
from ..report import plain_lines
from .printing import Readable


def readable_diagnosis(found: Diagnosis | CalledDiagnosis) -> Readable:
    if isinstance(found, Diagnosis):
        return Readable(found.to_json(), plain_lines(found), found)
    lines = [found.failure] if found.failure else []
    shown = found.diagnosis
    # A kernel that fails in another way does not agree, whatever its values are.
    if found.failure and shown and shown.verdict == "agrees":
        shown = None
    return Readable(found.to_json(), [*lines, *(plain_lines(shown) if shown else ())], shown)
