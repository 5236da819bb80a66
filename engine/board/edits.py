"""What a user can change by taking hold of a board, and the case that comes of it.

An edit is plain JSON: a `kind`, the keys that say which part is meant, and `to`, its new value.

    {"kind": "padding", "side": 1, "to": 2}         sides count as in the case's `padding`
    {"kind": "kernel", "to": [3, 5]}
    {"kind": "size", "to": [8, 6]}                  the input's spatial size
    {"kind": "cell", "tensor": "input", "index": [0, 2, 3, 0], "to": "−1.5"}    channels last
    {"kind": "zero_buffer", "to": "7"}
    {"kind": "redirect", "slot": 4, "to": -1}       a pixel's index, or -1 for the zero buffer
"""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import BeforeValidator

from .. import runtimes
from ..case import Case, limits
from ..case.errors import CaseError
from ..case.layouts import channels_last, shape_in_layout
from ..case.schema import Array, Count, Json, Positive, Schema
from ..case.tensor import Tensor, stored_as
from ..case.words import counted


def _typed_number(typed: Any) -> Any:
    """The board prints a true minus sign and ∞, so it must read them too."""
    if not isinstance(typed, str):
        return typed
    try:
        return float(typed.replace("−", "-").replace("∞", "inf"))
    except ValueError:
        raise ValueError(f"{typed[:40]!r} is not a number such as -1.5") from None


Typed = Annotated[float, BeforeValidator(_typed_number)]


class BoardEdit(Schema):
    kind: str

    def changes(self, case: Case) -> Json:
        """The keys of the case that get new values."""
        raise NotImplementedError


class PaddingEdit(BoardEdit):
    side: Count
    to: Count

    def changes(self, case: Case) -> Json:
        # The other sides stay as they are drawn, also where the runtime chose them for SAME.
        pads = list(runtimes.plan(case).pads if isinstance(case.padding, str) else case.padding)
        if self.side >= len(pads):
            raise CaseError(f"side: this case has sides 0 to {len(pads) - 1}, not {self.side}.")
        pads[self.side] = self.to
        return {"padding": pads} | _WITHOUT_REDIRECTS


class KernelEdit(BoardEdit):
    to: tuple[Positive, ...]

    def changes(self, case: Case) -> Json:
        _check_rank(self.to, case)
        changes: Json = {"kernel": self.to} | _WITHOUT_REDIRECTS
        if (case.primary_tile or 0) < prod(self.to):
            changes["primary_tile"] = None
        if case.weights:
            filters, *_, channels = case.weights.shape
            changes["weights"] = _resized(case.weights, (filters, *self.to, channels))
        return changes


class SizeEdit(BoardEdit):
    to: tuple[Positive, ...]

    def changes(self, case: Case) -> Json:
        _check_rank(self.to, case)
        shape = shape_in_layout((case.batch, *self.to, case.channels), case.layout)
        return {"input": _resized(case.input, shape)} | _WITHOUT_REDIRECTS


class CellEdit(BoardEdit):
    tensor: Literal["input", "weights"]
    index: tuple[int, ...]
    to: Typed

    def changes(self, case: Case) -> Json:
        tensor: Tensor | None = getattr(case, self.tensor)
        if tensor is None:
            raise CaseError(f"{case.op} has no {self.tensor}.")
        values = tensor.array.copy()
        cells = channels_last(values, case.layout) if self.tensor == "input" else values
        inside = (0 <= at < size for at, size in zip(self.index, cells.shape, strict=True))
        if len(self.index) != cells.ndim or not all(inside):
            raise CaseError(f"index: {list(self.index)} is no cell of {list(cells.shape)}.")
        try:
            (cells[self.index],) = stored_as(np.array([self.to]), tensor.dtype)
        except ValueError as error:
            raise CaseError(f"{error}.") from None
        return {self.tensor: tensor.replace(values=values, seed=None, fill=None)}


class ZeroBufferEdit(BoardEdit):
    to: Typed

    def changes(self, case: Case) -> Json:
        return {"zero_buffer": None if self.to == case.real_zero else self.to}


class RedirectEdit(BoardEdit):
    slot: int
    to: int

    def changes(self, case: Case) -> Json:
        """An arrow that is dragged back to its own pixel is no redirect any more."""
        # Writing the buffer refuses a slot or a pointer that it does not have.
        _pointers(case.replace(redirects=[(self.slot, self.to)]))
        others = [pair for pair in case.redirects if pair[0] != self.slot]
        own = _pointers(case.replace(redirects=None))[self.slot] == self.to
        return {"redirects": others if own else [*others, (self.slot, self.to)]}


# Another geometry has another buffer, in which the same slot would mean another tap.
_WITHOUT_REDIRECTS: Json = {"redirects": None}
_EDITS: dict[str, type[BoardEdit]] = {
    "padding": PaddingEdit,
    "kernel": KernelEdit,
    "size": SizeEdit,
    "cell": CellEdit,
    "zero_buffer": ZeroBufferEdit,
    "redirect": RedirectEdit,
}


def parse_edit(edit: object) -> BoardEdit:
    kind = edit.get("kind") if isinstance(edit, Mapping) else None
    if not isinstance(kind, str) or kind not in _EDITS:
        raise CaseError(f"An edit is a JSON object whose kind is one of {', '.join(_EDITS)}.")
    return _EDITS[kind].parse(edit)


def edited(case: Case, edit: object) -> Case:
    """The case after an edit. One that is malformed, or makes no valid case, is a `CaseError`."""
    return case.replace(**parse_edit(edit).changes(case), expect=None)


def _check_rank(size: Sequence[int], case: Case) -> None:
    if len(size) != case.rank:
        raise CaseError(f"to: must be {counted(case.rank, 'number')}, one for each axis.")


def _resized(tensor: Tensor, shape: Sequence[int]) -> Tensor:
    """A fill is made afresh. The user's own values are cropped, or repeated, along each axis."""
    if tensor.values is None:
        return tensor.replace(shape=shape)
    limits.ELEMENTS.check(prod(shape), " × ".join(map(str, shape)))
    kept = (np.arange(new) % old for new, old in zip(shape, tensor.shape, strict=True))
    return tensor.replace(shape=shape, values=tensor.values[np.ix_(*kept)])


def _pointers(case: Case) -> Array:
    if (buffer := runtimes.plan(case).buffer) is None:
        raise CaseError("This kernel has no pointer buffer, so nothing can be redirected.")
    return buffer.pointers
