"""One run of a check: draw cases until enough have passed, or one fails."""

from collections.abc import Mapping
from typing import Any, NoReturn

from ..case.errors import CaseError
from ..case.schema import Json
from ..core.progress import checkpoint
from ..diagnosis.calling.kernel import CalledKernel
from ..diagnosis.calling.replies import Reply
from .attempt import CaseOutcome, attempted
from .draws import Drawer
from .ignored import ignored_options
from .report import mismatch_of
from .shrinking import roomier, shrunk
from .space import CaseSpace, Draw
from .tally import Tally

_DRAWS_PER_CASE, _FEWEST_DRAWS = 15, 400


def check(kernel: CalledKernel, partial: Mapping[str, Any], cases: int, seed: int) -> Json:
    """The summary. Raises `Mismatch` for a wrong kernel, and `TooFewCases` for an unproven one."""
    __tracebackhide__ = True  # pytest then shows the user's line, not this one
    if not (isinstance(cases, int) and isinstance(seed, int)) or cases < 1 or seed < 0:
        raise CaseError("`cases` must be a whole number above 0, and `seed` one from 0 on.")
    space, ignored = CaseSpace(partial, kernel), list[str]()
    tally, failure = _until_one_fails(space, cases, seed)
    if failure and (ignored := ignored_options(space)):
        space = CaseSpace(partial, kernel, ignored)
        draw = space.settled(failure[0])
        if (attempt := attempted(space, draw)).outcome == "failed":
            failure = draw, attempt
        else:
            tally, failure = _until_one_fails(space, cases, seed)
    if failure:
        _raise_shrunk(space, *failure, len(tally.passed))
    tally.require(cases)
    return tally.summary(space, ignored, seed)


def _until_one_fails(
    space: CaseSpace, cases: int, seed: int
) -> tuple[Tally, tuple[Draw, CaseOutcome] | None]:
    drawer, tally, accepted = Drawer(space, seed), Tally(), list[Draw]()
    for drawn in range(max(cases * _DRAWS_PER_CASE, _FEWEST_DRAWS)):
        checkpoint()
        grown = min(3 * len(accepted) / cases, 1) if accepted else drawn % 4 / 3
        is_picky = accepted and drawn > 4 * len(accepted) and drawn % 2
        draw = drawer.near(accepted, grown) if is_picky else drawer.fresh(grown)
        attempt = attempted(space, draw)
        if attempt.outcome == "failed":
            return tally, (draw, attempt)
        tally.add(attempt)
        if attempt.outcome == "passed":
            accepted.append(draw)
        never_runs = tally.count("unfit") > max(drawn, _FEWEST_DRAWS)
        if never_runs or cases in (len(accepted), tally.count("unchecked")):
            break
    return tally, None


def _raise_shrunk(space: CaseSpace, draw: Draw, first: CaseOutcome, passed: int) -> NoReturn:
    """A smaller case has to fail in the same way, or a crash could replace a wrong value."""
    __tracebackhide__ = True
    failures = [first]

    def still_fails(smaller: Draw) -> bool:
        attempt = attempted(space, smaller)
        if fails := attempt[:2] == first[:2]:
            failures.append(attempt)
        return fails

    draw = shrunk(space, draw, still_fails)
    _, _, case, output, failure = failures[-1]
    assert case
    larger = (attempted(space, one) for one in roomier(space, draw) if output is not None)
    replies = (
        Reply(one.case, one.output, one.failure)
        for one in larger
        if one.case and one.output is not None
    )
    mismatch = mismatch_of(space, case, output, failure, passed, replies)
    raise mismatch from (failure and failure.__cause__)
