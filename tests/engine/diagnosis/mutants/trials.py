"""Small cases for the kernels, and what a diagnosis makes of one mutant's output."""

import inspect
from itertools import islice

import numpy as np

import engine
from engine import runtimes
from engine.case import Case
from tests.engine.diagnosis.mutants import kernels
from tests.engine.diagnosis.mutants.mutation import mutants

_INT8 = {"runtime": "litert_reference", "dtype": "int8"}
# What each kernel computes. Options that it has no parameter for keep their defaults.
KERNELS = {
    "conv_direct": {"op": "conv"},
    "conv_hoisted": {"op": "conv"},
    "conv_padded": {"op": "conv"},
    "conv_im2col": {"op": "conv"},
    "conv_tiled": {"op": "conv"},
    "transpose_scatter": {"op": "conv_transpose"},
    "max_pool_direct": {"op": "max_pool"},
    "avg_pool_hoisted": {"op": "avg_pool"},
    "conv_int8": {"op": "conv", **_INT8},
    "depthwise_int8": {"op": "conv", **_INT8, "depthwise": True},
    "avg_pool_int8": {"op": "avg_pool", **_INT8},
}


def small_case(kernel, random):
    """A dict in the case format, whose two axes seldom have the same numbers."""

    def pick(*options):
        return options[random.integers(len(options))]

    traits, takes = KERNELS[kernel], inspect.signature(getattr(kernels, kernel)).parameters
    dtype, size = traits.get("dtype", "float32"), pick((5, 7), (7, 6), (6, 8))
    size = (3, 4) if traits["op"] == "conv_transpose" else size
    window, channels = pick((3, 2), (2, 3), (3, 3)), pick(2, 3)
    case = {
        "op": traits["op"],
        "runtime": traits.get("runtime", "generic"),
        "input": {"shape": [pick(1, 1, 2), *size, channels], "dtype": dtype},
        "stride": list(pick((1, 2), (2, 1), (1, 1), (2, 2))),
        "padding": "same_upper" if dtype == "int8" else list(pick((1, 0, 0, 1), (1, 1, 1, 1))),
    }
    if "dilation" in takes:
        case["dilation"] = list(pick((1, 1), (1, 1), (2, 1), (1, 2)))
    if dtype == "int8":
        case["input"] |= {"scale": 0.05, "zero_point": pick(-9, 14)}
    if "weights" not in takes:
        return with_fresh_data(case | {"kernel": list(window)}, random)
    groups = channels if traits.get("depthwise") else pick(1, channels) if "groups" in takes else 1
    outputs = 2 * groups if groups > 1 else channels + 1
    case |= {"weights": {"shape": [outputs, *window, channels // groups], "dtype": dtype}}
    case |= {"groups": groups, "bias": {"shape": [outputs], "dtype": dtype.replace("8", "32")}}
    if dtype == "int8":
        case["weights"]["scale"] = random.uniform(0.002, 0.008, outputs).round(5).tolist()
        case |= {"output": {"scale": 0.09, "zero_point": -5}, "activation": pick(None, [-4, 6])}
    return with_fresh_data(case, random)


def with_fresh_data(case, random):
    def drawn(tensor):
        if tensor["dtype"] == "float32":
            return tensor | {"values": random.standard_normal(tensor["shape"], np.float32)}
        most = 127 if tensor["dtype"] == "int8" else 4000
        values = random.integers(-most, most, tensor["shape"])
        return tensor | {"values": values.astype(tensor["dtype"])}

    return case | {key: drawn(case[key]) for key in ("input", "weights", "bias") if key in case}


def called(function, case):
    """The kernel's output, with its parameters filled by name."""
    parsed = Case.parse(case)
    plan = runtimes.plan(parsed)
    arrays = {key: case[key]["values"] if key in case else None for key in ("weights", "bias")}
    offered = arrays | {
        "input": case["input"]["values"],
        "kernel": list(plan.kernel_size),
        "stride": list(parsed.stride),
        "dilation": list(parsed.dilation),
        "padding": list(plan.pads),
        "groups": parsed.groups,
        "output_shape": plan.output_shape,
        "case": case,
    }
    with np.errstate(all="ignore"):
        return function(**{name: offered[name] for name in inspect.signature(function).parameters})


def same(first, second):
    return np.isclose(first.astype(float), second, rtol=1e-4, atol=1e-4, equal_nan=True)


def predicts(as_if, function, case, random):
    """Whether `as_if` gives the kernel's output on fresh data, in all the cells that it claims."""
    for _ in range(2):
        fresh = with_fresh_data(case, random)
        result, real = engine.run(fresh | {"as_if": as_if}), called(function, fresh)
        right = same(result.output, real)
        right.flat[result.unknown] = True
        if not right.all() or len(result.unknown) == right.size:
            return False
    return True


def trial(mutant, case, random):
    """One of "explained", "false" and "unexplained". None if the slip crashes or does not show."""
    function = mutant.function()
    try:
        seen = called(function, case)
        if same(seen, engine.run(case).output).all():
            return None
        found = engine.diagnose(case | {"observed": seen})["explanations"]
        if not found:
            return "unexplained"
        return "explained" if predicts(found[0]["as_if"], function, case, random) else "false"
    except (ZeroDivisionError, NameError):
        return None


def outcomes(kernel, count, seed):
    """That many of the kernel's mutants whose slip shows, each on a case of its own."""
    random, every = np.random.default_rng([seed, *kernel.encode()]), mutants(kernel)
    drawn = (every[place] for place in random.permutation(len(every)))
    tried = ((one, trial(one, small_case(kernel, random), random)) for one in drawn)
    return islice(((one, outcome) for one, outcome in tried if outcome), count)


NOISES = (1, 2, 5, "all", "border")


def noise_verdicts(noise, count, random):
    """For right outputs with noise in that many cells. Integers are often off by only one."""
    verdicts = []
    for kernel in random.choice(list(KERNELS), count):
        case = small_case(kernel, random)
        output = engine.run(case).output.copy()
        noisy = np.ones(output.shape, bool)
        if noise == "border":
            noisy[:, 1:-1, 1:-1] = False
        elif noise != "all":
            noisy.flat[random.permutation(output.size)[noise:]] = False
        size = random.choice([1, 1, 3, 20], noisy.sum() if random.random() < 0.5 else 1)
        errors = random.choice([-1, 1], noisy.sum()) * size
        if output.dtype.kind == "f":
            output[noisy] += errors * random.uniform(0.01, 1, noisy.sum())
        else:
            output[noisy] = output[noisy] + np.where(
                abs(output[noisy] + errors) > 127, -errors, errors
            )
        verdicts.append(engine.diagnose(case | {"observed": output})["verdict"])
    return verdicts
