"""Writing the site's HTML. Every string is escaped unless it was made here, so text stays text."""

from collections.abc import Iterable
from html import escape

from ...board.assets import script_safe
from ...learn.lessons.prose import paragraphs


class Markup(str):
    """HTML that is safe to write as it is."""


def tag(name: str, /, *children: str, **attributes: str) -> Markup:
    """An attribute such as `data-words` is given as `data_words`, and `class` as `class_`."""
    listed = "".join(
        f' {key.strip("_").replace("_", "-")}="{escape(value)}"'
        for key, value in attributes.items()
    )
    closing = "" if name in ("input", "link", "meta") else f"</{name}>"
    inner = "".join(child if isinstance(child, Markup) else escape(child) for child in children)
    return Markup(f"<{name}{listed}>{inner}{closing}")


def prose(text: str) -> list[Markup]:
    return [tag("p", *(tag(*span) for span in spans)) for spans in paragraphs(text)]


def heading(title: str, *links: str) -> Markup:
    return tag("div", tag("h1", title), tag("nav", *links, aria_label="Pages"), class_="heading")


def cards(items: Iterable[Markup]) -> Markup:
    return tag("div", *items, class_="cards")


def drawn(kind: str, source: str, **attributes: str) -> Markup:
    """The place where site.js draws a step or a board, from JSON that the engine has encoded."""
    held = tag("script", Markup(script_safe(source)), type="application/json")
    return tag(
        "div", held, tag("noscript", "This picture needs JavaScript."), id=kind, **attributes
    )


def page(path: str, title: str, *content: str) -> dict[str, str]:
    """One page, by its path. Its links are relative, so the site works in any folder."""
    top = "../" * path.count("/")
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{title} · Padscope"),
        tag("link", rel="icon", href="data:,"),
        tag("link", rel="stylesheet", href=f"{top}assets/site.css"),
        tag("script", src=f"{top}assets/site.js", defer=""),
    )
    banner = tag(
        "header",
        tag("a", "Padscope", href=f"{top}index.html", class_="brand"),
        tag("a", "Lessons", href=f"{top}index.html"),
        tag("a", "Gallery", href=f"{top}gallery/index.html"),
    )
    body = tag("body", banner, tag("main", *content))
    return {path: f"<!doctype html>\n{tag('html', head, body, lang='en')}\n"}
