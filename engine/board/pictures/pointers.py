"""XNNPACK's pointers: by output, as they lie in memory, and at the zero buffer."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ...case.schema import Array
from ...case.words import counted, number
from ...core.axis import NoPixel
from ...core.indirection import UNWRITTEN, ZERO_BUFFER
from ...core.plan import Plan
from ..model import Arrows, Board, Flag, Kind, Link, Panel
from ..scenes.addresses import comparisons
from ..scenes.memory import Memory, buffer_of, pixel_bytes, window_grid
from ..scenes.scene import Scene
from ..scenes.tampering import beside_untampered
from ..scenes.viewport import elided, outputs_that_fit
from ..scenes.working import censuses, tap_name
from ..view import View
from .framing import board_of, scene_of
from .handles import typing_of
from .links import input_links, joined, output_links
from .pair import difference_panel
from .panels import input_panel, kinds_of, output_panel

_POINTERS_ACROSS = 15
_MOST_ARROWS = 50
_ROOM_FOR_ARROWS = 1.15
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
    zero, zero_links = _zero_buffer(scene, source)
    links = joined(
        [
            *input_links(scene),
            *zero_links,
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
    panels = source, *zero, pointers, output_panel(scene, remarks), _memory_panel(memory, source)
    legend = _LEGEND | {"REPEATED": "fills up a tile"}
    return board_of(scene, view, panels, links, legend=legend, arrows=_arrows(scene, slots))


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
    zero, zero_links = _zero_buffer(scene, source)
    panels = [source, *zero, pointers, output_panel(scene)]
    links = [*input_links(scene), pointer_link, *zero_links, *output_links(scene, "output")]
    if pair := beside_untampered(plan):
        patches = pair.sample(scene.image, scene.channel, scene.viewport.positions)
        error = difference_panel(pair, patches, scene.viewport)
        captions = [
            f"{ours}\n{theirs}"
            for ours, theirs in zip(error.captions, panels[-1].captions, strict=True)
        ]
        panels[-1] = replace(panels[-1], flags=error.flags)
        panels.append(replace(error, title="Error", captions=captions))
        links += output_links(scene, error.key)
    legend = _LEGEND | {"WRONG": "wrong"}
    return board_of(scene, view, panels, links, legend=legend, arrows=_arrows(scene, slots))


def _arrows(scene: Scene, slots: Array) -> Arrows:
    buffer, taps = buffer_of(scene.whole), elided(np.arange(len(slots)), _MOST_ARROWS)
    redirected = np.isin(slots, [slot for slot, _ in buffer.layout.redirects])
    tables = slots, scene.pointers, scene.cells_of(scene.pointers), redirected
    beside_pixels = ZERO_BUFFER if NoPixel.PADDING in scene.plan.stand_ins else None
    targets = [at if at >= 0 else beside_pixels for at in scene.cell_pointers.ravel().tolist()]
    slots, pointers, cells, strays = (table[taps].T for table in tables)
    return Arrows(taps, slots, pointers, cells, strays, targets, buffer.shifts(scene.taps.outputs))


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
    tags = [f"#{at}" * (at >= 0) for at in pixels]
    return replace(panel, captions=captions, tags=tags, zoom=_ROOM_FOR_ARROWS)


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
        subtitle="a block of slots per output",
        captions=[caption(tap, output) for tap, output in places],
        positions=(grid.rows, grid.columns),
        labels=labels,
        blocks=grid.block,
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
    wraps = buffer.slot_count > memory.pitch
    whole_groups = memory.group > 1 and len(memory.columns) == memory.pitch
    return replace(
        panel,
        subtitle=counted(buffer.slot_count, "slot") + f", {memory.pitch} to a line" * wraps,
        captions=captions,
        kinds=np.where(absent, Kind.ABSENT, panel.cell_kinds),
        flags=np.where(absent, Flag.NONE, flags),
        positions=(memory.rows, memory.columns),
        labels=(
            [str(row * memory.pitch) for row in memory.rows],
            [f"+{at}" for at in memory.columns],
        ),
        blocks=(1, memory.group) if whole_groups else None,
        below=True,
    )


def _zero_buffer(scene: Scene, source: Panel) -> tuple[list[Panel], list[Link]]:
    """One cell, since a board shows one channel. A max pool has no zero buffer."""
    if NoPixel.PADDING not in scene.plan.stand_ins:
        return [], []
    held, channels = scene.plan.stand_ins[NoPixel.PADDING], scene.whole.channels
    caption = (
        f"The zero buffer holds {number(held)}; real zero is stored as {number(source.centre)}\n"
        f"It is one pixel wide ({counted(channels, 'channel')}), and every Z points at it."
    )
    panel = Panel(
        "zero",
        "Zero buffer",
        np.full((1, 1), held),
        [caption],
        subtitle="one pixel, Z",
        kinds=np.full((1, 1), Kind.PADDING),
        labels=([""], [""]),
        centre=source.centre,
        reach=source.reach,
        typing=typing_of({"kind": "zero_buffer"}, scene.plan.dtype),
    )
    return [panel], [Link("zero", np.where(scene.pointers == ZERO_BUFFER, 0, -1).ravel())]


def _target(scene: Scene, pointer: int) -> str:
    if pointer < 0:
        return "the zero buffer" if pointer == ZERO_BUFFER else "a hole, which is skipped"
    y, x = divmod(pointer, scene.plan.input_size[1])
    size = pixel_bytes(scene.whole)
    return f"pixel #{pointer} at ({y}, {x}), byte offset {pointer} × {size} = {pointer * size:,}"


def _listed(slots: Array) -> str:
    first, last = int(slots.min()), int(slots.max())
    step = (last - first) // max(len(slots) - 1, 1)
    return f"{first} to {last}" + f" in steps of {step}" * (step > 1)
