"""Each output's arithmetic, written out from the taps and steps that produced it."""

from collections.abc import Iterator, Sequence

import numpy as np

from ...case.schema import Array
from ...case.words import counted, number, position_text
from ...core.axis import NoPixel
from ...core.execute import StepResult
from .scene import Scene
from .terms import (
    TERM_DIGITS,
    factor_text,
    factors_of,
    marked,
    padded_taps,
    selector_name,
    term_text,
)

_MOST_TERMS = 9
_FIRST_TERMS = 5
_NO_PIXEL = {
    NoPixel.PADDING: "on padding",
    NoPixel.OVERHANG: "past the padding",
    NoPixel.HOLE: "on holes",
}


def output_names(scene: Scene, label: str = "Output") -> list[str]:
    return [f"{label} {position_text(position)}" for position in scene.output_positions]


def tap_name(scene: Scene, tap: int, output: int) -> str:
    in_kernel, place = scene.tap_positions[tap], scene.output_positions[output]
    return f"Tap {position_text(in_kernel)} of output {position_text(place)}"


def workings(scene: Scene) -> list[str]:
    """For each output in view: its terms, their total, and every step to the stored value."""
    totals = scene.steps[0].value[:, 0].tolist()
    later = [step_texts(step) for step in scene.steps[1:]]
    lines = []
    for output, (expression, reason) in enumerate(
        zip(_expressions(scene), scene.undefined, strict=True)
    ):
        total, steps = number(totals[output]), [step[output] for step in later]
        # A changed loop finishes in one step, which is worth telling only if it does something.
        is_idle = scene.plan.program and steps[-1][1] == total
        chain = [f"{expression} = {total}", *map(" = ".join, [] if is_idle else steps)]
        lines.append(f"undefined, as {reason}" if reason else ";   ".join(chain))
    return lines


def step_texts(result: StepResult) -> list[tuple[str, str]]:
    """For each output: what the step does, with its operand filled in, and what comes of it."""
    values = [number(value) for value in result.value[:, 0].tolist()]
    if result.operand is None:
        return [(result.step.words.replace("-", "−"), value) for value in values]
    action = result.step.words if "{}" in result.step.words else result.step.words + " {}"
    operands = np.broadcast_to(result.operand, result.value.shape)[:, 0].tolist()
    return [
        (action.replace("{}", number(operand)), value)
        for operand, value in zip(operands, values, strict=True)
    ]


def censuses(scene: Scene) -> list[str]:
    """For each output in view: where its taps fall, and what becomes of those without a pixel."""
    real, strays = scene.tap_kinds == 0, scene.strays
    groups = {
        "on pixels": real & ~strays & ~scene.skipped,
        "on pixels, skipped": real & scene.skipped,
        "on pixels, reading elsewhere": real & strays,
    }
    for kind, place in _NO_PIXEL.items():
        there = scene.tap_kinds == kind
        groups[f"{place}, skipped"] = there & scene.skipped
        groups[f"{place}, reading a pixel instead"] = there & strays
        filled = there & ~strays & ~scene.skipped
        if filled.any():
            groups[f"{place}, reading {number(float(scene.tap_values[filled][0]))}"] = filled
    conversion, lengths = _conversion(scene), (~scene.absent).sum(axis=0).tolist()
    counts = {words: mask.sum(axis=0).tolist() for words, mask in groups.items() if mask.any()}
    return [
        f"{counted(lengths[output], 'tap')}: "
        + "; ".join(f"{count[output]} {words}" for words, count in counts.items() if count[output])
        + f".{conversion}"
        for output in range(len(scene.taps.outputs))
    ]


def _conversion(scene: Scene) -> str:
    """Why the terms are not the numbers in the cells."""
    plan, zero_point = scene.plan, scene.plan.real_zero
    if not plan.quantized:
        return ""
    if plan.operator.weighted:
        pixel, weight = number(zero_point), number(plan.scales.weight_zero_point)
        return f" Terms are (x − {pixel})×(w − {weight})." * ((pixel, weight) != ("0", "0"))
    terms = factors_of(scene)[0]
    if np.array_equal(terms, scene.tap_values):
        return ""
    centred = np.array_equal(terms + zero_point, scene.tap_values)
    return f" Terms are x − {number(zero_point)}." if centred else " Terms are rescaled."


def _expressions(scene: Scene) -> Iterator[str]:
    plan = scene.plan
    values, weights = factors_of(scene)
    extras = _other_terms(scene, values, weights)
    padded = padded_taps(scene)
    columns = (part.T.tolist() for part in (values, padded, scene.skipped))
    for factors, pads, left_out, extra in zip(*columns, extras, strict=True):
        visited = [tap for tap, skipped in enumerate(left_out) if not skipped]
        shown, rest = _abridged(scene, visited, factors, pads)
        terms = []
        for tap in shown:
            term = term_text(plan.operator, factors[tap], None if weights is None else weights[tap])
            terms.append(marked(term) if pads[tap] else term)
        if plan.operator.selects:
            yield f"{selector_name(plan.operator)}({', '.join(terms + rest) or 'no pixel'})"
        else:
            yield " + ".join(terms + rest + extra) or "no pixel"


def _abridged(
    scene: Scene, visited: list[int], values: list[float], pads: list[bool]
) -> tuple[list[int], list[str]]:
    """The taps to write out, and words for the others."""
    if len(visited) <= _MOST_TERMS:
        return visited, []
    if scene.plan.operator.selects:
        # The values nearest to the result come first.
        sign = -scene.plan.operator.combine(-1.0, 1.0)
        real = np.take(visited, np.argsort(sign * np.take(values, visited).astype(float))).tolist()
    else:
        real = [tap for tap in visited if not pads[tap]]
    shown = real if len(real) <= _FIRST_TERMS + 1 else real[:_FIRST_TERMS]
    more, padding = len(real) - len(shown), len(visited) - len(real)
    rest = [f"… {more} more"] if more else []
    return shown, rest + [marked(counted(padding, "padding tap"))] * bool(padding)


def _other_terms(scene: Scene, values: Array, weights: Sequence[float] | None) -> list[list[str]]:
    """What a convolution's total holds besides the channel on the board."""
    plan = scene.plan
    bias = 0.0 if plan.bias is None else float(plan.bias[0])
    biases = [] if plan.bias is None else [f"bias {number(bias, TERM_DIGITS)}"]
    if weights is None or plan.channels == 1:
        return [biases] * values.shape[1]
    with np.errstate(all="ignore"):
        shown = np.where(scene.skipped, 0, values * np.array(weights)[:, None]).sum(axis=0)
        rest = scene.steps[0].value[:, 0] - shown - bias
    others = counted(plan.channels - 1, "other channel")
    return [[f"{factor_text(value)} from {others}", *biases] for value in rest.tolist()]
