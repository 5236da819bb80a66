"""Each verdict on a pair, from both sides. ONNX Runtime says whether a pair really differs."""

import numpy as np
import onnx
import pytest

import engine
from engine.models.diff import diff_models
from tests.engine.models.building import Lite, Onnx, litert_tensors, signed, window

W, W2, DENSE = signed(4, 4, 3, 3), signed(4, 4, 3, 3, seed=1), signed(3, 144, seed=2)
BY_CHANNEL = signed(4, 1, 1, seed=3)
RING, LAST, FIRST = [0, 0, 1, 1, 0, 0, 1, 1], [0, 2, 3, 1], [0, 3, 1, 2]
f32 = np.float32


def conv(n, x="x", weights=W, **options):
    return n.Conv(x, np.ascontiguousarray(weights), **{"pads": [1] * 4} | options)


def pool(n, x, op="MaxPool", **options):
    return getattr(n, op)(x, **{"kernel_shape": [3, 3], "pads": [1] * 4} | options)


def bare(n, x, op="MaxPool"):
    return pool(n, x, op, pads=[0] * 4)


def stored(n, x, scale=0.5, zero_point=0, read_as=None):
    x = n.QuantizeLinear(x, f32(scale), np.int8(zero_point))
    return n.DequantizeLinear(x, f32(scale), np.int8(zero_point if read_as is None else read_as))


def norm(n, x, **options):
    return n.BatchNormalization(
        x, signed(4), signed(4, seed=1), signed(4, seed=2), f32([1, 2, 3, 4]), **options
    )


def resized(n, **options):
    return n.Resize(conv(n), "", f32([1, 1, 2, 2]), **options)


def built(write):
    net = Onnx(1, 4, 6, 6)
    write(net)
    return net


def really_differ(a, b):
    (first,), (second,) = (net.run(3 * signed(1, 4, 6, 6, seed=9)) for net in (a, b))
    return first.shape != second.shape or not np.allclose(first, second, 1e-5, 1e-4)


