"""The operators that work cell by cell, under the names that ONNX and TFLite give them."""

from collections.abc import Callable, Mapping
from math import erf, inf, pi
from typing import Any

import numpy as np

from ...case.schema import Array
from ..values import NotUnderstood
from .curves import Bend, CurveStage, Cutoff, Linear

Options = Mapping[str, Any]

_erf = np.vectorize(erf, otypes=[float])


def _sigmoid(x: Array) -> Array:
    return 1 / (1 + np.exp(-x))


def leaky(x: Array, slope: Array | float) -> Array:
    return np.where(x < 0, x * slope, x)


def _elu(x: Array, alpha: float, gain: float = 1) -> Array:
    return gain * np.where(x < 0, alpha * np.expm1(x), x)


def _gelu(x: Array) -> Array:
    return x * (1 + _erf(x / 2**0.5)) / 2


def _tanh_gelu(x: Array) -> Array:
    return x * (1 + np.tanh((2 / pi) ** 0.5 * (x + 0.044715 * x**3))) / 2


def _swish(x: Array, alpha: float) -> Array:
    return x * _sigmoid(alpha * x)


# Each function, and its options with their defaults. Names are in lower case without underscores.
_BENDS: dict[str, tuple[Callable[..., Array], dict[str, float]]] = {
    "abs": (np.abs, {}),
    "ceil": (np.ceil, {}),
    "cos": (np.cos, {}),
    "elu": (_elu, {"alpha": 1}),
    "erf": (_erf, {}),
    "exp": (np.exp, {}),
    "floor": (np.floor, {}),
    "gelu": (_gelu, {}),
    "hardswish": (lambda x: x * np.clip(x / 6 + 0.5, 0, 1), {}),
    "leakyrelu": (leaky, {"alpha": 0.01}),
    "log": (np.log, {}),
    "logistic": (_sigmoid, {}),
    "mish": (lambda x: x * np.tanh(np.logaddexp(0, x)), {}),
    "quickgelu": (_swish, {"alpha": 1.702}),
    "reciprocal": (np.reciprocal, {}),
    "round": (np.rint, {}),
    "rsqrt": (lambda x: x**-0.5, {}),
    "selu": (_elu, {"alpha": 1.6732632, "gamma": 1.050701}),
    "sigmoid": (_sigmoid, {}),
    "sign": (np.sign, {}),
    "sin": (np.sin, {}),
    "softplus": (lambda x: np.logaddexp(0, x), {}),
    "softsign": (lambda x: x / (1 + np.abs(x)), {}),
    "sqrt": (np.sqrt, {}),
    "square": (np.square, {}),
    "swish": (_swish, {"alpha": 1}),
    "tanh": (np.tanh, {}),
}
_CUTOFFS = {"relu": (0, inf), "relu6": (0, 6), "relun1to1": (-1, 1), "relu0to1": (0, 1)}
_FUSED_IN_TFLITE = ("", "RELU", "RELU_N1_TO_1", "RELU6", "TANH")

JOINS: dict[str, Callable[[Array, Array], Array]] = {
    "add": np.add,
    "addn": np.add,
    "div": np.divide,
    "max": np.maximum,
    "maximum": np.maximum,
    "min": np.minimum,
    "minimum": np.minimum,
    "mul": np.multiply,
    "pow": np.power,
    "prelu": leaky,
    "squareddifference": lambda a, b: (a - b) ** 2,
    "sub": np.subtract,
}


def plain_name(op: str) -> str:
    return op.removeprefix("QLinear").replace("_", "").lower()


def stages_of(op: str, options: Options) -> list[CurveStage] | None:
    """What a function of one number does, or None if that operator is none."""
    name, given = plain_name(op), {key.lower(): value for key, value in options.items()}
    if name in _CUTOFFS:
        return [Cutoff(*_CUTOFFS[name])]
    if name == "neg":
        return [Linear(-1)]
    if name == "hardsigmoid":
        return [Linear(given.get("alpha", 0.2), given.get("beta", 0.5)), Cutoff(0, 1)]
    if name == "gelu" and given.get("approximate") in (True, b"tanh"):
        return [Bend(f"{op} by tanh", _tanh_gelu)]
    if name not in _BENDS:
        return None
    function, defaults = _BENDS[name]
    parameters = tuple(float(given.get(key, usual)) for key, usual in defaults.items())
    return [Bend(op, function, parameters)]


def fused_stages(options: Options) -> list[CurveStage]:
    """The activation that TFLite, or ONNX Runtime's optimizer, has made part of a node."""
    if code := options.get("FusedActivationFunction"):
        name, given = _FUSED_IN_TFLITE[code], {}
    elif name := options.get("activation", b"").decode():
        parameters = options.get("activation_params", ())
        if name == "Clip":
            return [Cutoff(*parameters)]
        given = dict(zip(("alpha", "beta"), parameters, strict=False))
        given |= {
            key.removeprefix("activation_"): value
            for key, value in options.items()
            if key.startswith("activation_")
        }
    else:
        return []
    if (stages := stages_of(name, given)) is None:
        raise NotUnderstood("its fused activation is not known")
    return stages


def softmax(x: Array, dims: tuple[int, ...], beta: float) -> Array:
    return np.exp(log_softmax(x, dims, beta))


def log_softmax(x: Array, dims: tuple[int, ...], beta: float) -> Array:
    shifted = beta * (x - x.max(dims, keepdims=True))
    return shifted - np.log(np.exp(shifted).sum(dims, keepdims=True))
