"""How XNNPACK decides between a pixel and the zero buffer: one unsigned comparison per axis."""

from typing import NamedTuple

from ...case.words import number
from ...core.axis import Axis
from .scene import Scene

_SIZE_T = 2**64


class UnsignedTest(NamedTuple):
    """One tap's test along one axis."""

    formula: str
    signed: int
    unsigned: int  # as `size_t` holds it, counted in pixels
    size: int
    in_hole: bool

    @property
    def inside(self) -> bool:
        return self.unsigned < self.size and not self.in_hole

    @property
    def verdict(self) -> str:
        if self.in_hole:
            return "not a multiple of the stride"
        return f"{self.unsigned} < {self.size} is {str(self.inside).lower()}"


def comparisons(scene: Scene, tap: int, output: int) -> tuple[UnsignedTest, ...]:
    """Along y and x, for one tap of one of the outputs in view."""
    position, in_kernel = scene.output_positions[output], scene.tap_positions[tap]
    along = zip(scene.taps.coordinates, in_kernel, strict=True)
    coordinates = [table.item(at, output) for table, at in along]
    return tuple(map(_comparison, scene.plan.axes, position, in_kernel, coordinates))


def _comparison(axis: Axis, output: int, tap: int, coordinate: int) -> UnsignedTest:
    offset = f"{tap}×{axis.dilation}" if axis.dilation > 1 else str(tap)
    if axis.transposed:
        formula = f"{output} + {number(axis.before)} − {offset}"
    else:
        formula = f"{output}×{axis.stride} + {offset} − {number(axis.before)}"
    pixel, remainder = divmod(coordinate % _SIZE_T, axis.pixel_pitch)
    return UnsignedTest(formula, coordinate, pixel, axis.size, coordinate > 0 and remainder > 0)
