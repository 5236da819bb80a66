"""Where the user is looking. It lives in the address bar, beside the case."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import streamlit as st

from engine.board.scenes.viewport import Viewport, shown_range
from pages.views.shell import update_address

from .model import Pin

_VIEW_KEYS = ("pin", "origin", "batch", "channel", "input_channel")

_NUMBER = r"(-?[0-9]{1,12})"


@dataclass(frozen=True)
class View:
    pin: Pin | None = None
    origin: tuple[int, int] | None = None  # the lead panel's first row and column
    batch: int = 0
    channel: int = 0
    input_channel: int = 0

    def viewport(self, lead: str, size: tuple[int, int], most: tuple[int, int]) -> Viewport:
        """The part of the lead panel to show: it scrolls to keep a pin there in sight."""
        focus = self.pin[1:] if self.pin and self.pin.panel == lead else (None, None)
        return Viewport(*map(shown_range, size, focus, self.origin or (None, None), most))


def current_view() -> View:
    """A part of a link that makes no sense falls back to its default."""
    pin = re.fullmatch(rf"(\w+),{_NUMBER},{_NUMBER}", st.query_params.get("pin", ""))
    origin = re.fullmatch(f"{_NUMBER},{_NUMBER}", st.query_params.get("origin", ""))
    return View(
        Pin(pin[1], int(pin[2]), int(pin[3])) if pin else None,
        (int(origin[1]), int(origin[2])) if origin else None,
        *(_index(key) for key in _VIEW_KEYS[2:]),
    )


def record_view(changes: Mapping[str, object]) -> None:
    texts = {key: str(changes[key]) for key in _VIEW_KEYS if key in changes}
    update_address({key: None if text in ("0", "0,0") else text for key, text in texts.items()})


def forget_view() -> None:
    """The next board opens on its own pin."""
    update_address(dict.fromkeys(_VIEW_KEYS))


def _index(key: str) -> int:
    match = re.fullmatch(_NUMBER, st.query_params.get(key, ""))
    return max(int(match[1]), 0) if match else 0
