"""Telling the forms apart, by their first bytes and by what the text holds."""

import re
from io import BytesIO
from pathlib import PurePath

from ...case import limits
from ...case.errors import CaseError
from ..files import decode, load_json
from .binary import read_npy, read_npz, read_picture, read_raw, read_safetensors, read_tensor_proto
from .dump import Dump
from .hexadecimal import dumped_bytes
from .json_tensors import read_json
from .numbers import check_count
from .prints import read_print
from .request import Request

_RAW = (".bin", ".raw")
_MAY_BE_RAW = ("", ".dat", ".data", ".out", ".dump", ".f32", ".f16", ".u8", ".i8", ".s8")
_KNOWN_BY_MAGIC = (".npy", ".npz", ".png", ".jpg", ".jpeg")


def read_dump(data: bytes | str, name: str, request: Request) -> Dump:
    if isinstance(data, str):
        return _read_text(decode(data), request)
    limits.TENSOR_BYTES.check(len(data), "The file")
    suffix = PurePath(name).suffix.lower()
    if not data:
        raise CaseError("The file is empty.")
    if data.startswith(b"\x93NUMPY"):
        return read_npy(BytesIO(data))
    if suffix in _RAW:
        return read_raw(data, request)
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return read_npz(data, request)
    if data.startswith((b"\x89PNG", b"\xff\xd8\xff")):
        return read_picture(data, request)
    if suffix == ".safetensors" or data[5:10] == b'\0\0\0{"':
        return read_safetensors(data, request)
    if suffix in (".pb", ".tensorproto"):
        return read_tensor_proto(data)
    if suffix in _KNOWN_BY_MAGIC:
        raise CaseError(f"This is not a {suffix} file, although it is named so.")
    if _is_text(decode(data[:1000])):
        return _read_text(decode(data), request).but(saved=suffix in (".csv", ".tsv", ".json"))
    # Digits that each have a zero byte beside them are wide characters, and no raw values.
    if suffix in _MAY_BE_RAW and not re.match(
        rb"(?=.*\d\0[\s,;.])\0?(?:[\t-~]\0)++.?$", data[:999], re.S
    ):
        return read_raw(data, request, surely_raw=False)
    raise CaseError(
        "This is neither text nor a .npy, .npz, safetensors, .pb, PNG or JPEG file. If it holds "
        "raw values, name it .bin; if it is text, save it as UTF-8."
    )


def _is_text(start: str) -> bool:
    """A serial console's log may have a few stray bytes."""
    return len(re.findall(r"[\x00-\x08\x0e-\x1a]", start)) * 32 <= len(start)


def _read_text(text: str, request: Request) -> Dump:
    if not text or text.isspace():
        raise CaseError("There is nothing to read.")
    check_count(text)
    if re.match(r'[\s\[]*+\{\s*+"[^"\n]*+"\s*+:', text):
        return read_json(load_json(text), request)
    if (data := dumped_bytes(text)) is not None:
        return read_raw(data, request)
    return read_print(text, request)
