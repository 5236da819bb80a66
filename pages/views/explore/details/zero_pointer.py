"""Why each tap goes where it goes, and the controls that tamper with that."""

import streamlit as st

from engine.board.scenes.addresses import comparisons
from engine.board.scenes.memory import Memory
from engine.board.scenes.scene import Scene
from engine.board.scenes.tampering import damage
from engine.case.schema import Json
from engine.case.words import counted, number
from engine.core.plan import Plan
from pages.views.editor import CASE
from pages.views.shell import MOST_TABLE_ROWS, optional_number, show_table, two_columns

from .common import pinned_heading

_TWO_TESTS_IN_ONE = """\
if (y >= 0 && y < height)   // signed: two tests
if ((size_t) y < height)    // unsigned: one, as -1 wraps to 2^64 - 1"""


def tampering_controls(draft: Json) -> None:
    if draft["op"] != "max_pool":
        held = "Left empty, it holds real zero: 0.0, or the zero point of a quantized input."
        options = {"placeholder": "real zero", "step": 1.0, "format": "%g", "help": held}
        CASE.widget(optional_number, "The zero buffer holds", "zero_buffer", None, **options)
    redirects = [list(pair) for pair in draft.get("redirects") or ()]
    with two_columns():
        slot = st.number_input("Redirect slot", 0, help="Hover a pointer to read its slot.")
        pointer = st.number_input("to pixel #", -1, value=0, help="−1 is the zero buffer.")
        changed = [*(pair for pair in redirects if pair[0] != slot), [slot, pointer]]
        st.button("Redirect", width="stretch", on_click=CASE.update, kwargs={"redirects": changed})
        st.button(
            "Restore",
            width="stretch",
            disabled=not redirects and draft.get("zero_buffer") is None,
            on_click=CASE.update,
            kwargs={"redirects": (), "zero_buffer": None},
        )


def show_damage(plan: Plan, scene: Scene) -> None:
    if found := damage(plan, scene.image, scene.channel):
        worst = f", by up to {number(found.largest_error)}" if found.wrong else ""
        outputs = counted(found.outputs, "output")
        st.markdown(f"In this channel **{found.wrong:,} of {outputs}** are now wrong{worst}.")


def show_comparisons(scene: Scene) -> None:
    pinned_heading(scene, "Each tap of")
    if scene.plan.case.op == "max_pool":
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
                divmod(tap, scene.plan.x.kernel),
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
