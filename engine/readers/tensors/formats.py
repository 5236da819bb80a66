"""Telling the forms apart, by their first bytes and by what the text holds."""

import re
import unicodedata
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from io import BytesIO
from pathlib import PurePath
from typing import Any

from ... import limits
from ...errors import CaseError
from ...observed import Observed
from ...tensor import Tensor, as_numbers
from ..files import decode, load_json
from .binary import read_npy, read_npz, read_picture, read_raw
from .brackets import read_brackets
from .declarations import bare_shape
from .dump import Dump, checked_shape
from .hexadecimal import dumped_bytes
from .indexed import read_indexed
from .numbers import check_count
from .request import Request
from .rows import read_rows

_RAW = (".bin", ".raw")
_MAY_BE_RAW = ("", ".dat", ".data", ".out", ".dump", ".f32", ".f16", ".u8", ".i8", ".s8")
_KNOWN_BY_MAGIC = (".npy", ".npz", ".png", ".jpg", ".jpeg")

_DATE = r"\d{2,4}[-/.]\d\d(?:[-/.]\d{2,4})?"
_TIME = r"\d{1,2}:\d\d:\d\d(?:[.,:]\d{3,9})*+(?:Z|[-+]\d\d:?\d\d| [AP]M)?"
_AFTER_TIME = r"(?: ->| +\d+ +\d+ [VDIWE] | +\d+ (?=\S+\]))?"  # of Arduino, logcat and glog
# Each pattern is looked for only where the text has its clue, as a large text has none of them.
_CLUTTER = [
    (clue, re.compile(pattern, re.M), replacement)
    for clue, pattern, replacement in (
        ("\r", r"\r\n?", "\n"),
        ("\x1b", r"\x1b\[[0-9;]*+[A-Za-z]", ""),
        ("```", r"^ *+```.*", ""),
        ("sep=", r"\A\"?sep=.\"?$", ""),
        (":", rf"^[ \t]*+(?:[IWEF]\d{{4}} )?\[?(?:{_DATE}[ T])?{_TIME}\]?{_AFTER_TIME}", ""),
        ("[", r"^\[ *+\d++\.\d{3,}+\] ", ""),
        (">>>", r"^>>> .*", ""),
        ("In [", r"^In \[\d+\]:.*|^Out ?\[\d+\]:", ""),
        ("/*", r"/\*(?s:.*?)(?:\*/|\Z)", " "),
        ("//", r"(?<!:)//.*", ""),
        ("\\\n", r"\\$", ""),
        ("#", r"(?<=[,\]])[ \t]++# .*", ""),
        ("(", r"\((?:\w+_t|(?:un)?signed char|char|float|int|half|__fp16)\) ?(?=[-+.\d])", ""),
        ("(", r"\b(?:np\.\w++|tensor)\(([-+.\w]++)(?:, \w+=[^(),]++)*+\)", r"\1"),
        ("nan(", r"nan\(\w*+\)", "nan"),
        ("'", r"(?<=\d)'(?=\d{3})", ""),
    )
]
_TYPOGRAPHY = str.maketrans(
    {"−": "-", "–": "-", "∞": "inf", "“": '"', "”": '"', "‘": "'", "’": "'"}
)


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
    if suffix in _KNOWN_BY_MAGIC:
        raise CaseError(f"This is not a {suffix} file, although it is named so.")
    if not _is_binary(data[:1000]):
        # A wrongly guessed letter in a title or comment does no harm.
        text = decode(data, errors="replace")
        return _read_text(text, request).but(saved=suffix in (".csv", ".tsv", ".json"))
    if suffix in _MAY_BE_RAW:
        return read_raw(data, request)
    raise CaseError(
        "This is neither text nor a .npy, .npz, PNG or JPEG file. "
        "If it holds raw values, name it .bin."
    )


def _is_binary(start: bytes) -> bool:
    """A serial console's log may have a few stray bytes."""
    strays = len(re.findall(rb"[\x00-\x08\x0e-\x1a]", start))
    return strays * 32 > len(start) and not start.startswith((BOM_UTF16_LE, BOM_UTF16_BE))


def _read_text(text: str, request: Request) -> Dump:
    if not text or text.isspace():
        raise CaseError("There is nothing to read.")
    check_count(text)
    if re.match(r'\s*+\{\s*+"[A-Za-z_]', text):
        return _read_json(load_json(text), request)
    if (data := dumped_bytes(text)) is not None:
        return read_raw(data, request)
    text = _uncluttered(text)
    return (
        bare_shape(text, request)
        or read_brackets(text, request)
        or read_indexed(text, request)
        or read_rows(text, request)
    )


def _uncluttered(text: str) -> str:
    """Without timestamps, colours, comments and casts, and in plain characters."""
    if not text.isascii():
        text = re.sub(r"(?<=\d)[\u202f\u2009](?=\d{3})", "", text)
        # Letter by letter, as normalizing can make one character into eighteen.
        plain = {ord(one): unicodedata.normalize("NFKC", one) for one in set(text)}
        text = text.translate({code: one for code, one in plain.items() if len(one) == 1})
        text = text.translate(_TYPOGRAPHY).replace("…", "...")
    for clue, pattern, replacement in _CLUTTER:
        if clue in text:
            text = pattern.sub(replacement, text)
    return text


def _read_json(fields: dict[str, Any], request: Request) -> Dump:
    """A tensor of the case format, or a case, result or other object that holds one."""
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
            values = as_numbers(keys["values"])
        except ValueError as error:
            raise CaseError(f"values: {error}") from None
        keys |= {"shape": checked_shape(values.shape), "values": values}
    if request.role == "observed" and keys.keys() & {"gaps", "partial", "decimals", "digits"}:
        return _seen(Observed.parse(keys))
    tensor = Tensor.parse(keys | {"dtype": keys.get("dtype", "float32")})
    filled = keys.keys() & {"values", "seed", "fill"}
    return Dump(
        tensor.array if filled else None,
        full_shape=None if filled else tensor.shape,
        dtype=tensor.dtype if "dtype" in keys else None,
        scale=tensor.scale if "scale" in keys else None,
        zero_point=tensor.zero_point if "zero_point" in keys else None,
        saved=True,
    )


def _seen(seen: Observed) -> Dump:
    dump = Dump(seen.values, seen.full_shape, seen.gaps, seen.partial, dtype=seen.dtype)
    dump = dump.but(decimals=seen.decimals, digits=seen.digits)
    assert seen.shape is not None
    if seen.values is None or seen.values.size < Dump(full_shape=seen.shape).count:
        return dump.but(full_shape=seen.shape, gaps=None)
    return dump.but(values=seen.values.reshape(seen.shape), partial=False)
