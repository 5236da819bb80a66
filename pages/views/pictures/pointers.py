"""XNNPACK's pointers: by output, as they lie in memory, and at the zero buffer."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from engine.board.scenes.addresses import comparisons
from engine.board.scenes.memory import Memory, buffer_of, pixel_bytes, window_grid
from engine.board.scenes.pairing import Side
from engine.board.scenes.scene import Scene
from engine.board.scenes.tampering import untampered
from engine.board.scenes.viewport import outputs_that_fit
from engine.board.scenes.working import censuses, tap_name
from engine.case.schema import Array
from engine.case.words import counted, number
from engine.core.axis import NoPixel
from engine.core.indirection import UNWRITTEN, ZERO_BUFFER
from engine.core.plan import Plan
from pages.views.board import View
from pages.views.board.model import Board, Flag, Kind, Link, Panel

from .pair import compared
from .parts import (
    board_of,
    input_links,
    input_panel,
    joined,
    kinds_of,
    output_links,
    output_panel,
    scene_of,
)

_POINTERS_ACROSS = 15
_ZERO_BUFFER_CELLS = 6
_LEGEND = {"PADDING": "padding; Z points at the zero buffer", "SHARED": "slot that windows share"}


def indirection_board(plan: Plan, view: View) -> Board:
    scene = _scene_of_pointers(plan, view)
    memory, source = Memory(scene), _indexed_input(scene)
    slots = memory.tap_slots

    def caption(tap: int, output: int) -> str:
        target = _target(scene, scene.pointers.item(tap, output))
        return f"Slot {slots[tap, output]} → {target}\n{tap_name(scene, tap, output)}."

    pointers, pointer_link = _by_output(scene, source, caption)
    remarks = [
        f"Slots {_listed(window)}. {census}"
        for window, census in zip(slots.T, censuses(scene), strict=True)
    ]
    surplus, readers = memory.surplus_slots, np.arange(slots.shape[1])
    unread = np.flatnonzero(
        ~np.isin(memory.slots, slots) & (memory.slots < len(memory.buffer.pointers))
    )
    links = joined(
        [
            *input_links(scene),
            pointer_link,
            Link("memory", memory.cells_of(slots).ravel()),
            *output_links(scene, "output"),
        ],
        [
            Link("memory", memory.cells_of(surplus).ravel(), "aimed", label="read, but weighted 0"),
            Link("output", np.tile(readers, len(surplus))),
        ],
        [Link("memory", unread), Link("input", scene.cells_of(memory.pointers.flat[unread]))],
    )
    panels = source, pointers, output_panel(scene, remarks), _memory_panel(memory, source)
    return board_of(scene, panels, links, legend=_LEGEND | {"REPEATED": "fills up a tile"})


def zero_pointer_board(plan: Plan, view: View) -> Board:
    scene = _scene_of_pointers(plan, view)
    source, slots = _indexed_input(scene), Memory(scene).tap_slots

    def caption(tap: int, output: int) -> str:
        tests = (
            f"{name} = {test.formula} = {number(test.signed)}; unsigned, {test.verdict}."
            for name, test in zip("yx", comparisons(scene, tap, output), strict=True)
        )
        target = _target(scene, scene.pointers.item(tap, output))
        name = tap_name(scene, tap, output)
        return "\n".join([f"{name}, slot {slots[tap, output]} → {target}", *tests])

    pointers, pointer_link = _by_output(scene, source, caption)
    panels, links = [source, pointers], [*input_links(scene), pointer_link]
    if NoPixel.PADDING in plan.stand_ins:
        panels.insert(1, _zero_buffer_panel(scene, source))
        readers = np.where(scene.pointers == ZERO_BUFFER, 0, -1).ravel()
        links.append(
            Link("zero", readers, sizes=np.tile(panels[1].values.shape, (len(readers), 1)))
        )
    panels.append(output_panel(scene))
    links += output_links(scene, "output")
    if intended := untampered(plan):
        sides = Side("Intended", intended), Side("Now", plan)
        error = compared(*sides, scene.image, scene.channel, scene.viewport)
        captions = [
            f"{ours}\n{theirs}"
            for ours, theirs in zip(error.captions, panels[-1].captions, strict=True)
        ]
        panels[-1] = replace(panels[-1], flags=error.flags)
        panels.append(replace(error, title="Error", captions=captions))
        links += output_links(scene, error.key)
    return board_of(scene, panels, links, legend=_LEGEND | {"WRONG": "wrong"})


def _scene_of_pointers(plan: Plan, view: View) -> Scene:
    rows, columns = (
        min(fitting, max(_POINTERS_ACROSS // axis.kernel, 1))
        for fitting, axis in zip(outputs_that_fit(plan), plan.axes, strict=True)
    )
    return scene_of(plan, view, (rows, columns))


def _indexed_input(scene: Scene) -> Panel:
    """Each pixel carries the index by which pointers name it."""
    panel, pixels = input_panel(scene), scene.cell_pixels.ravel().tolist()
    stored = buffer_of(scene.whole).pointers
    holders = np.bincount(stored[stored >= 0], minlength=max(pixels) + 1)
    captions = [
        f"{caption} It is #{pixel}, at byte {pixel * pixel_bytes(scene.whole):,}; "
        f"the buffer has {counted(holders[pixel], 'slot')} for it."
        if pixel >= 0
        else caption
        for caption, pixel in zip(panel.captions, pixels, strict=True)
    ]
    return replace(panel, captions=captions, tags=[f"#{at}" * (at >= 0) for at in pixels])


def _pointer_panel(key: str, title: str, scene: Scene, source: Panel, pointers: Array) -> Panel:
    """A pointer takes the colour of its pixel."""
    names = {ZERO_BUFFER: "Z"}
    return Panel(
        key,
        title,
        np.where(pointers >= 0, scene.values_of(pointers), np.nan),
        captions=(),
        text=[str(to) if to >= 0 else names.get(to, "") for to in pointers.ravel().tolist()],
        kinds=np.where(pointers == UNWRITTEN, Kind.UNWRITTEN, kinds_of(pointers)),
        centre=source.centre,
        reach=source.reach,
    )


def _by_output(
    scene: Scene, source: Panel, caption: Callable[[int, int], str]
) -> tuple[Panel, Link]:
    """A block of pointers for each output, laid out like its window."""
    grid = window_grid(scene)
    labels = tuple(
        [str(output) * (tap == taps // 2) for output in outputs for tap in range(taps)]
        for outputs, taps in zip(scene.viewport, grid.block, strict=True)
    )
    panel = _pointer_panel(
        "pointers", "Pointers", scene, source, scene.pointers[grid.taps, grid.outputs]
    )
    places = zip(grid.taps.ravel().tolist(), grid.outputs.ravel().tolist(), strict=True)
    panel = replace(
        panel,
        subtitle="a block per output; each names a pixel #",
        captions=[caption(tap, output) for tap, output in places],
        rows=grid.rows.tolist(),
        columns=grid.columns.tolist(),
        labels=(labels[0], labels[1]),
        blocks=grid.block,
        joint="←",
    )
    cells = np.full(scene.pointers.shape, -1)
    cells[grid.taps, grid.outputs] = np.arange(grid.taps.size).reshape(grid.taps.shape)
    return panel, Link("pointers", cells.ravel())


def _memory_panel(memory: Memory, source: Panel) -> Panel:
    scene, buffer = memory.scene, memory.buffer
    panel = _pointer_panel("memory", "The buffer in memory", scene, source, memory.pointers)
    captions = []
    for cell, slot in enumerate(memory.slots.ravel().tolist()):
        pointer, readers = memory.pointers.item(cell), memory.readers.item(cell)
        if pointer == UNWRITTEN:
            captions.append(f"Slot {slot} is never written or read\nThe old step_height wasted it.")
            continue
        use = f"In the window of {counted(readers, 'output')}." if readers else ""
        if memory.repeated.item(cell):
            use = "It repeats an earlier pointer, so that the micro-kernel can read a whole tile."
        captions.append(f"Slot {slot} → {_target(scene, pointer)}\n{use}")
    flags = np.where(memory.repeated, Flag.REPEATED, np.where(memory.readers > 1, Flag.SHARED, 0))
    absent = memory.slots >= buffer.slot_count
    whole_groups = memory.group > 1 and len(memory.columns) == memory.pitch
    return replace(
        panel,
        subtitle=f"{counted(buffer.slot_count, 'slot')}, {memory.pitch} to a line",
        captions=captions,
        kinds=np.where(absent, Kind.ABSENT, np.asarray(panel.kinds)),
        flags=np.where(absent, Flag.NONE, flags),
        rows=memory.rows.tolist(),
        columns=memory.columns.tolist(),
        labels=(
            [str(row * memory.pitch) for row in memory.rows],
            [f"+{at}" for at in memory.columns],
        ),
        blocks=(1, memory.group) if whole_groups else None,
        below=True,
    )


def _zero_buffer_panel(scene: Scene, source: Panel) -> Panel:
    held, channels = scene.plan.stand_ins[NoPixel.PADDING], scene.whole.input.shape[3]
    shown = min(channels, _ZERO_BUFFER_CELLS)
    caption = (
        f"The zero buffer holds {number(held)}; real zero is stored as {number(source.centre)}\n"
        f"It is one pixel wide ({counted(channels, 'channel')}), and every Z points at it."
    )
    return Panel(
        "zero",
        "Zero buffer",
        np.full((shown, 1), held),
        [caption] * shown,
        subtitle="one pixel, Z",
        kinds=np.full((shown, 1), Kind.PADDING),
        labels=([f"c{channel}" for channel in range(shown)], [""]),
        centre=source.centre,
        reach=source.reach,
    )


def _target(scene: Scene, pointer: int) -> str:
    if pointer < 0:
        return "the zero buffer" if pointer == ZERO_BUFFER else "a hole, which is skipped"
    y, x = divmod(pointer, scene.plan.x.size)
    size = pixel_bytes(scene.whole)
    return f"pixel #{pointer} at ({y}, {x}), byte offset {pointer} × {size} = {pointer * size:,}"


def _listed(slots: Array) -> str:
    first, last = int(slots.min()), int(slots.max())
    step = (last - first) // max(len(slots) - 1, 1)
    return f"{first} to {last}" + f" in steps of {step}" * (step > 1)
