"""The site's list of real bugs, and a page for each."""

from ...board.encoding import encode
from ...board.view import View
from ...core.progress import checkpoint
from ...learn.gallery import Bug, bugs
from .markup import Markup, cards, drawn, heading, page, tag


def gallery_pages() -> dict[str, str]:
    every = list(bugs().values())
    lead = f"{len(every)} real padding bugs, each reduced to a few pixels."
    example = "Search: last row, int8, onnxruntime"
    files = page(
        "gallery/index.html",
        "Gallery",
        tag("h1", "Gallery"),
        tag("p", lead, class_="lead"),
        tag("input", id="search", type="search", aria_label="Search", placeholder=example),
        tag("p", id="found", role="status"),
        cards(map(_card, every)),
    )
    for at, bug in enumerate(every):
        checkpoint()
        files |= _bug_page(bug, every[at - 1], every[(at + 1) % len(every)])
    return files


def _card(bug: Bug) -> Markup:
    return tag(
        "a",
        tag("h3", bug.title),
        tag("p", bug.symptom),
        tag("small", " · ".join(bug.tags[:-1])),
        href=f"{bug.name}.html",
        data_words=bug.searched_text,
    )


def _bug_page(bug: Bug, previous: Bug, following: Bug) -> dict[str, str]:
    link, remark = bug.source
    notes = {
        "Cause": [bug.cause],
        "Fix": [bug.fix],
        "Source": [tag("a", link, href=bug.url, rel="noreferrer"), remark],
    }
    sections = [tag("section", tag("h2", title), tag("p", *text)) for title, text in notes.items()]
    return page(
        f"gallery/{bug.name}.html",
        bug.title,
        heading(
            bug.title,
            tag("a", "Previous", href=f"{previous.name}.html"),
            tag("a", "Next", href=f"{following.name}.html"),
        ),
        tag("ul", *(tag("li", words) for words in bug.tags), class_="tags"),
        tag("p", bug.symptom),
        drawn("board", encode(bug.board(View()))),
        tag("div", *sections, class_="notes"),
        tag("footer", bug.provenance),
    )
