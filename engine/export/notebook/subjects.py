"""What `show` can draw: a case, a diagnosis or a comparison, each as a board for any view."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from ...board.model import Board
from ...board.pictures import Side, board_for, pair_board, plan_board
from ...board.pictures.evidence import evidence_board
from ...board.view import View
from ...case import Case
from ...case.access_case import AccessCase
from ...case.errors import CaseError
from ...comparison import contrast
from ...comparison.survey import Survey
from ...diagnosis import Diagnosis, diagnose
from ...readers.python_cases import any_case, operator_case
from ...runtimes import runtime_named
from ..report import headline
from ..text.printing import Readable


class Drawable(NamedTuple):
    draw: Callable[[View], Board]
    title: str | None = None  # in place of the board's own
    remarks: tuple[str, ...] = ()


def drawable(given: object, view: View, explanation: int) -> Drawable:
    subject = _subject(given, view)
    if isinstance(subject, Diagnosis):
        return _diagnosis(subject, view, explanation)
    if explanation:
        raise CaseError("explanation: only a diagnosis has explanations.")
    if isinstance(subject, Survey):
        return _comparison(subject, view)
    if isinstance(subject, AccessCase) and (view.picture or view.against):
        raise CaseError("An access window has one picture, and no runtime to hold against.")
    if view.picture and view.against:
        raise CaseError("Give either picture or against: two runtimes have their own picture.")
    return Drawable(partial(board_for, subject), subject.name)


def _subject(given: object, view: View) -> Case | AccessCase | Diagnosis | Survey:
    if isinstance(given, Readable) and isinstance(given._subject, Diagnosis | Survey):
        return given._subject
    if isinstance(given, dict) and given.keys() & {"verdict", "not_checked"}:
        raise CaseError(
            "show draws a case, a comparison, or the diagnosis of an output. Pass the very dict "
            "that compare or diagnose returned, not a copy."
        )
    case = any_case(given)
    is_observed = isinstance(case, Case) and case.observed and not (view.picture or view.against)
    if is_observed or view.picture == "diagnosis":
        return diagnose(operator_case(case, "diagnosed"))
    return case


def _diagnosis(diagnosis: Diagnosis, view: View, number: int) -> Drawable:
    if view.against or view.picture not in (None, "diagnosis"):
        raise CaseError("A diagnosis has its own picture. For another, show the case.")
    explanations = diagnosis.explanations
    if not 0 <= number < max(len(explanations), 1):
        raise CaseError(f"explanation: this diagnosis has {len(explanations)}, counted from 0.")
    if not explanations:
        remarks = diagnosis.summary, *diagnosis.findings
        return Drawable(partial(evidence_board, diagnosis, None), headline(diagnosis), remarks)
    chosen = explanations[number]
    others = [f"Also fits: {one.title}." for one in explanations if one is not chosen]
    caveats = " ".join(filter(None, [*others, diagnosis.doubt, *diagnosis.findings]))
    remarks = f"{diagnosis.summary} {chosen.details}", f"Fix: {chosen.fix}"
    remarks += (caveats,) if caveats else ()
    return Drawable(partial(evidence_board, diagnosis, chosen), chosen.title, remarks)


def _comparison(survey: Survey, view: View) -> Drawable:
    first, outcomes = survey.reference, survey.comparison.outcomes
    if view.picture:
        raise CaseError("A comparison has its own picture. For another, show the case.")
    if not (first and first.plan):
        raise CaseError("No runtime has a result for this case, so there is nothing to draw.")
    against = view.against or survey.comparison.rival_of(first.runtime)
    title, second, plan = runtime_named(against).title, outcomes[against], first.plan
    found = contrast(survey.case, first, second, survey.every_output)
    remarks = tuple(
        f"{one.rule}: {first.title} {one.first}, where {title} {one.second}."
        for one in found.differences
    )
    if found.hidden:
        remarks = (
            "Both give the same result, but only because this input hides a difference.",
            *remarks,
        )
    if second.plan is None:
        return Drawable(lambda at: plan_board(plan, replace(at, picture="window")), None, remarks)
    sides = Side(first.title, plan), Side(title, second.plan)
    return Drawable(lambda at: pair_board(*sides, at, found.unequal), None, remarks)
