"""Telling the forms apart, by their first bytes and by what the text holds."""

import re
from io import BytesIO
from math import prod
from pathlib import PurePath
from typing import Any

from ...case import limits
from ...case.errors import CaseError
from ...case.observed import Observed
from ...case.tensor import Tensor, as_numbers
from ..files import decode, load_json
from .binary import read_npy, read_npz, read_picture, read_raw, read_safetensors, read_tensor_proto
from .dump import Dump, checked_shape
from .hexadecimal import dumped_bytes
from .numbers import check_count
from .prints import read_print
from .request import Request

_RAW = (".bin", ".raw")
_MAY_BE_RAW = ("", ".dat", ".data", ".out", ".dump", ".f32", ".f16", ".u8", ".i8", ".s8")
_SEEN = {"gaps", "partial", "decimals", "digits"}  # keys that only an observed tensor has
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
        return _read_json(load_json(text), request)
    if (data := dumped_bytes(text)) is not None:
        return read_raw(data, request)
    return read_print(text, request)


def _read_json(fields: Any, request: Request) -> Dump:
    """A tensor of the case format, or a case, result or other object that holds one."""
    if table := _as_table(fields, request):
        return read_print(table, request).but(saved=True)
    if not isinstance(fields, dict):
        raise CaseError("A JSON list must hold numbers, lists, or rows with the same keys.")
    keys = {key.strip().lower(): value for key, value in fields.items()}
    if "data" in keys and "values" not in keys:
        keys["values"] = keys.pop("data")
    if not keys.keys() & {"shape", "values"}:
        held = {
            key: {"values": value} if isinstance(value, list) else value
            for key, value in fields.items()
            if (isinstance(value, list) and "op" not in keys)
            or (
                isinstance(value, dict) and {k.lower() for k in value} & {"shape", "values", "data"}
            )
        }
        if not held:
            raise CaseError('A JSON tensor needs a "shape", "values", or both.')
        return _read_json(held[request.pick({key: key for key in held})], request)
    keys.pop("name", None)
    if "shape" not in keys:
        try:
            keys["values"] = as_numbers(keys["values"])
        except ValueError as error:
            raise CaseError(f"values: {error}") from None
        checked_shape(keys["values"].shape)
    if request.role == "observed" and keys.keys() & _SEEN:
        return _seen(Observed.parse(keys))
    tensor = Tensor.parse(keys | {"dtype": keys.get("dtype", "float32")})
    filled = keys.keys() & {"values", "seed", "fill"}
    dump = Dump(tensor.array) if filled else Dump.of_shape(tensor.shape)
    stated = {key: getattr(tensor, key) for key in keys.keys() & {"dtype", "scale", "zero_point"}}
    return dump.but(saved=True, **stated)


def _seen(seen: Observed) -> Dump:
    stated = {key: getattr(seen, key) for key in (*_SEEN, "dtype", "scale", "zero_point")}
    if seen.values is None:
        return Dump.of_shape(seen.shape or ()).but(**stated | {"gaps": None})
    dump = Dump(seen.values, **stated)
    if seen.shape and seen.values.size < prod(seen.shape):
        return dump.with_stated_shape(seen.shape, may_be_first=True).but(gaps=None)
    dump = dump.with_stated_shape(seen.shape, may_be_first=False) if seen.shape else dump
    return dump.but(full_shape=seen.full_shape)


def _as_table(fields: Any, request: Request) -> str | None:
    """A table as pandas writes it, by records, columns or rows, turned into CSV."""
    outer = fields if isinstance(fields, dict) else {str(n): one for n, one in enumerate(fields)}
    inner: Any = next(iter(outer.values()), None)
    if not all(isinstance(one, dict) and one.keys() == inner.keys() for one in outer.values()):
        return None
    numbered = [all(key.isdigit() for key in keys) for keys in (outer, inner or {})]
    if not inner or not any(numbered):
        return None
    by_columns = isinstance(fields, dict) and numbered[1]
    if by_columns and numbered[0]:
        question = "Are the outer keys of this JSON columns, as pandas has by default, or rows?"
        options = {"columns": "Columns", "rows": "Rows"}
        by_columns = request.choose("keys", options, None, question) == "columns"
    if by_columns:
        outer, inner = {row: {name: outer[name][row] for name in outer} for row in inner}, outer
    rows = [[index, *(cells[name] for name in inner)] for index, cells in outer.items()]
    if not all(isinstance(cell, int | float) for row in rows for cell in row[1:]):
        raise CaseError("The JSON table has a cell that is not a number.")
    return "\n".join(", ".join(map(str, row)) for row in [["", *inner], *rows])
