"""Every operator at every rank, against PyTorch and ONNX Runtime called directly."""

from collections import Counter

import numpy as np
import onnxruntime
import pytest
from onnx import helper, numpy_helper

import engine
from engine import runtimes
from engine.case.layouts import RANKS, channels_last, in_layout, layouts_at, pad_pairs
from engine.case.operators import OPERATORS
from engine.core.axis import axes_of, pads_of
from engine.core.execute import unsure
from engine.core.geometry import geometry_of
from tests.engine.random_cases import random_adaptive_cases, random_cases

PLAIN = {"activation": None, "pad_value": None}
ONNX_NAMES = {
    "conv": "Conv",
    "conv_transpose": "ConvTranspose",
    "max_pool": "MaxPool",
    "avg_pool": "AveragePool",
    "l2_pool": "LpPool",
}


def channels_first(array, case):
    return np.ascontiguousarray(in_layout(array, layouts_at(case.rank)[1]))


def filters(case):
    weights = np.moveaxis(case.weights.array, -1, 1)
    if case.transposed:
        weights = np.concatenate([part.swapaxes(0, 1) for part in np.split(weights, case.groups)])
    return np.ascontiguousarray(weights)


def on_pytorch(case):
    torch = pytest.importorskip("torch")
    pairs = pad_pairs(pads_of(axes_of(case)))
    if any(before != after for before, after in pairs):
        return None
    if case.pad_mode != "zeros" and case.op != "conv":
        return None
    x = torch.from_numpy(channels_first(case.channels_last_input, case))
    window = {"kernel_size": case.kernel_size, "stride": case.stride}
    padding, dilation = {"padding": [pad for pad, _ in pairs]}, {"dilation": case.dilation}

    def module(name, *arguments, **options):
        return getattr(torch.nn, f"{name}{case.rank}d")(*arguments, **options)

    if case.output_size:
        layer = module(f"Adaptive{case.op[:3].title()}Pool", case.output_size)
    elif case.weights:
        options = window | padding | dilation | {"groups": case.groups, "bias": bool(case.bias)}
        options |= {"output_padding": case.output_padding} if case.transposed else {}
        sizes = case.channels, case.output_channels
        layer = module(ONNX_NAMES[case.op], *sizes, padding_mode=case.pad_mode, **options)
        layer.weight.data = torch.from_numpy(filters(case))
        if case.bias:
            layer.bias.data = torch.from_numpy(case.bias.array)
    elif case.op == "max_pool":
        layer = module("MaxPool", **window, **padding, **dilation, ceil_mode=case.ceil_mode)
    elif not case.is_plain("dilation") or (case.op == "l2_pool" and any(padding["padding"])):
        return None
    elif case.op == "avg_pool":
        options = {"ceil_mode": case.ceil_mode, "count_include_pad": case.count_padding}
        layer = module("AvgPool", **window, **padding, **options)
    else:
        kernel = case.kernel_size if case.rank > 1 else case.kernel_size[0]
        layer = module("LPPool", 2, kernel, case.stride, case.ceil_mode)
    return layer(x).detach().numpy()


def on_onnxruntime(case):
    if case.pad_mode != "zeros":
        return None
    x, constants = channels_first(case.channels_last_input, case), {}
    given = {"kernel_shape": case.kernel_size, "strides": case.stride, "dilations": case.dilation}
    named = isinstance(case.padding, str)
    given |= {"auto_pad": case.padding.upper()} if named else {"pads": case.padding}
    if case.weights:
        constants = {"w": filters(case)} | ({"b": case.bias.array} if case.bias else {})
        given["group"] = case.groups
        given["output_padding"] = case.output_padding if case.transposed else None
    else:
        given["ceil_mode"] = int(case.ceil_mode)
        given["count_include_pad"] = 1 if case.count_padding else None
    node = helper.make_node(ONNX_NAMES[case.op], ["x", *constants], ["y"], **given)
    kind = helper.np_dtype_to_tensor_dtype(x.dtype)
    ends = [helper.make_tensor_value_info(n, kind, s) for n, s in (("x", x.shape), ("y", None))]
    initializers = [numpy_helper.from_array(value, name) for name, value in constants.items()]
    graph = helper.make_graph([node], "case", ends[:1], ends[1:], initializers)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 22)], ir_version=10)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, {"x": x})[0]


def verdict(case, library):
    ours, told = engine.run(case), case.to_json()
    if "empty or refused" in (ours.refused or ""):
        return "left out"
    try:
        theirs = library(case)
    except Exception as error:  # each library raises types of its own
        assert ours.refused, f"only the library refuses {told}: {error}"
        return "refused"
    if theirs is None:
        return "cannot be said"
    assert not ours.refused, f"only we refuse {told}: {ours.refused}"
    theirs = channels_last(theirs, layouts_at(case.rank)[1])
    output = channels_last(ours.output, case.layout)
    assert output.shape == theirs.shape, told
    left_out = unsure(runtimes.plan(case))
    sure = np.ones(output.shape, bool) if left_out is None else ~left_out.reshape(output.shape)
    share = 3e-3 if case.input.dtype == "float16" else 1e-5
    size = np.abs(theirs[np.abs(theirs) < 6e4]).max(initial=1)
    np.testing.assert_allclose(output[sure], theirs[sure], share, share * size, err_msg=str(told))
    return "agreed"