GAIN = signed(4) / np.sqrt(f32([1, 2, 3, 4]) + f32(1e-5))
SHIFT = signed(4, seed=1) - signed(4, seed=2) * GAIN
SAME = {
    "two pads": (
        conv,
        lambda n: conv(n, n.Pad(n.Pad("x", [0, 0, 1, 0] * 2), [0, 0, 0, 1] * 2), pads=[0] * 4),
    ),
    "pad and padding": (conv, lambda n: conv(n, n.Pad("x", [0, 0, 1, 0] * 2), pads=[0, 1] * 2)),
    "pad in the other layout": (
        conv,
        lambda n: conv(
            n,
            n.Transpose(n.Pad(n.Transpose("x", perm=LAST), [0, 1, 1, 0] * 2), perm=FIRST),
            pads=[0] * 4,
        ),
    ),
    "counted padding": (
        lambda n: pool(n, "x", "AveragePool", count_include_pad=1),
        lambda n: bare(n, n.Pad("x", RING), "AveragePool"),
    ),
    "zeros behind a ReLU": (
        lambda n: pool(n, n.Relu("x")),
        lambda n: bare(n, n.Pad(n.Relu("x"), RING)),
    ),
    "minus infinity": (lambda n: pool(n, "x"), lambda n: bare(n, n.Pad("x", RING, f32(-np.inf)))),
    "the lowest float": (
        lambda n: pool(n, "x"),
        lambda n: bare(n, n.Pad("x", RING, np.finfo(f32).min)),
    ),
    "a negative pad": (
        lambda n: n.ConvTranspose("x", W, pads=[1] * 4),
        lambda n: n.Pad(n.ConvTranspose("x", W), np.negative(RING)),
    ),
    "a product for a 1×1 layer": (
        lambda n: n.Conv("x", W[:, :, :1, :1].copy(), GAIN),
        lambda n: n.Transpose(
            n.Add(n.MatMul(n.Transpose("x", perm=LAST), W[:, :, 0, 0].T.copy()), GAIN), perm=FIRST
        ),
    ),
    "sigmoid and pool": (lambda n: pool(n, n.Sigmoid("x")), lambda n: n.Sigmoid(pool(n, "x"))),
    "ReLU and slice": (
        lambda n: n.Slice(n.Relu(conv(n)), [0], [2], [1]),
        lambda n: n.Relu(n.Slice(conv(n), [0], [2], [1])),
    ),
    "ReLU and nearest resize": (
        lambda n: n.Relu(resized(n)),
        lambda n: n.Resize(n.Relu(conv(n)), "", f32([1, 1, 2, 2])),
    ),
    "a clamp behind a softmax": (
        lambda n: n.Softmax(conv(n)),
        lambda n: n.Clip(n.Softmax(conv(n)), f32(0), f32(6)),
    ),
    "ceil mode": (
        lambda n: pool(n, "x", pads=[0] * 4, strides=[2, 2], ceil_mode=1),
        lambda n: pool(n, "x", pads=[0, 0, 1, 1], strides=[2, 2]),
    ),
    "ReLU and pool": (lambda n: pool(n, n.Relu(conv(n))), lambda n: n.Relu(pool(n, conv(n)))),
    "ReLU and concat": (
        lambda n: n.Concat(n.Relu(conv(n)), n.Relu("x"), axis=1),
        lambda n: n.Relu(n.Concat(conv(n), "x", axis=1)),
    ),
    "sum": (
        lambda n: n.Add(n.Add(conv(n), "x"), conv(n, weights=W2)),
        lambda n: n.Add(conv(n), n.Add(conv(n, weights=W2), "x")),
    ),
    "hard swish": (
        lambda n: n.HardSwish(conv(n)),
        lambda n: n.Div(n.Mul(x := conv(n), n.Clip(n.Add(x, f32(3)), f32(0), f32(6))), f32(6)),
    ),
    "norm as arithmetic": (
        lambda n: norm(n, n.Relu("x")),
        lambda n: n.Add(n.Mul(n.Relu("x"), GAIN[:, None, None]), SHIFT[:, None, None]),
    ),
    "norm before a layer": (
        lambda n: n.Conv(norm(n, "x"), W),
        lambda n: n.Conv("x", W * GAIN[:, None, None], (W * SHIFT[:, None, None]).sum((1, 2, 3))),
    ),
    "cropped transposed": (
        lambda n: n.ConvTranspose("x", W, strides=[2, 2], pads=[1] * 4),
        lambda n: n.Slice(n.ConvTranspose("x", W, strides=[2, 2]), [1, 1], [-1, -1], [2, 3]),
    ),
    "mean": (
        lambda n: n.ReduceMean(conv(n), [2, 3]),
        lambda n: n.AveragePool(conv(n), kernel_shape=[6, 6]),
    ),
    "pixel shuffle": (
        lambda n: n.DepthToSpace(conv(n), blocksize=2, mode="CRD"),
        lambda n: n.Reshape(
            n.Transpose(n.Reshape(conv(n), [1, 1, 2, 2, 6, 6]), perm=[0, 1, 4, 2, 5, 3]),
            [1, 1, 12, 12],
        ),
    ),
    "a copy of an operator without a rule": (lambda n: n.LRN(conv(n), size=3),) * 2,
}

