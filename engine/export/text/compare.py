"""One case on every runtime, in words."""

from collections.abc import Iterator

from ...case.words import printable, with_and
from ...comparison.survey import Relation, Survey, SurveyEntry
from ..report import call_text
from .printing import Dialect, indented

# In the order in which they are printed.
_HEADINGS: dict[Relation, str] = {
    "same": "Same",
    "same_on_this_input": "Same, but only on this input",
    "rounding": "Other rounding",
    "differs": "Differs",
    "undefined": "Undefined",
    "refused": "Refused",
}


def survey_lines(found: Survey, dialect: Dialect) -> Iterator[str]:
    case, reference = found.case, found.reference
    yield f"{printable(case.name)} ({call_text(case)})" if case.name else call_text(case)
    if reference and reference.plan:
        shape = list(reference.plan.output_shape)
        yield f"Each runtime is held against {reference.title}, whose output is {shape}."
    else:
        yield "No runtime has a result."
    for relation, heading in _HEADINGS.items():
        # Runtimes of which the same is to be said share a paragraph.
        sharing: dict[tuple[str, ...], list[str]] = {}
        for entry in found.entries:
            if entry.relation == relation and entry.outcome is not reference:
                told = tuple(_details(entry, reference.title if reference else ""))
                sharing.setdefault(told, []).append(entry.outcome.title)
        for told, titles in sharing.items():
            yield "\n" + indented(f"{heading}: {with_and(titles)}", first=0)
            yield from told
    if gaps := list(found.not_checked()):
        yield "\nNot checked:"
        yield from (indented(gap, rest=4) for gap in gaps)
    if found.comparison.sampled:
        yield f"  {dialect.every_output} compares every pixel."


def _details(entry: SurveyEntry, reference: str) -> Iterator[str]:
    yield from [indented(reason[0].upper() + reason[1:])] if (reason := entry.reason) else ()
    for one in entry.differences:
        yield indented(f"{one.rule}: {one.second}, where {reference} {one.first}.", rest=4)
    if (rewrite := entry.rewrite) and rewrite.steps:
        yield f"  To get the result of {reference}{'' if rewrite.exact else ', up to rounding'}:"
        yield from (indented(f"{at}. {step}", 4, 7) for at, step in enumerate(rewrite.steps, 1))
    elif entry.no_rewrite and not entry.reason:
        yield indented(entry.no_rewrite)
