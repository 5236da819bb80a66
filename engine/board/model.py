"""What a board shows, as plain data. The browser only looks things up in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Literal, NamedTuple

import numpy as np

from ..case.schema import Array, Json
from ..case.words import number
from .appearance import ColourScale, cell_text, shades_of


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


class Bracket(NamedTuple):
    """A mark beside a panel that shows how far one window reaches along its rows or columns."""

    axis: int  # 0 runs down the rows, and 1 along the columns
    first: int  # counted in cells
    last: int
    label: str


class Typing(NamedTuple):
    """Lets the user type into a panel's cells. See `edits.py` for the edits."""

    edit: Json  # it lacks `to` and, for a tensor, `index`
    # For each of the tensor's axes: one index, or one for each cell along an axis of the panel.
    indices: Sequence[int | Sequence[int | None]]
    limits: tuple[float, float]
    whole: bool  # only whole numbers fit


@dataclass(frozen=True)
class Panel:
    """A strip, a grid, or a volume's slices side by side, as `values` has one, two or three axes.

    Per-cell sequences are flat and row-major, and a cell is an index into them.
    """

    key: str
    title: str
    values: Array  # NaN is left uncoloured
    captions: Sequence[str]  # the line of arithmetic; further lines are set smaller
    subtitle: str = ""
    text: Sequence[str] | None = None  # by default the values
    tags: Sequence[str] | None = None  # small print in each cell's corner
    kinds: Array | None = None
    flags: Array | None = None
    positions: Sequence[Sequence[int] | Array] | None = None  # in the whole tensor, for each axis
    labels: Sequence[Sequence[str]] | None = None  # for each axis, in place of its positions
    scale: ColourScale = "values"
    centre: float = 0
    reach: float | None = None  # the distance from `centre` that gets the full colour
    blocks: tuple[int, int] | None = None  # rule off blocks of this many rows and columns
    outlines: tuple[Outline, ...] = ()
    zoom: float = 1  # the size of its cells against those of the panels beside it
    below: bool = False  # on a second shelf, under the other panels
    may_wrap: bool = False  # it starts a second shelf, if that gives larger cells
    joint: str = ""  # a sign in front of the panel, such as × or →
    brackets: tuple[Bracket, ...] = ()
    fan_from: str = ""  # the key of the strip above, from which lines lead to this one
    indent: int | None = None  # the cell of the longest strip under which this one starts
    typing: Typing | None = None

    @property
    def coordinates(self) -> list[list[int]]:
        """The `positions`, which by default count from 0."""
        return [list(map(int, shown)) for shown in self.positions or map(range, self.values.shape)]

    @property
    def stacked_labels(self) -> Sequence[Sequence[str]]:
        """Those of the slices, rows and columns. An axis that the panel lacks has one blank."""
        labels = self.labels or [list(map(number, shown)) for shown in self.coordinates]
        return [[""], [""], *labels][-3:]

    @property
    def texts(self) -> Sequence[str]:
        return cell_text(self.values) if self.text is None else self.text

    @property
    def cell_kinds(self) -> Array:
        """The `kinds`, in the shape of `values`. By default every cell is a pixel."""
        shape = self.values.shape
        return np.full(shape, Kind.PIXEL) if self.kinds is None else np.reshape(self.kinds, shape)

    @property
    def shades(self) -> Array:
        return shades_of(self.values, self.scale, self.centre, self.reach)


@dataclass(frozen=True)
class Link:
    """One column of the board's relation: for each of its rows, a cell of a panel or -1.

    Pointing at a cell selects the rows that hold it, and lights their cells in every column.
    With `sizes` (`[rows, 2]`), each cell is the top left corner of a rectangle.
    """

    panel: str
    cells: Array
    # A cell that is "read" gets a solid frame, "aimed" a dashed one, and "stray" a warning.
    role: Literal["read", "aimed", "stray"] = "read"
    sizes: Array | None = None
    label: str = ""  # names the frame in the legend


class Pull(NamedTuple):
    """One edge that a handle moves, and the number that changes with it."""

    edge: str  # a side's name, such as "top"
    part: int  # which of the handle's numbers, if it has several
    pitch: int  # the cells that the edge moves, down or right, when that number grows by 1
    least: int = 1


class Handle(NamedTuple):
    """A grip on a box of the input's cells. One without a box changes a volume's depth."""

    label: str
    edit: Json  # it lacks `to`
    value: int | tuple[int, ...]
    pulls: tuple[Pull, ...]
    # The box's edges, counted in cells. There is one box, or one for each cell of the lead panel.
    boxes: Sequence[Mapping[str, int] | None] = ()
    slice: int = 0


class Arrows(NamedTuple):
    """Each output's slots, and where they point. The tables are `[outputs, len(taps)]`."""

    taps: Array  # of a huge window, only some
    slots: Array
    pointers: Array  # a pixel's index, or -1 for the zero buffer
    cells: Array  # of the input's panel, or -1
    strays: Array  # redirected
    targets: Sequence[int | None]  # for each cell of the input, the pointer that leads there
    shifts: Array  # for each output, what its kernel adds to a stored pointer


class TapWalk(NamedTuple):
    """The outputs in view, tap by tap. The lists are `[outputs][taps]`."""

    title: str  # of its side, in a pair
    first_row: int  # the relation's rows from here on are `[taps, outputs]`
    cells: Sequence[int]  # for each output, its cell in the lead panel
    taps: Sequence[tuple[int, ...]]  # where each lies in the kernel
    formula: str  # joins a total and a term, such as "{} + {}"
    terms: Sequence[Sequence[str | None]]  # "" is a skipped tap, and None is no tap at all
    totals: Sequence[Sequence[str]]  # before the first tap, and after each
    start: str  # what the first total holds, if anything


class Jump(NamedTuple):
    position: tuple[int, ...]
    planes: Mapping[str, int]  # where it lies in another image or channel


@dataclass(frozen=True)
class Overview:
    """A thumbnail of a whole that the lead panel shows only a part of."""

    values: Array
    size: tuple[int, ...]
    scale: ColourScale = "values"
    centre: float = 0
    jumps: Mapping[str, Jump] = field(default_factory=dict)  # besides the edges
    region: Sequence[range] | None = None  # the rows and columns that were sampled; by default all


class Pin(NamedTuple):
    panel: str
    position: tuple[int, ...]  # in the panel's own coordinates


class Chooser(NamedTuple):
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
    depth: int = 1  # the slices of the lead's whole tensor, of which one is shown
    planes: tuple[Chooser, ...] = ()
    legend: Mapping[str, str] = field(default_factory=dict)  # other words for a Kind or Flag name
    handles: tuple[Handle, ...] = ()  # drawn only where the page takes edits
    arrows: Arrows | None = None
    walks: tuple[TapWalk, ...] = ()
