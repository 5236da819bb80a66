"""The partial case that a check is given. It lacks too much to be parsed as a case."""

from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from ..case.arrays import plain
from ..case.errors import CaseError
from ..case.layouts import RANKS, layouts_at
from ..case.schema import Json, Schema, check_nesting
from ..case.tensor import Quantization, Tensor
from ..diagnosis.calling.kernel import TENSORS

PER_AXIS = ("kernel", "stride", "dilation", "output_padding", "output_size")
_Part = TypeVar("_Part", bound=Schema)


def normalized(partial: Mapping[str, Any]) -> Json:
    """With keys in lower case, and with a dict that has a shape in place of each array."""
    check_nesting(partial)
    given = _lowered(plain(partial))
    if "dtype" in given:
        raise CaseError('A type belongs to the input: write {"input": {"dtype": "int8"}}.')
    for key in (*TENSORS, "output"):
        tensor = given.get(key)
        if tensor is None:
            continue
        tensor = {"values": tensor} if isinstance(tensor, np.ndarray) else tensor
        if not isinstance(tensor, Mapping):
            raise CaseError(f"{key}: must be a JSON object")
        given[key] = tensor = {k: one for k, one in _lowered(tensor).items() if one is not None}
        if key == "output":
            _checked(key, Quantization, tensor)
        elif not tensor.keys() & {"shape", "values"}:
            _checked(key, Tensor, tensor | {"shape": []})
        else:
            whole = _checked(key, Tensor, tensor)
            is_array = isinstance(tensor.get("values"), np.ndarray)
            tensor |= {"shape": whole.shape, **({"dtype": whole.dtype} if is_array else {})}
    return given | {"observed": None, "as_if": None}


def _checked(key: str, schema: type[_Part], given: Json) -> _Part:
    try:
        return schema.parse(given)
    except CaseError as error:
        raise CaseError(f"{key}.{error}") from None


def _lowered(given: Mapping[Any, Any]) -> Json:
    return {str(key).strip().lower(): value for key, value in given.items()}


def rank_of(given: Json) -> int:
    """That of the first thing which shows one. NHWC, and two pads, serve at several ranks."""
    shapes = ((given.get(key) or {}).get("shape") for key in ("input", "weights"))
    shown = [len(shape) - 2 for shape in shapes if shape is not None]
    shown += [
        rank for rank in (1, 3) if str(given.get("layout")).strip().upper() in layouts_at(rank)
    ]
    counts = {
        key: len(one) for key, one in given.items() if isinstance(one, list | tuple | np.ndarray)
    }
    shown += [counts[key] for key in PER_AXIS if key in counts]
    shown.append({1: 1, 3: 3, 6: 3}.get(counts.get("padding", 0), 2))
    if shown[0] not in RANKS:
        raise CaseError(f"A case has 1, 2 or 3 spatial axes, not {shown[0]}.")
    return shown[0]
