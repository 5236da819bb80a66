"""Input, weights and output, and each step from a quantized accumulator to its byte."""

from engine import runtimes
from engine.board.pictures import pinned_scene
from engine.case.operators import CONVOLUTIONS
from pages.views.board import current_view
from pages.views.editor import edited_case
from pages.views.explore.details.common import show_notes, show_upstream
from pages.views.explore.details.convolution import show_requantization
from pages.views.explore.kernel import show_kernel
from pages.views.presets import presets_of
from pages.views.shell import header

header(
    "Convolution",
    "Each output is a weighted sum over its window. A *tap* is one position in that window; at "
    "the border some taps find no pixel.",
    ("convolution3d", "is_valid_pixel"),
)
presets = presets_of("convolution")
able = [name for name, one in runtimes.RUNTIMES.items() if set(one.operators) & set(CONVOLUTIONS)]
with edited_case(presets[0].case, operators=CONVOLUTIONS, runtimes=able, presets=presets) as case:
    plan = show_kernel(case, "convolution", offer_loop=True)

show_notes(plan)
if plan.quantized:
    show_requantization(pinned_scene(plan, current_view()))
show_upstream(plan)
