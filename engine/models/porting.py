"""The hazards that show when a layer is tried on runtimes: its own, the others, and a target."""

import json
from dataclasses import replace
from functools import lru_cache

from .. import runtimes
from ..case import Case
from ..case.errors import CaseError, NotMirrored, Refused, Undefined
from ..case.schema import Json, json_value
from ..comparison import (
    Agreement,
    contrast,
    disagreements,
    find_rewrite,
    outcome_of,
    why_no_rewrite,
)
from ..comparison.miniature import miniature, revealing
from .hazards import Hazard
from .layer import Layer

_GROUPS, _CHANNELS_IN_A_GROUP = 4, 2  # enough to stay dense, grouped or depthwise
_TENSORS = ("input", "weights")
_WIDEST_VECTOR = 16  # channels that a pool takes at once


def runtime_hazards(layer: Layer) -> list[Hazard]:
    """A 1-D layer is compared with a height of 1, which is how most runtimes would get it."""
    try:
        compared = _miniature(layer.listed)
        own = compared if layer.window.listed is layer.window else _miniature(layer)
        window = layer.window
        channels = 0 if window.operator.weighted else window.channels
        refusal = _refusal(own, channels)
        if window.call.attribute("shares_max_pool_kernel") and min(window.geometry.pads) < 0:
            refusal = refusal or _refusal_as_max_pool(layer, own, channels)
        return [*_disagreement(compared), *refusal]
    except CaseError as error:
        return [Hazard("info", "not_compared", str(error))]


def _miniature(layer: Layer) -> str:
    """A small case with the same borders. It is given as text, so that it can be a cache's key."""
    small = miniature(Case.parse(layer.outline(channels=1)))
    return json.dumps(small.to_json() | {"runtime": layer.runtime})


@lru_cache(maxsize=256)  # a network repeats a few geometries many times
def _disagreement(case_text: str) -> tuple[Hazard, ...]:
    reasons = [one.reason for one in disagreements(Case.parse(json.loads(case_text)))]
    return (Hazard("error", "runtimes_differ", " ".join(reasons)),) if reasons else ()


@lru_cache(maxsize=256)
def _refusal(case_text: str, channels: int, op: str | None = None) -> tuple[Hazard, ...]:
    """This is tried in floats, since a runtime that lacks a quantized kernel falls back on them.

    A pool is given its own `channels`, by which a runtime may pick its kernel.
    """
    small = Case.parse(json.loads(case_text))
    shapes: Json = {key: {"shape": one.shape} for key in _TENSORS if (one := getattr(small, key))}
    if channels:
        alike = min(channels, _WIDEST_VECTOR + channels % _WIDEST_VECTOR)
        shapes["input"] = {"shape": (1, *small.input_size, alike)}
    if op:
        shapes |= {"op": op, "count_padding": None}
    try:
        runtimes.plan(small.replace(**shapes))
    except NotMirrored as error:
        reason = f"{error} The textbook's windows are listed, and only other runtimes are compared."
        return (Hazard("info", "not_compared", reason),)
    except (Refused, Undefined) as error:
        return (Hazard("error", "refused", str(error)),)
    return ()


def _refusal_as_max_pool(layer: Layer, case_text: str, channels: int) -> tuple[Hazard, ...]:
    reason = (
        f"ONNX Runtime: SAME works out to {list(layer.window.geometry.pads)}, and before opset 19 "
        "an average pool takes no negative padding."
    )
    return tuple(one._replace(reason=reason) for one in _refusal(case_text, channels, "max_pool"))


def target_hazards(layer: Layer, target: str) -> tuple[Hazard, ...]:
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
