"""XNNPACK's pointer buffer, between the input that it points into and the output that reads it."""

from engine import runtimes
from engine.runtimes.xnnpack import XNNPACK
from pages.views.board import show_plan
from pages.views.editor import edit_on_board, edited_case
from pages.views.explore.details.common import show_notes
from pages.views.explore.details.indirection import buffer_controls, show_buffer_facts
from pages.views.presets import presets_of
from pages.views.shell import header

header(
    "Indirection",
    "XNNPACK never pads or copies its input. For each *tap* (one position in a window) it stores "
    "a pointer in a *slot*, and its kernels only follow those.",
    XNNPACK.upstream,
)
presets = presets_of("indirection")
with edited_case(
    presets[0].case,
    operators=XNNPACK.operators,
    runtimes=["xnnpack"],
    presets=presets,
    extra=buffer_controls,
) as case:
    plan = runtimes.plan(case)
    show_plan(plan, "indirection", edit_on_board)

show_notes(plan)
show_buffer_facts(plan)
