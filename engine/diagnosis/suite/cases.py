"""The cases of a suite. Between them they expose every fault that applies."""

from collections.abc import Iterator
from typing import NamedTuple

from ... import runtimes
from ...case import Case
from ...case.errors import CaseError, Refused, Undefined
from ...case.operators import OPERATORS
from ...case.tensor import is_quantized
from ...core.execute import execute
from ..fault import Fault
from ..probes import Probe, exposed_faults, most_revealing
from .data import border_case, layer_case, without_ties
from .edges import border_edges, layer_edges

SUITE_DTYPES = ("float32", "float16", "uint8", "int8")


class Edge(NamedTuple):
    probe: Probe
    exposes: list[Fault]


def suite(
    op: str, runtime: str, dtype: str, layout: str, rank: int = 2, adaptive: bool = False
) -> list[Edge]:
    """The edge cases that this runtime accepts and defines."""
    if adaptive and not OPERATORS[op].adaptive:
        raise CaseError(f"There is no adaptive {op}.")
    calls = list(_calls(op, runtime, dtype, layout, rank, adaptive))
    edges = [
        _edge(case if is_layer else most_revealing(case)[0].case)
        for case, is_layer in calls
        if not _why_left_out(case)
    ]
    if not edges:
        raise CaseError(_why_left_out(calls[0][0]))
    return edges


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


def _edge(case: Case) -> Edge:
    # Whoever names no runtime has not asked for a rounding rule, so none may count as wrong.
    if case.input.quantized and case.runtime == runtimes.TEXTBOOK:
        case = without_ties(case)
    probe = Probe(case, new_weights=False)
    return Edge(probe, exposed_faults(probe.plan))
