"""A board that does not give a question's answer away."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from ...board.encoding import cell_text
from ...board.model import Board, Kind, Panel, Pin
from ...case.schema import Array
from ...case.words import position_text
from .facts.fact import Secret

_GIVEN = ("input", "weights")
_SECOND_INPUT = "other_input"
_RESULTS = ("output", "other_output")


def concealed(board: Board, secret: Secret) -> Board:
    """A new board is built from the safe parts, so that no caption, mark or export tells more."""
    if secret == Secret.NOTHING:
        return board
    if secret == Secret.VALUES:
        return _without_results(board)
    shown = (Kind.PIXEL,) if secret == Secret.PADDING else (Kind.PIXEL, Kind.PADDING)
    # A kernel that only writes has no input to show.
    first, *others = [panel for panel in board.panels if panel.key in _GIVEN] or [
        _unknown(panel) for panel in board.panels if panel.key == "output"
    ]
    panels = _cropped(first, shown), *map(_bare, others)
    return Board(board.title, panels, links=(), lead=first.key)


def _without_results(board: Board) -> Board:
    """The windows still light up, so that the learner can do the sum."""
    panels = {
        panel.key: _unknown(panel) if panel.key in _RESULTS else _bare(panel)
        for panel in board.panels
        if panel.key in (*_GIVEN, _SECOND_INPUT, *_RESULTS)
    }
    links = tuple(link for link in board.links if link.panel in panels)
    pin = board.pin and Pin("output", board.pin.position)
    return Board(board.title, tuple(panels.values()), links, pin=pin)


def _bare(panel: Panel) -> Panel:
    """Cells that say only what they hold."""
    kinds = _kinds(panel).ravel()
    places = (position_text(at).replace("-", "−") for at in product(*panel.coordinates))
    captions = [
        f"{panel.title if kind == Kind.PIXEL else Kind(kind).name.capitalize()} {place}"
        + f" = {text}" * bool(text)
        for place, text, kind in zip(places, _texts(panel), kinds, strict=True)
    ]
    return replace(panel, captions=captions, subtitle="", flags=None, outlines=(), brackets=())


def _unknown(panel: Panel) -> Panel:
    present = _kinds(panel) != Kind.ABSENT
    blank = replace(
        panel,
        values=np.full(panel.values.shape, np.nan),
        text=["?" * there for there in present.ravel().tolist()],
        kinds=np.where(present, Kind.PIXEL, Kind.ABSENT),
        reach=None,
    )
    return _bare(blank)


def _cropped(panel: Panel, shown: tuple[Kind, ...]) -> Panel:
    """Cut the panel down to such cells. Padding is blanked, as its values tell what is read."""
    kept = np.isin(_kinds(panel), shown)
    if not kept.any():
        return _unknown(panel)
    positions = [np.unique(along) for along in kept.nonzero()]
    along_axes = zip(panel.coordinates, positions, strict=True)
    coordinates = [np.take(every, at).tolist() for every, at in along_axes]
    slices, rows, columns = [None] * (3 - kept.ndim) + coordinates
    cut = np.ix_(*positions)
    kinds = _kinds(panel)[cut]
    values = np.where(kinds == Kind.PIXEL, panel.values[cut], np.nan)
    texts = np.reshape(_texts(panel), kept.shape)[cut]
    cropped = replace(
        panel,
        values=values,
        text=np.where(kinds == Kind.PIXEL, texts, "").ravel().tolist(),
        tags=panel.tags and np.reshape(panel.tags, kept.shape)[cut].ravel().tolist(),
        kinds=kinds,
        slices=slices,
        rows=rows,
        columns=columns,
        labels=None,
        blocks=None,
    )
    return _bare(cropped)


def _texts(panel: Panel) -> Sequence[str]:
    return cell_text(panel.values) if panel.text is None else panel.text


def _kinds(panel: Panel) -> Array:
    shape = panel.values.shape
    return np.full(shape, Kind.PIXEL) if panel.kinds is None else np.reshape(panel.kinds, shape)
