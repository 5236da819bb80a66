"""The result of a diagnosis: its verdict, and what that rests on."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Literal

import numpy as np

from ..case import Case
from ..case.schema import Json
from ..case.words import counted, size_text
from .explanation import Explanation
from .hypothesis import Hypothesis, Intent
from .implications import shape_findings
from .observation import Observation
from .probes import Probe
from .standing import Standing

Verdict = Literal["agrees", "explained", "unexplained", "incomplete"]


@dataclass(frozen=True, eq=False)
class Diagnosis:
    intent: Intent
    observation: Observation
    standing: Standing | None  # against the intended output, unless their shapes differ
    explanations: tuple[Explanation, ...] = ()
    findings: tuple[str, ...] = ()  # what is wrong without a known cause, or was not checked
    incomplete: bool = False
    doubt: str | None = None  # what this observation cannot tell apart
    probe: Probe | None = None  # an input that can
    unproven: tuple[Hypothesis, ...] = ()  # they fit, but perhaps by chance, and are never told
    pairs_untried: bool = False

    @property
    def case(self) -> Case:
        return self.observation.case

    @property
    def shape_only(self) -> bool:
        observed = self.observation.observed
        return observed.values is None and not observed.partial

    @property
    def cells(self) -> int:
        """Of the intended output."""
        return prod(self.intent.plan.output_shape)

    @cached_property
    def checked(self) -> int:
        return int(np.count_nonzero(self.standing.checked)) if self.standing else 0

    @cached_property
    def wrong(self) -> int:
        return int(np.count_nonzero(self.standing.check.wrong)) if self.standing else 0

    @cached_property
    def other_quantization(self) -> tuple[str, ...]:
        return tuple(self.observation.other_quantization())

    @property
    def verdict(self) -> Verdict:
        if self.explanations:
            return "explained"
        if self.other_quantization:
            return "unexplained"
        if self.incomplete:
            return "incomplete"
        return "unexplained" if self.wrong or not self.standing else "agrees"

    @cached_property
    def tolerance(self) -> float | None:
        """The most that a checked cell may be off."""
        if self.observation.equality.tolerance is not None:
            return self.observation.equality.tolerance
        if self.standing or not self.explanations:
            return self.standing.size if self.standing else None
        return Standing.judged(self.observation, self.explanations[0].plan).size

    @property
    def summary(self) -> str:
        if self.standing is None:
            return next(shape_findings(self.intent.plan, self.observation.observed))
        if self.other_quantization and not self.wrong:
            return "The quantization differs, so the same stored values mean other numbers."
        if self.shape_only or not self.cells:
            shape = size_text(self.intent.plan.output_shape)
            return f"Only the shape was checked: {shape} is as expected."
        if not self.checked:
            return f"None of the {counted(self.cells, 'cell')} was checked."
        whole = self.checked == self.cells
        of_all = "" if whole else f" checked, of {self.cells:,} in all,"
        cells = f"{self.checked:,} cells{of_all}"
        if self.wrong:
            return f"{self.wrong:,} of the {cells} differ from the intended output."
        if self.incomplete:
            return f"None of the {cells} is shown to be wrong."
        return f"{'All' if whole else 'The'} {cells} match the intended output."

    @cached_property
    def notes(self) -> list[str]:
        """What the verdict rests on."""
        notes = [self.intent.note] if self.intent.note else []
        if self.shape_only:
            return [*notes, "Only the shape is known, so no value was checked."]
        if self.observation.observed is not self.case.observed and not self.incomplete:
            notes.append("There are too few values, so they were taken to be the first ones.")
        notes += [caveat.reason for caveat in self.intent.plan.caveats]
        notes += self.standing.unchecked() if self.standing else ()
        return [*notes, self.observation.equality_text(self.tolerance)]

    def to_json(self) -> Json:
        told = {"findings": list(self.findings), "doubt": self.doubt}
        return {
            "verdict": self.verdict,
            "explanations": [explanation.to_json() for explanation in self.explanations],
            "summary": self.summary,
            "cells": {"all": self.cells, "checked": self.checked, "wrong": self.wrong},
            "tolerance": self.tolerance,
            "notes": self.notes,
            **{key: text for key, text in told.items() if text},
        }
