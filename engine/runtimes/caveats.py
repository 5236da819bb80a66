"""Cells that several libraries leave to whichever kernel the shapes and the processor select."""

import numpy as np

from ..case.schema import Array
from ..core.kernels.gather import gather
from ..core.plan import Caveat, Plan
from ..core.taps import Taps


def every_cell(plan: Plan, image: int, taps: Taps) -> Array:
    return np.ones(1, bool)


def on_nan_pixels(plan: Plan) -> Plan:
    """For a pool. Vector instructions differ in whether they pass a NaN on."""
    caveat = Caveat(
        "The library may drop a NaN pixel from a window. Padscope passes it on.", _reads_nan
    )
    return plan.with_caveat(caveat, when=np.isnan(plan.input.max()))


def _reads_nan(plan: Plan, image: int, taps: Taps) -> Array:
    return np.isnan(gather(plan, image, taps.pointers).max(axis=(0, 1)))


def on_infinite_weights(plan: Plan) -> Plan:
    """Skipping a tap and multiplying it by 0 differ only for a weight of inf or NaN."""
    if plan.weights is None:
        return plan
    caveat = Caveat(
        "A weight of inf or NaN over padding gives NaN in some of the library's kernels, "
        "and is skipped in others.",
        _has_infinite_weight_on_no_pixel,
    )
    has_gaps = any(plan.pads) or plan.case.transposed
    return plan.with_caveat(caveat, when=has_gaps and not np.isfinite(plan.weights).all())


def _has_infinite_weight_on_no_pixel(plan: Plan, image: int, taps: Taps) -> Array:
    assert plan.weights is not None
    infinite = ~np.isfinite(plan.weights).all(axis=-1).reshape(len(plan.weights), -1)
    return (taps.pointers < 0).reshape(plan.kernel_taps, -1).T @ infinite.T
