"""Seeded small cases that crowd the edges: tiny inputs, wide pads, every option."""

import os
import random

import numpy as np

from engine.case import Case
from engine.case.case import OPERATORS

# PADSCOPE_FUZZ=50 runs fifty times as many cases.
LENGTH = int(os.environ.get("PADSCOPE_FUZZ", "1"))


def random_cases(seed, count, operators=OPERATORS, dtypes=("float32", "uint8", "int8"), **fixed):
    draw = random.Random(seed)
    for _ in range(count * LENGTH):
        yield Case.parse(_case(draw, draw.choice(operators), draw.choice(dtypes)) | fixed)


def _case(draw, op, dtype):
    def pair(*choices):
        return [draw.choice(choices), draw.choice(choices)]

    def sometimes(chance):
        return draw.random() < chance

    kernel, stride = pair(1, 2, 2, 3, 3, 3, 4, 5), pair(1, 1, 2, 2, 3)
    pads = [draw.randint(0, size // 2 + sometimes(0.2)) for size in kernel * 2]
    case = {
        "op": op,
        "layout": draw.choice(["NHWC", "NCHW"]),
        "kernel": kernel,
        "stride": stride,
        "dilation": pair(1, 2, 3) if sometimes(0.2) else 1,
        "padding": draw.choice(
            [pads, pads[:2] * 2, "valid", "same_upper", "same_upper", "same_lower"]
        ),
        "activation": draw.choice([[0, 6], [0, None], [-1, 1]]) if sometimes(0.15) else None,
    }
    groups, group_inputs = draw.choice([1, 1, 2, 3]), draw.randint(1, 2)
    if op.startswith("conv"):
        outputs = groups * draw.randint(1, 2)
        case["groups"] = groups
        case["weights"] = _tensor(draw, [outputs, *kernel, group_inputs], dtype, weights=True)
        if sometimes(0.5):
            kind = dtype if dtype.startswith("float") else "int32"
            case["bias"] = {"shape": [outputs], "dtype": kind, "seed": draw.randrange(99)}
    else:
        case |= {"ceil_mode": sometimes(0.25), "count_padding": op == "avg_pool" and sometimes(0.3)}
    if op == "conv_transpose":
        case["output_padding"] = [draw.randrange(step + sometimes(0.1)) for step in stride]
    elif sometimes(0.1):
        case["pad_mode"] = draw.choice(["reflect", "replicate", "circular", "symmetric"])
    elif sometimes(0.1):
        case["pad_value"] = draw.choice([0, 7])
    sizes = {"N": draw.randint(1, 2), "H": draw.randint(1, 9), "W": draw.randint(1, 9)}
    sizes["C"] = groups * group_inputs
    case["input"] = _tensor(draw, [sizes[axis] for axis in case["layout"]], dtype)
    if not dtype.startswith("float") and (op.startswith("conv") or sometimes(0.2)):
        scale = draw.choice([0.25, 0.5, 1.0, draw.uniform(0.1, 2)])
        case["output"] = {"scale": scale, "zero_point": draw.randint(0, 100)}
    return case


def _tensor(draw, shape, dtype, weights=False):
    tensor = {"shape": shape, "dtype": dtype, "seed": draw.randrange(10**6)}
    if dtype.startswith("float"):
        if draw.random() < 0.5:
            tensor["values"] = np.random.default_rng(tensor.pop("seed")).normal(0, 2, shape)
        return tensor
    middle = 128 if dtype == "uint8" else 0
    tensor["scale"] = draw.choice([0.125, 0.0625, draw.uniform(0.01, 0.2)])
    if weights and dtype == "int8":
        per_channel = [draw.uniform(0.01, 0.2) for _ in range(shape[0])]
        return tensor | {"scale": draw.choice([tensor["scale"], per_channel])}
    return tensor | {"zero_point": middle + draw.choice([0, draw.randint(-30, 30)])}