DIFFERENT = {
    "stride": (conv, lambda n: conv(n, strides=[2, 2]), "stride is 1×1 in A, but 2×2"),
    "dilation": (conv, lambda n: conv(n, dilations=[2, 2], pads=[2] * 4), "dilation"),
    "reflection": (
        conv,
        lambda n: conv(n, n.Pad("x", RING, mode="reflect"), pads=[0] * 4),
        "reflect",
    ),
    "zeros in a maximum": (lambda n: pool(n, "x"), lambda n: bare(n, n.Pad("x", RING)), "value 0"),
    "divisor": (
        lambda n: pool(n, "x", "AveragePool", count_include_pad=1),
        lambda n: pool(n, "x", "AveragePool"),
        "A divides by 9, B divides by 4",
    ),
    "kind of pool": (lambda n: pool(n, "x"), lambda n: pool(n, "x", "AveragePool"), "average"),
    "flipped": (conv, lambda n: conv(n, weights=W[..., ::-1, ::-1]), "height and width"),
    "channels swapped": (
        conv,
        lambda n: conv(n, weights=W.swapaxes(0, 1)),
        "output channels and input",
    ),
    "reshaped weights": (
        conv,
        lambda n: conv(n, weights=W.transpose(LAST).reshape(W.shape)),
        "lie in OHWI",
    ),
    "one weight": (conv, lambda n: conv(n, weights=W + f32(1e-3) * (W.max() == W)), "1 of the 144"),
    "epsilon": (lambda n: norm(n, conv(n)), lambda n: norm(n, conv(n), epsilon=1e-3), "epsilon"),
    "norm across padding": (
        lambda n: conv(n, norm(n, "x")),
        lambda n: conv(n, norm(n, "x", epsilon=0.1)),
        "factors",
    ),
    "ReLU6": (lambda n: n.Relu(conv(n)), lambda n: n.Clip(conv(n), f32(0), f32(6)), "ReLU6"),
    "slope": (lambda n: n.LeakyRelu(conv(n)), lambda n: n.LeakyRelu(conv(n), alpha=0.1), "0.1"),
    "slopes": (
        lambda n: n.PRelu(conv(n), BY_CHANNEL),
        lambda n: n.PRelu(conv(n), -BY_CHANNEL),
        "constant",
    ),
    "input scaled": (conv, lambda n: conv(n, n.Div("x", f32(255))), "× 0.0039"),
    "zero point": (
        lambda n: stored(n, pool(n, "x")),
        lambda n: stored(n, pool(n, "x"), read_as=1),
        "becomes",
    ),
    "height and width": (
        conv,
        lambda n: conv(n, n.Transpose("x", perm=[0, 1, 3, 2])),
        "another order",
    ),
    "output order": (
        conv,
        lambda n: n.Transpose(conv(n), perm=[0, 1, 3, 2]),
        "no change of layout",
    ),
    "output transposed the wrong way": (
        conv,
        lambda n: n.Transpose(conv(n), perm=FIRST),
        "no change of layout",
    ),
    "a factor that is not undone": (
        lambda n: conv(n, n.Relu(conv(n)), W2),
        lambda n: conv(n, n.Relu(conv(n, weights=2 * W)), W2 / 4),
        "times 2",
    ),
    "a factor across ReLU6": (
        lambda n: conv(n, n.Clip(conv(n), f32(0), f32(6)), W2),
        lambda n: conv(n, n.Clip(conv(n, weights=W / 2), f32(0), f32(6)), 2 * W2),
        "times 0.5",
    ),
    "a curve that turns, and a pool": (
        lambda n: pool(n, n.Abs("x")),
        lambda n: n.Abs(pool(n, "x")),
        "Abs",
    ),
    "reshape for a transpose": (
        conv,
        lambda n: n.Reshape(conv(n), [1, 6, 6, 4]),
        "no change of layout",
    ),
    "flattened otherwise": (
        lambda n: n.Gemm(n.Flatten(conv(n)), DENSE, transB=1),
        lambda n: n.Gemm(n.Flatten(n.Transpose(conv(n), perm=LAST)), DENSE, transB=1),
        "flattened in the other layout",
    ),
    "no residual": (
        lambda n: pool(n, n.Add(conv(n), "x")),
        lambda n: pool(n, conv(n)),
        "leaves it out",
    ),
    "another layer": (conv, lambda n: pool(n, conv(n)), "which A does not have"),
    "residual from elsewhere": (
        lambda n: n.Add(conv(n, x := conv(n), W2), x),
        lambda n: n.Add(conv(n, conv(n), W2), "x"),
        "another tensor",
    ),
    "product for a sum": (lambda n: n.Add(conv(n), "x"), lambda n: n.Mul(conv(n), "x"), "Mul"),
    "difference reversed": (lambda n: n.Sub(conv(n), "x"), lambda n: n.Sub("x", conv(n)), "order"),
    "concat axis": (
        lambda n: n.Concat(conv(n), "x", axis=2),
        lambda n: n.Concat(conv(n), "x", axis=3),
        "another axis",
    ),
    "slice": (
        lambda n: n.Slice(conv(n), [0], [2], [1]),
        lambda n: n.Slice(conv(n), [2], [4], [1]),
        "another part",
    ),
    "resize": (resized, lambda n: resized(n, mode="linear"), "linear"),
    "softmax axis": (
        lambda n: n.Softmax(conv(n), axis=2),
        lambda n: n.Softmax(conv(n)),
        "dimensions",
    ),
    "depth to space": (
        lambda n: pool(n, n.DepthToSpace(n.Concat("x", conv(n), axis=1), blocksize=2)),
        lambda n: pool(n, n.DepthToSpace(n.Concat("x", conv(n), axis=1), blocksize=2, mode="CRD")),
        "another order",
    ),
}

