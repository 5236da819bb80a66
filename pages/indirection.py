"""XNNPACK's pointer buffer, between the input that it points into and the output that reads it."""

from engine.runtimes.xnnpack import XNNPACK
from pages.views.editor import edited_case
from pages.views.explore.details.common import show_notes
from pages.views.explore.details.indirection import buffer_controls, show_buffer_facts
from pages.views.explore.kernel import show_kernel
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
    plan = show_kernel(case, "indirection")

show_notes(plan)
show_buffer_facts(plan)
