"""A case without its values. A program that runs one layer on many arrays repeats the outline."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

# Whether a case with only these keys is valid never depends on the values in its float arrays.
TENSOR_KEYS = frozenset({"input", "weights", "bias"})
_WORD_KEYS = frozenset({"op", "runtime", "layout", "pad_mode", "ceil_mode", "count_padding"})
_NUMBER_KEYS = frozenset(
    {"kernel", "output_size", "stride", "dilation", "padding", "output_padding", "groups"}
)
_OPTION_KEYS = _WORD_KEYS | _NUMBER_KEYS
_FLOATS = {np.dtype(name): name for name in ("float32", "float16")}


class TensorOutline(NamedTuple):
    shape: tuple[int, ...]
    dtype: str


def outline_of(given: Any) -> dict[str, Hashable] | None:
    """The outline of a case that holds only float arrays and plain options. Others have none."""
    if type(given) is not dict:
        return None
    outline: dict[str, Hashable] = {}
    for key, value in given.items():
        kind = type(value)
        if key in TENSOR_KEYS and kind is np.ndarray and value.dtype in _FLOATS:
            outline[key] = TensorOutline(value.shape, _FLOATS[value.dtype])
        elif key in _OPTION_KEYS and kind in (int, str, bool):
            outline[key] = value
        elif key in _NUMBER_KEYS and kind in (list, tuple) and set(map(type, value)) == {int}:
            outline[key] = tuple(value)
        else:
            return None
    return outline
