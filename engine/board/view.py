"""Where the user is looking, as plain data. A case and a view decide all that a board shows."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

from .model import Pin
from .scenes.viewport import Viewport, shown_range

# What a board reports when the user moves. A link's parameters have the same names.
MOVES = ("pin", "origin", "batch", "channel", "input_channel")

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

    @classmethod
    def from_moves(cls, texts: Mapping[str, str]) -> Self:
        """Read texts such as `pin="output,2,0"`. One that makes no sense is left at its default."""
        panel, _, place = texts.get("pin", "").partition(",")
        position = _position(place) if panel.isidentifier() else None
        batch, channel, input_channel = (_index(texts.get(key, "")) for key in MOVES[2:])
        pin = Pin(panel, position) if position else None
        return cls(pin, _position(texts.get("origin", "")), batch, channel, input_channel)

    def viewport(self, lead: str, size: Sequence[int], most: Sequence[int]) -> Viewport:
        """The part of the lead panel to show. It scrolls to keep a pin on that panel in sight."""
        pinned = self.pin.position if self.pin and self.pin.panel == lead else None
        # A position may be left over from a case of another rank.
        focus, origin = (
            given if given and len(given) == len(size) else (None,) * len(size)
            for given in (pinned, self.origin)
        )
        return Viewport(*map(shown_range, size, focus, origin, most))


def _position(text: str) -> tuple[int, ...] | None:
    return tuple(map(int, text.split(","))) if _POSITION.fullmatch(text) else None


def _index(text: str) -> int:
    position = _position(text) or ()
    return max(position[0], 0) if len(position) == 1 else 0
