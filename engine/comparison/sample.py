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
_LINES = 6  # rows and columns taken from each border, and again from between them


@dataclass(frozen=True, eq=False)
class Sample:
    plan: Plan
    rows: Array
    columns: Array
    values: Array  # [batch, rows × columns, channels]
    undefined: str | None

    @classmethod
    def of(cls, plan: Plan, every_output: bool = False) -> Self:
        return cls.at(plan, *telling_lines(plan, plan.output_size, every_output))

    @classmethod
    def at(cls, plan: Plan, rows: Array, columns: Array) -> Self:
        computed = execute(plan, _crossings(plan, rows, columns))
        return cls(plan, rows, columns, computed.values, computed.reason)

    @property
    def outputs(self) -> Array:
        return _crossings(self.plan, self.rows, self.columns)

    @property
    def is_whole(self) -> bool:
        return (len(self.rows), len(self.columns)) == self.plan.output_size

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
        case, wide = self.plan.case, values.astype(np.float64)
        near = np.array(float(case.input.quantized))
        if case.op == "l2_pool" and not case.input.quantized:
            share = max(_ESTIMATE_ERROR, 8 * float(np.finfo(case.input.dtype).eps))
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

    def position(self, index: int) -> tuple[int, int]:
        row, column = divmod(index, len(self.columns))
        return int(self.rows[row]), int(self.columns[column])


def telling_lines(
    plan: Plan, size: tuple[int, int], every_output: bool = False
) -> tuple[Array, Array]:
    """Rows and columns whose crossings show every kind of window: corner, edge and inside."""
    batch, _, _, channels = plan.nhwc_output_shape
    small = batch * prod(size) * channels * plan.terms <= _TERMS_RUN_IN_FULL
    if every_output or small or _has_lone_oddities(plan):
        return np.arange(size[0]), np.arange(size[1])
    return _lines(size[0]), _lines(size[1])


def _has_lone_oddities(plan: Plan) -> bool:
    """One NaN or one redirected pointer can set a single window apart, anywhere."""
    case = plan.case
    return bool(case.redirects) or not (case.input.quantized or np.isfinite(plan.input).all())


def _lines(size: int) -> Array:
    spread = np.linspace(0, size - 1, _LINES + 2).astype(int)
    return np.unique(np.r_[:_LINES, spread, size - _LINES : size].clip(0, size - 1))


def _crossings(plan: Plan, rows: Array, columns: Array) -> Array:
    return (rows[:, None] * plan.output_size[1] + columns).ravel()
