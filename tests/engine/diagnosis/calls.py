"""Calls to diagnose: a plain one to vary, and seeded random ones."""

import numpy as np

import engine
from engine import runtimes
from engine.case import Case
from engine.core.divisors import WHOLE_KERNEL
from engine.diagnosis import diagnose
from engine.runtimes import RUNTIMES
from tests.engine.diagnosis.faulty_kernel import Kernel


def pool(op="avg_pool", shape=(1, 6, 7, 1), **options):
    return Case.parse(
        {"op": op, "input": {"shape": shape, "seed": 1}, "kernel": 3, "padding": 1} | options
    )


def conv(shape=(1, 6, 8, 1), **options):
    weights = {"shape": [2, 3, 3, shape[3]], "seed": 2}
    return pool("conv", shape, **{"weights": weights, "kernel": None} | options)


def diagnosis_of(case, observed):
    return diagnose(case.replace(observed=observed))


def causes_of(case, observed):
    return [list(one.causes) for one in diagnosis_of(case, observed).explanations]


def random_call(random, op, rank=2, adaptive=False):
    """A call where its runtime and the plain kernel agree but for rounding, and their outputs."""
    while True:
        case = _drawn(random, op, rank, adaptive)
        output, kernel = engine.run(case).output, Kernel(case)
        if output is None or _has_a_quirk(case, kernel):
            continue
        if (plain := kernel.output()) is None or output.shape != plain.shape:
            continue
        if np.allclose(output.astype(float), plain, atol=1 if case.input.quantized else 1e-4):
            return case, output, plain


def _has_a_quirk(case, kernel):
    """A rule of the runtime's own, which this call hides and a fault would bring out."""
    plan = runtimes.plan(case)
    return plan.pads != kernel.intended or (case.count_padding and plan.divisor == WHOLE_KERNEL)


def _drawn(random, op, rank, adaptive):
    def pick(*options):
        return options[random.integers(len(options))]

    def each(*options):
        return [pick(*options) for _ in range(rank)]

    def tensor(shape, **quantization):
        if dtype == "float32":
            return {"values": random.normal(-0.5, 1, shape).astype(dtype)}
        values = random.integers(-60, 60, shape) + 128 * (dtype == "uint8")
        return {"values": values.astype(dtype), **quantization}

    dtype, layout = pick("float32", "float32", "int8", "uint8"), pick("NHWC", "NCHW")
    middle, channels, kernel = 128 * (dtype == "uint8"), pick(1, 1, 2, 5), each(2, 3, 3, 4)
    batch = pick(1, 1, 2)
    if rank == 2:
        size = [pick(5, 6, 7, 8), pick(5, 6, 7, 9)]
    else:  # a long line has enough cells, and a small volume is quick
        size = each(15, 16, 17, 18) if rank == 1 else each(3, 4, 5)
        kernel = kernel if rank == 1 else each(2, 2, 3)
    shape = [batch, *size, channels] if layout == "NHWC" else [batch, channels, *size]
    having_rank = [name for name, one in RUNTIMES.items() if rank in one.ranks]
    case = {
        "op": op,
        "runtime": pick(*having_rank),
        "layout": layout,
        "input": tensor(shape, scale=0.5, zero_point=middle + pick(0, -20, 9)),
    }
    if adaptive:
        return Case.parse(case | {"output_size": [pick(2, 3, n // 2 + 1) for n in size]})
    case |= {
        "kernel": kernel,
        "stride": pick([2] * rank, each(1, 2, 3)),
        "dilation": pick([1] * rank, [1] * rank, each(1, 2)),
        "padding": pick("same_upper", "same_lower", each(0, 1) * 2, each(0, 1, 2) + each(0, 1)),
    }
    if op.endswith("pool"):
        counted = op == "avg_pool" and pick(True, False)
        return Case.parse(case | {"ceil_mode": pick(True, False), "count_padding": counted})
    groups = pick(1, channels)
    shape = [pick(1, 2) * groups, *kernel, channels // groups]
    case |= {"weights": tensor(shape, scale=0.25, zero_point=middle), "groups": groups}
    case |= {"output": None if dtype == "float32" else {"scale": 16}}
    if op == "conv":
        return Case.parse(case | {"pad_mode": pick("zeros", "zeros", "reflect")})
    return Case.parse(case | {"output_padding": [pick(0, s - 1) for s in case["stride"]]})
