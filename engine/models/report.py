"""What a scan found, what it could not check, and whether that passes."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal, NamedTuple

from ..case.errors import CaseError
from ..case.schema import Json, json_value
from ..readers.models.graph import Node
from .hazards import SEVERITIES, TITLES, Hazard, Severity
from .layer import Layer
from .planes import Size
from .sizes import SizeSearch, Suggestion
from .tiling import Tiling

Verdict = Literal["passed", "failed", "incomplete"]

NOT_ANALYSED = "not_analysed"  # as the id of a hazard, for ignoring the nodes that were skipped


class Finding(NamedTuple):
    layer: Layer
    hazards: list[Hazard]  # most serious first
    # The share of its outputs that depend on padding, its own or any before it, if that is known.
    touched: float | None

    @property
    def rank(self) -> int:
        """A key that sorts the findings with the most serious hazards first."""
        return SEVERITIES.index(self.hazards[0].severity) if self.hazards else len(SEVERITIES)

    @property
    def why_not_traced(self) -> str:
        if self.touched is not None:
            return ""
        cause = self.layer.unsized or f"pixels cannot be followed through {self.layer.gap}"
        return f"How far padding has spread is not known: {cause}."


class Skipped(NamedTuple):
    node: Node
    reason: str
    unchecked: bool = True  # whether it may hide a hazard


class Failure(NamedTuple):
    """A node at which the model stops, at this input size."""

    node: Node
    hazard: Hazard


@dataclass(frozen=True, eq=False)
class Report:
    format: str
    input_size: Size | None
    findings: list[Finding]  # in the file's order
    skipped: list[Skipped]
    failures: list[Failure]
    tiling: Tiling  # of the whole model
    tilings: Mapping[Layer, Tiling]  # of the model up to each layer
    sizes: SizeSearch  # it walks the graph at many sizes, and so only when it is asked
    target: str | None
    open_inputs: list[str]  # the names of those without a shape

    @property
    def uneven(self) -> int:
        """Strided layers that do not use their padding evenly."""
        return self.sizes.uneven

    @property
    def suggestions(self) -> list[Suggestion]:
        return self.sizes.suggestions()

    @property
    def flagged(self) -> list[tuple[Layer, Hazard]]:
        """Every hazard of a layer, most serious first."""
        pairs = [(one.layer, hazard) for one in self.findings for hazard in one.hazards]
        return sorted(pairs, key=lambda pair: SEVERITIES.index(pair[1].severity))

    @property
    def hazards(self) -> list[Hazard]:
        return [hazard for _, hazard in (*self.failures, *self.flagged)]

    @property
    def counts(self) -> Counter[Severity]:
        return Counter(hazard.severity for hazard in self.hazards)

    def verdict(self, fail_on: Severity, ignore: Collection[str] = ()) -> Verdict:
        """It passes only what was checked."""
        counted = [hazard for hazard in self.hazards if hazard.id not in ignore]
        failing = SEVERITIES[: SEVERITIES.index(fail_on) + 1]
        if any(one.severity in failing and not one.unchecked for one in counted):
            return "failed"
        skipped = () if NOT_ANALYSED in ignore else self.skipped
        return "incomplete" if any(one.unchecked for one in (*counted, *skipped)) else "passed"

    def to_json(self, fail_on: Severity | None = None, ignore: Collection[str] = ()) -> Json:
        failures = [
            {"name": node.name, "node": node.op, **hazard.to_json()}
            for node, hazard in self.failures
        ]
        skipped = [
            {"name": node.name, "node": node.op, "reason": reason, "unchecked": unchecked}
            for node, reason, unchecked in self.skipped
        ]
        return json_value(
            {
                "format": self.format,
                "input_size": self.input_size,
                "target": self.target,
                "verdict": fail_on and self.verdict(fail_on, ignore),
                "ignored": sorted(ignore),
                "hazards": failures,
                "layers": list(map(self._layer_json, self.findings)),
                "not_analysed": skipped,
                **self.tiling.whole_json(),
                "uneven_layers": self.uneven,
                "suggested_input_sizes": [one._asdict() for one in self.suggestions],
            }
        )

    def _layer_json(self, finding: Finding) -> Json:
        layer = finding.layer
        return layer.to_json() | {
            "notes": list(filter(None, [*layer.notes, finding.why_not_traced])),
            "touched_by_padding": finding.touched,
            "hazards": [hazard.to_json() for hazard in finding.hazards],
            **self.tilings[layer].to_json(),
        }


def hazard_ids(names: Collection[str]) -> set[str]:
    """The ids that a user typed. A slip must not go unnoticed, since it would quiet nothing."""
    known = [*TITLES, NOT_ANALYSED]
    ids = {one.strip().lower().replace("-", "_") for name in names for one in name.split(",")}
    for unknown in sorted(ids.difference(known)):
        (nearest,) = get_close_matches(unknown, known, n=1, cutoff=0)
        raise CaseError(f"There is no hazard {unknown[:40]!r} to ignore; did you mean {nearest!r}?")
    return ids
