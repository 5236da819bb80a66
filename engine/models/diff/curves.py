"""Functions of one number: activations, scalar arithmetic, and a quantized tensor's range.

Two curves are compared by their values, so it does not matter how either is spelled in nodes.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import lru_cache
from math import inf
from typing import NamedTuple, Self

import numpy as np

from ...case.schema import Array
from ...case.words import number
from ..values import NotUnderstood
from .approximate import FLOAT32_PRECISION

Bounds = tuple[float, float]

UNBOUNDED = -inf, inf
_FAR = np.geomspace(1e-6, 1e9, 76)
_GRID = np.unique([*-_FAR, *np.linspace(-8, 8, 257), *_FAR])
_MOST_STAGES = 256


class Doubt(IntEnum):
    """What it means that a value was cut off."""

    NONE = 0  # the model says so
    MAYBE_ACTIVATION = 1  # a quantized range ends at 0 or 6, and may stand for a ReLU
    CALIBRATED = 2  # a quantizer found that such values do not occur


@dataclass(frozen=True)
class Linear:
    gain: float = 1
    offset: float = 0

    def of(self, x: Array, doubts: Array) -> Array:
        return x * self.gain + self.offset

    def __str__(self) -> str:
        parts = [f"× {number(self.gain)}"] * (self.gain != 1)
        return " ".join(parts + [f"+ {number(self.offset)}"] * (self.offset != 0))


@dataclass(frozen=True)
class Cutoff:
    low: float
    high: float
    doubts: tuple[Doubt, Doubt] = (Doubt.NONE, Doubt.NONE)
    step: float = 0  # above 0 if it is the range of a quantized tensor

    def of(self, x: Array, doubts: Array) -> Array:
        for cut, doubt in zip((x < self.low, x > self.high), self.doubts, strict=True):
            np.maximum(doubts, cut * doubt, out=doubts)
        return np.clip(x, self.low, self.high)

    def behind(self, linear: Linear) -> Self:
        """What does the same after that function as this does before it."""
        low, high = sorted(end * linear.gain + linear.offset for end in (self.low, self.high))
        doubts = self.doubts if linear.gain > 0 else self.doubts[::-1]
        return type(self)(low, high, doubts, self.step * abs(linear.gain))

    def __str__(self) -> str:
        ends = f"{number(self.low, 4)} to {number(self.high, 4)}"
        if self.step:
            return f"a quantized range of {ends}" * (Doubt.MAYBE_ACTIVATION in self.doubts)
        usual: dict[Bounds, str] = {(0, inf): "ReLU", (0, 6): "ReLU6"}
        return usual.get((self.low, self.high), f"a clamp from {ends}")


@dataclass(frozen=True)
class Bend:
    title: str
    function: Callable[..., Array]
    parameters: tuple[float, ...] = ()

    def of(self, x: Array, doubts: Array) -> Array:
        return self.function(x, *self.parameters)

    def __str__(self) -> str:
        listed = ", ".join(map(number, self.parameters))
        return f"{self.title}({listed})" if listed else self.title


@dataclass(frozen=True)
class Fork:
    """Two curves of the same number, joined again, as in x × sigmoid(x)."""

    title: str
    join: Callable[[Array, Array], Array]
    first: "Curve"
    second: "Curve"

    def of(self, x: Array, doubts: Array) -> Array:
        return self.join(self.first.of(x, doubts), self.second.of(x, doubts))

    def __str__(self) -> str:
        return f"{self.title}({str(self.first) or 'x'}, {str(self.second) or 'x'})"


CurveStage = Linear | Cutoff | Bend | Fork


@dataclass(frozen=True)
class Curve:
    stages: tuple[CurveStage, ...] = ()
    precision: float = 0  # the relative error of its constants

    def of(self, x: Array, doubts: Array | None = None) -> Array:
        doubts = np.zeros(x.shape, int) if doubts is None else doubts
        for stage in self.stages:
            x = stage.of(x, doubts)
        return x

    def then(self, *stages: CurveStage) -> Self:
        """Linear stages move ahead of cutoffs, to where a layer's weights can take them in."""
        if not stages:
            return self
        kept = list(self.stages)
        for stage in stages:
            cutoffs: list[CurveStage] = []
            if isinstance(stage, Linear):
                while stage.gain and kept and isinstance(last := kept[-1], Cutoff):
                    cutoffs.insert(0, last.behind(stage))
                    kept.pop()
                if kept and isinstance(last := kept[-1], Linear):
                    stage = Linear(last.gain * stage.gain, last.offset * stage.gain + stage.offset)
                    kept.pop()
            kept += [stage] * (stage != Linear()) + cutoffs
        if (curve := replace(self, stages=tuple(kept))).length > _MOST_STAGES:
            raise NotUnderstood("too many functions follow one another there")
        return curve

    @property
    def length(self) -> int:
        forks = (one for one in self.stages if isinstance(one, Fork))
        return len(self.stages) + sum(one.first.length + one.second.length for one in forks)

    @property
    def step(self) -> float:
        """That of its last quantization, or 0."""
        steps = [one.step for one in self.stages if isinstance(one, Cutoff) and one.step]
        return steps[-1] if steps else 0

    def split(self) -> tuple[Linear, Self]:
        """Its linear start, and the rest."""
        if self.stages and isinstance(first := self.stages[0], Linear):
            return first, replace(self, stages=self.stages[1:])
        return Linear(), self

    def __str__(self) -> str:
        return ", then ".join(dict.fromkeys(filter(None, map(str, self.stages))))


