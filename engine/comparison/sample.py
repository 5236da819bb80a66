"""A plan's result, at every output of a small layer and at the telling ones of a large one."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Self

import numpy as np

from ..case.schema import Array
from ..core.execute import execute, unsure
from ..core.plan import Plan
from .equality import Agreement, Cells, Equality, beyond

_TERMS_RUN_IN_FULL = 2**21
_ESTIMATE_ERROR = 1e-4  # of a root that a kernel only estimates
_LINES = 6  # taken at each end of an axis, and again between the ends
_LINES_OF_A_STRIP = 128  # a single axis has no crossings, so it can afford more

# For each axis, some positions of the output along it: planes, rows or columns.
Lines = tuple[Array, ...]


@dataclass(frozen=True, eq=False)
class Sample:
    """The outputs at which the lines cross."""

    plan: Plan
    lines: Lines
    values: Array  # [batch, outputs, channels]
    undefined: str | None

    @classmethod
    def of(cls, plan: Plan, every_output: bool = False) -> Self:
        return cls.at(plan, telling_lines(plan, plan.output_size, every_output))

    @classmethod
    def at(cls, plan: Plan, lines: Lines) -> Self:
        computed = execute(plan, _crossings(plan, lines))
        return cls(plan, lines, computed.values, computed.reason)

    @property
    def outputs(self) -> Array:
        return _crossings(self.plan, self.lines)

    @property
    def is_whole(self) -> bool:
        return tuple(map(len, self.lines)) == self.plan.output_size

    @cached_property
    def equality(self) -> Equality:
        return Equality(self.plan)

    @cached_property
    def tolerance(self) -> float:
        """The most that a cell may be off, over a few of the outputs."""
        step = len(self.outputs) // _LINES**2 + 1
        values = self.values[:, ::step]
        cells = Cells(self.outputs[::step], values, np.array(True), self.equality.slack(values))
        return float(self.equality.limits(self.plan, cells).max(initial=0))

    @cached_property
    def unsure(self) -> Array:
        """The cells in which the real library may give anything, so that none is evidence."""
        steps = max((caveat.steps for caveat in self.plan.caveats), default=0)
        cells = unsure(self.plan, self.outputs, steps)
        return np.zeros(self.values.shape, bool) if cells is None else cells

    @np.errstate(invalid="ignore", over="ignore")
    def judge(self, values: Array) -> Array:
        """An `Agreement` for each of another result's values at the same outputs."""
        unequal = self.equality.unequal_to(self.outputs, self.values, values)
        if not unequal.any():
            return unequal.astype(np.int8)
        plan, wide = self.plan, values.astype(np.float64)
        near = np.array(float(plan.quantized))
        if plan.operator.squares and not plan.quantized:
            share = max(_ESTIMATE_ERROR, 8 * float(np.finfo(plan.dtype).eps))
            near = share * np.nan_to_num(wide, posinf=0)
        far = beyond(self.values, Cells(self.outputs, wide, unequal, near))
        return unequal.astype(np.int8) + far

    def judge_sample(self, other: Self) -> Array:
        """Like `judge`, but without the cells of which either library is unsure."""
        if not (self.plan.caveats or other.plan.caveats):
            return self.judge(other.values)
        return self.judge(np.where(self.unsure | other.unsure, self.values, other.values))

    def agreement(self, values: Array) -> Agreement:
        return Agreement(self.judge(values).max(initial=0))

    def agreement_with(self, other: Self) -> Agreement:
        if self.plan.output_size != other.plan.output_size:
            return Agreement.DIFFERENT
        return Agreement(self.judge_sample(other).max(initial=0))

    def position(self, index: int) -> tuple[int, ...]:
        """Where one of the sampled outputs lies in the whole output."""
        return self.plan.position(self.outputs[index])


def telling_lines(plan: Plan, size: tuple[int, ...], every_output: bool = False) -> Lines:
    """Lines whose crossings show every kind of window: at a corner, on an edge and inside."""
    small = plan.batch * prod(size) * plan.output_channels * plan.terms <= _TERMS_RUN_IN_FULL
    if every_output or small or _has_lone_oddities(plan):
        return tuple(map(np.arange, size))
    return tuple(_lines(length, _LINES if plan.rank > 1 else _LINES_OF_A_STRIP) for length in size)


def _has_lone_oddities(plan: Plan) -> bool:
    """One NaN or one redirected pointer can set a single window apart, anywhere."""
    return bool(plan.case.redirects) or not (plan.quantized or np.isfinite(plan.input).all())


def _lines(size: int, count: int) -> Array:
    spread = np.linspace(0, size - 1, count + 2).astype(int)
    return np.unique(np.r_[:count, spread, size - count : size].clip(0, size - 1))


def _crossings(plan: Plan, lines: Lines) -> Array:
    """As flat outputs."""
    outputs = lines[0]
    for positions, size in zip(lines[1:], plan.output_size[1:], strict=True):
        outputs = (outputs[:, None] * size + positions).ravel()
    return outputs
