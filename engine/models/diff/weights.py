"""How one layer's weights came to differ from another's."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations

import numpy as np

from ...case.layouts import axis_letters, axis_names
from ...case.schema import Array
from ...case.words import number, with_and
from .approximate import Approximate
from .wires import Objection

Move = Callable[[Array], Array]


def weight_objections(ours: Approximate, theirs: Approximate, dense: bool) -> Iterator[Objection]:
    """Both are `[out, *kernel, in]`, with as many values, but perhaps at another rank."""
    if ours.values.shape != theirs.values.shape:
        theirs = theirs.reshaped(*ours.values.shape)
    if ours.matches(theirs):
        return
    for move, objection in _mistakes(ours.values.shape):
        if ours.moved(move).matches(theirs):
            yield objection
            return
    ours, theirs = (one.reshaped(len(one.values), -1) for one in (ours, theirs))
    yield _reordered(ours, theirs, dense) or _rescaled(ours, theirs) or _changed(ours, theirs)


def _mistakes(shape: tuple[int, ...]) -> Iterator[tuple[Move, Objection]]:
    """What converters do to weights by mistake."""
    rank, last = len(shape) - 2, len(shape) - 1
    names = dict(enumerate((name.size for name in axis_names(rank)), 1)) if rank else {}
    long = [dim for dim in names if shape[dim] > 1]
    for count in range(len(long), 0, -1):
        for dims in combinations(long, count):
            along = with_and([names[dim] for dim in dims])
            why = f"B's kernel is A's flipped along the {along}."
            yield partial(np.flip, axis=dims), Objection(why, "Flip B's weights back.")
    names |= {0: "output channels", last: "input channels"}
    for first, second in (*combinations(long, 2), (0, last)):
        why = f"B's weights are transposed: {names[first]} and {names[second]} have changed places."
        swap = partial(np.swapaxes, axis1=first, axis2=second)
        yield swap, Objection(why, "Swap those two axes of B's weights.")
    why = "B's weights take the input channels in reverse, as BGR does for RGB."
    yield partial(np.flip, axis=last), Objection(why, "Reverse that axis of B's weights.")
    space = axis_letters(rank) if rank else ""
    own, orders = f"O{space}I", (f"O{space}I", f"OI{space}", f"{space}IO", f"IO{space}")
    for stored in orders:
        for read in (order for order in orders if order != stored):
            why = f"B's weights lie in {stored} order, but are read as {read}."
            fix = f"Transpose them to {read}; a reshape does not move them."
            yield partial(_misread, own, stored, read), Objection(why, fix)


def _misread(own: str, stored: str, read: str, weights: Array) -> Array:
    memory = weights.transpose([own.index(letter) for letter in stored])
    taken = memory.reshape([weights.shape[own.index(letter)] for letter in read])
    return taken.transpose([read.index(letter) for letter in own])


def _reordered(ours: Approximate, theirs: Approximate, dense: bool) -> Objection | None:
    def match(move: Move) -> bool:
        a, b = (
            Approximate.of(move(one.values), one.error.max(1)[:, None]) for one in (ours, theirs)
        )
        return a.matches(b)

    if ours.values.shape[1] < 3 or match(np.asarray) or not match(np.sort):
        return None
    if dense:
        return Objection(
            "B's weights are A's, but meet the inputs in another order. That happens where a "
            "tensor is flattened in the other layout.",
            "Transpose the tensor before it is flattened, or reorder the weights to match.",
        )
    why = "Each output channel has A's weights, but in another order."
    return Objection(why, "Check the order of the axes in which B's weights were written.")


def _rescaled(ours: Approximate, theirs: Approximate) -> Objection | None:
    squares = (ours.values**2).sum(axis=1, keepdims=True)
    factors = (ours.values * theirs.values).sum(axis=1, keepdims=True) / np.maximum(squares, 1e-30)
    if ours.values.shape[1] < 2 or not ours.times(Approximate.of(factors)).matches(theirs):
        return None
    ends = dict.fromkeys(number(float(end), 4) for end in (factors.min(), factors.max()))
    return Objection(
        f"B's weights are A's times {' to '.join(ends)}, with one factor for each output channel.",
        "Check the weights' scales, and any batch norm or factor behind the layer, epsilon too.",
    )


def _changed(ours: Approximate, theirs: Approximate) -> Objection:
    why = f"{_tally(ours, theirs, 'weights')}, which is more than rounding explains."
    return Objection(why, "Convert the weights again, from the same checkpoint as A's.")


def bias_objections(ours: Approximate, theirs: Approximate) -> Iterator[Objection]:
    if ours.matches(theirs):
        return
    if not theirs.values.any():
        yield Objection("A adds a bias, and B does not.", "Give B the bias.")
    else:
        fix = "Copy A's bias again, with any batch norm or constant that is added behind the layer."
        yield Objection(f"{_tally(ours, theirs, 'biases')}.", fix)


def _tally(ours: Approximate, theirs: Approximate, noun: str) -> str:
    wrong = ours.unlike(theirs)
    most = number(float(np.abs(ours.values - theirs.values)[wrong].max()), 3)
    return f"B differs in {np.count_nonzero(wrong):,} of the {wrong.size:,} {noun}, by up to {most}"
