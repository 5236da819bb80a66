"""Where the user is looking, as plain data. A case and a view decide all that a board shows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from .model import Pin
from .scenes.viewport import Viewport, shown_range

_PLANES = "batch", "channel", "input_channel"
# What a board reports when the user moves. A link's parameters have the same names.
MOVES = ("pin", "origin", *_PLANES, "zoom")

# These have a cell for each output, and so they scroll together.
_PER_OUTPUT_PANELS = "output", "total", "divisor", "count", "other_output", "difference"
_POSITION = re.compile(r"-?[0-9]{1,12}(,-?[0-9]{1,12}){0,2}")


@dataclass(frozen=True)
class View:
    pin: Pin | None = None
    origin: tuple[int, ...] | None = None  # the position of the lead panel's first cell
    batch: int = 0
    channel: int = 0
    input_channel: int = 0
    picture: str | None = None  # "diagnosis" or one of `PICTURES`; by default the operator's own
    against: str | None = None  # a second runtime, to be drawn beside the case's own
    zoom: tuple[int, ...] | None = None  # the overview's magnification, first row and first column

    @classmethod
    def from_moves(cls, texts: Mapping[str, str]) -> Self:
        """Read texts such as `pin="output,2,0"`. One that makes no sense is left at its default."""
        panel, _, place = texts.get("pin", "").partition(",")
        position = _position(place) if panel.isidentifier() else None
        batch, channel, input_channel = (_index(texts.get(key, "")) for key in _PLANES)
        pin = Pin(panel, position) if position else None
        origin, zoom = (_position(texts.get(key, "")) for key in ("origin", "zoom"))
        return cls(pin, origin, batch, channel, input_channel, zoom=zoom)

    def viewport(self, lead: str, size: Sequence[int], most: Sequence[int]) -> Viewport:
        """The part of the lead panel to show. It scrolls to keep a pinned output in sight."""
        together = _PER_OUTPUT_PANELS if lead in _PER_OUTPUT_PANELS else (lead,)
        pinned = self.pin.position if self.pin and self.pin.panel in together else None
        # A position may be left over from a case of another rank.
        focus, origin = (
            given if given and len(given) == len(size) else (None,) * len(size)
            for given in (pinned, self.origin)
        )
        return Viewport(*map(shown_range, size, focus, origin, most))

    def overview_region(self, size: Sequence[int]) -> tuple[range, ...]:
        """The rows and columns that the overview is zoomed in on. A strip has only columns."""
        factor, *first = self.zoom if self.zoom and len(self.zoom) == 3 else (1, 0, 0)
        along = zip(size[-2:], first[-len(size) :], strict=True)
        return tuple(shown_range(n, None, start, -(-n // max(factor, 1))) for n, start in along)


def _position(text: str) -> tuple[int, ...] | None:
    return tuple(map(int, text.split(","))) if _POSITION.fullmatch(text) else None


def _index(text: str) -> int:
    position = _position(text) or ()
    return max(position[0], 0) if len(position) == 1 else 0
