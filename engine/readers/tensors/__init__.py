"""Tensors as people paste and save them. The forms are listed in docs/inputs.md."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ... import runtimes
from ...case import Case
from ...case.errors import CaseError, Refused, Undefined
from ...case.layouts import channels_last, in_layout
from ...case.observed import Observed
from ...case.schema import Json
from ...case.tensor import Tensor, is_quantized
from ...case.weight_orders import OHWI, weight_order
from .dump import Dump
from .formats import read_dump
from .request import CHOICES, Ambiguous, Choices, Request, Role, Setting
from .shapes import arranged
from .stored import as_stored

__all__ = [
    "CHOICES",
    "Ambiguous",
    "Choices",
    "Reading",
    "Setting",
    "read_input",
    "read_observed",
    "read_weights",
]


class Reading(NamedTuple):
    tensor: Json  # for the case's `input`, `weights` or `observed`; `values` is an array
    layout: str  # the layout that the case needs for it
    assumed: tuple[str, ...]  # what the file did not say
    settings: Mapping[str, Setting]  # the choices that another answer would change

    def in_layout(self, layout: str) -> "Reading":
        """An input, reordered for a case that keeps its own layout."""
        shape = [self.tensor["shape"][self.layout.index(axis)] for axis in layout]
        tensor: Json = self.tensor | {"shape": shape}
        if "values" in tensor:
            tensor["values"] = in_layout(channels_last(tensor["values"], self.layout), layout)
        return self._replace(tensor=tensor, layout=layout)


def read_input(
    data: bytes | str, name: str, like: Json, layout: str, choices: Choices | None = None
) -> Reading:
    """`name` is the file's, or "" for a paste; `like` is the tensor that the case has now.

    `layout` is the case's, spelled at its rank, such as NCW. The file never decides the rank.
    """
    tensor, order, request = _read_complete("input", data, name, like, layout, choices)
    return Reading(tensor, order, tuple(request.assumed), request.settings)


def read_weights(
    data: bytes | str, name: str, like: Json, layout: str, choices: Choices | None = None
) -> Reading:
    """Weights in any framework's order, reordered as the case format has them."""
    axes = weight_order(OHWI, len(layout) - 2)
    tensor, _, request = _read_complete("weights", data, name, like, axes, choices)
    return Reading(tensor, layout, tuple(request.assumed), request.settings)


@np.errstate(all="ignore")  # users' numbers may be anything, signalling NaNs too
def read_observed(
    data: bytes | str, name: str, case: Case, choices: Choices | None = None
) -> Reading:
    """What came out, in the case's layout. It may have any shape: that is for the diagnosis."""
    slack = max(size * step for size, step in zip(case.kernel_size, case.dilation, strict=True))
    request = Request(
        "observed", case.layout, _output_shape(case), case.input.dtype, choices or {}, slack
    )
    scale, zero_point = case.output_quantization
    dump = read_dump(data, name, request)
    request.confirm_output()
    stated = dump.dtype or request.choices.get("dtype", "").strip().lower()
    dump = as_stored(dump, request, (np.array(scale), zero_point))
    dump, order = arranged(dump, request)
    if len(dump.shown) == len(order):
        dump = dump.with_axes(order, case.layout)
    elif order != case.layout and case.output_channels > 1:
        raise CaseError(
            f"Values in {order} order cannot be placed without all of them. "
            f"Set the case's layout to {order}."
        )
    elif dump.full_shape:
        dump = dump.but(full_shape=tuple(dump.shape[order.index(axis)] for axis in case.layout))
    flat = len(dump.shown) == 1
    tensor = _given(
        {key: getattr(dump, key) for key in ("gaps", "decimals", "digits", "scale", "zero_point")},
        shape=dump.full_shape if flat else dump.shown,
        dtype=dump.dtype if dump.dtype == stated else None,
        values=None if dump.shape_only else dump.values,
        full_shape=dump.full_shape if dump.gaps else None,
        partial=dump.partial or None,
    )
    Observed.parse(tensor)
    return Reading(tensor, case.layout, tuple(request.assumed), request.settings)


@np.errstate(all="ignore")
def _read_complete(
    role: Role, data: bytes | str, name: str, like: Json, axes: str, choices: Choices | None
) -> tuple[Json, str, Request]:
    kept = {key: like[key] for key in ("dtype", "scale", "zero_point") if key in like}
    own = Tensor.parse({"shape": like.get("shape") or (), **kept})
    shape = own.shape if len(own.shape) == len(axes) and 0 not in own.shape else None
    request = Request(role, axes, shape, own.dtype, choices or {})
    dump = read_dump(data, name, request)
    if dump.gaps or dump.partial:
        raise CaseError(
            f"Some values are left out, but the {role} must be complete. Print it after "
            "np.set_printoptions(threshold=sys.maxsize) or torch.set_printoptions(profile='full'), "
            "or save it as .npy."
        )
    if dump.count == 0:
        raise CaseError(f"The {role} cannot be empty.")
    dump = as_stored(dump, request, (np.array(own.scale), own.zero_point))
    dump, order = arranged(dump, request)
    if role == "weights" or order[0] != "N" or order.replace("C", "") != axes.replace("C", ""):
        dump, order = dump.with_axes(order, axes), axes

    tensor: Json = {"shape": dump.shape, "dtype": dump.dtype}
    if dump.shape_only:
        request.assume("Only a shape is given, so the values are filled in.")
        tensor |= {key: like[key] for key in ("seed", "fill") if key in like}
    else:
        tensor["values"] = dump.values
    tensor = _given(tensor | _quantization(dump, own, request))
    return _given(tensor, values=Tensor.parse(tensor).values), order, request


def _quantization(dump: Dump, own: Tensor, request: Request) -> Json:
    if not is_quantized(dump.dtype or "float32"):
        return {}
    if dump.scale is not None or dump.zero_point is not None:
        return {"scale": dump.scale, "zero_point": dump.zero_point}
    if not own.quantized:
        request.assume("No scale or zero point is given, so they are 1 and 0.")
        return {}
    # The same real range, whichever way the byte is read.
    moved = {("uint8", "int8"): -128, ("int8", "uint8"): 128}.get((own.dtype, str(dump.dtype)), 0)
    request.assume("The scale and zero point were taken from the case.")
    return {"scale": own.scale, "zero_point": own.zero_point + moved}


def _given(fields: Json, **more: object) -> Json:
    """As a case file has them: lists for tuples, and no key without a value."""
    return {
        key: list(value) if isinstance(value, tuple) else value
        for key, value in (fields | more).items()
        if value is not None
    }


def _output_shape(case: Case) -> tuple[int, ...] | None:
    for runtime in (case.runtime, runtimes.TEXTBOOK):
        with suppress(Refused, Undefined):
            shape = runtimes.plan(case, runtime).output_shape
            return None if 0 in shape else shape
    return None
