"""A pointer buffer's shape and cost, and the controls that change them."""

import streamlit as st

from engine.board.scenes.memory import buffer_of, footprint
from engine.case.schema import Json
from engine.case.words import counted, number
from engine.core.indirection import POINTER_BYTES, IndirectionBuffer
from engine.core.plan import Plan
from pages.views.editor import CASE
from pages.views.shell import optional_number, required_number, show_table, two_columns

_LAYOUTS = {
    "dwconv": "stores each window column by column, so overlapping windows share slots.",
    "maxpool": "is laid out like `dwconv`, but points at the nearest pixel in place of padding.",
    "avgpool": "is laid out like `dwconv`, but stores the rows that touch no padding only once.",
    "igemm": "stores a tile of output pixels tap by tap, as its matrix kernel reads them.",
    "deconv": "is laid out like `igemm`; holes between strided pixels point at the zero buffer.",
}


def buffer_controls(draft: Json) -> None:
    if draft["op"] in ("conv", "conv_transpose"):
        with two_columns():
            tile = "Output pixels per micro-kernel call (`mr`), in `igemm` and `deconv`."
            CASE.widget(required_number, "Tile", "tile", 1, min_value=1, help=tile)
            primary = "Taps that a depthwise micro-kernel reads for each pixel."
            options = {"min_value": 1, "placeholder": "smallest", "help": primary}
            CASE.widget(optional_number, "Primary tile", "primary_tile", None, **options)
    old = "The formula that XNNPACK first used was too large wherever `step_width` is above 1."
    CASE.widget(st.toggle, "Old `step_height` formula", "old_step_height", False, help=old)


def show_buffer_facts(plan: Plan) -> None:
    buffer = buffer_of(plan)
    shape, cost = st.columns(2, gap="large")
    with shape:
        st.subheader(f"The `{buffer.layout.kind}` buffer", anchor=False)
        st.markdown(f"It {_LAYOUTS[buffer.layout.kind]}")
        st.code("\n".join(_formulas(buffer)), language=None, wrap_lines=True)
    with cost:
        st.subheader("Beside im2col", anchor=False)
        st.markdown("im2col copies each tap's channels into a matrix; a pointer only names them.")
        _show_footprint(plan)


def _formulas(buffer: IndirectionBuffer) -> list[str]:
    y, x, taps = buffer.y, buffer.x, buffer.kernel_size
    if buffer.layout.tiled:
        tile, outputs = buffer.layout.tile, buffer.output_count
        return [
            "slots = round_up(outputs, tile) × kernel_size",
            f"      = round_up({outputs}, {tile}) × {taps} = {buffer.slot_count:,}",
        ]
    rule = "kernel_width, when dilated" if x.dilation > 1 else "min(stride, kernel_width)"
    filled = "" if x.dilation > 1 else f" = min({x.stride}, {x.kernel})"
    columns = "({} × {} − 1)" if buffer.layout.old_step_height else "({} − 1) × {}"
    return [
        f"step_width  = {rule}{filled} = {buffer.step_width}",
        "step_height = kernel_size",
        f"            + {columns.format('output_width', 'step_width')} × kernel_height",
        f"            = {taps} + {columns.format(x.output_size, buffer.step_width)} × {y.kernel}"
        f" = {buffer.step_height}",
        f"slots       = rows × step_height + tail = {len(buffer.stored_rows)} × "
        f"{buffer.step_height} + {buffer.tail} = {buffer.slot_count:,}",
    ]


def _show_footprint(plan: Plan) -> None:
    cost = footprint(plan)
    parts = {
        "Slots saved by sharing": cost.saved_slots,
        "Slots that only fill up a tile": cost.filler_slots,
        "Slots wasted by the old formula": cost.wasted_slots,
    }
    slots, taps = counted(cost.slots, "slot"), counted(cost.taps, "tap")
    ratio = number(cost.im2col_bytes / cost.pointer_bytes, 3)
    show_table(
        ["For one image", "Count"],
        [
            *([name, f"{count:,}"] for name, count in parts.items() if count),
            [f"Pointers: {slots} × {POINTER_BYTES} bytes", f"**{cost.pointer_bytes:,} bytes**"],
            [
                f"im2col: {taps} × {counted(cost.pixel_bytes, 'byte')} a pixel",
                f"**{cost.im2col_bytes:,} bytes** ({ratio}× as many)",
            ],
        ],
    )
