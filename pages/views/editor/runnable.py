"""Turning a case into one that a given page can run."""

from collections.abc import Sequence
from math import prod

from engine.case import Case
from engine.case.case import CONVOLUTIONS, OPERATOR_TITLES
from engine.case.schema import Json
from engine.runtimes import RUNTIMES

from .draft import spelled_out

_BUFFER_OPERATORS = {
    "dwconv": "conv",
    "igemm": "conv",
    "maxpool": "max_pool",
    "deconv": "conv_transpose",
}


def as_operator(case: Case) -> Case:
    """An `indirection` case is a bare buffer: give it the XNNPACK operator that reads it."""
    if case.op != "indirection" or case.buffer is None:
        return case
    changes: Json = {"op": _BUFFER_OPERATORS[case.buffer], "runtime": "xnnpack", "expect": None}
    if case.input.values is None and "fill" not in case.input.model_fields_set:
        changes["input"] = {"seed": 1} | spelled_out(case.input)
    if changes["op"] in CONVOLUTIONS and case.weights is None:
        groups = case.channels if case.buffer == "dwconv" else 1
        shape = [groups, *case.kernel_size, case.channels // groups]
        weights = {"shape": shape, "dtype": case.input.dtype, "seed": 2}
        changes |= {"weights": weights, "groups": groups}
    if case.buffer == "dwconv":
        changes["primary_tile"] = case.primary_tile or prod(case.kernel_size)
    return case.replace(**changes)


def adaptation(case: Json, operators: Sequence[str], runtimes: Sequence[str]) -> Json:
    """The fewest changes that bring a case within these operators and runtimes."""
    op, runtime, dtype = case["op"], case["runtime"], case["input"]["dtype"]
    if op in operators and runtime in runtimes:
        return {}
    changes: Json = {}
    if op not in operators:
        alike = [one for one in operators if (one in CONVOLUTIONS) == (op in CONVOLUTIONS)]
        op = changes["op"] = (alike or operators)[0]

    def fitness(name: str) -> tuple[bool, ...]:
        return op in RUNTIMES[name].operators, dtype in RUNTIMES[name].dtypes, name == runtime

    best = max(runtimes, key=fitness)
    if best != runtime:
        changes["runtime"] = best
    if dtype not in RUNTIMES[best].dtypes:
        changes["input"] = {"dtype": RUNTIMES[best].dtypes[0]}
    return changes


def adaptation_in_words(case: Json, changes: Json) -> str:
    swaps = []
    if "op" in changes:
        swaps.append([OPERATOR_TITLES[one["op"]].lower() for one in (changes, case)])
    if "runtime" in changes:
        swaps.append([RUNTIMES[one["runtime"]].title for one in (changes, case)])
    if "input" in changes:
        swaps.append([one["input"]["dtype"] for one in (changes, case)])
    listed = ", ".join(f"{new} in place of {old}" for new, old in swaps)
    return f"Your case, adapted to this page: {listed}."
