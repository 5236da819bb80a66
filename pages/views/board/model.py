"""What a board shows, as plain data. The browser only looks things up in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple

from engine.case.schema import Array

# values: signed, about `centre` · error: signed, 0 is blank · amount: from 0 up · plain: one tint
ColourScale = Literal["values", "error", "amount", "plain"]


class Kind(IntEnum):
    """How a cell is drawn. Each has a pattern of its own, the same on every page."""

    PIXEL = 0
    PADDING = 1
    OVERHANG = 2  # past the padding
    HOLE = 3  # between the pixels of a transposed convolution
    UNDEFINED = 4
    UNWRITTEN = 5
    UNKNOWN = 6  # not shown in the user's print
    ABSENT = 7  # nothing is drawn


class Flag(IntEnum):
    """A glyph in a cell's corner, whatever its kind."""

    NONE = 0
    UNREAD = 1
    WRONG = 2
    SHARED = 3
    REPEATED = 4


class Outline(NamedTuple):
    """A fixed frame around some cells, named in the legend."""

    label: str
    top: int
    left: int
    height: int
    width: int


@dataclass(frozen=True)
class Panel:
    """One heatmap. Per-cell sequences are flat and row-major; a cell is an index into them."""

    key: str
    title: str
    values: Array  # [rows, columns]; NaN is left uncoloured
    captions: Sequence[str]  # the line of arithmetic; further lines are set smaller
    subtitle: str = ""
    text: Sequence[str] | None = None  # by default the values
    tags: Sequence[str] | None = None  # small print in each cell's corner
    kinds: Array | None = None
    flags: Array | None = None
    rows: Sequence[int] | None = None  # coordinates in the whole tensor; by default 0, 1, …
    columns: Sequence[int] | None = None
    labels: tuple[Sequence[str], Sequence[str]] | None = None  # in place of those coordinates
    scale: ColourScale = "values"
    centre: float = 0
    reach: float | None = None  # the distance from `centre` that gets the full colour
    blocks: tuple[int, int] | None = None  # rule off blocks of this many rows and columns
    outlines: tuple[Outline, ...] = ()
    zoom: float = 1  # the size of its cells against those of the panels beside it
    below: bool = False  # on a second shelf, under the other panels
    joint: str = ""  # a sign in front of the panel, such as × or →


@dataclass(frozen=True)
class Link:
    """One column of the board's relation: for each of its rows, a cell of a panel or -1.

    Pointing at a cell selects the rows that hold it, and lights their cells in every column.
    With `sizes` (`[rows, 2]`), each cell is the top left corner of a rectangle.
    """

    panel: str
    cells: Array
    # read: a solid frame · aimed: a dashed one · stray: a warning
    role: Literal["read", "aimed", "stray"] = "read"
    sizes: Array | None = None
    label: str = ""  # names the frame in the legend


class Jump(NamedTuple):
    row: int
    column: int
    planes: Mapping[str, int]  # where it lies in another image or channel


@dataclass(frozen=True)
class Overview:
    """A thumbnail of a whole that the lead panel shows only a part of."""

    values: Array
    size: tuple[int, int]
    scale: ColourScale = "values"
    centre: float = 0
    jumps: Mapping[str, tuple[int, int] | Jump] = field(default_factory=dict)  # besides the edges


class Pin(NamedTuple):
    panel: str
    row: int  # in the panel's own coordinates
    column: int


class Plane(NamedTuple):
    """A choice among images or channels, offered where there is more than one."""

    key: Literal["batch", "channel", "input_channel"]
    label: str
    shown: int
    total: int


@dataclass(frozen=True)
class Board:
    title: str  # for screen readers and exports
    panels: tuple[Panel, ...]  # in the order in which data flows
    links: tuple[Link, ...]
    lead: str = "output"  # the panel that opens pinned, and that play sweeps
    pin: Pin | None = None  # by default the lead's first cell
    overview: Overview | None = None
    planes: tuple[Plane, ...] = ()
    legend: Mapping[str, str] = field(default_factory=dict)  # other words for a Kind or Flag name
