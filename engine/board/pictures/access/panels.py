"""One stage's panels: its iterations, its inputs and its output."""

from dataclasses import replace

import numpy as np

from ....access.access_window import Adjustment
from ....access.box_filter import Filtered, Outcome, Source
from ....access.stages import PaddedTensor, Stage
from ....case.schema import Array
from ....case.words import counted, number
from ...appearance import texts_where
from ...model import Flag, Kind, Outline, Panel
from . import words
from .frames import Frame

_OUTCOME_KINDS = np.array([Kind.PIXEL, Kind.PIXEL, Kind.UNDEFINED, Kind.UNWRITTEN])


def iterations_panel(
    key: str, title: str, stage: Stage, shown: Frame, adjustments: tuple[Adjustment, ...]
) -> Panel:
    """Without adjustments, a position that does not run was never part of the window."""
    runs = stage.runs(*shown)
    starts = stage.y.positions[shown.rows], stage.x.positions[shown.columns]
    return Panel(
        key,
        title,
        np.where(runs, 1.0, np.nan),
        words.iteration_captions(stage, *shown, adjustments),
        subtitle=counted(stage.iteration_count, "iteration"),
        text=texts_where(stage.ordinals(*shown), runs),
        kinds=np.where(runs, Kind.PIXEL, Kind.HOLE if adjustments else Kind.ABSENT),
        flags=np.where(stage.overrunning(*shown), Flag.WRONG, Flag.NONE),
        positions=shown,
        labels=[list(map(number, along.tolist())) for along in starts],
        scale="plain",
    )


def memory_panel(key: str, title: str, stage: Stage, tensor: PaddedTensor, frame: Frame) -> Panel:
    """A tensor, its padding, and what the accesses touch beyond that; no values yet."""
    y, x = frame.cells
    touches = stage.iterations_touching(tensor, *frame).ravel()
    regions = [tensor.is_pixel(y, x), tensor.holds(y, x, y + 1, x + 1), touches > 0]
    kinds = np.select(regions, [Kind.PIXEL, Kind.PADDING, Kind.OVERHANG], Kind.ABSENT)
    verb = "Stored to" if tensor is stage.tensors[-1] else "Loaded"

    def caption(kind: int, y: int, x: int, count: int) -> str:
        if kind == Kind.ABSENT:
            return ""
        name = f"{title if kind == Kind.PIXEL else 'Padding at'} {words.point(y, x)}"
        first_line = words.overrun_caption(tensor, y, x) if kind == Kind.OVERHANG else name
        return f"{first_line}\n{words.touches(verb, count)}"

    given = tensor.access.tensor
    padding = f"padding {words.pads(tensor.padding)}" if any(tensor.padding) else "no padding"
    return Panel(
        key,
        title if given.resizable else f"{title}, locked",
        np.full(frame.shape, np.nan),
        list(map(caption, *(each.tolist() for each in (kinds, y, x, touches)))),
        subtitle="{}×{}, ".format(*given.size) + padding,
        text=[""] * len(kinds),
        kinds=kinds,
        positions=frame,
        outlines=_valid_region(tensor, frame),
        joint="→" if tensor is stage.tensors[-1] else "",
    )


def with_input(panel: Panel, source: Source, frame: Frame) -> Panel:
    values, defined = source.load(*frame.cells)
    kinds = panel.cell_kinds.ravel()
    allocated = np.isin(kinds, (Kind.PIXEL, Kind.PADDING))
    held = [
        "" if not there else f" = {number(value)}" if known else " is undefined"
        for value, known, there in zip(values.tolist(), defined, allocated, strict=True)
    ]
    captions = [
        caption.replace("\n", f"{value}\n")
        for caption, value in zip(panel.captions, held, strict=True)
    ]
    kinds = np.where((kinds == Kind.PIXEL) & ~defined, Kind.UNDEFINED, kinds)
    shown = _showing(panel, values, defined & allocated, allocated & ~defined)
    return replace(shown, captions=captions, kinds=kinds)


def with_output(panel: Panel, stage: Stage, filtered: Filtered, frame: Frame) -> Panel:
    kinds, captions = panel.cell_kinds.flatten(), np.array(panel.captions, object)
    (pixels,) = np.nonzero(kinds == Kind.PIXEL)
    y, x = (coordinates[pixels] for coordinates in frame.cells)
    values, flags = np.full(len(kinds), np.nan), np.full(len(kinds), Flag.NONE)
    values[pixels] = filtered.values[y, x]
    kinds[pixels] = _OUTCOME_KINDS[filtered.outcomes[y, x]]
    flags[pixels[filtered.outcomes[y, x] == Outcome.STRAY]] = Flag.WRONG
    captions[pixels] = words.output_captions(stage, filtered, y, x)
    faults = [
        f"{filtered.counts[outcome]:,} {name}"
        for outcome, name in words.OUTCOME_NAMES.items()
        if outcome != Outcome.RIGHT and filtered.counts[outcome]
    ]
    return replace(
        _showing(panel, values, kinds == Kind.PIXEL, kinds == Kind.UNDEFINED),
        captions=captions.tolist(),
        subtitle=", ".join([panel.subtitle, *faults]),
        kinds=kinds,
        flags=flags,
    )


def _showing(panel: Panel, values: Array, known: Array, undefined: Array) -> Panel:
    values = np.where(known, values, np.nan)
    text = np.where(undefined, "?", texts_where(values, known)).tolist()
    return replace(panel, values=values.reshape(panel.values.shape), text=text)


def _valid_region(tensor: PaddedTensor, frame: Frame) -> tuple[Outline, ...]:
    if tensor.valid_region is None:
        return ()
    anchor, size = np.array(tensor.valid_region)
    (cell,), (cells,) = frame.place((*anchor, *(anchor + size)))
    top, left = divmod(int(cell), len(frame.columns))
    return (Outline("valid region", top, left, *cells.tolist()),) if cell >= 0 else ()