STRAIGHT = Curve()


def forked(title: str, join: Callable[[Array, Array], Array], a: Curve, b: Curve) -> Curve:
    pairs = enumerate(zip(a.stages, b.stages, strict=False))
    shared = next((n for n, (x, y) in pairs if x != y), min(len(a.stages), len(b.stages)))
    fork = Fork(title, join, Curve(a.stages[shared:]), Curve(b.stages[shared:]))
    return Curve(a.stages[:shared], max(a.precision, b.precision)).then(fork)


def quantized_range(scale: float, zero_point: int, dtype: str, calibrated: bool) -> Cutoff:
    """Quantizers drop a ReLU or ReLU6 and let the range do its work, unless it is `calibrated`."""
    held = np.iinfo(dtype)
    low, high = (held.min - zero_point) * scale, (held.max - zero_point) * scale
    at_zero, at_six = (
        Doubt.MAYBE_ACTIVATION if found and not calibrated else Doubt.CALIBRATED
        for found in (low == 0, low == 0 and abs(high - 6) < 1e-3)
    )
    return Cutoff(low, high, (at_zero, at_six), scale)


class Samples(NamedTuple):
    x: Array
    y: Array
    doubts: Array


@lru_cache(maxsize=1024)
def sampled(curve: Curve, bounds: Bounds) -> Samples:
    x, doubts = np.clip(_GRID, *bounds), np.zeros(len(_GRID), int)
    return Samples(x, curve.of(x, doubts), doubts)


def rises(curve: Curve, bounds: Bounds) -> bool:
    """Whether it keeps the order of any numbers within those bounds."""
    y = sampled(curve, bounds).y
    return bool((y[1:] >= y[:-1]).all())


def bounds_after(curve: Curve, bounds: Bounds) -> Bounds:
    if not curve.stages:
        return bounds
    y = sampled(curve, bounds).y
    # A curve that turns may go a little further between two samples, but not across 0.
    turns = not (rises(curve, bounds) or (y[1:] <= y[:-1]).all())
    low, high = float(y.min()), float(y.max())
    if not low <= high:
        return UNBOUNDED
    return (0 if low >= 0 else -inf, inf) if turns else (low, high)


class Parting(NamedTuple):
    """A number for which two curves give different results."""

    x: float
    first: float
    second: float
    sure: bool


@lru_cache(maxsize=1024)
def parting(a: Curve, b: Curve, bounds: Bounds) -> Parting | None:
    if a == b:
        return None
    (x, first, ours), (_, second, theirs) = sampled(a, bounds), sampled(b, bounds)
    # Nothing is rounded here, so a whole step apart would be a wrong zero point.
    relative = 2 * max(a.precision, b.precision, FLOAT32_PRECISION)
    absolute = max(a.step / 2, b.step / 2, relative / 10)
    near = np.isclose(first, second, relative, absolute, equal_nan=True)
    for doubt in (Doubt.NONE, Doubt.MAYBE_ACTIVATION):
        if len(places := np.flatnonzero(~near & (np.maximum(ours, theirs) == doubt))):
            # A small whole number makes the clearest example.
            at = min(places, key=lambda place: (x[place] % 1 != 0, abs(x[place])))
            return Parting(float(x[at]), float(first[at]), float(second[at]), not doubt)
    return None
