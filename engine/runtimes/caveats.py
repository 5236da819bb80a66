"""Cells that several libraries leave to whichever kernel the shapes and the processor select."""

import numpy as np

from ..case.schema import Array
from ..core.kernels.gather import gather
from ..core.plan import Caveat, Plan
from ..core.taps import Taps


class NanPixel(Caveat):
    """Vector instructions differ in whether they pass a NaN on."""

    reason = "The library may drop a NaN pixel from a window. Padscope passes it on."

    def covers(self, plan: Plan, image: int, taps: Taps) -> Array:
        return np.isnan(gather(plan, image, taps.pointers).max(axis=0))


class InfiniteWeightOnNoPixel(Caveat):
    """Skipping a tap and multiplying it by 0 differ only for such a weight."""

    reason = (
        "A weight of inf or NaN over padding gives NaN in some of the library's kernels, "
        "and is skipped in others."
    )

    def covers(self, plan: Plan, image: int, taps: Taps) -> Array:
        assert plan.weights is not None
        infinite = ~np.isfinite(plan.weights).all(axis=-1).reshape(len(plan.weights), -1)
        return (taps.pointers < 0).T @ infinite.T


def on_nan_pixels(plan: Plan) -> Plan:
    return plan if plan.quantized else plan.but(nan_caveat=NanPixel())


def on_infinite_weights(plan: Plan) -> Plan:
    if plan.weights is None or not (any(plan.pads) or plan.transposed):
        return plan
    return plan.with_caveat(InfiniteWeightOnNoPixel(), when=not np.isfinite(plan.weights).all())
