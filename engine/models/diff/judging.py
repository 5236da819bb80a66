"""Holding one dump against what the model makes of the dumps before it."""

from collections.abc import Callable
from math import prod
from typing import NamedTuple

import numpy as np

from ...case import Case, limits
from ...case.layouts import in_layout, shape_in_layout
from ...case.schema import Array, Json
from ...core.progress import checkpoint
from ...readers.models.graph import Quantized
from .curves import Cutoff
from .dump_files import Dumped
from .sliding import Sliding
from .wires import FedInput, Operation, Wire, upstream_of

_FLOAT_NOISE = {"float16": 2**-7}
_FLOAT32_NOISE = 2e-5  # of the largest value
_MARGIN = 3  # over the largest change that a trial with rounding errors made


def computed(
    wire: Wire, blur: Callable[[Array, float], Array] = lambda values, step: values
) -> Array:
    """Raises `NotUnderstood` if an operation or an input on the way is not known."""
    values: dict[Operation, Array] = {}

    def carried(one: Wire) -> Array:
        source = one.source
        error = source.error + source.step / 2 if isinstance(source, FedInput) else 0
        steps = [stage.step for stage in one.curve.stages[:1] if isinstance(stage, Cutoff)]
        return blur(one.carry(blur(values[source], error + sum(steps) / 2)), one.curve.step / 2)

    for operation in upstream_of(wire):
        checkpoint()
        limits.ELEMENTS.check(operation.size, f"The output of {operation.node}")
        values[operation] = operation.compute(*map(carried, operation.wires))
    return carried(wire)


class Closeness(NamedTuple):
    wrong: int
    cells: int
    largest: float  # of the differences
    allowed: float


def closeness(wire: Wire, dumped: Dumped, dtype: str) -> Closeness:
    """Rounding on the way is allowed for by computing once more, with such errors added."""
    assert dumped.real is not None
    expected, random = computed(wire), np.random.default_rng(0)

    def blur(values: Array, error: float) -> Array:
        return values + error * random.choice((-1, 1), values.shape) if error else values

    def largest(values: Array) -> float:
        return float(np.abs(values[np.isfinite(values)]).max(initial=0))

    allowed = _FLOAT_NOISE.get(dtype, _FLOAT32_NOISE) * largest(expected) + dumped.printing_error
    allowed += max(_MARGIN * largest(computed(wire, blur) - expected), 1.01 * dumped.step)
    allowed += sum(_weight_noise(one, dumped) for one in upstream_of(wire))
    wrong = ~np.isclose(dumped.real, expected, 0, allowed, equal_nan=True)
    return Closeness(
        int(wrong.sum()), wrong.size, largest((dumped.real - expected)[wrong]), allowed
    )


def _weight_noise(layer: Operation, dumped: Dumped) -> float:
    """A port that holds a float model's tensors in 8 bits has rounded its weights as well."""
    if (
        not (dumped.step and isinstance(layer, Sliding) and layer.weights)
        or layer.weights.step.any()
    ):
        return 0
    weights = layer.weights.values
    deviation = np.abs(weights).max() / 127 / 12**0.5
    return float(6 * deviation * np.sqrt(weights[0].size * np.mean(computed(layer.wires[0]) ** 2)))


def observed_case(wire: Wire, dumped: Dumped) -> Case | None:
    """The wire's layer with its dumped input and output, unless a case cannot state all of it."""
    layer, cutoffs = wire.source, [one for one in wire.curve.stages if isinstance(one, Cutoff)]
    if not (isinstance(layer, Sliding) and layer.layer) or len(cutoffs) < len(wire.curve.stages):
        return None
    case = layer.case()
    steps = [one.step for one in cutoffs if one.step]
    if case.input.quantized:
        if steps and not np.allclose(steps, case.output_quantization[0], atol=0):
            return None
        case = case if steps else layer.in_floats(case)
    quantized = case.input.quantized
    ends = [one for one in cutoffs if not (quantized and one.step)]
    changes: Json = {
        "activation": (max(one.low for one in ends), min(one.high for one in ends))
        if ends
        else None
    }
    if steps and not quantized:
        changes["tolerance"] = 1.01 * max(steps) + _weight_noise(layer, dumped)
    if (observed := _observed(wire, dumped, case)) is None:
        return None
    return case.replace(**changes, **_input(layer, case), observed=observed)


def _stored(real: Array, case: Case, scale: object, zero_point: int) -> Array:
    if not case.input.quantized:
        return real.astype(case.input.dtype)
    given = Quantized(np.array([scale], np.float32), np.array([zero_point]))
    return given.quantize(real, case.input.dtype)


def _input(layer: Sliding, case: Case) -> Json:
    """A case states one kind of padding, so the ring of a pad node may have to be written out."""
    assert layer.layer
    real, changes = computed(layer.wires[0]), {}
    if real.shape[1:-1] != case.input_size:
        real = layer.with_ring(real)
        changes = {
            "padding": layer.layer.window.options["padding"],
            "pad_mode": "zeros",
            "pad_value": None,
        }
    values = in_layout(_stored(real, case, case.input.scale, case.input.zero_point), case.layout)
    given = case.input.replace(shape=values.shape, values=np.ascontiguousarray(values), seed=None)
    return {"input": given, **changes}


def _observed(wire: Wire, dumped: Dumped, case: Case) -> Json | None:
    shape = wire.source.shape
    if dumped.real is None:  # only a part of it, or another shape
        as_it_is = bool(dumped.quantization) == case.input.quantized
        fits = wire.shape == shape_in_layout(shape, case.layout)
        return dumped.observed.model_dump(exclude_none=True) if as_it_is and fits else None
    if prod(wire.shape) != prod(shape):
        return None
    real = np.empty(prod(shape), np.float32)
    real[wire.arrangement.indices()] = dumped.real
    values = in_layout(_stored(real.reshape(shape), case, *case.output_quantization), case.layout)
    printed = (
        {}
        if case.input.quantized
        else dumped.observed.model_dump(include={"decimals", "digits", "dtype"}, exclude_none=True)
    )
    if dumped.quantization:
        printed.pop("dtype", None)
    return {"shape": values.shape, "values": np.ascontiguousarray(values), **printed}
