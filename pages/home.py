"""What a visitor may have come to do, and one live example that makes the point."""

from typing import NamedTuple

import streamlit as st

from engine import runtimes
from engine.board.pictures import Side, pair_board
from engine.case import Case
from pages.views.board import current_view, show_board
from pages.views.document import current
from pages.views.editor import downloads, edited_case
from pages.views.explore.kernel import show_kernel
from pages.views.shell import header
from pages.views.shell.navigation import PAGES

NINES = {
    "op": "avg_pool",
    "runtime": "onnxruntime",
    "input": {"shape": [1, 4, 4, 1], "values": [9] * 16},
    "kernel": [3, 3],
    "padding": [1, 1, 1, 1],
}


class Errand(NamedTuple):
    title: str
    invitation: str
    paths: tuple[str, ...]  # of the pages that serve it


ERRANDS = (
    Errand(
        "Find why my layer is wrong",
        "Paste its output, and read the cause and the fix. Or see where nine runtimes differ.",
        ("diagnose", "compare"),
    ),
    Errand(
        "Check or compare a model",
        "Scan an ONNX or TFLite file, find the first wrong layer of its port, or tile it.",
        ("model",),
    ),
    Errand(
        "Explore a kernel",
        "Drag the padding, and follow each tap.",
        ("convolution", "pooling", "indirection", "zero-pointer", "access-windows"),
    ),
    Errand(
        "Teach or learn",
        "A short course in which you predict each answer, and a gallery of real bugs.",
        ("lessons", "gallery"),
    ),
)


def show_errands() -> None:
    with st.grid(len(ERRANDS), min_column_width=240, gap="small", key="errands"):
        for errand in ERRANDS:
            with st.container(border=True, gap="xsmall", height="stretch"):
                st.subheader(errand.title, anchor=False)
                st.caption(errand.invitation)
                with st.container(horizontal=True, gap="xxsmall"):
                    for path in errand.paths:
                        st.page_link(PAGES[path].page(), label=f":primary[{PAGES[path].title}]")


def show_example() -> Case:
    st.markdown(
        "Here is one 3×3 average over a field of nines, as two runtimes run it by default. "
        "They agree in the middle and **nowhere on the border**. Hover any cell."
    )
    plain = Case.parse(NINES)
    counted = plain.replace(runtime="pytorch", count_padding=True)
    sides = Side("ONNX Runtime", runtimes.plan(plain)), Side("PyTorch", runtimes.plan(counted))
    show_board(pair_board(*sides, current_view()), autoplay=True)
    return counted


def show_linked_case() -> None:
    header("Your case", "It follows you to every page below.")
    with edited_case(NINES) as case:
        show_kernel(case, "convolution" if case.operator.weighted else "pooling")


if "case" in current().cases or current().from_bad_link:
    show_linked_case()
    show_errands()
else:
    header(
        "What does your kernel do at the edge?",
        "See how convolution and pooling really treat padding, and why a port gives other numbers.",
    )
    show_errands()
    downloads(show_example())
