"""Which taps go to the zero buffer and why, and what goes wrong when it is tampered with."""

from engine.board.pictures import pinned_scene
from engine.runtimes.xnnpack import XNNPACK
from pages.views.board import current_view
from pages.views.editor import edited_case
from pages.views.explore.details.common import show_notes
from pages.views.explore.details.zero_pointer import (
    show_comparisons,
    show_damage,
    tampering_controls,
)
from pages.views.explore.kernel import show_kernel
from pages.views.presets import presets_of
from pages.views.shell import explained, header

header(
    "Zero pointer",
    "Padding is never stored. Every *tap* (one position in a window) that falls outside the "
    "input points at one small *zero buffer* instead.",
    XNNPACK.upstream,
)
presets = presets_of("zero_pointer")
with edited_case(
    presets[0].case,
    operators=XNNPACK.operators,
    runtimes=["xnnpack"],
    presets=presets,
    extra=tampering_controls,
) as case:
    plan = show_kernel(case, "zero_pointer")

with explained():
    pinned = pinned_scene(plan, current_view())
    show_damage(plan, pinned)
    show_notes(plan)
    show_comparisons(pinned)
