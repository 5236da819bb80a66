"""What a Python caller hands over as a case. Anything else is told what to do."""

from collections.abc import Mapping
from os import PathLike

from ..case import Case
from ..case.access_case import AccessCase
from ..case.arrays import is_array_like
from ..case.errors import CaseError
from .cases import parse_case

_EXAMPLE = '{"op": "max_pool", "input": tensor, "kernel": 2}.'


def any_case(given: object) -> Case | AccessCase:
    if isinstance(given, Case | AccessCase):
        return given
    if not isinstance(given, Mapping):
        raise CaseError(f"A case is a dict, not {type(given).__name__}. {_advice(given)}")
    return parse_case(given)


def operator_case(given: object, treated: str) -> Case:
    """`treated` is what is to be done with it, such as "compared"."""
    case = any_case(given)
    if isinstance(case, AccessCase) or case.op == "indirection":
        raise CaseError(f"Only convolutions and pools can be {treated}, not {case.op}.")
    return case


def _advice(given: object) -> str:
    if isinstance(given, str) and given.lstrip().startswith("{"):
        return "Read the text with json.loads(text)."
    if isinstance(given, str | PathLike):
        return "Read a case file with json.load(open(path)). A model file goes to scan(path)."
    if hasattr(given, "forward"):
        return "For a PyTorch layer, pass case_of(module, input)."
    if hasattr(given, "SerializeToString"):
        return "A whole model goes to scan(model)."
    if is_array_like(given):
        return 'A tensor goes under "input", as in ' + _EXAMPLE
    if isinstance(given, list | tuple) and given and isinstance(given[0], Mapping):
        return "Pass the cases one at a time."
    return f"An example is {_EXAMPLE}"
