"""A teacher's text as Markdown: paragraphs, **terms** and `code`, and nothing else."""

import re

from .text import plain

# A span never touches another backtick, as a longer run of them would not close it.
_SPAN = re.compile(r"(\*\*[^\s*`][^*`]*(?<! )\*\*|(?<!`)`[^`]+`(?!`))")


def prose(text: str) -> str:
    return "\n\n".join(_paragraph(" ".join(part.split())) for part in re.split(r"\n\s*\n", text))


def _paragraph(text: str) -> str:
    pieces = []
    for index, piece in enumerate(_SPAN.split(text)):
        if index % 2:
            pieces.append(piece if piece.startswith("`") else f"**{plain(piece[2:-2])}**")
        else:
            pieces.append(" " * piece.startswith(" ") + plain(piece) + " " * piece.endswith(" "))
    return "".join(pieces)
