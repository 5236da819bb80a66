"""How values look in a board's cells: their text, and their shade on a colour scale."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ..case.schema import Array
from ..case.words import number

# "values" runs both ways from a panel's centre, "error" leaves only 0 blank, "amount" runs up from
# the centre, and "plain" is one tint.
ColourScale = Literal["values", "error", "amount", "plain"]

# Runtimes return the lowest float for an empty window; it must not wash out every other colour.
_SENTINEL = 1e30
# The faintest error is still plain to see.
_LEAST_ERROR_SHADE = 0.35
_SMALL = 0.1


def cell_text(values: Array) -> list[str]:
    return [number(value, 2 if abs(value) < 1 else 3) for value in values.ravel().tolist()]


def texts_where(values: Array, shown: Array) -> list[str]:
    return [
        text * held for text, held in zip(cell_text(values), shown.ravel().tolist(), strict=True)
    ]


def brief_texts(values: Array, texts: Sequence[str]) -> list[str] | None:
    """For cramped cells: those texts, with the values below 0.1 cut to two decimals.

    One value such as −0.0089 would otherwise leave a whole panel of real data without numbers.
    """
    small = (np.abs(values.astype(np.float64)) < _SMALL) & (values != 0)
    if not small.any() or reach_of(values) < _SMALL:
        return None
    cells = zip(values.ravel().tolist(), texts, small.flat, strict=True)
    return [
        f"{value:.2f}".replace("-", "−") if is_small and text else text
        for value, text, is_small in cells
    ]


def reach_of(values: Array, centre: float = 0) -> float:
    """How far the values stray from the centre."""
    distances = np.abs(values.astype(np.float64) - centre)
    return float(distances[distances < _SENTINEL].max(initial=0))


def shades_of(
    values: Array, scale: ColourScale, centre: float, reach: float | None = None
) -> Array:
    """Each cell's place on its colour scale, from -100 to 100, or `None`. Slices are stacked."""
    with np.errstate(over="ignore"):
        offsets = values.astype(np.float64) - centre
        shades = np.clip(offsets / (reach or reach_of(values, centre) or 1), -1, 1)
    if scale == "error":
        shades = np.where(offsets == 0, 0, np.maximum(np.abs(shades), _LEAST_ERROR_SHADE))
    percent = np.nan_to_num(shades * 100).round().astype(int).astype(object)
    percent[np.isnan(shades)] = None
    return percent.reshape(-1, values.shape[-1])
