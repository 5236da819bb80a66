"""A teacher's text as Markdown: paragraphs, **terms** and `code`, and nothing else."""

from engine.learn.lessons.prose import Span, paragraphs

from .text import plain


def prose(text: str) -> str:
    return "\n\n".join("".join(map(_markdown, spans)) for spans in paragraphs(text))


def _markdown(span: Span) -> str:
    tag, text = span
    if tag == "code":
        return f"`{text}`"
    if tag == "strong":
        return f"**{plain(text)}**"
    return " " * text.startswith(" ") + plain(text) + " " * text.endswith(" ")
