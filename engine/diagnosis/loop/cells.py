"""What a loop stores in chosen cells of the output, worked out in passes of bounded size."""

from collections.abc import Callable, Iterator
from math import prod

import numpy as np

from ...case.schema import Array
from ...core.program import ProgramCells
from ...core.progress import checkpoint
from .loop import KernelLoop
from .machine import Choices, Indices, Machine, Tables, tables_of
from .operations import wrapped

_TERMS_PER_PASS = 2**17


@np.errstate(all="ignore")
def stored_cells(
    loop: KernelLoop,
    addresses: Array,
    choices: Choices | None = None,
    tables: Tables | None = None,
    tell_share: Callable[[float], None] = lambda share: None,
) -> ProgramCells:
    """What lies at flat addresses of the output. Each array is `[candidates, addresses]`."""
    tables = tables or tables_of(loop)
    zeroed, poisoned = (Machine(loop, choices or {}, tables, stray) for stray in (0, np.nan))
    poisoned.writers = zeroed.writers
    step, parts = max(_TERMS_PER_PASS // (loop.plan.terms * zeroed.candidates), 1), []
    # In a box of cells, a line that depends only on the row is worked out once for each row. So
    # where most of a large output is wanted, it is quicker to work out all of it, box by box.
    shape = loop.output_shape
    in_boxes = len(addresses) > max(step, prod(shape) // 2)
    passes = list(_boxes(shape, step) if in_boxes else _lists(shape, step, addresses))
    for done, some in enumerate(passes):
        checkpoint()
        tell_share(done / len(passes))
        zeroed.has_strayed &= bool(loop.scratch)  # what a copy has read stays in it
        totals, values, unwritten = zeroed.stored(some)
        stray = np.zeros(values.shape, bool)
        if zeroed.has_strayed:  # NaN spreads to just those results that stray memory reaches
            stray = np.isnan(poisoned.stored(some)[1]) & ~np.isnan(values) & ~unwritten
        parts.append((totals, _as_stored(loop, np.where(unwritten, 0, values)), stray, unwritten))
    joined = (np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True))
    return ProgramCells(*(one.take(addresses, axis=1) if in_boxes else one for one in joined))


@np.errstate(all="ignore")
def glimpsed_cells(
    loop: KernelLoop, addresses: Array, choices: Choices, tables: Tables
) -> ProgramCells:
    """The same in half the time, for a few cells. It takes every NaN for stray memory."""
    checkpoint()
    cells = np.unravel_index(addresses, loop.output_shape)
    totals, values, unwritten = Machine(loop, choices, tables, np.nan).stored(cells)
    return ProgramCells(totals, _as_stored(loop, values), np.isnan(values) & ~unwritten, unwritten)


def _lists(shape: tuple[int, ...], most: int, addresses: Array) -> Iterator[Indices]:
    for first in range(0, max(len(addresses), 1), most):
        yield np.unravel_index(addresses[first : first + most], shape)


def _boxes(shape: tuple[int, ...], most: int) -> Iterator[Indices]:
    """Boxes of at most that many cells, which cover the output in the order of its addresses."""
    cut = next(axis for axis in range(len(shape)) if prod(shape[axis + 1 :]) <= most)
    step, whole = most // prod(shape[cut + 1 :]), [np.arange(size) for size in shape[cut + 1 :]]
    for outer in np.ndindex(*shape[:cut]):
        for first in range(0, shape[cut], step):
            some = np.arange(first, min(first + step, shape[cut]))
            yield np.ix_(*([at] for at in outer), some, *whole)


def _as_stored(loop: KernelLoop, values: Array) -> Array:
    dtype = np.dtype(loop.plan.dtype)
    if loop.plan.quantized:
        values = wrapped(values, 8 * dtype.itemsize, signed=dtype.kind == "i")
        values = np.where(np.isnan(values), 0, values)
    return values.astype(dtype)
