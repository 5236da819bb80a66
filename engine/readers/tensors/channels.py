"""Numbers of which a layer has one for each output channel: its bias, scales and zero points."""

import numpy as np

from ...case.errors import CaseError
from ...case.schema import Array
from ...case.tensor import Tensor, is_quantized
from ...case.words import counted
from . import Reading
from .dump import Dump
from .formats import read_dump
from .request import Ambiguous, Choices, Request
from .stored import as_stored


@np.errstate(all="ignore")
def read_bias(
    data: bytes | str, name: str, filters: int, dtype: str, choices: Choices | None = None
) -> Reading:
    """`dtype` is the input's. A quantized layer takes the stored int32 values."""
    quantized = is_quantized(dtype)
    request = _request("int32" if quantized else "float32", filters, choices)
    dump = _complete(data, name, request)
    if dump.count != filters:
        raise _miscounted(dump.count, "bias value", filters)
    if quantized and not np.array_equal(dump.values, np.rint(dump.values)):
        raise CaseError(
            f"The bias of an {dtype} layer is given as its stored int32 values: each real value "
            "divided by the input's scale and the weights' scale."
        )
    if not quantized and dump.dtype == "int32":
        raise CaseError(f"This bias is int32, but the layer is {dtype}. Set its type first.")
    dump = as_stored(dump, request, (np.ones(1), 0))
    tensor = {"shape": [filters], "dtype": request.dtype, "values": dump.values.ravel()}
    settings = {key: one for key, one in request.settings.items() if key not in ("extent", "dtype")}
    return Reading(tensor | {"values": Tensor.parse(tensor).values}, "", (), settings)


def read_numbers_of(text: str) -> Array:
    """One number, or a list in any form that a tensor may have. A field has no room to ask."""
    try:
        return _complete(text, "", _request("float32")).values.ravel()
    except Ambiguous as doubt:
        advice = "Give the numbers alone, with decimal points, and with spaces between them."
        raise CaseError(f"{doubt.question} {advice}") from None


def as_scale(numbers: Array, filters: int | None = None) -> float | list[float]:
    """Only weights may have a scale for each of their `filters`."""
    if numbers.size > 1 and filters is None:
        raise CaseError(f"These are {numbers.size} numbers, but only weights have several scales.")
    if filters and numbers.size not in (1, filters):
        raise _miscounted(numbers.size, "scale", filters)
    scale = Tensor.parse({"shape": (), "scale": numbers}).scale
    return list(scale) if isinstance(scale, tuple) else scale


def as_zero_point(numbers: Array, dtype: str) -> int:
    """A converter may repeat the zero point for every channel."""
    if len(np.unique(numbers)) > 1:
        raise CaseError("These zero points differ, but all channels of a tensor share one.")
    if not float(numbers[0]).is_integer():
        raise CaseError(f"A zero point is a whole number, not {numbers[0]:g}.")
    return Tensor.parse({"shape": (), "dtype": dtype, "zero_point": int(numbers[0])}).zero_point


def _request(dtype: str, count: int | None = None, choices: Choices | None = None) -> Request:
    """A few whole numbers are values here, although they could pass for a shape."""
    shape = None if count is None else (1, 1, 1, count)
    return Request("channels", "NHWC", shape, dtype, {**(choices or {}), "extent": "whole"})


def _complete(data: bytes | str, name: str, request: Request) -> Dump:
    dump = read_dump(data, name, request)
    if dump.gaps or dump.partial or dump.shape_only or not dump.count:
        raise CaseError("Some values are left out, but all of them are needed.")
    return dump


def _miscounted(count: int, noun: str, filters: int) -> CaseError:
    return CaseError(
        f"Found {counted(count, noun)}, but the layer has {counted(filters, 'filter')}. "
        "Give one for each filter, or change the number of filters."
    )
