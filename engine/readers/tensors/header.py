"""A firmware's C header, whose arrays and constants are the parts of one layer."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from math import prod

import numpy as np

from ...case import limits
from ...case.errors import CaseError
from ...case.schema import Array, Json
from ...case.tensor import BYTE_TYPES, is_quantized
from ...case.words import counted, size_text, with_and
from ..files import decode
from . import Reading, read_input, read_weights
from .brackets import arrays_in_brackets
from .channels import as_scale, as_zero_point, read_bias
from .clutter import uncluttered
from .dump import Dump
from .numbers import NUMBER, check_count, read_numbers
from .request import Ambiguous, Choices, Request, mentions, roles_named

# The parts that a header may hold. The answer under each key is a name from the header, or NONE.
PARTS = {
    "weights": "Weights",
    "bias": "Bias",
    "weights_scale": "Weight scale",
    "weights_zero_point": "Weight zero point",
    "input": "Input",
    "input_scale": "Input scale",
    "input_zero_point": "Input zero point",
    "output_scale": "Output scale",
    "output_zero_point": "Output zero point",
}
NONE = "-"
_TENSORS = ("weights", "bias", "input")
_CONSTANT = re.compile(
    rf"(?:#define[ \t]++(\w++)[ \t]++|\b(\w++)[ \t]*+=[ \t]*+)\(?({NUMBER})\)?[ \t]*+(?:;|$)",
    re.I | re.M,
)
_MOST_NAMED = 8


@np.errstate(all="ignore")
def read_header(data: bytes | str, name: str, case: Json, choices: Choices) -> Reading:
    """Its `tensor` holds the keys of `case` that change. Names settle which array is which."""
    text = decode(data)
    check_count(text)
    # With an array named, neighbours such as w1 and w2 are never joined into one tensor.
    request = Request("channels", "NHWC", None, "float32", {"array": NONE, **choices})
    arrays, constants = _declared(uncluttered(text), request)
    names = _assigned(arrays, constants, request)
    dumps = {part: (arrays | constants)[one] for part, one in names.items()}

    dtype = _layer_type(dumps, case["input"]["dtype"], request)
    layer: Json = {"input": {"dtype": dtype}}
    if "weights" in names:
        with _about(names["weights"]):
            like = _weights_like(case["weights"], dumps, dtype)
            answers = _answers(names["weights"], choices, "layout")
            reading = read_weights(text, "", like, case["layout"], answers)
        layer["weights"] = reading.tensor
        request.settings["layout"] = reading.settings["layout"]
        filters, *kernel, channels = reading.tensor["shape"]
        request.assume(
            f"Found {counted(filters, 'filter')} of {size_text(kernel)}, "
            f"over {counted(channels, 'channel')} each."
        )
    weights = case["weights"] | layer.get("weights", {"dtype": dtype})
    if "input" in names:
        with _about(names["input"], question="input_layout"):
            like = _input_like(case, dumps["input"].count, weights["shape"], dtype)
            answers = _answers(names["input"], choices, "input_layout")
            reading = read_input(text, "", like, case["layout"], answers)
        layer["input"] = reading.in_layout(case["layout"]).tensor
    if "bias" in names:
        with _about(names["bias"]):
            answers = {"array": names["bias"]}
            layer["bias"] = read_bias(text, "", weights["shape"][0], dtype, answers).tensor
    for part in (one for one in names if one not in _TENSORS):
        owner, _, key = part.partition("_")
        with _about(names[part]):
            value = _quantization(dumps[part].values.ravel(), owner, key, weights, dtype)
        layer.setdefault(owner, dict(case.get("output", {})) if owner == "output" else {})
        layer[owner][key] = value
    _tell_the_rest(arrays, constants, names, is_quantized(dtype), request)
    return Reading(layer, case["layout"], tuple(request.assumed), request.settings)


def _declared(text: str, request: Request) -> tuple[dict[str, Dump], dict[str, Dump]]:
    """The arrays and the single numbers, by name."""
    found, rest = arrays_in_brackets(text, request)
    if not found:
        raise CaseError("There is no array here, such as `const int8_t weights[] = {1, -2, 3};`.")
    constants = {}
    for match in _CONSTANT.finditer(rest):
        if _part_named(name := match[1] or match[2], 1) or "offset" in name.lower():
            constants[name] = read_numbers(match[3])
            limits.ARRAYS.check(len(constants), "The header")
    arrays = {}
    for name, array in found.items():
        with _about(name):
            arrays[name] = array.read()
    return arrays, constants


def _part_named(name: str, count: int) -> str | None:
    says = partial(mentions, name)
    # An offset is the zero point in some kernels, and its negative in others.
    if says("offsets?|mult|multipliers?|shifts?|dims|shape|size|len|effective|requant"):
        return None
    key = "scale" if says("scales?") else "zero_point" if says("zero ?points?|zps?") else None
    if says("bias|biases|b"):
        return None if key else "bias"
    roles = roles_named(name)
    if "weights" in roles or (key and not roles and count > 1):
        return f"weights_{key}" if key else "weights"
    if key:
        owner = "input" if roles == {"input"} else "output" if roles == {"observed"} else None
        return f"{owner}_{key}" if owner and count == 1 else None
    return "input" if roles == {"input"} else None


def _assigned(
    arrays: Mapping[str, Dump], constants: Mapping[str, Dump], request: Request
) -> dict[str, str]:
    """For each part that the header holds, its name there."""
    declared = {**arrays, **constants}
    guesses = {name: _part_named(name, dump.count) for name, dump in declared.items()}
    names = {}
    for part, title in PARTS.items():
        if part in _TENSORS:
            fitting = list(arrays)
        else:
            per_channel = part.startswith("weights")
            fitting = [
                name
                for name, dump in declared.items()
                if guesses[name] not in _TENSORS and (per_channel or dump.count == 1)
            ]
        if not fitting:
            continue
        named = [name for name in fitting if guesses[name] == part]
        is_open = len(named) > 1 or (part == "weights" and not named)
        options = {name: name for name in (*named, *fitting)} | {NONE: "Not in the header"}
        likely = None if is_open else next(iter(named), NONE)
        question = f"Which name holds the {title.lower()}?"
        if (name := request.choose(part, options, likely, question)) != NONE:
            names[part] = name
    return names


def _layer_type(dumps: Mapping[str, Dump], own: str, request: Request) -> str:
    """Whole numbers in a macro have no type, and may be stored values or real ones."""
    input, weights = dumps.get("input"), dumps.get("weights")
    for dtype in (input and input.dtype, own, weights and weights.dtype):
        if dtype in BYTE_TYPES:
            return str(dtype)
    if weights and weights.dtype is None and not (weights.values % 1).any():
        options = {name: name for name in (*BYTE_TYPES, own)}
        return request.choose("type", options, None, "Of which type is the layer?")
    return own


def _weights_like(weights: Json, dumps: Mapping[str, Dump], dtype: str) -> Json:
    """A flat array has the case's kernel, and as many filters as there are biases or scales."""
    filters, *kernel, channels = weights["shape"]
    counts = [dumps[part].count for part in ("bias", "weights_scale") if part in dumps]
    # A single scale may serve any number of filters.
    stated = counts[0] if counts and ("bias" in dumps or counts[0] > 1) else None
    dump, filters = dumps["weights"], stated or filters
    if stated and dump.count % (filters * prod(kernel)) == 0:
        channels = dump.count // (filters * prod(kernel))
    if len(dump.shape) == 1 and dump.count != filters * prod(kernel) * channels:
        raise CaseError(
            f"Its {dump.count:,} values do not make {counted(filters, 'filter')} with a kernel of "
            f"{size_text(kernel)}. Set the kernel's size, the channels and the filters first."
        )
    own = dump.dtype if dump.dtype in BYTE_TYPES else dtype
    kept = weights if weights["dtype"] == own else {}
    return kept | {"shape": [filters, *kernel, channels], "dtype": own}


