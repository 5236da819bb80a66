"""A rewrite's code, as it is printed, runs in the real libraries and gives what it promises."""

import re
from itertools import product

import numpy as np
import pytest

from engine import run
from engine.case import Case
from engine.comparison import find_rewrite
from engine.runtimes.spelling import PYTORCH

torch = pytest.importorskip("torch")
onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")
F = torch.nn.functional

IMAGE = {"shape": [1, 1, 6, 7], "seed": 1}
WEIGHTS = {"shape": [1, 3, 3, 1], "seed": 2}
LAYERS = [
    {"op": "conv", "weights": WEIGHTS},
    {"op": "conv", "weights": WEIGHTS, "pad_mode": "reflect"},
    {"op": "conv_transpose", "weights": WEIGHTS},
    {"op": "max_pool", "kernel": 3},
    {"op": "max_pool", "kernel": 2, "ceil_mode": True},
    {"op": "max_pool", "kernel": 2, "input": IMAGE | {"dtype": "float16"}},
    {"op": "max_pool", "kernel": 2, "pad_value": -3.4028235e38},
    {"op": "avg_pool", "kernel": 3},
    {"op": "avg_pool", "kernel": 2, "stride": 6},
    {"op": "max_pool", "kernel": 2, "stride": 6, "ceil_mode": True},
    {"op": "avg_pool", "kernel": 3, "count_padding": True, "ceil_mode": True},
]
CASES = [
    Case.parse({"input": IMAGE, "layout": "NCHW", "stride": 2, "padding": padding} | layer)
    for layer, padding in product(LAYERS, ["same_upper", 1, [2, 0, 3, 1]])
]


def rewrites(runtimes, likes):
    for case, runtime, like in product(CASES, runtimes, likes):
        rewrite = find_rewrite(case, runtime, like)
        if rewrite and rewrite.exact and rewrite.steps:
            yield rewrite


def code_of(rewrite):
    return re.findall("`(.+?)`", " ".join(rewrite.steps))


def in_pytorch(case, x, pad, options):
    x = torch.tensor(x)
    x = eval(pad, {"F": F, "x": x}) if pad else x
    own = {"stride": case.stride}
    if "padding" not in options:
        own["padding"] = case.padding[:2]
    if case.transposed:
        return F.conv_transpose2d(x, torch.tensor(weights_of(case)), **own | options).numpy()
    if case.weights:
        mode = "zeros" if pad else case.pad_mode
        layer = torch.nn.Conv2d(1, 1, case.kernel_size, padding_mode=mode, **own | options)
        layer.weight.data, layer.bias = torch.tensor(weights_of(case)), None
        return layer(x).detach().numpy()
    own["ceil_mode"] = case.ceil_mode
    if case.operator.divides:
        own["count_include_pad"] = case.count_padding
    return getattr(F, f"{case.op}2d")(x, case.kernel, **own | options).numpy()


def in_onnxruntime(case, x, pad, options):
    def pad_node(x, pads, constant_value=0, mode="constant"):
        return node("Pad", x, np.array(pads), np.array(constant_value, x.dtype), mode=mode)

    x = eval(pad, {"Pad": pad_node, "x": x}) if pad else x
    own = {"strides": case.stride, "kernel_shape": case.kernel_size}
    if not options.keys() & {"pads", "auto_pad"}:
        named = isinstance(case.padding, str)
        own |= {"auto_pad": case.padding.upper()} if named else {"pads": case.padding}
    if case.weights:
        op = "ConvTranspose" if case.transposed else "Conv"
        return node(op, x, weights_of(case), **own | options)
    own["ceil_mode"] = int(case.ceil_mode)
    if case.operator.divides:
        own["count_include_pad"] = int(case.count_padding)
    return node("AveragePool" if case.operator.divides else "MaxPool", x, **own | options)


def node(op, *inputs, **attributes):
    helper, feeds = onnx.helper, {f"in{n}": one for n, one in enumerate(inputs)}
    typed = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(one.dtype), one.shape)
        for name, one in feeds.items()
    ]
    nodes = [helper.make_node(op, list(feeds), ["out"], **attributes)]
    graph = helper.make_graph(nodes, op, typed, [helper.make_empty_tensor_value_info("out")])
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 19)], ir_version=9)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options).run(None, feeds)[0]


def weights_of(case):
    return case.weights.array.transpose(0, 3, 1, 2).copy()


@pytest.mark.parametrize(
    ("runtime", "library", "least"),
    [("pytorch", in_pytorch, 25), ("onnxruntime", in_onnxruntime, 8)],
)
def test_the_printed_code_gives_the_other_runtimes_result(runtime, library, least):
    tried = 0
    for rewrite in rewrites([runtime], ["generic", "litert", "acl_neon"]):
        case, code = rewrite.case, code_of(rewrite)
        pad = code.pop(0) if max(rewrite.pad, default=0) > 0 else None
        top, left, bottom, right = (max(-side, 0) for side in rewrite.pad or (0,) * 4)
        x = case.input.array[..., top : -bottom or None, left : -right or None]
        output = library(case, x, pad, eval(f"dict({', '.join(code)})"))
        top, left, bottom, right = rewrite.crop or (0,) * 4
        output = output[..., top : -bottom or None, left : -right or None]
        output = output * rewrite.factors if rewrite.rescaled else output
        wanted = run(case.replace(runtime=rewrite.like)).output
        np.testing.assert_allclose(output, wanted, 1e-5, 1e-5, err_msg=str(rewrite.steps))
        tried += 1
    assert tried >= least


def test_the_lowest_float_is_written_so_that_pytorch_takes_it():
    code = PYTORCH.separate_pad((1, 1, 1, 1), -3.4028235e38)
    assert eval(code, {"F": F, "x": torch.ones(1, 1, 1, 1)}).min() == np.finfo(np.float32).min


def test_no_option_is_named_that_the_runtime_lacks():
    found = list(rewrites(["litert", "xnnpack"], ["generic"]))
    assert {"ceil_mode", "count_padding"} <= {key for one in found for key in one.options}
    for rewrite in found:
        assert not re.search("ceil_mode|count_|output_padding", " ".join(rewrite.steps))


def test_the_changes_that_apply_makes_give_the_same_result():
    applied = [
        one
        for one in rewrites(["pytorch", "litert"], ["generic"])
        if one.is_one_call and one.changes
    ]
    assert sum(any(one.pad) for one in applied) > 10
    for rewrite in applied:
        output = run(rewrite.case.replace(**rewrite.changes)).output
        np.testing.assert_allclose(output, run(rewrite.case).output, 1e-5, 1e-5)
