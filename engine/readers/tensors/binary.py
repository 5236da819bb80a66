"""Saved tensors: arrays, archives, raw bytes and pictures. Sizes are checked before they expand."""

import re
import warnings
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from math import prod
from tokenize import TokenError
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from ...case import limits
from ...case.errors import CaseError
from ...case.schema import Array
from ...case.tensor import DTYPES
from ...case.words import size_text
from .dump import Dump, checked_shape
from .request import Request, shortened

_LONGEST_HEADER = 2**14
_RAW_TYPES = (*DTYPES, "float64")
_PNG_DEPTH = 24  # the byte that gives the bits in a sample
_SAFETENSORS_TYPES = {"F": "float", "BF": "bfloat", "I": "int", "U": "uint"}
_ZIP_ENTRY = b"PK\x01\x02"


@contextmanager
def _or_else(message: str, *errors: type[Exception]) -> Iterator[None]:
    """Turn what a library raises for a damaged file into one message, and keep it quiet."""
    errors += (ValueError, TypeError, LookupError, SyntaxError, RuntimeError)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except CaseError:
        raise
    except errors:
        raise CaseError(message) from None


def read_npy(file: IO[bytes]) -> Dump:
    head = BytesIO(file.read(_LONGEST_HEADER))
    shape, fortran_order, dtype = _npy_header(head)
    size = prod(checked_shape(shape)) * dtype.itemsize
    limits.TENSOR_BYTES.check(size, "The array")
    file.seek(head.tell())
    data = file.read(size)
    if len(data) < size:
        raise CaseError(
            f"The .npy file is cut short: {size_text(shape)} {dtype.name} values take "
            f"{size:,} bytes, but it holds {len(data):,}."
        )
    values = np.frombuffer(data, dtype).reshape(shape, order="F" if fortran_order else "C")
    return Dump(values.astype(dtype.newbyteorder("="), copy=False), dtype=dtype.name, saved=True)


def _npy_header(file: IO[bytes]) -> tuple[tuple[int, ...], bool, np.dtype]:
    with _or_else("The .npy file has a damaged header.", TokenError, MemoryError):
        first_version = npy.read_magic(file) == (1, 0)
        read = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        shape, fortran_order, dtype = read(file)
    if dtype.kind not in "biuf":
        kind = "Python objects, which are never unpickled" if dtype.hasobject else dtype.name
        raise CaseError(f"The .npy file holds {kind}; save an array of plain numbers.")
    return tuple(map(int, shape)), fortran_order, dtype


def read_npz(data: bytes, request: Request) -> Dump:
    limits.ARRAYS.check(data.count(_ZIP_ENTRY), "The archive")
    errors = BadZipFile, zlib.error, EOFError, OverflowError
    with _or_else("The .npz file is damaged or cut short.", *errors), ZipFile(BytesIO(data)) as npz:
        names = [name.removesuffix(".npy") for name in npz.namelist() if name.endswith(".npy")]
        if not names:
            raise CaseError(
                "This archive holds no .npy array. Save a PyTorch tensor with "
                "np.save(path, x.detach().numpy()), and a spreadsheet as CSV."
            )
        name = request.pick({name: name for name in names})
        # Other methods expand a whole block at once, however little is asked for.
        if npz.getinfo(f"{name}.npy").compress_type not in (ZIP_STORED, ZIP_DEFLATED):
            raise CaseError(f"{shortened(name)} is not compressed as np.savez does it.")
        with npz.open(f"{name}.npy") as file:
            return read_npy(file)


def read_safetensors(data: bytes, request: Request) -> Dump:
    from safetensors import SafetensorError, deserialize

    try:
        tensors = dict(deserialize(data))  # type: ignore[no-untyped-call]
    except SafetensorError as error:
        raise CaseError(f"The safetensors file is damaged or cut short: {error}.") from None
    if not tensors:
        raise CaseError("The safetensors file holds no tensor.")
    labels = {name: f"{name}: {size_text(tensors[name]['shape'])}" for name in sorted(tensors)}
    tensor = tensors[request.pick(labels)]
    kind = re.fullmatch(r"(F|BF|I|U)(8|16|32|64)", tensor["dtype"])
    if not kind:
        raise CaseError(f"The tensor holds {tensor['dtype']}; save it as float32.")
    shape = checked_shape(tuple(tensor["shape"]))
    import ml_dtypes  # noqa: F401 (it teaches NumPy bfloat16)

    values = np.frombuffer(tensor["data"], _SAFETENSORS_TYPES[kind[1]] + kind[2])
    return _saved(values.reshape(shape))


def read_tensor_proto(data: bytes) -> Dump:
    from google.protobuf.message import DecodeError
    from onnx import TensorProto, numpy_helper

    with _or_else("This is not an ONNX TensorProto, or it is damaged.", DecodeError):
        tensor = TensorProto.FromString(data)
        if tensor.data_location == TensorProto.EXTERNAL:
            raise CaseError("The tensor keeps its values in another file. Save it with them.")
        checked_shape(tuple(tensor.dims))
        return _saved(numpy_helper.to_array(tensor))


def _saved(values: Array) -> Dump:
    name = values.dtype.name
    if name == "bfloat16":  # Its 8 bits are sure of two digits only.
        return Dump(values.astype(np.float32), dtype=name, digits=2, saved=True)
    if not re.fullmatch(r"bool|(?:u?int|float)(?:8|16|32|64)", name):
        raise CaseError(f"The tensor holds {name}; save it as float32.")
    return Dump(values, dtype=name, saved=True)


def read_raw(data: bytes, request: Request, surely_raw: bool = True) -> Dump:
    counts = {
        dtype: len(data) // np.dtype(dtype).itemsize
        for dtype in _RAW_TYPES
        if len(data) % np.dtype(dtype).itemsize == 0
    }
    fitting = [dtype for dtype, count in counts.items() if count == request.count]
    likely = request.dtype if request.dtype in (fitting or (counts if surely_raw else ())) else None
    dtype = request.choose(
        "dtype",
        {
            dtype: f"{counts[dtype]:,} {dtype} values"
            for dtype in sorted(counts, key=lambda dtype: dtype not in fitting)
        },
        likely,
        f"{len(data):,} bytes are not the size of the case's {request.dtype} tensor. "
        "What do they hold?",
    )
    request.assume(f"Raw bytes have no type, so they were read as little-endian {dtype}.")
    limits.ELEMENTS.check(counts[dtype], f"The file, as {dtype},")
    values = np.frombuffer(data, np.dtype(dtype).newbyteorder("<"))
    return Dump(values.astype(dtype, copy=False), dtype=dtype, saved=True)


def read_picture(data: bytes, request: Request) -> Dump:
    from PIL import Image, ImageOps  # only pictures wait for this import

    with _or_else("The picture is damaged or cut short.", OSError):
        try:
            picture = Image.open(BytesIO(data), formats=("PNG", "JPEG"))
        except Image.DecompressionBombError:
            most, unit = limits.ELEMENTS
            raise CaseError(f"The picture is far past the limit of {most:,} {unit}.") from None
        if picture.format == "PNG" and data[_PNG_DEPTH] == 16:
            raise CaseError("A 16-bit PNG would lose half of its bits. Save its pixels as .npy.")
        grey = Image.getmodebase(picture.mode) == "L"
        checked_shape((picture.height, picture.width, 1 if grey else 3))
        if picture.has_transparency_data:
            request.assume("The picture's transparency was left out.")
        pixels = np.asarray(ImageOps.exif_transpose(picture).convert("L" if grey else "RGB"))
    return Dump(pixels.reshape(*pixels.shape[:2], -1), origin="picture", saved=True)
