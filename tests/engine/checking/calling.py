"""What the tests and the benchmark of a called kernel share."""

from math import prod

import numpy as np

import engine
from tests.engine.diagnosis.mutants import kernels
from tests.engine.diagnosis.mutants.mutation import mutants
from tests.engine.diagnosis.mutants.trials import KERNELS, called, predicts, same, small_case

MUTANTS = [mutant for kernel in KERNELS for mutant in mutants(kernel)]


def partial_case(name):
    """The kernels that take `case` for their scales cover only some of the other options."""
    traits = KERNELS[name]
    case = {"op": traits["op"], "runtime": traits.get("runtime", "generic")}
    case["input"] = {"dtype": traits.get("dtype", "float32")}
    if name == "conv_int8":
        case |= {"groups": 1}
    return case | ({"dilation": 1} if traits.get("depthwise") else {})


def declining(name, function):
    if not KERNELS[name].get("depthwise"):
        return function

    def depthwise(input, weights, bias, stride, padding, output_shape, case):
        if weights.shape[-1] != 1:
            raise NotImplementedError
        return function(input, weights, bias, stride, padding, output_shape, case)

    return depthwise


def right_kernel(name):
    return declining(name, getattr(kernels, name))


def shrunk_size(mutant):
    """The input values of the case that catches it, or None if the check passes."""
    try:
        engine.check(declining(mutant.kernel, mutant.function()), partial_case(mutant.kernel))
    except engine.Mismatch as mismatch:
        return prod(mismatch.case["input"]["shape"])
    return None


def recovery(mutant, random):
    """How a diagnosis by calling fares, and its calls. None if the slip crashes or is hidden."""
    case, function = small_case(mutant.kernel, random), mutant.function()
    try:
        if np.all(same(called(function, case), engine.run(case).output)):
            return None
    except (ZeroDivisionError, NameError):
        return None
    told = engine.diagnose(case, kernel=function)
    if not (found := told["explanations"]):
        return "unexplained", told["calls"]
    if not all(predicts(one["as_if"], function, case, random) for one in found):
        return "false", told["calls"]
    return "read out" if "table" in found[0]["as_if"][-1] else "named", told["calls"]
