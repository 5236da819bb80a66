"""Finding out whether a model can be tiled, and at which multiple.

A model can be tiled if it treats every stretch of its input alike. Each node's rule says whether
its taps repeat along an axis. Shapes may also be worked out from the input's size, or fixed in the
file, so the graph is walked again at the sizes of tiles, and must give the same taps there.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import partial
from math import lcm
from typing import NamedTuple

import numpy as np

from ..case.errors import CaseError
from ..case.words import size_text
from ..readers.models.graph import DYNAMIC
from .halos import AxisNeeds, AxisSurvey, Grid
from .planes import AxisReach, Irregular, Plane, Size, newly_upstream
from .tiling import TiledOutput, Tiling
from .values import Value
from .walk import Visit, Walk

_UNKNOWN = "It is not known whether any halo is enough"
_NONE = "No halo is enough"


class _NoHalo(Exception):
    """Why not, as a sentence without its full stop."""


class _Rhythm(NamedTuple):
    """For each axis of a plane: its pitch, and the least shift of the input that it repeats at."""

    pitch: tuple[Fraction, ...]
    multiple: Size


@dataclass
class Tiler:
    """Gives the tiling up to any tensors of a finished walk, and shares the work between them."""

    walk: Walk
    _rhythms: dict[Plane, _Rhythm | Irregular] = field(default_factory=dict)
    _trials: dict[Size, "_Trial"] = field(default_factory=dict)
    _surveys: dict[tuple[Size, int], AxisSurvey] = field(default_factory=dict)

    def __post_init__(self) -> None:
        picture = self.walk.picture
        self._input = self.walk.values[picture.name].plane if picture else None
        declared = zip(picture.size, self.walk.size, strict=True) if picture else ()
        self._cut = [axis for axis, (own, now) in enumerate(declared) if own == DYNAMIC or now > 1]
        # These are the only nodes that can treat a small input unlike a large one.
        self._minds_small_sizes = any(
            node.kind == "Shape"
            or node.attributes.get("coordinate_transformation_mode") == "pytorch_half_pixel"
            for node in self.walk.varying_nodes
        )

    def up_to(self, names: Sequence[str]) -> Tiling:
        try:
            return self._tiling([name for name in names if name in self.walk.varying])
        except _NoHalo as error:
            return Tiling(reason=f"{error}.")
        except CaseError as error:
            return Tiling(reason=f"{_UNKNOWN}. {error}")

    def _tiling(self, names: list[str]) -> Tiling:
        if not (self._cut and names):
            raise _NoHalo(f"{_UNKNOWN}: no axis of the input could be followed to an output")
        planes = {name: self._plane(self.walk.values[name]) for name in names}
        multiples = (self._rhythm(plane).multiple for plane in planes.values())
        multiple = tuple(map(lcm, *multiples))
        size, even = self.walk.size, _rounded_up(self.walk.size, multiple)
        # Every piece is a whole number of multiples long, except the last, which ends as the input.
        for name in names:
            self._check(name, even, even)
            for start in dict.fromkeys((even, size)):
                self._check(name, self._grown(start, multiple), start)
        outputs = tuple(
            TiledOutput(self.walk.graph.title(name), self._needs(plane, multiple))
            for name, plane in planes.items()
        )
        halos = [[one.halo if one else (0, 0) for one in output.axes] for output in outputs]
        sides = np.max(halos, axis=0)  # [axes, 2]
        if self._minds_small_sizes:
            self._check_small_piece(names, multiple, sides.min(axis=1).tolist())
        return Tiling(multiple, tuple(sides.T.ravel().tolist()), outputs)

    def _plane(self, value: Value) -> Plane:
        rhythm = value.plane and self._rhythm_or_why_not(value.plane)
        if isinstance(rhythm, Irregular) and rhythm.certain:  # this says more than "not known"
            raise _NoHalo(f"{_NONE}: {rhythm.reason}")
        if value.unknown:
            raise _NoHalo(f"{_UNKNOWN}: {value.unknown}")
        if value.gap or not value.plane:
            place = f"through {value.gap}" if value.gap else "to every output"
            raise _NoHalo(f"{_UNKNOWN}: pixels cannot be followed {place}")
        if value.measured:
            raise _NoHalo(
                f"{_UNKNOWN}: values are worked out from the sizes that {value.measured} reads"
            )
        return value.plane

    def _rhythm(self, plane: Plane) -> _Rhythm:
        if isinstance(rhythm := self._rhythm_or_why_not(plane), Irregular):
            raise _NoHalo(f"{_NONE if rhythm.certain else _UNKNOWN}: {rhythm.reason}")
        return rhythm

    def _rhythm_or_why_not(self, plane: Plane) -> _Rhythm | Irregular:
        for one in newly_upstream(plane, self._rhythms):
            self._rhythms[one] = self._rhythm_from_sources(one)
        return self._rhythms[plane]

    def _rhythm_from_sources(self, plane: Plane) -> _Rhythm | Irregular:
        if not plane.sources and plane is not self._input:
            return Irregular(f"pixels cannot be followed to {plane.title}", certain=False)
        pitches, multiple = set(), (1,) * plane.rank
        for source, reaches in plane.sources:
            if isinstance(earlier := self._rhythms[source], Irregular):
                return earlier
            pitch = list(earlier.pitch)
            for axis in self._cut:
                step = reach.step if (reach := reaches[axis]) else Fraction(1)
                if isinstance(step, Irregular):
                    return step._replace(reason=f"{plane.title} {step.reason}")
                pitch[axis] *= step
            pitches.add(tuple(pitch))
            multiple = tuple(map(lcm, multiple, earlier.multiple, (one.numerator for one in pitch)))
        if len(pitches) > 1:
            return Irregular(f"{plane.title} joins tensors of different strides")
        return _Rhythm(next(iter(pitches), (Fraction(1),) * plane.rank), multiple)

    def _grown(self, size: Size, multiple: Size) -> Size:
        return tuple(n + multiple[axis] * (axis in self._cut) for axis, n in enumerate(size))

    def _trial(self, size: Size) -> "_Trial":
        if size not in self._trials:
            same = size == self.walk.size
            walk = self.walk if same else self.walk.again(size)
            self._trials[size] = _Trial(walk, iter(() if same else walk))
        return self._trials[size]

    def _check(self, name: str, size: Size, like: Size) -> None:
        """At that size the taps must be the same, and each plane must grow with the input."""
        plane, trial = self.walk.values[name].plane, self._trial(size)
        assert plane
        now, then = size_text(self.walk.size), size_text(size)
        value = trial.value(name)
        if value.unknown or value.gap or not value.plane:
            why = value.unknown or f"pixels cannot be followed through {value.gap}"
            raise _NoHalo(f"{_UNKNOWN}, since tiles have other sizes: at {then}, {why}")
        odd = trial.first_unlike(plane, value.plane, like, partial(self._fits, size, like))
        if odd and size == like:
            raise _NoHalo(
                f"{_NONE} at {now}: {odd.title} places its taps otherwise than in a tile. "
                f"Pad the input to {then}, and scan it at that size"
            )
        if odd:
            raise _NoHalo(
                f"{_UNKNOWN}: {odd.title} is tied to the input's size, and does at {then} "
                f"something else than at {size_text(like)}"
            )

    def _fits(self, size: Size, like: Size, plane: Plane, twin: Plane) -> bool:
        model = plane if like == self.walk.size else self._trials[like].twins[plane]
        grown = zip(twin.size, model.size, self._rhythm(plane).pitch, size, like, strict=True)
        return all(
            (own - other) * pitch == pixels - other_pixels
            for own, other, pitch, pixels, other_pixels in grown
        ) and all(
            _same_taps(reaches[axis], others[axis])
            for (_, reaches), (_, others) in zip(plane.sources, twin.sources, strict=True)
            for axis in range(plane.rank)
        )

    def _check_small_piece(self, names: list[str], multiple: Size, halo: list[int]) -> None:
        """The size is rounded up to a power of two of multiples, so that layers share a walk."""
        even = _rounded_up(self.walk.size, multiple)
        lengths = zip(even, multiple, halo, strict=True)
        small = tuple(min(n, step << (side // step).bit_length()) for n, step, side in lengths)
        for name in names:
            if not self._trial(small).value(name).unknown:  # else the piece is too short to run
                self._check(name, small, even)

    def _needs(self, plane: Plane, multiple: Size) -> tuple[AxisNeeds | None, ...]:
        even = _rounded_up(self.walk.size, multiple)

        def grid(axis: int, one: Plane) -> Grid:
            pitch, twin = self._rhythm(one).pitch[axis], self._trials[even].twins[one]
            return Grid(pitch, twin.size[axis] - even[axis] // pitch)

        for axis in self._cut:
            survey = AxisSurvey(axis, self.walk.size[axis], multiple[axis], partial(grid, axis))
            self._surveys.setdefault((multiple, axis), survey)
        surveys = (self._surveys.get((multiple, axis)) for axis in range(plane.rank))
        return tuple(survey.needs(plane) if survey else None for survey in surveys)


@dataclass
class _Trial:
    """The graph at another input size. It is walked only as far as it is asked about."""

    walk: Walk
    visits: Iterator[Visit]
    twins: dict[Plane, Plane] = field(default_factory=dict)  # of the planes at the scanned size
    # For each size that it was held against: each plane's first unlike one, or None.
    _verdicts: dict[Size, dict[Plane, Plane | None]] = field(default_factory=dict)

    def value(self, name: str) -> Value:
        while name not in self.walk.values:
            next(self.visits)
        return self.walk.values[name]

    def first_unlike(
        self, plane: Plane, twin: Plane, like: Size, fits: Callable[[Plane, Plane], bool]
    ) -> Plane | None:
        verdicts = self._verdicts.setdefault(like, {})
        new, twins = newly_upstream(plane, verdicts), self.twins
        twins.setdefault(plane, twin)
        if twins[plane] is not twin:
            return plane
        unpaired = set()
        for one in reversed(new):
            theirs = twins[one].sources if one in twins else None
            if theirs is None or len(theirs) != len(one.sources):
                unpaired.add(one)
                continue
            for (source, _), (other, _) in zip(one.sources, theirs, strict=True):
                if twins.setdefault(source, other) is not other:
                    unpaired.add(one)
        for one in new:
            earlier = next(filter(None, (verdicts[source] for source, _ in one.sources)), None)
            verdicts[one] = earlier or (
                one if one in unpaired or not fits(one, twins[one]) else None
            )
        return verdicts[plane]


def _rounded_up(size: Size, multiple: Size) -> Size:
    return tuple(-(-extent // step) * step for extent, step in zip(size, multiple, strict=True))


def _same_taps(one: AxisReach | None, other: AxisReach | None) -> bool:
    if not (one and other):
        return one is other
    outputs = np.arange(-one.step.denominator if isinstance(one.step, Fraction) else -1, 0)
    return one.step == other.step and np.array_equal(one.aim(outputs), other.aim(outputs))
