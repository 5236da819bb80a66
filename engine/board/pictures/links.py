"""The columns of a board's relation, which says what lights up with what."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..model import Link
from ..scenes.scene import Scene

_FEW_ROWS = 12_000


def input_links(scene: Scene, key: str = "input") -> list[Link]:
    """A row per tap."""
    elsewhere = bool((scene.read_cells != scene.aimed_cells).any())
    return [
        Link(key, scene.read_cells.ravel(), label="read" * elsewhere),
        Link(key, scene.aimed_cells.ravel(), "aimed", label="whole window" * elsewhere),
    ]


def output_links(scene: Scene, *keys: str) -> list[Link]:
    cells = np.tile(np.arange(len(scene.taps.outputs)), scene.plan.kernel_taps)
    return [Link(key, cells) for key in keys]


def joined(*relations: Sequence[Link]) -> list[Link]:
    """Stack relations, each with rows of its own, into one."""
    heights = [len(relation[0].cells) for relation in relations]
    columns: dict[tuple[str, str], Link] = {}
    for first, relation in zip(np.cumsum([0, *heights]), relations, strict=False):
        for link in relation:
            blank = replace(link, cells=np.full(sum(heights), -1))
            column = columns.setdefault((link.panel, link.role), blank)
            column.cells[first : first + len(link.cells)] = link.cells
    return list(columns.values())


def is_short(links: Sequence[Link]) -> bool:
    """A short relation keeps a row for every tap, so its taps can be stepped through."""
    return len(links[0].cells) <= _FEW_ROWS


def distinct(links: Sequence[Link]) -> tuple[Link, ...]:
    """Drop repeated rows from a long relation. Most taps of a huge window are out of view."""
    if is_short(links):
        return tuple(links)
    kinds = np.zeros(len(links[0].cells), np.int64)  # Equal rows get equal numbers.
    for link in links:
        keys = kinds * (int(link.cells.max()) + 2) + link.cells + 1
        _, kept, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return tuple(
        replace(
            link, cells=link.cells[kept], sizes=None if link.sizes is None else link.sizes[kept]
        )
        for link in links
    )
