"""Why each tap goes where it goes, and the controls that tamper with that."""

import streamlit as st

from engine.board.scenes.addresses import comparisons
from engine.board.scenes.memory import Memory
from engine.board.scenes.scene import Scene
from engine.board.scenes.tampering import damage
from engine.case.operators import OPERATORS
from engine.case.schema import Json
from engine.case.words import counted, number
from engine.core.plan import Plan
from pages.views.editor import CASE, edit_on_board
from pages.views.shell import MOST_TABLE_ROWS, button, optional_number, show_table, two_columns

from .common import pinned_heading

_TWO_TESTS_IN_ONE = """\
if (y >= 0 && y < height)   // signed: two tests
if ((size_t) y < height)    // unsigned: one, as -1 wraps to 2^64 - 1"""


def tampering_controls(draft: Json) -> None:
    if not OPERATORS[draft["op"]].selects:
        held = "Left empty, it holds real zero: 0.0, or the zero point of a quantized input."
        options = {"placeholder": "real zero", "step": 1.0, "format": "%g", "help": held}
        CASE.widget(optional_number, "The zero buffer holds", "zero_buffer", None, **options)
    with two_columns():
        slot = "Hover a pointer to read its slot."
        st.number_input("Redirect slot", 0, key="redirect_slot", help=slot)
        st.number_input("to pixel #", -1, value=0, key="redirect_to", help="−1 is the zero buffer.")
        button("Redirect", _redirect, width="stretch")
        button(
            "Restore",
            lambda: CASE.update(redirects=(), zero_buffer=None),
            width="stretch",
            disabled=not draft.get("redirects") and draft.get("zero_buffer") is None,
        )


def _redirect() -> None:
    slot, pointer = st.session_state["redirect_slot"], st.session_state["redirect_to"]
    edit_on_board({"kind": "redirect", "slot": slot, "to": pointer})


def show_damage(plan: Plan, scene: Scene) -> None:
    if found := damage(plan, scene.image, scene.channel):
        worst = f", by up to {number(found.largest_error)}" if found.wrong else ""
        outputs = counted(found.outputs, "output")
        st.markdown(f"In this channel **{found.wrong:,} of {outputs}** are now wrong{worst}.")


def show_comparisons(scene: Scene) -> None:
    pinned_heading(scene, "Each tap of")
    if scene.plan.operator.selects:
        st.markdown(
            "Max pooling has no zero buffer, because 0 would beat every negative pixel. A tap "
            "outside the input is clamped to the nearest pixel: a repeat cannot change a maximum."
        )
    else:
        st.code(_TWO_TESTS_IN_ONE, language="c", wrap_lines=True)
    slots, rows = Memory(scene).tap_slots[:, 0], []
    for tap, slot in enumerate(slots[:MOST_TABLE_ROWS]):
        y, x = comparisons(scene, tap, 0)
        pointer = scene.pointers[tap, 0]
        rows.append(
            [
                divmod(tap, scene.plan.kernel_size[-1]),
                slot,
                number(y.signed),
                y.verdict,
                number(x.signed),
                x.verdict,
                f"pixel #{pointer}" if pointer >= 0 else "**zero buffer**",
            ]
        )
    show_table(["Tap", "Slot", "y", "Unsigned test", "x", "Unsigned test", "Points at"], rows)
    if len(slots) > len(rows):
        st.caption(f"The first {len(rows)} of {len(slots):,} taps.")
