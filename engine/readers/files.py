"""From a path to bytes, to text, to JSON, each within its limit."""

import json
import sys
from collections import Counter
from os import PathLike, fstat
from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit

from ..case import limits
from ..case.errors import CaseError
from ..case.schema import Json, check_nesting


def read_file(path: str | PathLike[str], limit: limits.Limit) -> bytes:
    """A file's bytes, or those of standard input for `-`."""
    try:
        with sys.stdin.buffer if path == "-" else Path(path).open("rb") as file:
            size = fstat(file.fileno()).st_size
            limit.check(size, str(path))
            data = file.read((size or limit.most) + 1)  # a pipe has no size
    except OSError as error:
        raise CaseError(f"{path} cannot be read: {error.strerror}.") from None
    limit.check(len(data), str(path))
    return data


def decode(data: bytes | str) -> str:
    """The text of a file in UTF-8, in what its byte-order mark says, or in Windows-1252."""
    limits.TEXT_BYTES.check(len(data), "The text")
    if isinstance(data, str):
        return data.removeprefix("\ufeff")
    if not data:
        return ""
    # Latin-1 gives every byte a letter, so nothing is left to a statistical guess.
    text = UnicodeDammit(data, user_encodings=["utf-8", "windows-1252", "latin-1"]).unicode_markup
    return text or ""


def load_json(text: str) -> Any:
    limits.TEXT_BYTES.check(len(text), "The text")
    limits.TEXT_VALUES.check(text.count(","), "The JSON text")
    try:
        parts = text.count("[") + text.count("{") + text.count('"') // 2
        if parts > limits.JSON_PARTS.most:
            parts -= text.count('"nan"') + text.count('inf"')  # these are values
        limits.JSON_PARTS.check(parts, "The JSON text")
        value = json.loads(text, object_pairs_hook=_unique_keys)
    except json.JSONDecodeError as error:
        line = f"line {error.lineno}, " if "\n" in text else ""
        found = text[error.pos : error.pos + 20].partition("\n")[0]
        raise CaseError(
            f"This is not valid JSON at {line}column {error.colno}, "
            f"{f'where it says {found!r}' if found else 'where it ends'}: {error.msg}."
        ) from None
    except RecursionError:
        most, unit = limits.NESTING
        raise CaseError(f"The JSON text goes past the limit of {most} {unit}.") from None
    except CaseError:
        raise
    except ValueError:
        raise CaseError("The JSON text has a number with thousands of digits.") from None
    check_nesting(value)
    return value


def _unique_keys(pairs: list[tuple[str, Any]]) -> Json:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        ((key, _),) = Counter(key for key, _ in pairs).most_common(1)
        raise CaseError(f"The key {key[:40]!r} is given twice.")
    return fields
