"""A change to the loop, wrapped as a fault so that it can be applied and told like one."""

from collections.abc import Iterator, Mapping

from ...case.formulas import Formula, formula_text
from ...case.schema import Json
from ...core.plan import Plan
from ..fault import Fault, Phase
from ..wording import FaultWords
from .loop import KernelLoop
from .looped import looped
from .styles import loop_of

LOOP_PREFIX = "loop:"
_PLAIN_WORDS = FaultWords("The loop is changed", "", "")


def loop_fault(
    style: str,
    changes: Mapping[str, Formula],
    words: FaultWords = _PLAIN_WORDS,
    is_common: bool = False,
) -> Fault:
    def edit(plan: Plan) -> Iterator[Plan]:
        yield looped(loop_of(plan, style).changed(changes))

    name = LOOP_PREFIX + "+".join(changes)
    return Fault(name, words, Phase.LOOP, edit, is_common=is_common, change=_change(style, changes))


def loop_as_if(loop: KernelLoop) -> list[Json]:
    """What to put into a case, for a loop that a learner has changed."""
    return [_change(loop.style, loop.changes)] if loop.changes else []


def _change(style: str, changes: Mapping[str, Formula]) -> Json:
    return {"loop": style, "lines": {name: formula_text(one) for name, one in changes.items()}}
