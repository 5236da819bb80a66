"""What an observation cannot tell apart, and the probe that could."""

from collections.abc import Iterable
from dataclasses import replace

from .explanation import Explanation, is_common, is_runtime
from .fault import Fault, Phase
from .faults import FAULTS
from .hypothesis import Hypothesis
from .probes import Probe, distinct_results, exposed_faults, most_revealing, probes, what_hides
from .screening import Screening
from .standing import Standing
from .verdict import Diagnosis

# In multiply-adds. If only a part of a larger layer's output was given, probes are not run on it.
_QUICK_WORK = 2**24


def with_doubt(diagnosis: Diagnosis, standing: Standing) -> Diagnosis:
    """For an output that agrees, name the faults that would have passed as well."""
    plan = diagnosis.intent.plan
    is_part = diagnosis.checked < diagnosis.cells
    is_blurred = standing.observation.printed or diagnosis.case.tolerance
    if (is_part or is_blurred) and (missed := _missed_faults(standing)):
        more = "the rest of the output" if is_part else "a closer comparison"
        names = _titles(missed, diagnosis)
        doubt = f"These faults would give the same cells, and only {more} can show them: {names}."
        return replace(diagnosis, doubt=doubt)
    if is_part and diagnosis.cells * max(plan.terms, 16) > _QUICK_WORK:
        return diagnosis
    return _with_hidden_faults(diagnosis)


def _missed_faults(standing: Standing) -> list[Fault]:
    """The faults that change the output, but not the cells or digits that were observed."""
    screening, start = Screening(standing.observation, standing), Hypothesis(standing.plan)
    passing = []
    for fault in FAULTS.values():
        if first := next(start.with_fault(fault), None):
            plan = first.with_examples().plan
            passing += [fault] * (screening.fits(plan) and screening.matches(plan))
    return exposed_faults(standing.plan, passing, channels=standing.evidence.channels)


def _with_hidden_faults(diagnosis: Diagnosis) -> Diagnosis:
    """Name the faults that this input hides and a probe would show."""
    plan = diagnosis.intent.plan
    exposed = exposed_faults(plan)
    unseen = [f for f in FAULTS.values() if f not in exposed and f.phase != Phase.ROUNDING]
    probe, hidden = most_revealing(diagnosis.case, unseen)
    if hidden:  # only a sample of the outputs was compared so far, so now compare them all
        seen_after_all = exposed_faults(plan, hidden, every_output=True)
        hidden = [fault for fault in hidden if fault not in seen_after_all]
    if not hidden:
        return diagnosis
    names = _titles(hidden, diagnosis)
    doubt = f"{what_hides(diagnosis.case)} gives the same output under these faults: {names}."
    return replace(diagnosis, doubt=doubt, probe=probe)


def with_explanations(diagnosis: Diagnosis, found: list[Hypothesis]) -> Diagnosis:
    """Keep the hypotheses that are worth listing, and say why if there is more than one."""
    intent, doubt, telling = diagnosis.intent, None, None
    if len(found) > 1:
        results = {probe: distinct_results(probe.plan, found) for probe in probes(diagnosis.case)}
        # A pair or a changed loop that gives the same output as a single fault on every probe is
        # only that fault under another name, so it is dropped.
        behaviour = dict(zip(found, zip(*results.values(), strict=True), strict=True))
        plain = [one for one in found if len(one.ids) == 1 and not one.plan.program]
        singles = {behaviour[one] for one in plain if not is_runtime(one)}
        kept = [
            n
            for n, one in enumerate(found)
            if one in plain or is_common(one) or behaviour[one] not in singles
        ]
        found = [found[n] for n in kept]
        parted = {probe: len({numbers[n] for n in kept}) for probe, numbers in results.items()}
        doubt, telling = _doubt(diagnosis, found, parted)
    explanations = tuple(Explanation(one, intent) for one in found)
    return replace(diagnosis, explanations=explanations, doubt=doubt, probe=telling)


def with_unproven(diagnosis: Diagnosis, unproven: list[Hypothesis]) -> Diagnosis:
    """Where changes fit but could do so by chance, name none, and offer a better input."""
    if not unproven:
        return diagnosis
    doubt = (
        "Some changes to the kernel would give these cells, but the match could be chance, "
        "so none is named. Run the kernel on the probe, or on a larger input."
    )
    return replace(
        diagnosis, doubt=doubt, probe=next(probes(diagnosis.case)), unproven=tuple(unproven)
    )


def _doubt(
    diagnosis: Diagnosis, found: list[Hypothesis], parted: dict[Probe, int]
) -> tuple[str | None, Probe | None]:
    """Why several explanations remain. `parted` counts their distinct outputs on each probe."""
    if len(found) == 1:
        return None, None
    best = max(parted, key=parted.__getitem__)
    on_own_input = len(set(distinct_results(diagnosis.intent.plan, found)))
    if parted[best] > on_own_input:
        return (
            f"{what_hides(diagnosis.case)} hides the difference between these explanations.",
            best,
        )
    if on_own_input > 1:
        return "More of the output's values, or more digits, would tell these apart.", None
    return "At this size these are the same computation, so no input tells them apart.", None


def _titles(faults: Iterable[Fault], diagnosis: Diagnosis) -> str:
    return "; ".join(fault.words.filled_for(diagnosis.case).title for fault in faults)
