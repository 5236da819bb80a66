"""The order of the search: one change is preferred to a pair, and a known one to a slip."""

from typing import NamedTuple

from ..core.progress import Progress
from .chance import BEYOND_DOUBT
from .explanation import is_last_resort, is_single_named_fault
from .hypothesis import Hypothesis, Intent
from .loop.fit import LoopFit
from .observation import Observation
from .pattern import is_scattered
from .screening import Screening
from .search import MANY_OUTPUTS, Search
from .standing import Standing


class Causes(NamedTuple):
    proven: list[Hypothesis]
    unproven: list[Hypothesis]  # they fit, but perhaps by chance
    hurried: bool = False
    cut_short: bool = False


def causes_of(
    intent: Intent,
    observation: Observation,
    standing: Standing | None,
    progress: Progress,
    hurry: bool,
) -> Causes:
    screening = Screening(observation, standing)
    search = Search(intent, screening)
    fitting = search.singles(_between(0, 0.1, progress))
    spare = {one: search.spare_bits(one, screening.tried) for one in fitting}
    proven = [one for one in fitting if spare[one] >= 0]
    named = [one for one in proven if not is_last_resort(one)]
    is_settled = any(spare[one] >= BEYOND_DOUBT for one in named)
    if is_settled and intent.plan.output_count > MANY_OUTPUTS:
        return Causes(proven, [])  # a pair that also fits would take several whole runs to confirm
    scattered = standing is not None and is_scattered(standing)
    fit = LoopFit(intent.plan, observation, standing, search.rounded, screening.tried, scattered)
    if standing is None or not is_settled:
        fit.try_usual_changes(_between(0.1, 0.1, progress))
    if hurry and any(map(is_single_named_fault, proven)):
        return Causes(proven + fit.found, [], hurried=True)
    # In a sum, any two known faults spoil whole lines of the output. A maximum may hide them.
    could_be_a_pair = not scattered or intent.plan.operator.selects
    pairs = [] if fit.found or not could_be_a_pair else search.pairs(_between(0.1, 0.5, progress))
    pairs = [one for one in pairs if search.spare_bits(one, screening.tried) >= 0]
    if not (named or fit.found):
        # Two known faults are likelier than a slip in a kernel of a rarer style.
        fit.try_slips(_between(0.5, 1, progress), every_style=not (pairs or proven))
    unproven = [one for one in fitting if one not in proven] + fit.unproven
    return Causes(proven + (fit.found or pairs), unproven, cut_short=fit.cut_short)


def _between(start: float, end: float, progress: Progress) -> Progress:
    return lambda share, work: progress(start + share * (end - start), work)