def _input_like(case: Json, count: int, weights_shape: list[int], dtype: str) -> Json:
    """A flat input has the case's size, and may have the channels that the weights call for."""
    shape, place = list(case["input"]["shape"]), case["layout"].index("C")
    pixels = prod(shape) // shape[place]
    if count in (pixels * weights_shape[-1], pixels * weights_shape[0] * (weights_shape[-1] == 1)):
        shape[place] = count // pixels
    kept = case["input"] if case["input"]["dtype"] == dtype else {}
    return kept | {"shape": shape, "dtype": dtype}


def _quantization(numbers: Array, owner: str, key: str, weights: Json, dtype: str) -> object:
    if not is_quantized(dtype):
        raise CaseError(f"A {dtype} layer has no scale or zero point. Set its type first.")
    if key == "scale":
        return as_scale(numbers, weights["shape"][0] if owner == "weights" else None)
    return as_zero_point(numbers, weights["dtype"] if owner == "weights" else dtype)


def _answers(array: str, choices: Choices, layout_key: str) -> Choices:
    return {"array": array} | ({"layout": choices[layout_key]} if layout_key in choices else {})


@contextmanager
def _about(name: str, question: str = "layout") -> Iterator[None]:
    """Name the array in an error. Each tensor's order of axes is asked under a key of its own."""
    try:
        yield
    except CaseError as error:
        if isinstance(error, Ambiguous) and error.key == "layout":
            raise Ambiguous(question, error.question, error.options) from None
        raise CaseError(f"{name[:60]}: {error}") from None


def _tell_the_rest(
    arrays: Mapping[str, Dump],
    constants: Mapping[str, Dump],
    names: Mapping[str, str],
    quantized: bool,
    request: Request,
) -> None:
    for part, name in names.items():
        request.assume(f"{PARTS[part]}: {name}")
    if unused := [name for name in (*arrays, *constants) if name not in names.values()]:
        more = ["others"] * (len(unused) > _MOST_NAMED)
        request.assume(f"Not used: {with_and(unused[:_MOST_NAMED] + more)}.")
    needed = ("weights_scale", "input_scale", "input_zero_point", "output_scale")
    lacking = [PARTS[one].lower() for one in (*needed, "output_zero_point") if one not in names]
    if quantized and lacking:
        request.assume(f"Not in the header: {with_and(lacking)}.")
