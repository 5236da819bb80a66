"""Tap tables, shared among all the plans of one geometry."""

from functools import lru_cache

import numpy as np

from ..case.schema import Array
from .axis import Axis
from .caching import SizedCache
from .indirection import IndirectionBuffer
from .taps import TapRule, Taps

# For each geometry, the parts of its table by their first output.
KEPT_PARTS: SizedCache[dict[int, Taps]] = SizedCache(lambda *geometry: {})


def table_of(y: Axis, x: Axis, outputs: Array, buffer: IndirectionBuffer | None = None) -> Taps:
    """The taps before any rule has changed them."""
    table = Taps.of(y, x, outputs, buffer.read(outputs) if buffer else None)
    table.pointers.flags.writeable = False  # plans of one geometry share it
    return table


@lru_cache(maxsize=128)
def small_table(y: Axis, x: Axis, outputs: tuple[int, ...], rules: tuple[TapRule, ...]) -> Taps:
    """A diagnosis screens hundreds of plans on the same few outputs."""
    if rules:
        return rules[-1](small_table(y, x, outputs, rules[:-1]))
    return table_of(y, x, np.array(outputs, int))
