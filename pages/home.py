"""One live example that makes the point, and a way into each page."""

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
WAYS_IN = {
    "diagnose": "My output is wrong at the border. Paste it, and read the cause.",
    "compare": "Run one call on nine runtimes, and see which rule differs.",
    "model": "Scan an ONNX or TFLite file, compare it with its port, or tile it.",
    "lessons": "A short course, from a window to the production tricks.",
    "gallery": "Real padding bugs, right beside wrong.",
    "convolution": "Weights over padding, and accumulator to byte.",
    "pooling": "Clipped windows, divisors and rounding.",
    "indirection": "XNNPACK's pointer buffer, slot for slot.",
    "zero-pointer": "Where a tap outside the input really points.",
    "access-windows": "How the Compute Library grows padding or shrinks its work.",
}


def show_example() -> Case:
    header(
        "What does your kernel do at the edge?",
        "The same 3×3 average over a field of nines, as two runtimes run it by default. "
        "They agree in the middle and **nowhere on the border**. Hover any cell.",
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


example = None if "case" in current().cases or current().from_bad_link else show_example()
if not example:
    show_linked_case()
with st.grid(5, min_column_width=200, gap="small"):
    for path, invitation in WAYS_IN.items():
        with st.container(border=True, gap="xxsmall", height="stretch"):
            st.page_link(PAGES[path].page(), label=f"**{PAGES[path].title}**")
            st.caption(invitation)
if example:
    downloads(example)
