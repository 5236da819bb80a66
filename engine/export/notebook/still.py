"""A board as plain tables, for an untrusted notebook and for viewers that run no script."""

import json
from collections.abc import Iterator
from html import escape

from ...board.encoding import encode
from ...board.model import Board, Kind
from ...case.schema import Json
from .palette import FAINT, INK, colour_of


def still(board: Board) -> str:
    panels = json.loads(encode(board))["panels"]
    tables = "".join(table for panel in panels for table in _tables(panel))
    note = "Values in brackets are not pixels. For the live board, trust or run the notebook."
    return f"<div>{tables}<p><small>{note}</small></p></div>"


def _tables(panel: Json) -> Iterator[str]:
    row_labels, column_labels = panel["labels"]
    heads = "".join(f"<th>{escape(label)}</th>" for label in ["", *column_labels])
    for number, label in enumerate(panel["slices"]):
        rows = "".join(
            f"<tr><th>{escape(name)}</th>{''.join(_cells(panel, line))}</tr>"
            for line, name in enumerate(row_labels, number * len(row_labels))
        )
        title = escape(", slice ".join(filter(None, [panel["title"], label])))
        yield (
            '<table style="display:inline-table;vertical-align:top;margin:0 20px 12px 0">'
            f"<caption>{title}</caption><tr>{heads}</tr>{rows}</table>"
        )


def _cells(panel: Json, line: int) -> Iterator[str]:
    shades = panel["shades"][line]
    for cell, shade in enumerate(shades, line * len(shades)):
        kind = panel["kinds"][cell] if panel["kinds"] else Kind.PIXEL
        text = escape(panel["text"][cell])
        if kind == Kind.ABSENT:
            yield "<td></td>"
        elif kind != Kind.PIXEL:
            yield f'<td style="color:{FAINT}">({text or " "})</td>'
        else:
            colour = colour_of(shade or 0, panel["scale"])
            yield f'<td style="color:{INK};background-color:{colour}">{text}</td>'
