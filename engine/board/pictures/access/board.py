"""The board: the window as given, over the window as the library configures it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np

from ....access.access_window import Adjustment
from ....access.box_filter import Filtered, Outcome
from ....access.stages import Rectangles, Stage
from ....access.study import Study
from ....case.access_case import AccessCase
from ....case.schema import Array
from ...appearance import reach_of
from ...model import Board, Link, Overview, Panel
from ...scenes.viewport import thumbnail_positions
from ...view import View
from .frames import Frame, frames_of, iterations_that_fit
from .panels import iterations_panel, memory_panel, with_input, with_output
from .words import tensor_names

LEAD = "iterations"
MOST_TENSORS = 3

_LEGEND = {
    "PADDING": "allocated padding",
    "OVERHANG": "not allocated",
    "HOLE": "dropped iteration",
    "WRONG": "overrun",
}


@dataclass(frozen=True)
class _Shelf:
    """One stage, and the part of it that is in view."""

    stage: Stage
    filtered: Filtered | None
    iterations: Frame
    frames: list[Frame]
    suffix: str  # of its panels' keys

    @property
    def keys(self) -> dict[int, str]:
        """The panel of each tensor that is drawn: the first inputs, and the output."""
        *inputs, output = range(len(self.stage.tensors))
        drawn = dict(zip(inputs, ("input", "second_input"), strict=False)) | {output: "output"}
        return {index: key + self.suffix for index, key in drawn.items()}

    def panels(self, title: str, adjustments: tuple[Adjustment, ...]) -> Iterator[Panel]:
        stage, filtered = self.stage, self.filtered
        yield iterations_panel(LEAD + self.suffix, title, stage, self.iterations, adjustments)
        names = tensor_names(len(stage.tensors))
        for index, key in self.keys.items():
            frame = self.frames[index]
            panel = memory_panel(key, names[index], stage, stage.tensors[index], frame)
            if filtered is None:
                yield panel
            elif index < len(filtered.sources):
                yield with_input(panel, filtered.sources[index], frame)
            else:
                yield with_output(panel, stage, filtered, frame)

    def iteration_links(self) -> Iterator[Link]:
        """Link each iteration to the rectangles that it touches, and to its overruns."""
        runs = self.stage.runs(*self.iterations).ravel()
        yield Link(LEAD + self.suffix, np.arange(len(runs)))
        for index, key in self.keys.items():
            tensor, frame = self.stage.tensors[index], self.frames[index]
            yield _link(key, frame, tensor.rectangles(*self.iterations), runs, label="access")
            for side in tensor.overrun_rectangles(*self.iterations):
                yield _link(key, frame, side, runs, role="stray")

    def box_links(self) -> Iterator[Link]:
        """Link each written element of the output to the boxes that it sums."""
        if self.filtered is None:
            return
        *inputs, output = self.keys.items()
        y, x = self.frames[-1].cells
        (cells,) = np.nonzero(self.stage.tensors[-1].is_pixel(y, x))
        written = self.filtered.outcomes[y[cells], x[cells]] != Outcome.UNWRITTEN
        yield Link(output[1], np.where(written, cells, -1))
        for index, key in inputs:
            boxes = self.filtered.box_rectangles(index, y[cells], x[cells])
            yield _link(
                key, self.frames[index], boxes, written, role="aimed", label="one lane's box"
            )


def access_board(case: AccessCase, view: View) -> Board:
    """If there is nothing to draw, this raises the error that says why."""
    study = Study.of(case)
    if not study.stages:
        raise study.problems[-1]
    return study_board(study, view)


def study_board(study: Study, view: View) -> Board:
    first, last = study.stages[0], study.stages[-1]
    viewport = view.viewport(LEAD, last.grid, iterations_that_fit(last))
    iterations, frames = Frame(*map(np.array, viewport)), frames_of(last, viewport)
    shelves = [
        _Shelf(stage, filtered, iterations, frames, suffix)
        for stage, filtered, suffix in zip(
            study.stages, study.filtered or (None, None), ("", "_after"), strict=False
        )
    ]
    panels = list(shelves[0].panels("Window" if first is last else "Before", ()))
    if study.configured and first is not last:
        after = shelves[1].panels("After", study.configured.adjustments)
        panels = _in_one_scale(panels, [replace(panel, below=True) for panel in after])
    by_iteration = [link for shelf in shelves for link in shelf.iteration_links()]
    return Board(
        study.case.name or "Access windows, before and after they are configured",
        tuple(panels),
        _stacked(by_iteration, *(list(shelf.box_links()) for shelf in shelves if shelf.filtered)),
        lead=LEAD,
        overview=_overview(first) if prod(viewport.shape) < prod(first.grid) else None,
        legend=_LEGEND,
    )


def _link(key: str, frame: Frame, rectangles: Rectangles, present: Array, **more: Any) -> Link:
    cells, sizes = frame.place(rectangles)
    return Link(key, np.where(present, cells, -1), sizes=sizes, **more)


def _stacked(*relations: list[Link]) -> tuple[Link, ...]:
    """Give each relation rows and columns of its own. Links that light nothing are left out."""
    heights = [len(relation[0].cells) for relation in relations]
    links = []
    for index, relation in enumerate(relations):
        others = sum(heights[:index]), sum(heights[index + 1 :])
        for link in relation:
            if (link.cells >= 0).any():
                sizes = None if link.sizes is None else np.pad(link.sizes, (others, (0, 0)))
                cells = np.pad(link.cells, others, constant_values=-1)
                links.append(replace(link, cells=cells, sizes=sizes))
    return tuple(links)


def _in_one_scale(before: list[Panel], after: list[Panel]) -> list[Panel]:
    """A value has the same colour on both shelves."""
    reaches = [
        max(reach_of(a.values), reach_of(b.values)) for a, b in zip(before, after, strict=True)
    ]
    return [
        replace(panel, reach=reach)
        for panel, reach in zip(before + after, reaches * 2, strict=True)
    ]


def _overview(stage: Stage) -> Overview:
    overrunning = stage.overrunning(*thumbnail_positions(stage.grid))
    return Overview(overrunning.astype(float), stage.grid, scale="error")
