"""The case that a PyTorch convolution or pool computes for an input."""

import re
import sys
from typing import Any

import numpy as np

from ..case import Case
from ..case.arrays import as_array
from ..case.errors import CaseError
from ..case.layouts import layouts_at
from ..case.schema import Array, Json

_OPERATORS = {
    "Conv": "conv",
    "ConvTranspose": "conv_transpose",
    "MaxPool": "max_pool",
    "AvgPool": "avg_pool",
    "LPPool": "l2_pool",
    "AdaptiveMaxPool": "max_pool",
    "AdaptiveAvgPool": "avg_pool",
}
_CLASS_NAME = re.compile(rf"({'|'.join(_OPERATORS)})([123])d")


def case_of(module: Any, input: Any) -> Json:
    """A case with copies of the input and the weights, so that later training leaves it alone."""
    name = type(module).__name__
    kind, rank = _kind_of(module)
    is_float = getattr(input, "is_floating_point", lambda: True)()
    if not is_float and _OPERATORS[kind] != "max_pool":
        raise CaseError(f"A case cannot express {name} on {input.dtype}. Pass input.float().")
    values = as_array(input)
    if values.ndim not in (rank + 1, rank + 2):
        raise CaseError(
            f"{name} takes an input of {rank + 2} sizes ({layouts_at(rank)[1]}), or of {rank + 1} "
            f"without a batch, not {list(values.shape)}."
        )
    values = np.array(values, ndmin=rank + 2)
    case = {"op": _OPERATORS[kind], "runtime": "pytorch", "layout": layouts_at(rank)[1]}
    if kind.startswith("Conv"):
        options = _convolution(module)
    elif kind.startswith("Adaptive"):
        sizes = zip(_each_axis(module.output_size, rank), values.shape[2:], strict=False)
        options = {"output_size": [kept if size is None else size for size, kept in sizes]}
    else:
        options = _pool(module, rank)
    whole = case | options | {"input": values}
    Case.parse(whole)
    return whole


def _kind_of(module: Any) -> tuple[str, int]:
    """Which of PyTorch's own layers it is. A subclass counts only if it computes the same."""
    torch, own = sys.modules.get("torch"), type(module)
    for base in own.__mro__:
        named = _CLASS_NAME.fullmatch(base.__name__)
        if named and torch and base is getattr(torch.nn, base.__name__):
            for method in ("forward", "_conv_forward"):
                inherited = getattr(own, method, None) is getattr(base, method, None)
                if method in vars(module) or not inherited:
                    raise CaseError(
                        f"{own.__name__} has a {method} of its own, so it may not compute what "
                        f"{base.__name__} does. Write its case by hand."
                    )
            return named[1], int(named[2])
    layers = ", ".join(_OPERATORS)
    raise CaseError(f"{own.__name__} is none of PyTorch's {layers} layers, in 1d, 2d or 3d.")


def _each_axis(option: Any, rank: int) -> list[Any]:
    numbers = list(option) if isinstance(option, list | tuple) else [option]
    return numbers * rank if len(numbers) == 1 else numbers


def _convolution(module: Any) -> Json:
    if getattr(module, "has_uninitialized_params", bool)():
        raise CaseError(f"{type(module).__name__} has no weights yet. Call it once first.")
    # Pruning and weight_norm work the weights out before each call. The user's own hooks must not
    # run, since one of them may be the caller.
    for hook in module._forward_pre_hooks.values():
        if type(hook).__module__.startswith("torch.nn.utils"):
            hook(module, ())
    weights, order = as_array(module.weight).copy(), "OIHW"
    options: Json = {
        key: list(getattr(module, key)) for key in ("stride", "dilation", "output_padding")
    } | {"padding": module.padding if isinstance(module.padding, str) else [*module.padding] * 2}
    if module.transposed:
        weights, order = _transposed_weights(weights, module.groups)
    options |= {"pad_mode": module.padding_mode, "groups": module.groups}
    options |= {"weights": weights, "weights_layout": order}
    return options if module.bias is None else options | {"bias": as_array(module.bias).copy()}


def _transposed_weights(weights: Array, groups: int) -> tuple[Array, str]:
    """PyTorch lists all the input channels and one group's outputs. A case does the reverse."""
    if groups == 1:
        return weights, "IOHW"
    return np.concatenate([group.swapaxes(0, 1) for group in np.split(weights, groups)]), "OIHW"


def _pool(module: Any, rank: int) -> Json:
    for option, usual in (("divisor_override", None), ("norm_type", 2)):
        if (value := getattr(module, option, usual)) != usual:
            raise CaseError(f"A case cannot express {type(module).__name__}'s {option}={value}.")
    return {
        "kernel": _each_axis(module.kernel_size, rank),
        "stride": _each_axis(module.stride or module.kernel_size, rank),
        "padding": _each_axis(getattr(module, "padding", 0), rank) * 2,
        "dilation": _each_axis(getattr(module, "dilation", 1), rank),
        "ceil_mode": module.ceil_mode,
        "count_padding": getattr(module, "count_include_pad", False),
    }