@pytest.mark.parametrize("rank", RANKS)
@pytest.mark.parametrize("op", ONNX_NAMES)
@pytest.mark.parametrize(
    ("runtime", "library"), [("pytorch", on_pytorch), ("onnxruntime", on_onnxruntime)]
)
def test_agrees_with_the_library(runtime, library, op, rank):
    dtypes = ("float32", "float32", "float16")
    # PyTorch's LPPool has no padding, so few cases with some would be left.
    fixed = PLAIN | ({"padding": 0} if (runtime, op) == ("pytorch", "l2_pool") else {})
    cases = random_cases(rank, 80, [op], dtypes, rank, runtime=runtime, **fixed)
    assert Counter(verdict(case, library) for case in cases)["agreed"] >= 8


@pytest.mark.parametrize("rank", RANKS)
@pytest.mark.parametrize("runtime", ["pytorch", "generic", "onnxruntime"])
def test_adaptive_pools_agree_with_pytorch(runtime, rank):
    dtypes = ("float32", "float16") if runtime == "pytorch" else ("float32",)
    agreed = 0
    for case in random_adaptive_cases(rank, 60, dtypes, rank, runtime=runtime, activation=None):
        if runtime == "onnxruntime" and np.mod(case.input_size, case.output_size).any():
            assert "no adaptive pooling" in engine.run(case).refused
        else:
            agreed += verdict(case, on_pytorch) == "agreed"
    assert agreed >= 8


@pytest.mark.parametrize("op", OPERATORS)
def test_an_axis_of_size_one_changes_nothing(op):
    """This covers what the libraries lack: 8 bits, pad values, pad modes and activations."""
    for case in random_cases(5, 40, [op], rank=2):
        deeper = {key: (1, *getattr(case, key)) for key in ("kernel", "stride", "dilation")}
        deeper["output_padding"] = (0, *case.output_padding)
        if not isinstance(case.padding, str):
            deeper["padding"] = (0, *case.padding[:2], 0, *case.padding[2:])
        for key in ("input", "weights")[: 1 + bool(case.weights)]:
            first_axis = 2 if key == "input" and case.layout == "NCHW" else 1
            values = np.expand_dims(getattr(case, key).array, first_axis)
            deeper[key] = getattr(case, key).replace(shape=values.shape, values=values)
        flat, deep = engine.run(case).output, engine.run(case.replace(**deeper)).output
        assert (flat is None) == (deep is None)
        if flat is not None:
            np.testing.assert_allclose(deep.squeeze(case.layout.index("H")), flat, 1e-5, 1e-5)


@pytest.mark.parametrize(
    ("op", "shape", "options"),
    [
        ("conv", [1, 70_000, 4], {"weights": {"shape": [4, 17, 1], "seed": 1}, "groups": 4}),
        ("conv", [2, 9000, 8], {"weights": {"shape": [6, 5, 8], "seed": 1}, "dilation": 4}),
        ("conv", [1, 36, 40, 44, 3], {"weights": {"shape": [4, 3, 3, 3, 3], "seed": 1}}),
        ("conv", [1, 3, 210, 200, 2], {"weights": {"shape": [2, 3, 3, 3, 1]}, "groups": 2}),
        ("avg_pool", [1, 36, 40, 44, 3], {"kernel": 3, "stride": [1, 2, 1]}),
        ("max_pool", [1, 300_000, 2], {"kernel": 5}),
    ],
)
def test_a_layer_of_several_passes(op, shape, options):
    case = {"op": op, "runtime": "pytorch", "input": {"shape": shape, "seed": 2}, "padding": 1}
    assert verdict(engine.case.Case.parse(case | options), on_pytorch) == "agreed"


@pytest.mark.parametrize("runtime", sorted(runtimes.RUNTIMES.keys() - {"generic", "pytorch"}))
def test_a_runtime_says_what_it_lacks(runtime):
    case = {"op": "avg_pool", "runtime": runtime}
    uneven = engine.run(case | {"input": {"shape": [1, 5, 5, 1]}, "output_size": 3})
    assert "no adaptive pooling" in uneven.refused
    for rank in (1, 3):
        result = engine.run(case | {"input": {"shape": [1, *[4] * rank, 1]}, "kernel": 2})
        assert (f"no {rank}-D avg_pool" in (result.refused or "")) == (runtime != "onnxruntime")


@pytest.mark.parametrize("runtime", runtimes.RUNTIMES)
def test_geometry_is_placed_without_tensors_and_rules_are_plain_data(runtime):
    planned = 0
    for case in random_cases(8, 120, dtypes=runtimes.RUNTIMES[runtime].dtypes[:2], pad_value=None):
        if engine.run(case.replace(runtime=runtime)).output is None:
            continue
        plan, again = runtimes.plan(case, runtime), runtimes.plan(case, runtime)
        assert runtimes.place(geometry_of(case), runtime).axes == plan.axes
        for rule in ("axes", "tap_rules", "traps", "caveats", "summand", "divisor", "finish"):
            assert getattr(plan, rule) == getattr(again, rule)
        assert " at 0x" not in repr(plan)
        planned += 1
    assert planned >= 8
