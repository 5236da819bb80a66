"""Reading a board as the browser does."""

import json
from itertools import product

import pytest

from engine.board.encoding import encode


def panel(board, key):
    return next(panel for panel in board.panels if panel.key == key)


def places(panel):
    return list(product(*panel.coordinates))


def caption(board, key, *position):
    shown = panel(board, key)
    return shown.captions[places(shown).index(position)]


def lit(board, key, place, target):
    """What the browser lights in `target` for a cell of panel `key`."""
    reading = {link.panel: link.cells for link in board.links if link.role == "read"}
    rows = reading[key] == places(panel(board, key)).index(place)
    return {places(panel(board, target))[cell] for cell in reading[target][rows] if cell >= 0}


def assert_well_formed(board):
    json.loads(encode(board), parse_constant=pytest.fail)
    for shown in board.panels:
        assert len(shown.captions) == shown.values.size
    assert len({len(link.cells) for link in board.links}) == 1
    for link in board.links:
        assert link.cells.max() < panel(board, link.panel).values.size
