"""The names of the spatial axes at each rank, and the two orders in which a tensor lies."""

from collections.abc import Sequence
from typing import NamedTuple

from .errors import CaseError
from .schema import Array

# Every leading pad, then every trailing one, as in [top, left, bottom, right].
Pads = tuple[int, ...]

RANKS = (1, 2, 3)


class AxisName(NamedTuple):
    letter: str  # in a layout such as NHWC
    coordinate: str
    size: str
    line: str  # all the pixels at one coordinate
    first_side: str
    last_side: str


_AXIS_NAMES = (
    AxisName("D", "z", "depth", "plane", "front", "back"),
    AxisName("H", "y", "height", "row", "top", "bottom"),
    AxisName("W", "x", "width", "column", "left", "right"),
)


def axis_names(rank: int) -> tuple[AxisName, ...]:
    return _AXIS_NAMES[-rank:]


def axis_letters(rank: int) -> str:
    return "".join(name.letter for name in axis_names(rank))


def side_names(rank: int) -> tuple[str, ...]:
    """In the order of `Pads`."""
    names = axis_names(rank)
    return *(name.first_side for name in names), *(name.last_side for name in names)


def pad_pairs(pads: Pads) -> list[tuple[int, int]]:
    """The leading and the trailing pad of each axis."""
    rank = len(pads) // 2
    return list(zip(pads[:rank], pads[rank:], strict=True))


def is_symmetric(pads: Pads) -> bool:
    return all(before == after for before, after in pad_pairs(pads))


def pads_text(pads: Pads) -> str:
    """Such as "top 0, left 0, bottom 1, right 1"."""
    sides = zip(side_names(len(pads) // 2), pads, strict=True)
    return ", ".join(f"{side} {pad}" for side, pad in sides)


def layouts_at(rank: int) -> tuple[str, str]:
    """Channels last, and channels first."""
    return f"N{axis_letters(rank)}C", f"NC{axis_letters(rank)}"


def layout_at(rank: int, name: str) -> str:
    """The layout with that rank's letters. NHWC and NCHW stand for their kind at any rank."""
    layout = name.strip().upper()
    for usual, own in zip(layouts_at(2), layouts_at(rank), strict=True):
        if layout in (usual, own):
            return own
    allowed = " or ".join(layouts_at(rank))
    raise CaseError(f"should be {allowed} for an input of {rank + 2} sizes, not {name[:40]!r}")


def other_layout(layout: str) -> str:
    last, first = layouts_at(len(layout) - 2)
    return first if layout == last else last


def channels_last(array: Array, layout: str) -> Array:
    """A view of an array that lies in that layout, in the order in which the kernels work."""
    return array if layout.endswith("C") else array.transpose(0, *range(2, array.ndim), 1)


def in_layout(array: Array, layout: str) -> Array:
    """The reverse of `channels_last`."""
    return array if layout.endswith("C") else array.transpose(0, -1, *range(1, array.ndim - 1))


def shape_in_layout(shape: Sequence[int], layout: str) -> tuple[int, ...]:
    """What `in_layout` makes of an array of that shape."""
    batch, *size, channels = shape
    return (batch, *size, channels) if layout.endswith("C") else (batch, channels, *size)
