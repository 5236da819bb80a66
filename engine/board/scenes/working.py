"""Each output's arithmetic, written out from the taps and steps that produced it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from ...case.operators import Operator
from ...case.schema import Array
from ...case.words import counted, number, position_text
from ...core.axis import NoPixel
from ...core.execute import StepResult
from ..model import TapWalk
from .scene import Scene

# Terms that come from no real pixel stand between these, so that a page can set them apart.
PAD_OPEN, PAD_CLOSE = "⟦", "⟧"

_MOST_TERMS = 9
_FIRST_TERMS = 5
_TERM_DIGITS = 4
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
        chain = [f"{expression} = {number(totals[output])}"]
        chain += [" = ".join(step[output]) for step in later]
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


def walk_of(scene: Scene, cells: Sequence[int], title: str = "", first_row: int = 0) -> TapWalk:
    """Each tap's term, and the total so far. It starts from all that is not on the board."""
    plan, operator = scene.plan, scene.plan.operator
    values, weights = _factors(scene)
    left_out = scene.skipped | scene.absent
    others = ["the bias"] * (plan.bias is not None)
    with np.errstate(all="ignore"):
        numbers = values.astype(np.float64) ** (1 + operator.squares)
        if weights is not None:
            numbers = numbers * np.array(weights)[:, None]
        numbers = np.where(left_out, operator.start, numbers)
        start = np.full(len(cells), operator.start if plan.bias is None else plan.bias[0], float)
        if weights is not None and plan.channels > 1:
            start = scene.steps[0].value[:, 0] - numbers.sum(axis=0)
            others.append(counted(plan.channels - 1, "other channel"))
        totals = operator.combine.accumulate(np.vstack([start, numbers]))

    def term(tap: int, value: float, padded: bool, skipped: bool, absent: bool) -> str | None:
        if absent or skipped:
            return None if absent else ""
        text = _term(operator, value, None if weights is None else weights[tap])
        return _marked(text) if padded else text

    tables = values, (scene.tap_kinds < 0) | (scene.pointers < 0), scene.skipped, scene.absent
    return TapWalk(
        title,
        first_row,
        cells,
        scene.tap_positions,
        f"{operator.combine.__name__[:3]}({{}}, {{}})" if operator.selects else "{} + {}",
        [
            list(map(term, range(plan.kernel_taps), *window))
            for window in zip(*(table.T.tolist() for table in tables), strict=True)
        ],
        [list(map(number, window)) for window in totals.T.tolist()],
        " and ".join(others),
    )


def _conversion(scene: Scene) -> str:
    """Why the terms are not the numbers in the cells."""
    plan, zero_point = scene.plan, scene.plan.real_zero
    if not plan.quantized:
        return ""
    if plan.operator.weighted:
        pixel, weight = number(zero_point), number(plan.scales.weight_zero_point)
        return f" Terms are (x − {pixel})×(w − {weight})." * ((pixel, weight) != ("0", "0"))
    terms = _factors(scene)[0]
    if np.array_equal(terms, scene.tap_values):
        return ""
    centred = np.array_equal(terms + zero_point, scene.tap_values)
    return f" Terms are x − {number(zero_point)}." if centred else " Terms are rescaled."


def _expressions(scene: Scene) -> Iterator[str]:
    plan = scene.plan
    values, weights = _factors(scene)
    extras = _other_terms(scene, values, weights)
    padded = (scene.tap_kinds < 0) | (scene.pointers < 0)
    columns = (part.T.tolist() for part in (values, padded, scene.skipped))
    for factors, pads, left_out, extra in zip(*columns, extras, strict=True):
        visited = [tap for tap, skipped in enumerate(left_out) if not skipped]
        shown, rest = _abridged(scene, visited, factors, pads)
        terms = []
        for tap in shown:
            term = _term(plan.operator, factors[tap], None if weights is None else weights[tap])
            terms.append(_marked(term) if pads[tap] else term)
        if plan.operator.selects:
            yield f"{plan.operator.combine.__name__[:3]}({', '.join(terms + rest) or 'no pixel'})"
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
    more, padding = len(real[_FIRST_TERMS:]), len(visited) - len(real)
    rest = [f"… {more} more"] if more else []
    return real[:_FIRST_TERMS], rest + [_marked(counted(padding, "padding tap"))] * bool(padding)


def _factors(scene: Scene) -> tuple[Array, list[float] | None]:
    """What each tap contributes and, for a convolution, its weight; zero points taken off."""
    plan = scene.plan
    if plan.operator.selects:
        return scene.tap_values, None
    if plan.weights is None:
        with np.errstate(all="ignore"):
            values, divisors = scene.tap_values[..., None], scene.divisors[:, None]
            return plan.summand.of(values, plan.scales, divisors)[..., 0], None
    weights = plan.weights[0, ..., scene.input_channel].ravel().astype(np.float64)
    centred = scene.tap_values.astype(np.float64) - plan.real_zero
    return centred, (weights - plan.scales.weight_zero_point).tolist()


def _other_terms(scene: Scene, values: Array, weights: Sequence[float] | None) -> list[list[str]]:
    """What a convolution's total holds besides the channel on the board."""
    plan = scene.plan
    bias = 0.0 if plan.bias is None else float(plan.bias[0])
    biases = [] if plan.bias is None else [f"bias {number(bias, _TERM_DIGITS)}"]
    if weights is None or plan.channels == 1:
        return [biases] * values.shape[1]
    with np.errstate(all="ignore"):
        shown = np.where(scene.skipped, 0, values * np.array(weights)[:, None]).sum(axis=0)
        rest = scene.steps[0].value[:, 0] - shown - bias
    others = counted(plan.channels - 1, "other channel")
    return [[f"{_factor(value)} from {others}", *biases] for value in rest.tolist()]


def _term(operator: Operator, value: float, weight: float | None) -> str:
    if weight is not None:
        return f"{_factor(value)}×{_factor(weight)}"
    if operator.selects:
        return number(value, _TERM_DIGITS)
    return _factor(value) + ("²" if operator.squares else "")


@lru_cache(maxsize=4096)
def _factor(value: float) -> str:
    text = number(value, _TERM_DIGITS)
    return f"({text})" if value < 0 else text


def _marked(term: str) -> str:
    return PAD_OPEN + term + PAD_CLOSE
