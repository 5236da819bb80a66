"""Two outputs of one call, and where they part."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...case.schema import Array
from ...core.execute import execute
from ...core.plan import Plan

_RELATIVE_TOLERANCE = {"float32": 1e-5, "float16": 1e-3}


class Sample(NamedTuple):
    """Some rows and columns of one channel."""

    values: Array
    present: Array  # the output has such a cell
    known: Array  # and its value means something


@dataclass(frozen=True, eq=False)
class Side:
    """A plan's output, or values that were seen, with the plan that explains them if any."""

    title: str
    plan: Plan | None
    values: Array | None = None  # NHWC
    known: Array | None = None

    @property
    def shape(self) -> tuple[int, ...]:
        if self.values is not None:
            return self.values.shape
        assert self.plan
        return self.plan.nhwc_output_shape

    def sample(self, image: int, channel: int, rows: Array, columns: Array) -> Sample:
        batch, height, width, channels = self.shape
        present = np.outer(rows < height, columns < width) & (image < batch and channel < channels)
        y, x = (np.broadcast_to(at, present.shape)[present] for at in (rows[:, None], columns))
        values, known = np.full(present.shape, np.nan), present.copy()
        if self.values is not None and present.any():
            values[present] = self.values[image, y, x, channel]
            known[present] = True if self.known is None else self.known[image, y, x, channel]
        elif self.plan and present.any():
            plan = self.plan.only_channel(channel)
            computed = execute(plan.but(input=plan.input[image : image + 2]), y * width + x)
            values[present], known[present] = computed.values[0, :, 0], ~computed.undefined[0]
        return Sample(np.where(known, values, np.nan), present, known)


def mismatches(first: Sample, second: Sample, dtype: str) -> Array:
    """Cells that only one side has, or that differ by more than the order of a sum explains."""
    tolerance = _RELATIVE_TOLERANCE.get(dtype, 0)
    magnitudes = np.abs(first.values)
    typical = magnitudes[magnitudes < 1e30].max(initial=0)
    close = np.isclose(first.values, second.values, tolerance, tolerance * typical / 10, True)
    return (first.present != second.present) | (first.known & second.known & ~close)


def difference(first: Sample, second: Sample, wrong: Array) -> Array:
    """second − first; 0 where they agree, and infinite where they differ without a number."""
    with np.errstate(invalid="ignore"):
        gap = second.values - first.values
    agreed = np.where(first.known & second.known, 0.0, np.nan)
    return np.where(wrong, np.where(np.isnan(gap), np.inf, gap), agreed)
