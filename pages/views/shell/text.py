"""Headings, tables and messages, in which users' text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import streamlit as st

from engine.case.errors import CaseError, Refused, Undefined

_MARKUP = re.compile(r"[\\`*_\[\]<>#|~$&]|^[-+]|(?<=\d)[.)](?= )")
# Streamlit finds addresses, emoji codes and arrows after it has removed the escapes.
_FOUND_LATER = re.compile(r":(?=\S)|@|www(?=\.)|-(?=[->])|[<>~](?=[-=])", re.IGNORECASE)
_WORD_JOINER = "\u2060"
MOST_TABLE_ROWS = 50


def plain(text: object) -> str:
    """One line of Markdown that shows exactly this text."""
    line = _FOUND_LATER.sub(rf"\g<0>{_WORD_JOINER}", " ".join(str(text).split()))
    return _MARKUP.sub(r"\\\g<0>", line)


def header(title: str, lead: str, upstream: Sequence[str] = ()) -> None:
    """The page's title, a sentence in Markdown, and the upstream functions that it mirrors."""
    with st.container(key="header", gap="xxsmall"):
        with st.container(horizontal=True, vertical_alignment="bottom"):
            st.title(title, anchor=False, width="content")
            if upstream:
                names = " ".join(f"`{name}`" for name in upstream)
                st.caption(f"Mirrors {names}", text_alignment="right")
        st.markdown(lead)


def show_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Cells are Markdown; a short row ends in blanks."""
    lines = [header, ["---"] * len(header), *rows]
    st.markdown("\n".join(f"| {' | '.join(map(str, line))} |" for line in lines))


def show_problem(problem: CaseError | Refused | Undefined) -> None:
    if isinstance(problem, CaseError):
        st.error(plain(problem), icon=":material/error:")
    else:
        verdict = "Refused" if isinstance(problem, Refused) else "Undefined"
        st.warning(f"**{verdict}.** {plain(problem)}", icon=":material/block:")


@contextmanager
def explained() -> Iterator[None]:
    """End the page with a plain message if the call inside has no result."""
    try:
        yield
    except (CaseError, Refused, Undefined) as problem:
        show_problem(problem)
        st.stop()
