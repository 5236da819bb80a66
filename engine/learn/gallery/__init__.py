"""Real padding bugs, each reduced to a small case. The entries are the files in `bugs/`."""

import tomllib
from collections.abc import Collection
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import urlsplit

from ...board.model import Board
from ...board.pictures import Side, pair_board
from ...board.view import View
from ...case import Case
from ...case.layouts import channels_last
from ...case.schema import Array, Schema
from ...core.plan import Plan
from ...diagnosis.as_if import plan_to_draw
from ...diagnosis.procedure import named_kernel
from ...runtimes import plan, runtime_named
from .vocabulary import searchable, words_in

# Links to a filtered gallery spell these out, so they cannot follow the operators' own titles.
OPERATOR_NAMES = {
    "conv": "Convolution",
    "conv_transpose": "Transposed convolution",
    "max_pool": "Max pooling",
    "avg_pool": "Average pooling",
}


class Bug(Schema):
    name: str  # in its link
    kind: str  # of symptom
    title: str
    runtimes: tuple[str, ...]  # the projects that it concerns, whether Padscope mirrors them or not
    version: str | None = None
    reported: str | None = None  # the month of the public report, if there is one
    url: str
    measured_with: str | None = None  # without it, the wrong output is a simulation of the fault
    fault: str  # as a diagnosis names it
    symptom: str
    cause: str
    fix: str
    case: Case  # the intended call, with the wrong output as `observed`

    @cached_property
    def wrong_case(self) -> Case:
        """The call with the `as_if` that shows the bug, on this input or any other."""
        return self.case.replace(as_if=named_kernel(self.case, [self.fault]).as_if, observed=None)

    @cached_property
    def wrong_plan(self) -> Plan:
        return plan_to_draw(self.wrong_case)

    @property
    def compared(self) -> tuple[Case, str]:
        """The case, and the runtime to draw beside it, that show the bug in a comparison."""
        _, is_runtime, other = self.fault.partition("runtime:")
        if is_runtime:
            return self.case.replace(observed=None), other
        return self.wrong_case, self.case.runtime

    @property
    def wrong_output(self) -> Array:
        """With its channels last."""
        observed = self.case.observed
        assert observed and observed.shape and observed.values is not None
        return channels_last(observed.values.reshape(observed.shape), self.case.layout)

    @property
    def operator(self) -> str:
        return OPERATOR_NAMES.get(self.case.op, self.case.operator.title)

    @cached_property
    def searched_text(self) -> str:
        dtype = self.case.input.dtype + (" quantized" if self.case.input.quantized else "")
        words = self.kind, self.title, self.symptom, self.cause, self.fix, self.operator, dtype
        names = *self.runtimes, self.case.op, f"{self.case.op}{self.case.rank}d"
        return searchable(" ".join((*words, self.fault)), names)

    @property
    def tags(self) -> tuple[str, ...]:
        origin = "Measured" if self.measured_with else "Simulated"
        return *self.runtimes, self.operator, self.kind, f"{origin} output"

    @property
    def source(self) -> tuple[str, str]:
        """The words of the link to `url`, and those that follow it."""
        owner, project, *rest = urlsplit(self.url).path.strip("/").split("/")
        version = f"Version: {self.version or 'we found none named in the report'}."
        if self.reported:
            return f"{owner}/{project} #{rest[-1]}", f", {self.reported}. {version}"
        return f"{owner}/{project}", f": the code itself, not a report. {version}"

    @property
    def provenance(self) -> str:
        right = runtime_named(self.case.runtime).title
        wrong = "is simulated: it comes from our model of the fault, not from the faulty program"
        if self.measured_with:
            wrong = f"was measured with {self.measured_with}"
        return (
            f"The input is our own. The right output follows {right} rules. The wrong one {wrong}."
        )

    def board(self, view: View) -> Board:
        wrong = Side("Wrong", self.wrong_plan, self.wrong_output)
        return pair_board(Side("Right", plan(self.case)), wrong, view)


@cache
def bugs() -> dict[str, Bug]:
    found = {}
    for file in sorted(Path(__file__).with_name("bugs").glob("*.toml")):
        table = tomllib.loads(file.read_text(encoding="utf-8"))
        for entry in table["bug"]:
            case = {"name": entry["title"], **entry["case"]}
            found[entry["name"]] = Bug.parse({**entry, "kind": table["kind"], "case": case})
    return found


def search(
    query: str = "",
    kinds: Collection[str] = (),
    operators: Collection[str] = (),
    runtimes: Collection[str] = (),
) -> list[Bug]:
    """Every word of the query must begin a word of the entry. An empty filter lets all through."""
    return [
        bug
        for bug in bugs().values()
        if all(f" {word}" in f" {bug.searched_text}" for word in words_in(query))
        and (not kinds or bug.kind in kinds)
        and (not operators or bug.operator in operators)
        and (not runtimes or set(bug.runtimes) & set(runtimes))
    ]
