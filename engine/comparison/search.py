"""Finding the simplest rewrite that really gives the other runtime's result."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from .. import runtimes
from ..case import Case
from ..case.errors import CaseError, Refused, Undefined
from ..core.geometry import geometry_of
from ..core.plan import Plan
from .candidates import candidates
from .equality import Agreement
from .groups import outcome_of
from .miniature import revealing
from .placement import axes_on_own_input
from .restating import is_plain_pool
from .rewrite import Rewrite
from .sample import Sample


def find_rewrite(case: Case, runtime: str, like: str, every_output: bool = False) -> Rewrite | None:
    """How `runtime` gives `like`'s result, both on the case and on revealing data.

    Where nothing gives it exactly, the simplest rewrite that leaves only rounding.
    """
    wanted = outcome_of(case, like, every_output).sample
    if wanted is None:
        return None
    # The miniature goes first, since it is quick and turns most candidates down.
    trials = [trial for trial in (outcome_of(revealing(case), like).sample, wanted) if trial]
    nearest = None
    for rewrite in _simplest_first(Rewrite(case, runtime, like), wanted.plan, trials[0].plan):
        worst_allowed = Agreement.EQUAL if nearest else Agreement.ROUNDING
        agreement = Agreement.EQUAL
        for trial in trials:
            agreement = max(agreement, _agreement(rewrite, trial))
            if agreement > worst_allowed:
                break
        else:
            if agreement == Agreement.EQUAL:
                return rewrite
            nearest = replace(rewrite, exact=False)
    return nearest


def why_no_rewrite(case: Case, runtime: str, like: str) -> str:
    """What to say where `find_rewrite` finds none."""
    own, other = runtimes.RUNTIMES[runtime], runtimes.RUNTIMES[like]
    wanted = outcome_of(case, like).sample
    if wanted is None:
        return f"{other.title} has no result to match."
    if case.op not in own.operators:
        return f"{own.title} has no {case.op}."
    if reason := why_not_searched(case, runtime):
        return reason
    if case.input.dtype not in own.dtypes:
        return f"{own.title} takes no {case.input.dtype} input."
    if 0 in wanted.plan.output_size:
        return f"{other.title} gives an empty tensor, which {own.title} has no way to give."
    return (
        f"No {case.op} in {own.title} gives what {other.title} gives here, whether with other "
        "options, a pad in front, a crop behind or a factor on each output."
    )


def why_not_searched(case: Case, runtime: str) -> str | None:
    """Where there may well be a way, but not of a kind that `find_rewrite` tries."""
    own = runtimes.RUNTIMES[runtime]
    if own.unmirrored(geometry_of(case)):
        layer = f"{case.rank}-D {case.op} of {case.input.dtype}"
        return f"Padscope does not mirror {own.title}'s {layer}, so it cannot tell."
    if case.op not in own.operators or case.input.dtype not in own.dtypes:
        return None
    if case.rank > max(own.ranks):
        return (
            f"{own.title} has no {case.rank}-D {case.op}. It would have to be built from "
            "2-D calls on the input's planes."
        )
    if case.output_size and not is_plain_pool(case) and outcome_of(case, runtime).refused:
        return (
            f"{own.title} has no adaptive pooling, and these windows are not equal and evenly "
            "spaced. Slice each window out of the input, pool it whole, and join the results."
        )
    return None


def _simplest_first(unchanged: Rewrite, target: Plan, small_target: Plan) -> Iterator[Rewrite]:
    yield unchanged
    case, small_case = unchanged.case, small_target.case
    plain_pool = is_plain_pool(case)
    if case.output_size and not plain_pool:
        return  # the steps below keep windows equally long and evenly spaced
    one_row = case.rank == 1 and 1 not in runtimes.RUNTIMES[unchanged.runtime].ranks
    if plain_pool or one_row:
        unchanged = replace(unchanged, plain_pool=plain_pool, one_row=one_row)
        yield unchanged
        try:
            target, small_target = (_restated(plan, unchanged) for plan in (target, small_target))
        except (Refused, Undefined, CaseError):
            return
    aligned: list[Rewrite] = []
    for candidate in candidates(unchanged, target):
        with suppress(Refused, Undefined, CaseError):
            aligned += _cropped_to(small_target, small_case, candidate)
    aligned.sort(key=_effort)
    yield from aligned
    if case.operator.sums_pixels and not case.input.quantized:
        yield from (replace(rewrite, rescaled=True) for rewrite in (unchanged, *aligned))


def _restated(target: Plan, rewrite: Rewrite) -> Plan:
    """The wanted windows, in the terms in which the rewrite states the layer."""
    return runtimes.plan(replace(rewrite, case=target.case).restated, rewrite.like)


def _cropped_to(target: Plan, case: Case, rewrite: Rewrite) -> list[Rewrite]:
    """With the crop that leaves just the target's windows, if they are among its own."""
    own = axes_on_own_input(replace(rewrite, case=case).plan)
    leading = rewrite.pad[: target.rank]
    firsts, lasts = [], []
    for axis, wanted, pad in zip(own, axes_on_own_input(target), leading, strict=True):
        if axis.transposed:
            first, off_grid = wanted.before - axis.before, 0
        else:
            first, off_grid = divmod(pad + axis.before - wanted.before, axis.stride)
        last = axis.output_size - first - wanted.output_size
        if off_grid or min(first, last) < 0 or wanted.output_size < 1:
            return []
        firsts.append(first)
        lasts.append(last)
    return [replace(rewrite, crop=(*firsts, *lasts))]


def _effort(rewrite: Rewrite) -> int:
    """An option is less trouble than one more operator, and that less than new weights."""
    operators = 3 * any(rewrite.pad) + 4 * any(rewrite.crop)
    return len(rewrite.options) + operators + 8 * rewrite.plain_weights


def _agreement(rewrite: Rewrite, wanted: Sample) -> Agreement:
    tried = replace(rewrite, case=wanted.plan.case)
    try:
        if tried.output_size != wanted.plan.output_size:
            return Agreement.DIFFERENT
        return wanted.agreement(tried.values_at(wanted.lines))
    except (Refused, Undefined, CaseError):
        return Agreement.DIFFERENT