ORDER = [2, 0, 3, 1]
MADE_UP_FOR = {
    "a factor moved to the next layer": (
        lambda n: conv(n, n.Relu(conv(n)), W2),
        lambda n: conv(n, n.Relu(conv(n, weights=2 * W)), W2 / 2),
    ),
    "channels in another order": (
        lambda n: conv(n, n.Relu(conv(n)), W2),
        lambda n: conv(n, n.Relu(conv(n, weights=W[ORDER])), W2[:, ORDER]),
    ),
    "the input's scale in the weights": (
        lambda n: conv(n, n.Div("x", f32(4))),
        lambda n: conv(n, weights=W / 4),
    ),
    "a kernel in a ring of zeros": (
        conv,
        lambda n: conv(n, weights=np.pad(W, [(0, 0), (0, 0), (1, 1), (1, 1)]), pads=[2] * 4),
    ),
    "two small pools": (
        lambda n: pool(n, "x", kernel_shape=[5, 5], pads=[2] * 4),
        lambda n: pool(n, pool(n, "x")),
    ),
}

UNDECIDED = {
    "an operator without a rule": (
        lambda n: n.LRN(conv(n), size=3),
        lambda n: n.LRN(conv(n), size=5),
        "LRN",
    ),
    "only in B": (conv, lambda n: n.LRN(conv(n), size=3), "LRN"),
    "its constants": (
        lambda n: n.InstanceNormalization(conv(n), signed(4), signed(4)),
        lambda n: n.InstanceNormalization(conv(n), signed(4), -signed(4)),
        "InstanceNormalization",
    ),
    "cubic": (
        lambda n: resized(n, mode="cubic"),
        lambda n: resized(n, mode="cubic", cubic_coeff_a=-0.5),
        "Resize",
    ),
    "a range from 0": (conv, lambda n: stored(n, conv(n), zero_point=-128), "Conv"),
    "a cast to integers": (conv, lambda n: n.Cast(n.Cast(conv(n), to=6), to=1), "Cast"),
    "other channels": (conv, lambda n: conv(n, weights=W[:2]), "Conv"),
}


@pytest.mark.parametrize("writers", SAME.values(), ids=SAME)
def test_the_same(writers):
    a, b = map(built, writers)
    assert not really_differ(a, b)
    for found in (engine.diff(a.file(), b.file()), engine.diff(b.file(), a.file())):
        assert (found["differences"], found["not_checked"], found["verdict"]) == ([], [], "same")


@pytest.mark.parametrize(("first", "second", "words"), DIFFERENT.values(), ids=DIFFERENT)
def test_different(first, second, words):
    a, b = built(first), built(second)
    assert really_differ(a, b)
    found = engine.diff(a.file(), b.file())
    assert found["verdict"] == engine.diff(b.file(), a.file())["verdict"] == "differs"
    assert words in f"{found['first']['why']} {found['first']['fix']}"


