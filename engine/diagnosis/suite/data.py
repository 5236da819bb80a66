"""The tensors of a suite's cases."""

from math import prod, sqrt

import numpy as np

from ... import runtimes
from ...case import Case, fills
from ...case.layouts import in_layout, shape_in_layout
from ...case.operators import OPERATORS
from ...case.schema import Array, Json
from ...case.tensor import is_quantized, stored_range
from ...core.execute import execute
from ...core.plan import Plan
from ...core.requantization import DOUBLE_ROUNDING
from ...core.rounding import Rounding

_INPUT_SCALE = 0.0473
_USUAL_ZERO_POINTS = (37, -14)
_UINT8_WEIGHT_ZERO_POINT = 131
_OUTPUT_SPREAD = 36  # in stored steps; few outputs then saturate
# They span several powers of two, so that a channel's shift differs from its neighbour's.
_CHANNEL_FACTORS = (1.0, 0.43, 0.79, 0.21, 1.13, 0.57, 0.31)
_TIE_MARGIN = 1e-3
_MOST_ROUNDS = 1000


def border_case(call: Json, edge: Json, dtype: str) -> Case:
    """Its input is left for a probe to choose."""
    options = {key: value for key, value in edge.items() if key != "infinite"}
    batch, size, channels = options.pop("batch", 1), options.pop("size"), options.pop("channels", 1)
    shape = shape_in_layout((batch, *size, channels), call["layout"])
    tensor: Json = {"shape": shape, "dtype": dtype}
    if is_quantized(dtype):
        tensor |= {"scale": 0.5, "zero_point": 117 if dtype == "uint8" else -11}
    if OPERATORS[call["op"]].weighted:
        options |= _small_operands(edge, dtype)
    return Case.parse(call | {"input": tensor} | options)


def _weight_shape(edge: Json) -> tuple[int, ...]:
    channels, kernel = (
        int(edge.get("channels", 1)),
        np.broadcast_to(edge["kernel"], len(edge["size"])),
    )
    return int(edge.get("filters", channels)), *kernel.tolist(), channels // edge.get("groups", 1)


def _small_operands(edge: Json, dtype: str) -> Json:
    shape = _weight_shape(edge)
    values = fills.shuffled(shape, "float32", seed=2)
    if not is_quantized(dtype):
        values = np.fmod(values, 10).astype(dtype)
        if edge.get("infinite"):
            values.flat[0] = np.inf
        return {"weights": values, "bias": fills.shuffled(shape[:1], dtype, seed=3)}
    values = np.round(values * 49 / values.max())
    return {
        "weights": _stored_weights(values, dtype, 0.25),
        "bias": fills.shuffled(shape[:1], "int32", seed=3) * 211,
        "output": {"scale": round(sqrt(prod(shape[1:])) * 3.17, 2)},  # few outputs saturate
    }


def layer_case(call: Json, layer: Json, dtype: str) -> Case:
    """Its values cover the whole range of int8. In a float type they are fractions."""
    random = np.random.RandomState(0)  # unlike NumPy's newer generators, it never changes
    options = {key: one for key, one in layer.items() if key in Case.model_fields}
    bounds = options.pop("activation", None)
    shape = (layer.get("batch", 1), *layer["size"], layer.get("channels", 1))
    zero_point, output_zero_point = layer.get("zero_points", _USUAL_ZERO_POINTS)
    values = in_layout(_input_values(layer, shape, zero_point, random), call["layout"])
    weighted = OPERATORS[call["op"]].weighted
    if not is_quantized(dtype):
        if weighted:
            options["weights"] = (random.randint(-31, 32, _weight_shape(layer)) / 8).astype(dtype)
            options["bias"] = (random.randint(1, 99, len(options["weights"])) / 4).astype(dtype)
        return Case.parse(call | options | {"input": (values / 4).astype(dtype)})

    offset = 128 if dtype == "uint8" else 0
    stored = (values + offset).astype(dtype)
    options["input"] = {"values": stored, "scale": _INPUT_SCALE, "zero_point": zero_point + offset}
    output_scale = _INPUT_SCALE
    if weighted:
        output_scale = 0.0631
        options["output"] = {"scale": output_scale, "zero_point": output_zero_point + offset}
        options |= _real_operands(layer, dtype, values - zero_point, output_scale, random)
    if bounds:
        zero = output_zero_point if weighted else zero_point
        options["activation"] = [round((bound - zero) * output_scale, 4) for bound in bounds]
    return Case.parse(call | options)


