"""What a Python caller puts into a case, as plain numbers and NumPy arrays.

No framework is imported here. Their tensors are known by what they can do.
"""

from collections.abc import Mapping
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import limits
from .errors import CaseError

CONTAINERS = (list, tuple, Mapping)
PLAIN_TYPES = {int, float, str, bool, type(None)}


def is_array_like(value: Any) -> bool:
    return hasattr(value, "__array__") and not isinstance(value, np.generic | type)


def as_array(value: Any) -> NDArray[Any]:
    """A tensor of NumPy, PyTorch, JAX or TensorFlow, or a nested list, as an ordinary array.

    A float type that NumPy lacks, such as bfloat16, becomes float32, which holds it exactly.
    """
    limits.ELEMENTS.check(prod(size or 0 for size in getattr(value, "shape", ())), "The tensor")
    if np.ma.is_masked(value):
        raise CaseError(
            "has masked cells, which hold no value. Say what stands in them with .filled(value)."
        )
    try:
        array = np.asarray(_off_the_graph(value) if hasattr(value, "detach") else value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise CaseError(f"this {type(value).__name__} gives no values: {error!s:.200}") from None
    is_foreign_float = "float" in array.dtype.name and not np.issubdtype(array.dtype, np.floating)
    return array.astype(np.float32) if is_foreign_float else array


def _off_the_graph(tensor: Any) -> Any:
    """PyTorch hands a tensor to NumPy only without gradients, on the CPU, in one of its types."""
    tensor = tensor.detach().cpu()
    if tensor.is_quantized:
        raise TypeError("it is quantized. Give its int_repr() as values, with scale and zero_point")
    is_narrow_float = tensor.is_floating_point() and tensor.element_size() < 4
    return tensor.float() if is_narrow_float and str(tensor.dtype) != "torch.float16" else tensor


def plain(value: Any, place: tuple[str, ...] = (), done: dict[int, Any] | None = None) -> Any:
    """A part of a case with Python's scalars in place of NumPy's, and with only ordinary arrays."""
    if type(value) in PLAIN_TYPES:
        return value
    if is_array_like(value):
        try:
            array = as_array(value)
        except CaseError as error:
            raise CaseError(f"{'.'.join(place) or 'The case'}: {error}") from None
        return array if array.ndim or place[-1:] == ("values",) else python_scalar(array[()])
    if not isinstance(value, CONTAINERS):
        return python_scalar(value)
    done = {} if done is None else done
    if id(value) not in done:  # a list can hold one row many times, and so must its copy
        copy: Any = value
        if isinstance(value, Mapping):
            copy = {python_scalar(k): plain(v, (*place, str(k)), done) for k, v in value.items()}
        elif not set(map(type, value)) <= PLAIN_TYPES:
            items = [plain(item, place, done) for item in value]
            copy = items if isinstance(value, list) else tuple(items)
        done[id(value)] = value, copy  # holding the original keeps its id from being used again
    return done[id(value)][1]


def python_scalar(value: Any) -> Any:
    if isinstance(value, np.floating):
        return float(value)  # `item` would leave a long double as it is
    return value.item() if isinstance(value, np.generic) else value
