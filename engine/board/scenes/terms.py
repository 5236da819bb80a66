"""What each tap puts into its output, as a number and as text."""

from functools import lru_cache

import numpy as np

from ...case.operators import Operator
from ...case.schema import Array
from ...case.words import number
from .scene import Scene

# Terms that come from no real pixel stand between these, so that a page can set them apart.
PAD_OPEN, PAD_CLOSE = "⟦", "⟧"

TERM_DIGITS = 4


def factors_of(scene: Scene) -> tuple[Array, list[float] | None]:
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


def term_text(operator: Operator, value: float, weight: float | None) -> str:
    if weight is not None:
        return f"{factor_text(value)}×{factor_text(weight)}"
    if operator.selects:
        return number(value, TERM_DIGITS)
    return factor_text(value) + ("²" if operator.squares else "")


@lru_cache(maxsize=4096)
def factor_text(value: float) -> str:
    text = number(value, TERM_DIGITS)
    return f"({text})" if value < 0 else text


def marked(term: str) -> str:
    return PAD_OPEN + term + PAD_CLOSE


def padded_taps(scene: Scene) -> Array:
    """The taps whose terms are marked: they aim at no pixel, or read none."""
    return (scene.tap_kinds < 0) | (scene.pointers < 0)


def selector_name(operator: Operator) -> str:
    """Such as "max", for NumPy's `maximum`."""
    return operator.combine.__name__.removesuffix("imum")
