"""Saved tensors: .npy, .npz, raw bytes and pictures. Sizes are checked before anything expands."""

import warnings
import zlib
from io import BytesIO
from math import prod
from tokenize import TokenError
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

import numpy as np
from numpy.lib import format as npy

from ... import limits
from ...errors import CaseError
from ...tensor import DTYPES
from ...words import size_text
from .dump import Dump, checked_shape
from .request import Request, shortened

_LONGEST_HEADER = 2**14
_ZIP_ENTRY = b"PK\x01\x02"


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
    try:
        first_version = npy.read_magic(file) == (1, 0)
        read = npy.read_array_header_1_0 if first_version else npy.read_array_header_2_0
        with warnings.catch_warnings(action="ignore"):
            shape, fortran_order, dtype = read(file)
    except (
        ValueError,
        TypeError,
        LookupError,
        SyntaxError,
        TokenError,
        RecursionError,
        MemoryError,
    ):
        raise CaseError("The .npy file has a damaged header.") from None
    if dtype.kind not in "biuf":
        kind = "Python objects, which are never unpickled" if dtype.hasobject else dtype.name
        raise CaseError(f"The .npy file holds {kind}; save an array of plain numbers.")
    return tuple(map(int, shape)), fortran_order, dtype


def read_npz(data: bytes, request: Request) -> Dump:
    if data.count(_ZIP_ENTRY) > limits.ARRAYS.most:
        limits.ARRAYS.check(data.count(_ZIP_ENTRY), "The archive")
    try:
        with ZipFile(BytesIO(data)) as archive:
            members = {
                member.filename.removesuffix(".npy"): member
                for member in archive.infolist()
                if member.filename.endswith(".npy")
            }
            if not members:
                raise CaseError(
                    "This archive holds no .npy array. Save a PyTorch tensor with "
                    "np.save(path, x.detach().numpy()), and a spreadsheet as CSV."
                )
            name = request.pick({name: name for name in members})
            # Other methods expand a whole block at once, however little is asked for.
            if members[name].compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise CaseError(f"{shortened(name)} is not compressed as np.savez does it.")
            with archive.open(members[name]) as file:
                return read_npy(file)
    except CaseError:
        raise
    except (BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError):
        raise CaseError("The .npz file is damaged or cut short.") from None


def read_raw(data: bytes, request: Request) -> Dump:
    dtype = request.answer("dtype", DTYPES) or _raw_dtype(len(data), request)
    count, spare = divmod(len(data), np.dtype(dtype).itemsize)
    if spare:
        raise CaseError(f"{len(data):,} bytes are not a whole number of {dtype} values.")
    limits.ELEMENTS.check(count, f"The file, as {dtype},")
    values = np.frombuffer(data, np.dtype(dtype).newbyteorder("<"))
    return Dump(values.astype(dtype, copy=False), dtype=dtype, saved=True)


def _raw_dtype(size: int, request: Request) -> str:
    counts = {
        dtype: size // np.dtype(dtype).itemsize
        for dtype in DTYPES
        if size % np.dtype(dtype).itemsize == 0
    }
    fitting = [dtype for dtype, count in counts.items() if count == request.count]
    if request.dtype in (fitting or counts):
        order = "little-endian " if np.dtype(request.dtype).itemsize > 1 else ""
        request.assume(
            f"Raw bytes have no type, so they were read as the case's {order}{request.dtype}."
        )
        return request.dtype
    offered = [dtype for dtype in counts if not fitting or dtype in (*fitting, request.dtype)]
    return request.ask(
        "dtype",
        f"{size:,} bytes are not the size of the case's {request.dtype} tensor. What do they hold?",
        {dtype: f"{counts[dtype]:,} {dtype} values" for dtype in offered},
    )


def read_picture(data: bytes, request: Request) -> Dump:
    from PIL import Image, ImageOps  # only pictures wait for this import

    try:
        with warnings.catch_warnings(action="ignore"):  # Pillow's own size limit is above ours
            picture = Image.open(BytesIO(data), formats=("PNG", "JPEG"))
            grey = Image.getmodebase(picture.mode) == "L"
            checked_shape((picture.height, picture.width, 1 if grey else 3))
            if picture.has_transparency_data:
                request.assume("The picture's transparency was left out.")
            upright = ImageOps.exif_transpose(picture)
            if picture.mode == "I;16":
                pixels = (np.asarray(upright) >> 8).astype(np.uint8)
                request.assume("Of each 16-bit pixel, the upper 8 bits were kept.")
            else:
                pixels = np.asarray(upright.convert("L" if grey else "RGB"))
    except CaseError:
        raise
    except Image.DecompressionBombError:
        most, unit = limits.ELEMENTS
        raise CaseError(f"The picture is far past the limit of {most:,} {unit}.") from None
    except (OSError, ValueError, SyntaxError, TypeError):
        raise CaseError("The picture is damaged or cut short.") from None
    return Dump(pixels.reshape(*pixels.shape[:2], -1), origin="picture", saved=True)