def _input_values(
    layer: Json, shape: tuple[int, ...], zero_point: int, random: np.random.RandomState
) -> Array:
    count = prod(shape)
    if "multipliers" in layer:
        return zero_point + random.randint(-7, 8, shape)
    if "ends" in layer:
        low = np.arange(count) < layer["ends"] * count
        return np.where(low, -128, 127 - random.randint(0, 5, count)).reshape(shape)
    return random.permutation(np.linspace(-128, 127, count).round().astype(int)).reshape(shape)


def _real_operands(
    layer: Json, dtype: str, centred: Array, output_scale: float, random: np.random.RandomState
) -> Json:
    """Weights and a bias, with scales under which the outputs spread over their range."""
    shape = _weight_shape(layer)
    reach = 3 if "multipliers" in layer else 124 if dtype == "uint8" else 127
    values = random.randint(1, reach + 1, shape) * random.choice([-1, 1], shape)
    usual_sum = sqrt(np.mean(centred**2) * np.mean(values**2) * prod(shape[1:]))
    bias = usual_sum * random.uniform(0.1, 0.6, shape[0]) * random.choice([-1, 1], shape[0])
    bias[[-1, 0]] = -1.2 * usual_sum, 1.2 * usual_sum  # beside a long sum, these pass 16 bits
    factors = np.resize(_CHANNEL_FACTORS, shape[0]) * layer.get("gain", 1)
    multipliers = layer.get("multipliers", factors * _OUTPUT_SPREAD / usual_sum)
    scales = [float(f"{one * output_scale / _INPUT_SCALE:.4g}") for one in multipliers]
    # Only int8 layers have a scale for each channel.
    scale = scales if dtype == "int8" and len(scales) > 1 else scales[0]
    return {"weights": _stored_weights(values, dtype, scale), "bias": bias.astype(np.int32)}


def _stored_weights(values: Array, dtype: str, scale: float | list[float]) -> Json:
    zero_point = _UINT8_WEIGHT_ZERO_POINT if dtype == "uint8" else 0
    return {"values": (values + zero_point).astype(dtype), "scale": scale, "zero_point": zero_point}


def without_ties(case: Case) -> Case:
    """The case with a few inputs moved, until every way to round to nearest gives one output.

    That includes LiteRT's, which rounds twice. A kernel that truncates still fails.
    """
    random, plan = np.random.RandomState(0), runtimes.plan(case)
    pointers = plan.taps(np.arange(plan.output_count)).pointers
    values = plan.input.reshape(plan.batch, -1, plan.channels).astype(int)
    bias = None if plan.bias is None else plan.bias.copy()
    for _ in range(_MOST_ROUNDS):
        stored = values.reshape(plan.input.shape).astype(plan.dtype)
        ties = _ties(plan.but(input=stored, bias=bias))
        if not len(ties):
            tensor = case.input.replace(values=in_layout(stored, case.layout))
            return case.replace(input=tensor, bias=bias)
        for image, output, channel in ties:
            pixels = pointers[pointers[:, output] >= 0, output]
            if len(pixels):
                group = channel * plan.groups // plan.output_channels
                source = group * plan.group_inputs + random.randint(plan.group_inputs)
                values[image, random.choice(pixels), source] += random.choice([-2, -1, 1, 2])
            elif bias is not None:  # it is all that a window without a pixel holds
                bias[channel] += 1
        values = values.clip(*stored_range(plan.dtype))
    raise AssertionError(f"The ties of {case.name} do not go away.")


class _Leaning(Rounding):
    """Rounds to nearest after a small push, which settles a tie."""

    push: float

    def of(self, values: Array) -> Array:
        return np.floor(values + 0.5 + self.push)


def _ties(plan: Plan) -> Array:
    """The image, output and channel of each cell that depends on the way of rounding."""
    finishes = [DOUBLE_ROUNDING] * plan.operator.weighted
    for rounding in (_Leaning(-_TIE_MARGIN), _Leaning(_TIE_MARGIN)):
        steps = (rounding if isinstance(one, Rounding) else one for one in plan.finish.steps)
        finishes.append(plan.finish.but(steps=tuple(steps)))
    outputs = np.array([execute(plan.but(finish=finish)).values for finish in finishes])
    return np.argwhere((outputs != outputs[0]).any(axis=0))
