"""A teacher's text has paragraphs, **terms** and `code`. All else in it is plain."""

import re
from typing import Literal, NamedTuple

_MARKED = re.compile(r"(\*\*[^\s*`][^*`]*(?<! )\*\*|(?<!`)`[^`]+`(?!`))")


class Span(NamedTuple):
    tag: Literal["span", "strong", "code"]  # as HTML names them
    text: str


def paragraphs(text: str) -> list[list[Span]]:
    return [_spans(" ".join(part.split())) for part in re.split(r"\n\s*\n", text)]


def _spans(paragraph: str) -> list[Span]:
    pieces = enumerate(_MARKED.split(paragraph))
    return [_marked(piece) if at % 2 else Span("span", piece) for at, piece in pieces if piece]


def _marked(piece: str) -> Span:
    return Span("code", piece[1:-1]) if piece.startswith("`") else Span("strong", piece[2:-2])
