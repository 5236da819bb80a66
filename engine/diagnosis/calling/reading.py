"""A kernel's table, and words for how it departs from the right one."""

from collections import Counter
from collections.abc import Iterator
from math import prod

import numpy as np

from ...case import Case, limits
from ...case.layouts import in_layout
from ...case.schema import Array
from ...case.term_table import TermTable
from ...case.words import counted, number, with_and
from ...core.plan import Plan
from ..edits import editable
from ..fault import Fault
from ..wording import FaultWords
from .bench import Bench, Unreadable
from .kernel import TENSORS, CalledKernel
from .members import read_members
from .products import read_products
from .tabled import numbered, table_fault
from .terms import NONE, ReadOut

_MOST_NAMED = 3
Indices = tuple[int, ...]


def read_table(case: Case, kernel: CalledKernel, outputs: Array, wrong: Array) -> Fault:
    """From the flat `outputs` of earlier calls, and their `wrong` cells. Raises `Unreadable`."""
    bench = Bench(case, kernel)
    if bench.cells * (bench.plan.terms + 1) > limits.TABLE_TERMS.most // 2:
        raise Unreadable("the layer is too large")
    if case.weights and not kernel.takes("weights"):
        raise Unreadable("the kernel takes no `weights`")
    read_out = read_products(bench) if case.weights else read_members(bench)
    read_out = read_out.with_constants(outputs)
    if len(read_out.terms.cells) > limits.TABLE_TERMS.most:
        raise Unreadable("its cells have too many terms")
    if not (wrong & ~read_out.unknown).any() and not _plainly_strays(bench, read_out.unknown):
        raise Unreadable("the wrong cells follow no rule")
    words = FaultWords(
        "The kernel's cells are made of other terms",
        " ".join(_sentences(editable(bench.plan), read_out, wrong)),
        "Follow that cell through the kernel's indices and bounds. Put `as_if` into the case to "
        "draw every cell's real taps beside the right ones.",
    )
    return table_fault(TermTable.parse(read_out.to_json()), words)


def _plainly_strays(bench: Bench, unknown: Array) -> bool:
    """Whether the unknown cells behave as stray memory makes them, and not as noise would.

    They repeat for the same data. Under weights of 0 they vanish, unless the memory is not finite.
    """
    data = [bench.random.integers(1, 4, size) for size in bench.sizes]
    if not np.array_equal(bench(*data), bench(*data), equal_nan=True):
        return False
    at_rest = bench(*(0 * one for one in data))[unknown]
    return bool(((at_rest == 0) | ~np.isfinite(at_rest) | (not bench.plan.operator.weighted)).any())


def _sentences(plan: Plan, read_out: ReadOut, wrong: Array) -> Iterator[str]:
    yield "Its terms were read out by calling it."
    if len(known := np.flatnonzero(wrong & ~read_out.unknown)):
        cell = int(known[0])
        name = _cell_text("output", cell, plan.output_shape)
        departures = with_and(list(_departures(plan, read_out, cell)))
        yield f"The first wrong cell, `{name}`, {departures or 'has the right terms'}."
    if len(unknown := np.flatnonzero(read_out.unknown)):
        name = _cell_text("output", int(unknown[0]), plan.output_shape)
        yield (
            f"{counted(len(unknown), 'cell')}, from `{name}` on, must be unwritten or read memory "
            "outside the tensors."
        )


def _departures(plan: Plan, read_out: ReadOut, cell: int) -> Iterator[str]:
    if not np.isnan(constant := read_out.constants[cell]):
        yield f"holds {number(float(constant))} whatever the data, as if it were never written"
        return
    ((image, output, channel),) = np.argwhere(numbered(plan.output_shape, plan.layout) == cell)
    right, found = _right_terms(plan, image, output, channel), Counter[Indices]()
    terms = read_out.terms.only(read_out.terms.cells == cell)
    for indices, factor in zip(terms.indices.tolist(), terms.factors.tolist(), strict=True):
        found[tuple(indices)] += factor
    surplus = {term: factor for term, factor in found.items() if factor != right.get(term)}
    missing = {term: factor for term, factor in right.items() if factor != found[term]}
    texts = [_terms_text(plan, one) for one in (surplus, missing)]
    if surplus and missing:
        yield f"takes {texts[0]} in place of {texts[1]}"
    elif surplus or missing:
        yield f"also takes {texts[0]}" if surplus else f"lacks {texts[1]}"
    due = plan.divisor.of(plan.taps(np.array([output])))[0] if plan.finish.divides else 1
    if (divisor := read_out.divisors[cell]) != due:
        yield f"is divided by {number(float(divisor))}, not by {due}"


def _right_terms(plan: Plan, image: int, output: int, channel: int) -> Counter[Indices]:
    inputs = numbered(in_layout(plan.input, plan.layout).shape, plan.layout).reshape(
        -1, plan.channels
    )
    first = channel // (plan.output_channels // plan.groups) * plan.group_inputs
    terms = Counter[Indices]([(NONE, NONE, channel)] * (plan.bias is not None))
    for tap, pixel in enumerate(plan.taps(np.array([output])).pointers[:, 0]):
        for own in range(plan.group_inputs) if pixel >= 0 else ():
            weight = channel * plan.terms + tap * plan.group_inputs + own
            at = inputs[(image * prod(plan.input_size) + pixel) % len(inputs), first + own]
            terms[at, NONE if plan.weights is None else weight, NONE] += 1
    return terms


def _terms_text(plan: Plan, terms: dict[Indices, int]) -> str:
    tensors = [getattr(plan.case, key) for key in TENSORS]
    texts = []
    for indices, factor in sorted(terms.items())[:_MOST_NAMED]:
        named = zip(TENSORS, indices, tensors, strict=True)
        parts = [_cell_text(key, at, tensor.shape) for key, at, tensor in named if at != NONE]
        parts = [number(factor)] * (factor != 1 or not parts) + parts
        texts.append(f"`{'·'.join(parts)}`")
    return with_and(texts + [f"{len(terms) - _MOST_NAMED} more"] * (len(terms) > _MOST_NAMED))


def _cell_text(name: str, at: int, shape: tuple[int, ...]) -> str:
    return f"{name}[{', '.join(map(str, np.unravel_index(at, shape)))}]"
