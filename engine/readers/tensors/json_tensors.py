"""Tensors in JSON: in the case format, inside another object, or as a table that pandas wrote."""

from math import prod
from typing import Any

from ...case.errors import CaseError
from ...case.observed import Observed
from ...case.tensor import Tensor, as_numbers
from .dump import Dump, checked_shape
from .prints import read_print
from .request import Request

_SEEN = {"gaps", "partial", "decimals", "digits"}  # keys that only an observed tensor has


def read_json(fields: Any, request: Request) -> Dump:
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
        return read_json(held[request.pick({key: key for key in held})], request)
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
