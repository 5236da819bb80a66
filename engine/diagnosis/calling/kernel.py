"""A user's kernel, as something that takes a case and gives an output."""

import inspect
from collections.abc import Callable, Mapping
from difflib import get_close_matches
from typing import Any

import numpy as np

from ...case import Case
from ...case.arrays import as_array
from ...case.errors import CaseError
from ...case.schema import Array, Json, json_value
from ...case.weight_orders import OHWI, weight_order
from ...core.plan import Plan

TENSORS = ("input", "weights", "bias")
_PARAMETERS = (*Case.model_fields, "output_shape", "case")
# A kernel never sees the answer that it is held against.
_WITHHELD = {"observed", "expect", "as_if"}
_ALWAYS_SPELLED = (
    *("runtime", "layout", "stride", "dilation", "padding", "output_padding", "groups"),
    *("pad_mode", "ceil_mode", "count_padding"),
)


class Declined(Exception):
    """The kernel says that it does not cover this case."""


class KernelFailed(Exception):
    """The call went wrong, whatever its values are. If there are any, they are `output`."""

    def __init__(self, kind: str, sentence: str, output: Array | None = None) -> None:
        super().__init__(sentence)
        self.kind, self.output = kind, output


class CalledKernel:
    named: frozenset[str] = frozenset()  # the keys that it asks for one by one
    takes_all = False
    weights_layout = OHWI
    calls = 0

    def takes(self, key: str) -> bool:
        return self.takes_all or key in self.named

    def __call__(self, case: Case, plan: Plan) -> Array:
        """Raises `Declined` or `KernelFailed`. The plan gives only the geometry."""
        self.calls += 1
        output = self.compute(case, plan)
        is_dump = output.ndim == 1 and output.size == np.prod(plan.output_shape)
        return output.reshape(plan.output_shape) if is_dump else output

    def compute(self, case: Case, plan: Plan) -> Array:
        raise NotImplementedError

    def weights_of(self, case: Case) -> Array:
        """In the order in which the user keeps them."""
        assert case.weights
        order, own = (weight_order(name, case.rank) for name in (self.weights_layout, OHWI))
        return case.weights.array.transpose([own.index(axis) for axis in order.replace("1", "I")])

    def case_json(self, case: Case) -> Json:
        """The case with every tensor's values, and its weights in the user's order."""
        told = case.model_copy(update=dict.fromkeys(_WITHHELD) | {"as_if": ()})
        written = told.to_json()
        for key in TENSORS:
            if tensor := getattr(case, key):
                array = self.weights_of(case) if key == "weights" else tensor.array
                own = {"shape": list(array.shape), "dtype": tensor.dtype}
                if tensor.quantized and key != "bias":
                    own |= {"scale": json_value(tensor.scale), "zero_point": tensor.zero_point}
                is_as_written = tensor.values is not None and array is tensor.array
                own["values"] = written[key]["values"] if is_as_written else json_value(array)
                written[key] = own
        reordered = case.weights and self.weights_layout != OHWI
        return written | ({"weights_layout": self.weights_layout} if reordered else {})


class PythonKernel(CalledKernel):
    """A function whose parameters are filled by name."""

    def __init__(self, function: Callable[..., Any], case: Mapping[str, Any]) -> None:
        try:
            parameters = inspect.signature(function).parameters.values()
        except (TypeError, ValueError):
            raise CaseError(
                f"The kernel must be a function with named parameters, not {function!r:.60}."
            ) from None
        single = [
            one for one in parameters if one.kind not in (one.VAR_POSITIONAL, one.VAR_KEYWORD)
        ]
        for one in single:
            if one.name not in _PARAMETERS and one.default is one.empty:
                nearest = get_close_matches(one.name, _PARAMETERS, n=1) or ["input"]
                raise CaseError(
                    f"The kernel's parameters are filled by name, and {one.name!r} is no key of a "
                    f"case; did you mean {nearest[0]!r}?"
                )
        self._function, self._parameters = function, single
        self._takes_keywords = any(one.kind == one.VAR_KEYWORD for one in parameters)
        self.named = frozenset(one.name for one in single if one.name in _PARAMETERS)
        self.takes_all = self._takes_keywords or "case" in self.named
        if not self.takes("input"):
            raise CaseError("The kernel needs a parameter named `input` or `case`.")
        if not isinstance(case, Mapping):
            raise CaseError('The case must be a dict, such as {"op": "conv"}.')
        orders = (one for key, one in case.items() if str(key).strip().lower() == "weights_layout")
        self.weights_layout = next(orders, None) or OHWI

    def compute(self, case: Case, plan: Plan) -> Array:
        wanted = set(_PARAMETERS) - _WITHHELD if self._takes_keywords else set()
        arguments = {name: self._argument(name, case, plan) for name in sorted(wanted | self.named)}
        in_order = [
            arguments.pop(one.name, one.default)
            for one in self._parameters
            if one.kind == one.POSITIONAL_ONLY
        ]
        try:
            with np.errstate(all="ignore"):
                returned = self._function(*in_order, **arguments)
        except NotImplementedError as error:
            raise Declined(str(error)) from None
        except Exception as error:
            kind = type(error).__name__
            raise KernelFailed(kind, f"The kernel raised {kind}: {error!s:.300}") from error
        return _copy_of(returned)

    def _argument(self, name: str, case: Case, plan: Plan) -> Any:
        """Everything is a new copy, so a kernel that changes its arguments spoils nothing."""
        match name:
            case "input":
                return case.input.array.copy()
            case "weights":
                return self.weights_of(case).copy() if case.weights else None
            case "bias":
                return case.bias.array.copy() if case.bias else self._no_bias(case)
            case "kernel":
                return list(plan.kernel_size)
            case "padding":
                return list(plan.pads)
            case "output_shape":
                return plan.output_shape
            case "weights_layout":
                return self.weights_layout
            case "output" if case.input.quantized:
                return dict(zip(("scale", "zero_point"), case.output_quantization, strict=True))
            case "case":
                spelled = {key: json_value(getattr(case, key)) for key in _ALWAYS_SPELLED}
                return spelled | self.case_json(case)
        return None if name in _WITHHELD else json_value(getattr(case, name))

    def _no_bias(self, case: Case) -> Array | None:
        """Zeros, unless the kernel's own default shows that it expects None."""
        if not case.weights or any(
            p.name == "bias" and p.default is None for p in self._parameters
        ):
            return None
        return np.zeros(case.output_channels, "int32" if case.input.quantized else case.input.dtype)


def _copy_of(returned: Any) -> Array:
    """A copy, because the kernel may use the same buffer for its next output."""
    try:
        output = as_array(returned)
    except CaseError as error:
        raise KernelFailed("no tensor", f"What the kernel returned: {error}") from None
    if output.dtype.kind not in "iuf":
        raise KernelFailed("no tensor", f"The kernel returned {returned!r:.60}, not its output.")
    return output.copy()
