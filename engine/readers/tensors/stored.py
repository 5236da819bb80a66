"""From the numbers that were shown to the values that are stored, in the case's type."""

import numpy as np

from ...case.errors import CaseError
from ...case.schema import Array
from ...case.tensor import BYTE_TYPES, DTYPES, is_quantized, stored_range
from .dump import Dump
from .request import Request


def as_stored(dump: Dump, request: Request, quantization: tuple[Array, int]) -> Dump:
    """The dump with its `dtype` settled, and with values that mean what that type stores."""
    if "dtype" in request.settings:  # It has already said what raw bytes hold.
        dtype = dump.dtype if dump.dtype in DTYPES else request.dtype
    else:
        likely = None if "dtype" in request.choices else _dtype(dump, request)
        dtype = request.choose("dtype", {name: name for name in DTYPES}, likely)
    if dump.shape_only:
        return dump.but(dtype=dtype)
    values = dump.values
    if dump.origin == "picture":
        shift = 128 if dtype == "int8" else 0
        request.assume(f"Pixels became {dtype} values from {-shift} to {255 - shift}.")
        return dump.but(values=values.astype(np.int16) - shift, dtype=dtype)
    if _are_bytes_of(dump, dtype, request):
        request.assume(f"The bytes were joined into little-endian {dtype} values.")
        joined = values.astype(np.uint8).ravel().view(np.dtype(dtype).newbyteorder("<"))
        return Dump(joined, dtype=dtype)
    if not is_quantized(dtype):
        return _floats(dump, dtype, request) if dump.hexadecimal else dump.but(dtype=dtype)
    if not _whole(values):
        values = _quantized(dump, dtype, request, *quantization)
    elif not _within(values, *stored_range(dtype)):
        values = _with_sign_mended(values, dtype, request)
    return dump.but(values=values, dtype=dtype, decimals=None, digits=None)


def _dtype(dump: Dump, request: Request) -> str:
    values, stated, own = dump.values, dump.dtype, request.dtype
    if dump.shape_only:
        return stated if stated in DTYPES else own
    if stated == own or dump.origin == "picture":
        return own
    if request.role == "observed":
        floats = stated in DTYPES and not is_quantized(stated) and not is_quantized(own)
        return stated if stated in DTYPES and (floats or dump.scale is not None) else own
    if stated in DTYPES and dump.scale is not None:
        return stated
    if stated in BYTE_TYPES and own in BYTE_TYPES and not _within(values, 0, 127):
        question = f"The values are {stated}, but the case is {own}. Which holds?"
        options = {own: f"{own}, with the same bytes", stated: f"{stated}, as they are"}
        return request.choose("dtype", options, None, question)
    if is_quantized(own) and not _whole(values):
        question = f"The case is {own}, but these are not whole numbers. What should they become?"
        options = {"float32": "float32, as they are", own: f"{own}, by the case's scale"}
        return request.choose("dtype", options, None, question)
    keeps_its_type = stated in DTYPES and stated != "int32" and not is_quantized(own)
    if stated and keeps_its_type and not _are_bytes_of(dump, own, request):
        return stated
    reason = f"The {stated} values were converted" if stated else "No type is given, so it was set"
    request.assume(f"{reason} to the case's {own}.")
    return own


def _whole(values: Array) -> bool:
    return bool(np.all(np.isfinite(values) & (values == np.rint(values))))


def _within(values: Array, low: float, high: float) -> bool:
    return values.size == 0 or low <= float(values.min()) <= float(values.max()) <= high


def _are_bytes_of(dump: Dump, dtype: str, request: Request) -> bool:
    """As `xxd -i` writes a float tensor."""
    size = np.dtype(dtype).itemsize
    return (
        dump.hexadecimal
        and size > 1
        and dump.count == size * (request.count or -1)
        and _whole(dump.values)
        and _within(dump.values, 0, 255)
    )


def _floats(dump: Dump, dtype: str, request: Request) -> Dump:
    """Hex is how a float is printed exactly where printf has no %f."""
    bits, values = 8 * np.dtype(dtype).itemsize, dump.values
    are_small = _within(values, 0, 2 ** (bits // 2) - 1)
    if are_small or not _within(values, 0, 2**bits - 1) or not _whole(values):
        return dump.but(dtype=dtype)
    request.assume(f"The hex numbers were read as the bits of {dtype} values.")
    return dump.but(values=dump.values.astype(f"uint{bits}").view(dtype), dtype=dtype)


def _with_sign_mended(values: Array, dtype: str, request: Request) -> Array:
    """The same bits, where they were printed with the other signedness."""
    low, high = stored_range(dtype)
    wide = values.astype(np.float64)
    if low == 0 and _within(wide, -128, 127):
        request.assume("Negative values were read as uint8 printed as signed: -1 is 255.")
        return wide % 256
    for bits in (8, 16, 32):
        signed = np.where(wide >= 2 ** (bits - 1), wide - 2**bits, wide)
        if low < 0 and _within(wide, 0, 2**bits - 1) and _within(signed, low, high):
            request.assume(
                f"Large values were read as {dtype} printed as unsigned: {2**bits - 1} is -1."
            )
            return signed
    return values


def _quantized(dump: Dump, dtype: str, request: Request, scale: Array, zero_point: int) -> Array:
    if scale.size > 1:
        raise CaseError("Real weights cannot be quantized with scales per channel here.")
    steps = dump.values.astype(np.float64) / scale.item()
    # A kernel's dequantized output lies on the grid, up to the digits printed.
    slack = 0.01 + (0 if dump.decimals is None else 0.5 * 10.0**-dump.decimals / scale.item())
    on_grid = (
        np.abs(steps - np.rint(steps)) <= slack if slack < 0.5 else np.zeros(steps.shape, bool)
    )
    usable = np.isfinite(steps) & (on_grid | (request.role != "observed"))
    if not usable.all():
        raise CaseError(
            f"The case is {dtype}, but {dump.values[~usable][0]:g} is neither a stored integer "
            f"nor clearly a multiple of the scale, {scale.item():g}. Give the stored integers."
        )
    request.assume(
        f"The real values were quantized with the case's scale {scale.item():g} "
        f"and zero point {zero_point}."
    )
    stored = np.rint(steps) + zero_point
    return stored if request.role == "observed" else np.clip(stored, *stored_range(dtype))
