"""A course on kernel padding, and the lessons that a teacher adds."""

from engine.case.errors import CaseError
from engine.learn.lessons.library import INTRODUCTION
from pages.views.learn.lessons.address import current_place
from pages.views.learn.lessons.contents import show_contents
from pages.views.learn.lessons.step import show_step
from pages.views.shell import header, show_problem

try:
    place, problem = current_place(), None
except CaseError as error:
    place, problem = None, error

if place:
    show_step(place)
else:
    header("Lessons", INTRODUCTION)
    if problem:
        show_problem(problem)
    show_contents()