@pytest.mark.parametrize(("first", "second", "node"), UNDECIDED.values(), ids=UNDECIDED)
def test_what_is_not_compared_is_named(first, second, node):
    a, b = built(first), built(second)
    assert really_differ(a, b)
    for found in (engine.diff(a.file(), b.file()), engine.diff(b.file(), a.file())):
        assert found["verdict"] == "incomplete"
        assert any(node in f"{one['a']} {one['b']}" for one in found["not_checked"])


@pytest.mark.parametrize("writers", MADE_UP_FOR.values(), ids=MADE_UP_FOR)
def test_a_difference_that_is_made_up_for_is_no_finding(writers):
    a, b = map(built, writers)
    assert not really_differ(a, b)
    for found in (engine.diff(a.file(), b.file()), engine.diff(b.file(), a.file())):
        assert found["verdict"] == "incomplete"
        assert any("harmless rewrite" in one["why"] for one in found["not_checked"])


def test_a_fault_behind_a_rewrite_is_the_first_difference():
    plain, rewritten = MADE_UP_FOR["channels in another order"]
    a = built(lambda n: conv(n, plain(n), name="last"))
    b = built(lambda n: conv(n, rewritten(n), pads=[0, 0, 2, 2]))
    assert [one["a"] for one in engine.diff(a.file(), b.file())["differences"]] == ["last"]


@pytest.mark.parametrize(("factor", "verdict"), [(0.3, "same"), (0.301, "differs")])
def test_a_scalar_in_float16(factor, verdict):
    a = built(lambda n: n.Mul(n.Clip(conv(n), f32(0), f32(6)), f32(0.3)))
    b = built(lambda n: n.Mul(n.Clip(conv(n), f32(0), f32(6)), n.Cast(np.float16(factor), to=1)))
    assert engine.diff(a.file(), b.file())["verdict"] == verdict


def test_a_custom_operator_is_never_the_same():
    model = built(lambda n: n.Mystery(conv(n), domain="custom")).file()
    assert engine.diff(model, model)["verdict"] == "incomplete"


def test_weights_in_another_file_leave_only_the_windows_to_compare():
    def outside(**options):
        model = built(lambda n: conv(n, **options)).model()
        model.graph.initializer[0].data_location = onnx.TensorProto.EXTERNAL
        return model

    assert engine.diff(outside(), outside())["verdict"] == "incomplete"
    assert engine.diff(outside(), outside(pads=[0, 0, 2, 2]))["verdict"] == "differs"


@pytest.mark.parametrize(("steps", "verdict"), [(0.4, "same"), (1.2, "differs")])
def test_weights_may_move_by_their_own_channels_step(steps, verdict):
    scales, integers = f32([1, 0.01, 1, 1]), np.int8(W * 20)
    real = (integers + f32(steps) * (np.arange(4) == 1)[:, None, None, None]) * scales[
        :, None, None, None
    ]
    quantized = built(lambda n: n.Conv("x", n.DequantizeLinear(integers, scales, axis=0)))
    assert (
        engine.diff(built(lambda n: n.Conv("x", f32(real))).file(), quantized.file())["verdict"]
        == verdict
    )


def test_outputs_in_another_order():
    def model(order, prefix):
        net = Onnx(1, 4, 6, 6)
        made = conv(net, name=f"{prefix}0"), conv(net, weights=W2, name=f"{prefix}1")
        return net.file(*(made[index] for index in order))

    assert engine.diff(model([0, 1], "a"), model([1, 0], "a"))["verdict"] == "same"
    assert engine.diff(model([0, 1], "a"), model([1, 0], "b"))["verdict"] == "incomplete"
    assert engine.diff(model([0, 1], "a"), model([0], "a"))["verdict"] == "incomplete"
    assert engine.diff(model([0], "a"), model([0, 1], "a"))["verdict"] == "incomplete"


