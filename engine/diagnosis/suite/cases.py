"""The cases of a suite. Between them they expose every fault that applies."""

from collections.abc import Iterable, Iterator

from ... import runtimes
from ...case import Case
from ...case.errors import CaseError, Refused, Undefined
from ...case.operators import OPERATORS
from ...case.tensor import is_quantized
from ...core.execute import execute
from ..faults import FAULTS
from ..hypothesis import is_rounding_open
from ..probes import Probe, exposed_faults, most_revealing, probes
from .data import border_case, layer_case, without_ties
from .edges import border_edges, layer_edges

SUITE_DTYPES = ("float32", "float16", "uint8", "int8")


def suite(
    op: str, runtime: str, dtype: str, layout: str, rank: int = 2, adaptive: bool = False
) -> list[Probe]:
    """The edge cases that this runtime accepts and defines."""
    if adaptive and not OPERATORS[op].adaptive:
        raise CaseError(f"There is no adaptive {op}.")
    calls = list(_calls(op, runtime, dtype, layout, rank, adaptive))
    usable = [(case, is_layer) for case, is_layer in calls if not _why_left_out(case)]
    if not usable:
        raise CaseError(_why_left_out(calls[0][0]))
    return [_probe(case if is_layer else _with_input(case)) for case, is_layer in usable]


def exposed_by(cases: Iterable[Probe]) -> set[str]:
    """The ids of the faults that would change some output."""
    hidden = dict(FAULTS)
    for case in cases:
        for fault in exposed_faults(case.plan, hidden.values()):
            del hidden[fault.id]
    return FAULTS.keys() - hidden.keys()


def kind_of(case: Case) -> tuple[str, str, str, str, int, bool]:
    """The arguments of the suite to which the case could belong."""
    return case.op, case.runtime, case.input.dtype, case.layout, case.rank, bool(case.output_size)


def names_like(case: Case) -> tuple[list[str], list[str]]:
    """The names in the suite for this kind of call: those of the border, and those of layers."""
    names: tuple[list[str], list[str]] = [], []
    for one, is_layer in _calls(*kind_of(case)):
        if not _why_left_out(one):
            names[is_layer].append(one.name or "")
    return names


def _why_left_out(case: Case) -> str | None:
    try:
        return execute(runtimes.plan(case)).reason
    except (Refused, Undefined) as error:
        return str(error)


def _calls(
    op: str, runtime: str, dtype: str, layout: str, rank: int, adaptive: bool
) -> Iterator[tuple[Case, bool]]:
    """Each call, and whether it is a layer. Only a layer comes with its input."""
    operator, quantized = OPERATORS[op], is_quantized(dtype)
    call = {"op": op, "runtime": runtime, "layout": layout}
    for name, edge in border_edges(operator, rank, adaptive):
        if not (edge.get("infinite") and quantized):
            yield border_case(call | {"name": name}, edge, dtype), False
    for name, layer in layer_edges(operator, rank, adaptive, quantized):
        yield layer_case(call | {"name": name}, layer, dtype), True


def _with_input(case: Case) -> Case:
    first, *others = probes(case)
    return (most_revealing(case)[0] if others else first).case


def _probe(case: Case) -> Probe:
    return Probe(without_ties(case) if is_rounding_open(case) else case, new_weights=False)
