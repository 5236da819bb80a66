"""Turning a case into one that a given page can run."""

from collections.abc import Sequence
from math import prod

from engine.case import Case
from engine.case.operators import OPERATORS
from engine.case.schema import Json
from engine.runtimes import RUNTIMES

from .draft import spelled_out
from .operator_draft import rank_of


def as_operator(case: Case) -> Case:
    """An `indirection` case is a bare buffer: give it the XNNPACK operator that reads it."""
    if case.op != "indirection" or case.buffer is None:
        return case
    changes: Json = {"op": case.operator.name, "runtime": "xnnpack", "expect": None}
    if case.input.values is None and "fill" not in case.input.model_fields_set:
        changes["input"] = {"seed": 1} | spelled_out(case.input)
    if case.operator.weighted and case.weights is None:
        groups = case.channels if case.buffer == "dwconv" else 1
        shape = [groups, *case.kernel_size, case.channels // groups]
        weights = {"shape": shape, "dtype": case.input.dtype, "seed": 2}
        changes |= {"weights": weights, "groups": groups}
    if case.buffer == "dwconv":
        changes["primary_tile"] = case.primary_tile or prod(case.kernel_size)
    return case.replace(**changes)


def takes_windows(runtime: str, case: Json) -> bool:
    """Whether the runtime has the case's rank and, if the case needs it, adaptive pooling."""
    offered = RUNTIMES[runtime]
    return rank_of(case) in offered.ranks and (offered.adaptive or "output_size" not in case)


def adaptation(case: Json, operators: Sequence[str], runtimes: Sequence[str]) -> Json:
    """The fewest changes that bring a case within these operators and runtimes."""
    op, runtime, dtype = case["op"], case["runtime"], case["input"]["dtype"]
    if op in operators and runtime in runtimes:
        return {}
    changes: Json = {}
    if op not in operators:
        alike = [one for one in operators if OPERATORS[one].weighted == OPERATORS[op].weighted]
        op = changes["op"] = (alike or operators)[0]

    def fitness(name: str) -> tuple[bool, ...]:
        has_call = op in RUNTIMES[name].operators, takes_windows(name, case)
        return *has_call, dtype in RUNTIMES[name].dtypes, name == runtime

    best = max(runtimes, key=fitness)
    if best != runtime:
        changes["runtime"] = best
    if dtype not in RUNTIMES[best].dtypes:
        changes["input"] = {"dtype": RUNTIMES[best].dtypes[0]}
    return changes


def adaptation_in_words(case: Json, changes: Json) -> str:
    swaps = []
    if "op" in changes:
        swaps.append([OPERATORS[one["op"]].title.lower() for one in (changes, case)])
    if "runtime" in changes:
        swaps.append([RUNTIMES[one["runtime"]].title for one in (changes, case)])
    if "input" in changes:
        swaps.append([one["input"]["dtype"] for one in (changes, case)])
    listed = ", ".join(f"{new} in place of {old}" for new, old in swaps)
    return f"Your case, adapted to this page: {listed}."