def test_inputs_of_other_sizes_are_compared_at_one_that_is_asked_for():
    a, b = Onnx(1, 4, 6, 6), Onnx(1, 4, 8, 8)
    conv(a), conv(b)
    assert engine.diff(a.file(), b.file())["verdict"] == "incomplete"
    assert engine.diff(a.file(), b.file(), input_size=8)["verdict"] == "same"


def test_open_sizes_are_tried_even_and_odd():
    a, b = Onnx(1, 4, "h", "w"), Onnx(1, 4, "h", "w")
    a.Conv("x", W, strides=[2, 2], auto_pad="SAME_UPPER")
    conv(b, strides=[2, 2], pads=[0, 0, 1, 1])
    found = engine.diff(a.file(), b.file())
    assert found["verdict"] == "differs"
    assert "225×225, though not at 224×224" in found["notes"][-1]
    assert engine.diff(a.file(), b.file(), input_size=(224, 224))["verdict"] == "same"


@pytest.mark.parametrize(("activation", "verdict"), [("TANH", "same"), ("NONE", "differs")])
def test_an_activation_fused_into_any_operator(activation, verdict):
    lite = Lite(1, 6, 6, 4)
    x = lite.add(
        "CONV_2D", [0, W.transpose(LAST).copy(), np.zeros(4, f32)], window("Conv2DOptions")
    )
    code = window("", activation=activation)[1]["fusedActivationFunction"]
    lite.add("MUL", [x, 0], ("MulOptions", {"fusedActivationFunction": code}))
    assert (
        engine.diff(built(lambda n: n.Tanh(n.Mul("x", conv(n)))).file(), lite.file())["verdict"]
        == verdict
    )


@pytest.mark.parametrize(("width", "verdict"), [(4, "differs"), (5, "same"), (28, "same")])
def test_the_runtimes_may_round_a_nearest_resize_to_other_pixels(width, verdict):
    net, lite = Onnx(1, 1, 1, 14), Lite(1, 1, 14, 1)
    rule = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    net.Resize("x", "", "", [1, 1, 1, width], **rule)
    output = lite.add(
        "RESIZE_NEAREST_NEIGHBOR", [0, [1, width]], ("ResizeNearestNeighborOptions", {})
    )
    tensor = litert_tensors(lite.file())
    (ours,) = net.run(tensor(0).reshape(1, 1, 1, 14))
    assert np.array_equal(ours.ravel(), tensor(output).ravel()) == (verdict == "same")
    assert engine.diff(net.file(), lite.file())["verdict"] == verdict


def test_a_volume_in_both_formats():
    weights, net, lite = signed(4, 2, 3, 3, 3), Onnx(1, 2, 5, 6, 7), Lite(1, 5, 6, 7, 2)
    net.Conv("x", weights, pads=[1] * 6)
    ones = {f"dilation{axis}Factor": 1 for axis in "DHW"}
    lite.add(
        "CONV_3D",
        [0, weights.transpose(2, 3, 4, 1, 0).copy()],
        window("Conv3DOptions", strideD=1, **ones),
        (1,) * 5,
    )
    assert engine.diff(net.file(), lite.file())["verdict"] == "same"
    lite.operators[0].builtinOptions.dilationDFactor = 2
    assert "2×1×1" in engine.diff(net.file(), lite.file())["first"]["why"]


def test_both_sides_of_the_first_wrong_layer_open_on_one_input():
    net, lite = built(lambda n: norm(n, conv(n, strides=[2, 2]))), Lite(1, 6, 6, 4)
    weights = (W * GAIN[:, None, None, None]).transpose(LAST).copy()
    lite.add("CONV_2D", [0, weights, SHIFT], window("Conv2DOptions", 2))
    ours, theirs = diff_models(net.file(), lite.file()).first.cases
    assert (ours.padding, theirs.padding) == ((1, 1, 1, 1), "same_upper")
    assert (ours.runtime, theirs.runtime) == ("onnxruntime", "litert")
    assert np.array_equal(ours.channels_last_input, theirs.channels_last_input)
    assert ours.weights.array == pytest.approx(theirs.weights.array, rel=1e-5)
