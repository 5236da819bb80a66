"""What changes if a layer is moved to another runtime, and how to write it there."""

import json
from dataclasses import replace
from functools import lru_cache

from .. import runtimes
from ..case import Case
from ..case.errors import CaseError
from ..case.schema import json_value
from ..comparison import Agreement, contrast, find_rewrite, outcome_of, why_no_rewrite
from ..comparison.miniature import revealing
from .hazards import Hazard
from .layer import Layer

_GROUPS, _CHANNELS_IN_A_GROUP = 4, 2  # enough to stay dense, grouped or depthwise


def port_hazards(layer: Layer, target: str) -> tuple[Hazard, ...]:
    title = runtimes.runtime_named(target).title
    try:
        found = _ported(json.dumps(json_value(_narrowed(layer).outline())), target)
    except CaseError as error:
        return (Hazard("info", "not_compared", f"It was not tried on {title}. {error}"),)
    if layer.case_dtype == layer.dtype:
        return found
    reason = f"A case cannot state this {layer.dtype} layer, so it was tried on {title} in float32."
    return *found, Hazard("info", "not_compared", reason)


def _narrowed(layer: Layer) -> Layer:
    """The same layer at its own size, with few channels."""
    window = layer.window
    groups = min(window.groups, _GROUPS)
    inputs, outputs = (
        groups * min(channels // window.groups, _CHANNELS_IN_A_GROUP)
        for channels in (window.channels, window.output_channels)
    )
    narrow = replace(window, channels=inputs, output_channels=outputs, groups=groups)
    return replace(layer, window=narrow)


@lru_cache(maxsize=256)  # a network repeats a few geometries many times
def _ported(case_text: str, target: str) -> tuple[Hazard, ...]:
    case = Case.parse(json.loads(case_text))
    small = revealing(case)
    own, other = outcome_of(small, case.runtime), outcome_of(small, target)
    if own.sample is None:
        own = outcome_of(small, runtimes.TEXTBOOK)
    if not (other.mirrored and own.sample):
        lacking = own if other.mirrored else other
        return (Hazard("info", "not_compared", f"{lacking.title}: {lacking.reason}"),)
    if other.sample:
        compared = contrast(small, other, own)
        if compared.agreement == Agreement.EQUAL:
            return ()
        if compared.agreement == Agreement.ROUNDING:
            reason = f"{other.title} rounds some outputs otherwise than {own.title}."
            return (Hazard("info", "target_rounds", reason),)
        rule = max(compared.differences, key=lambda difference: difference.effect)
        reason = f"{other.title} {rule.first}, where {own.title} {rule.second}."
    else:
        reason = f"{other.title} {'refuses it' if other.refused else 'leaves it undefined'}: "
        reason += str(other.reason)
    kind = "target_refuses" if other.refused else "target_differs"
    if not (rewrite := find_rewrite(case, target, own.runtime)):
        return (Hazard("error", kind, f"{reason} {why_no_rewrite(case, target, own.runtime)}"),)
    steps = (*rewrite.steps, *["Rounding still differs after that."] * (not rewrite.exact))
    # A refusal stops the port, where another result passes unnoticed.
    return (Hazard("warning" if other.refused else "error", kind, reason, steps),)
