"""Which of the options that wait out of sight make a runtime turn a case down."""

from engine import runtimes
from engine.case import Case
from engine.case.errors import CaseError, Refused, Undefined
from engine.case.schema import Json

from .work import Work

# What it means to take each of them back to its default.
_RESETS = {
    "ceil_mode": "turn ceil mode off",
    "count_padding": "stop counting padding",
    "pad_mode": "pad with zeros",
    "pad_value": "remove the pad value",
    "activation": "remove the clamp",
    "output_padding": "remove the output padding",
    "output": "reset the output's quantization",
    "bias": "remove the bias",
    "groups": "use one group",
    "buffer": "let the runtime choose the buffer",
    "tile": "reset the tile",
    "primary_tile": "reset the primary tile",
    "old_step_height": "use today's step height",
    "zero_buffer": "restore the zero buffer",
    "redirects": "restore the pointers",
    "bounds": "hoist the bounds checks",
}


def mend(work: Work) -> tuple[str, Json] | None:
    """Words for a button, and changes after which the case runs. None of them is needless."""
    if _runs(work):
        return None
    keys = [key for key in _RESETS if key in work.draft.case]
    if not _runs(work.edited(dict.fromkeys(keys))):
        return None
    for key in list(keys):
        others = [other for other in keys if other != key]
        if _runs(work.edited(dict.fromkeys(others))):
            keys = others
    words = " and ".join(_RESETS[key] for key in keys)
    return (words[0].upper() + words[1:], dict.fromkeys(keys)) if keys else None


def _runs(work: Work) -> bool:
    if work.fault or not isinstance(work.case, Case):
        return False
    try:
        plan = runtimes.plan(work.case)
        # Redirects are checked only when the buffer is written.
        return not work.case.redirects or bool(plan.buffer and plan.buffer.pointers.size)
    except (CaseError, Refused, Undefined):
        return False
