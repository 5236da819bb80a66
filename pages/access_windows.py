"""The Compute Library's access windows: padding grows for a vector step, or the window shrinks."""

from engine.access.study import Study
from engine.board.pictures.access.board import study_board
from pages.views.board import current_view, show_board
from pages.views.editor import edited_access_case
from pages.views.explore.access.controls import access_controls, offer_iterations
from pages.views.explore.access.details import show_details
from pages.views.presets import presets_of
from pages.views.shell import header, show_problem

header(
    "Access windows",
    "A vector kernel steps through a *window*, and each iteration *accesses* a whole rectangle. "
    "To make that safe, padding grows or the window shrinks.",
    ("AccessWindowRectangle", "update_window_and_padding", "adjust_up", "adjust_down"),
)
presets = presets_of("access_windows")
with edited_access_case(presets[0].case, access_controls, presets) as case:
    study = Study.of(case)
    for problem in study.problems:
        show_problem(problem)
    offer_iterations(study)
    if study.stages:
        show_board(study_board(study, current_view()))
show_details(study)
