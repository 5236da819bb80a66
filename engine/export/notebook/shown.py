"""What `show` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from operator import index
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ...board.assets import standalone_page
from ...board.encoding import encode
from ...board.model import Board, Pin
from ...board.view import View
from ...case.errors import CaseError, Refused, Undefined
from ...case.schema import Json
from ...case.words import position_text, printable, with_and
from .output import cell_output
from .subjects import Drawable, drawable

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Shown:
    """A board that a notebook displays. `save` and `figure` give the view that it opened with."""

    def __init__(self, subject: Drawable, view: View) -> None:
        self._subject, self._view = subject, view
        self._board = self._draw(view)

    def save(self, path: str | PathLike[str]) -> None:
        """Write one HTML file that keeps hover, pin and play, alone or inside an iframe."""
        if Path(path).suffix.lower() not in (".html", ".htm"):
            raise CaseError(
                f"save writes HTML, so {Path(path).name!r} must end in .html. For a picture, use "
                "the board's PNG and SVG buttons, or figure()."
            )
        exported = _message(self._board, self._view) | {"remarks": self._subject.remarks}
        Path(path).write_text(standalone_page(exported), encoding="utf-8")

    def figure(self) -> "Figure":
        """The panels in view, as the heatmaps of an ordinary Plotly figure."""
        from .figure import figure_of

        return figure_of(self._board)

    def __repr__(self) -> str:
        lines = map(printable, (self._board.title, *self._subject.remarks))
        return "\n".join(
            [*lines, "A notebook draws this board. Elsewhere, use .save('board.html')."]
        )

    def _repr_html_(self) -> str:
        opening = _message(self._board, self._view)
        return cell_output(self._board, self._subject.remarks, opening, self._answer)

    def _answer(self, moves: Mapping[str, Any]) -> Json:
        """The board for the place to which the user has moved."""
        moved = View.from_moves({key: str(value) for key, value in moves.items()})
        view = replace(moved, picture=self._view.picture, against=self._view.against)
        return _message(self._draw(view), view)

    def _draw(self, view: View) -> Board:
        try:
            board = self._subject.draw(view)
        except (Refused, Undefined) as error:
            raise CaseError(f"There is nothing to draw. {error}") from None
        return replace(board, title=self._subject.title or board.title)


def shown(
    given: object,
    picture: str | None,
    against: str | None,
    pin: int | Sequence[int | str] | None,
    planes: Mapping[str, int],
    explanation: int,
) -> Shown:
    picture, against = (name and str(name).strip().lower() for name in (picture, against))
    view = View(picture=picture, against=against)
    subject = drawable(given, view, _whole("explanation", explanation))
    usual = Shown(subject, view)
    chosen: Json = {key: _whole(key, number) for key, number in planes.items()}
    _check_planes(usual._board, chosen)
    view = replace(view, **chosen, pin=None if pin is None else _as_pin(pin, usual._board.lead))
    asked = usual if view == usual._view else Shown(subject, view)
    if view.pin:
        _check_pin(asked._board, view.pin)
    return asked


def _message(board: Board, view: View) -> Json:
    """The arguments of the script's `show`."""
    return {"source": encode(board), "pin": view.pin and [view.pin.panel, *view.pin.position]}


def _whole(name: str, value: Any) -> int:
    try:
        return index(value)
    except TypeError:
        raise CaseError(f"{name}: {value!r:.40} is not a whole number.") from None


def _as_pin(pin: Sequence[int | str] | int, lead: str) -> Pin:
    parts = np.array(pin, object, ndmin=1).tolist()
    panel = str(parts.pop(0)) if parts[1:] and isinstance(parts[0], str) else lead
    return Pin(panel, tuple(_whole("pin", part) for part in parts))


def _check_planes(board: Board, asked: Mapping[str, int]) -> None:
    """A board takes the nearest channel that exists, which would hide a caller's mistake."""
    totals: dict[str, int] = {plane.key: plane.total for plane in board.planes}
    for key, number in asked.items():
        total = totals.get(key, 1)
        if not 0 <= number < total:
            raise CaseError(f"{key}: this board has {total}, counted from 0, so not {number}.")


def _check_pin(board: Board, pin: Pin) -> None:
    panels = {panel.key: panel.coordinates for panel in board.panels}
    if pin.panel not in panels:
        raise CaseError(f"pin: the panels are {with_and(list(panels))}, not {pin.panel[:40]!r}.")
    axes = panels[pin.panel]
    if len(axes) != len(pin.position) or any(
        at not in axis for at, axis in zip(pin.position, axes, strict=True)
    ):
        raise CaseError(f"pin: the {pin.panel} panel shows no cell {position_text(pin.position)}.")
