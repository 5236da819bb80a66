"""What a diff found: the verdict, a wrong layer on the board, and how everything was matched."""

import json
from functools import partial

import streamlit as st

from engine.board.pictures.network.ported import ported_layer
from engine.case import Case
from engine.case.errors import CaseError, Refused, Undefined
from engine.models import wording
from engine.models.diff import ModelDiff, Remark
from pages.views.board import current_view, show_board
from pages.views.document import Choose, Look, current, dispatch, remembered
from pages.views.shell import MOST_TABLE_ROWS, button, download, named_box, plain, prose, show_table

from .layer import open_layer

_BADGES = {
    "same": ":green-badge[:material/check: Same]",
    "differs": ":red-badge[:material/close: Differs]",
    "incomplete": ":gray-badge[:material/pending: Incomplete]",
}
_LONGEST_NAME = 28


def _chosen(found: ModelDiff) -> tuple[list[Remark], int]:
    """The differences, and the index of the one that is shown."""
    wrong = [one for one in found.remarks if one.wrong]
    return wrong, min(current().number("difference"), len(wrong) - 1)


def show_verdict(found: ModelDiff) -> None:
    wrong, index = _chosen(found)
    with st.container(border=True, gap="xsmall", key="diff_verdict"):
        with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
            st.markdown(f"{_BADGES[found.verdict]} **{plain(found.summary)}**")
            if wrong:
                _ways_on(wrong, index)
        if wrong:
            remark = wrong[index]
            later = f"**Later, at {plain(remark.place)}.** " * bool(index)
            fix = f"  \n**Fix.** {prose(remark.fix)}" * bool(remark.fix)
            st.markdown(f"{later}{prose(remark.why)}{fix}")
        gaps = ["Some places could not be checked, and are listed below."]
        if notes := found.notes + gaps * bool(wrong and found.unchecked):
            st.caption(plain(" ".join(notes)))


def show_details(found: ModelDiff) -> None:
    wrong, index = _chosen(found)
    if wrong:
        _show_board(wrong[index])
    _show_unchecked(found)
    _show_matching(found)
    download(
        "Report as JSON", lambda: json.dumps(found.to_json()), "diff.json", mime="application/json"
    )


def _ways_on(wrong: list[Remark], index: int) -> None:
    remark = wrong[index]
    if len(wrong) > 1:
        named_box(
            "Difference",
            {at: f"{at + 1} of {len(wrong)}: {_name(one)}" for at, one in enumerate(wrong)},
            index,
            lambda chosen: dispatch(Choose(difference=chosen or None), Look()),
            width=220,
        )
    if diagnosis := remark.diagnosis:
        to_diagnose = partial(open_layer, lambda: diagnosis.case, "diagnose")
        button("Open in Diagnose", to_diagnose, type="primary")
    for side, name in enumerate("AB"):
        if remark.sides[side]:
            button(f"Open {name}'s layer", partial(open_layer, partial(_case, remark, side)))


def _name(remark: Remark) -> str:
    node = remark.a or remark.b
    return wording.shortened(node.name, _LONGEST_NAME) if node else "the outputs"


def _case(remark: Remark, side: int) -> Case | None:
    return remark.cases[side]


def _show_board(remark: Remark) -> None:
    try:
        ported = remembered("ported layer", remark, partial(ported_layer, remark))
        if board := ported.board(current_view()):
            show_board(board)
        st.caption(ported.note)
    except (CaseError, Refused, Undefined) as error:
        st.caption(plain(f"This layer cannot be drawn. {error}"))


def _show_unchecked(found: ModelDiff) -> None:
    if not (unchecked := found.unchecked):
        return
    st.subheader("Not checked", anchor=False)
    shown = unchecked[:MOST_TABLE_ROWS]
    show_table(["Where", "Why"], [(plain(one.place), plain(one.why)) for one in shown])
    if left_out := len(unchecked) - len(shown):
        st.caption(f"The JSON report lists {left_out:,} more.")


def _show_matching(found: ModelDiff) -> None:
    if found.layers:
        st.subheader("Layers", anchor=False)
        rows = [
            {"In A": a.name if a else "no match"}
            | ({"In B": b.name if b else "no match"} if found.dumps is None else {})
            | {"Verdict": verdict, "Why": why}
            for a, b, verdict, why in found.layers
        ]
        st.dataframe(rows, hide_index=True)
    if found.dumps:
        st.subheader("Files", anchor=False)
        files = [
            {"File": file, "Tensor": tensor or "not used", "Matched": how}
            for file, tensor, how in found.dumps
        ]
        st.dataframe(files, hide_index=True)
