"""A board that does not give a question's answer away."""

from dataclasses import replace
from itertools import product

import numpy as np

from ...board.model import Board, Kind, Panel, Pin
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
    kinds = panel.cell_kinds.ravel()
    places = (position_text(at).replace("-", "−") for at in product(*panel.coordinates))
    name = "Output" if panel.key in _RESULTS else panel.title
    captions = [
        f"{name if kind == Kind.PIXEL else Kind(kind).name.capitalize()} {place}"
        + f" = {text}" * bool(text)
        for place, text, kind in zip(places, panel.texts, kinds, strict=True)
    ]
    return replace(panel, captions=captions, subtitle="", flags=None, outlines=(), brackets=())


def _unknown(panel: Panel) -> Panel:
    present = panel.cell_kinds != Kind.ABSENT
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
    kept = np.isin(panel.cell_kinds, shown)
    if not kept.any():
        return _unknown(panel)
    indices = [np.unique(along) for along in kept.nonzero()]
    cut = np.ix_(*indices)
    kinds = panel.cell_kinds[cut]
    values = np.where(kinds == Kind.PIXEL, panel.values[cut], np.nan)
    texts = np.reshape(panel.texts, kept.shape)[cut]
    cropped = replace(
        panel,
        values=values,
        text=np.where(kinds == Kind.PIXEL, texts, "").ravel().tolist(),
        tags=panel.tags and np.reshape(panel.tags, kept.shape)[cut].ravel().tolist(),
        kinds=kinds,
        positions=list(map(np.take, panel.coordinates, indices)),
        labels=None,
        blocks=None,
    )
    return _bare(cropped)
