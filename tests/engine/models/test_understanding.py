"""What a scan understands is right, as ONNX Runtime shows. What it does not understand, it says."""

import json

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from onnx import AttributeProto, TensorProto, helper

import engine
from engine.models.fields import receptive_fields
from tests.engine.models.building import MODELS, Lite, Onnx, layers_of, signed, window

READINGS = MODELS / "readings"
INDEX = [json.loads(line) for line in (READINGS / "index.jsonl").read_text().splitlines()]
SHAPE = 1, 2, 5, 8
ONES, ZEROS = np.ones(2, np.float32), np.zeros(2, np.float32)


def holds(got, wanted):
    """Equality, except that `got` may have more keys."""
    if isinstance(wanted, dict):
        return all(holds(got.get(key), one) for key, one in wanted.items())
    return got == wanted


@pytest.mark.parametrize("entry", INDEX, ids=lambda entry: entry["file"])
def test_models_that_are_easy_to_misread(entry):
    if "input_size" in entry:
        with pytest.raises(engine.CaseError, match="input_size"):
            engine.scan(READINGS / entry["file"])
    layers = engine.scan(READINGS / entry["file"], entry.get("input_size"))["layers"]
    assert all(holds(*pair) for pair in zip(layers, entry.get("layers", [{}]), strict=True))
    last, pad = layers[-1], layers[-1]["separate_pad"] or {}
    total = np.add(last["padding"], pad.get("padding", 0)).tolist()
    assert total == entry.get("total_padding", total)
    if "touched" in entry:
        assert last["touched_by_padding"] == pytest.approx(entry["touched"])
    for key, wanted in (("hazards", True), ("no_hazards", False)):
        for hazard in entry.get(key, []):
            assert any(holds(one, hazard) for one in last["hazards"]) == wanted
    assert not entry.get("pad_value_unknown") or pad["pad_value"] is None
    assert entry.get("mentions", "") in " ".join(last["notes"]).lower()
    assert not entry.get("opens_in_floats") or last["dtype"] == "float32"


def resize(*scales, **attributes):
    return lambda net: net.Resize("x", "", np.float32([1, 1, *scales]), **attributes)


def group_normalized(net):
    flat = net.InstanceNormalization(net.Reshape("x", [0, 2, -1]), ONES, ZEROS)
    return net.Reshape(flat, net.Shape("x"))


PLACINGS = ["half_pixel", "half_pixel_symmetric", "pytorch_half_pixel"]
PLACINGS += ["asymmetric", "align_corners"]
ROUNDINGS = ["round_prefer_floor", "round_prefer_ceil", "floor", "ceil"]
RULES = [
    *(
        (21, resize(*scales, mode=mode, coordinate_transformation_mode=placing))
        for mode in ("nearest", "linear", "cubic")
        for placing in PLACINGS
        for scales in ((1.5, 0.5), (0.3, 1.7))
    ),
    *((21, resize(0.6, 1.5, nearest_mode=rounding)) for rounding in ROUNDINGS),
    *((21, resize(0.5, 0.3, mode=mode, antialias=1)) for mode in ("linear", "cubic")),
    (21, resize(2, 1.5, mode="cubic", exclude_outside=1)),
    (21, resize(1.1, 1.1, mode="linear")),
    (11, lambda net: net.Resize("x", ZEROS[:0], np.float32([1, 1, 0.75, 2]), mode="linear")),
    (10, lambda net: net.Resize("x", np.float32([1, 1, 1.5, 0.75]))),
    (9, lambda net: net.Upsample("x", np.float32([1, 1, 2, 1.5]), mode="linear")),
    (7, lambda net: net.Upsample("x", scales=[1.0, 1.0, 2.0, 3.0])),
    *((21, lambda net, axis=axis: net.Softmax("x", axis=axis)) for axis in (1, 2, -1)),
    (11, lambda net: net.Softmax("x")),
    (11, lambda net: net.LogSoftmax("x", axis=2)),
    (21, lambda net: net.LpNormalization("x", axis=2)),
    (21, lambda net: net.LayerNormalization("x", np.ones(8, "f"))),
    (21, lambda net: net.LayerNormalization("x", np.ones((5, 8), "f"), axis=2)),
    (23, lambda net: net.RMSNormalization("x", np.ones(8, "f"))),
    (21, lambda net: net.InstanceNormalization("x", ONES, ZEROS)),
    (21, lambda net: net.GroupNormalization("x", ONES, ZEROS, num_groups=2)),
    (21, group_normalized),
    (21, lambda net: net.MeanVarianceNormalization("x", axes=[1, 2])),
    (21, lambda net: net.BatchNormalization("x", ONES, ZEROS, ZEROS, ONES)),
    (21, lambda net: net.LRN("x", size=3, alpha=1.0)),
    (21, lambda net: net.CumSum("x", np.array(1))),
    (21, lambda net: net.PRelu("x", signed(2, 1, 1))),
    (21, lambda net: net.Slice("x", [-100], [-200], [3], [-1])),
    (10, lambda net: net.Pad("x", pads=[0, 0, 1, 0, 0, 0, 0, 2], mode="reflect")),
    (21, lambda net: net.Pad(net.Pad("x", [0, 0, 2, 1] * 2, mode="edge"), [0, 0, -1, 0] * 2)),
]


@pytest.mark.parametrize(("opset", "build"), RULES)
def test_a_pixel_moves_exactly_the_outputs_whose_field_holds_it(opset, build):
    net = Onnx(*SHAPE, opset=opset)
    net.Conv(build(net), np.float32([1, 0.3]).reshape(1, 2, 1, 1))
    session, x = net.session(), signed(*SHAPE)
    (layer,) = layers_of(net)
    assert layer.gap is None
    field = receptive_fields(layer.plane, *map(range, layer.plane.size)).real
    (plain,) = session.run(None, {"x": x})
    assert plain.shape[2:] == layer.plane.size
    for y, column in np.ndindex(SHAPE[2:]):
        changed = x.copy()
        changed[0, :, y, column] += 3, 1
        moved = abs(session.run(None, {"x": changed})[0] - plain)[0, 0] > 1e-5
        expected = np.zeros_like(moved)
        for rows, columns in field.products:
            expected |= rows.over(0, SHAPE[2])[:, y, None] & columns.over(0, SHAPE[3])[:, column]
        assert np.array_equal(moved, expected), (y, column)


@pytest.mark.parametrize(
    ("opset", "build", "words"),
    [
        (21, lambda net: net.Relu("x", domain="mine"), "does not know"),
        (21, lambda net: net.Pad("x", [0] * 8, domain="com.microsoft"), "does not know"),
        (21, lambda net: net.Pointwise("x"), "no operator of opset 21"),
        (17, lambda net: net.Gelu("x"), "no operator of opset 17"),
        (21, lambda net: net.Relu("x", "x"), "2 inputs"),
        (21, lambda net: net.Relu("x", shift=1), "'shift'"),
        (21, lambda net: net.summing("x", 1, 1, ceil_mode=1), "'ceil_mode'"),
        (
            17,
            lambda net: net.AveragePool("x", kernel_shape=[1, 1], dilations=[1, 1]),
            "'dilations'",
        ),
        (21, lambda net: net.summing("x", 1, 1, auto_pad="SAME"), "'SAME'"),
        (21, lambda net: net.summing("x", 3, 3, auto_pad="VALID", pads=[1] * 4), "both"),
        (21, lambda net: net.Pad("x", [0, 0, 1, 1] * 2, mode="mirror"), "'mirror'"),
        (21, resize(1, 1, coordinate_transformation_mode="tf_crop_and_resize"), "tf_crop"),
        (21, resize(2, 2, mode="lanczos"), "lanczos"),
        (21, lambda net: net.Dropout("x", np.float32(0.5), np.array(True)), "at random"),
        (99, lambda net: net.Relu("x"), "opset 99"),
    ],
)
def test_what_is_not_understood_is_said(opset, build, words):
    net = Onnx(1, 1, 8, 8, opset=opset)
    odd = build(net)
    net.summing(odd, 3, 3)
    model = net.model()
    model.graph.value_info.append(helper.make_tensor_value_info(odd, 1, [1, 1, 8, 8]))
    told = engine.scan(model, fail_on="error")
    assert told["verdict"] == "incomplete"
    assert told["not_analysed"][0]["name"] == odd and words in told["not_analysed"][0]["reason"]
    assert told["halo"] is None
    assert len(told["layers"]) == (opset < 99)
    for layer in told["layers"]:
        assert (layer["touched_by_padding"], layer["halo"]) == (None, None)
        assert odd in layer["notes"][0]


def test_a_reshape_before_any_padding_hides_none():
    net = Onnx(1, 64)
    net.summing(net.Reshape("x", [1, 1, 8, 8]), 3, 3, pads=[1] * 4)
    assert engine.scan(net.file())["layers"][0]["touched_by_padding"] == 28 / 64


def test_a_function_hands_its_default_on_to_another():
    def passing(op, name, inputs, **options):
        node = helper.make_node(op, inputs, ["out"], "inner", **options)
        node.attribute.append(
            helper.make_attribute_ref(name, AttributeProto.INTS, ref_attr_name="s")
        )
        return [node]

    opsets, default = [helper.make_opsetid("", 13)], [helper.make_attribute("s", [2, 2])]
    net = Onnx(1, 1, 16, 16)
    net.Outer(net.Outer("x", domain="mine", name="a"), domain="mine", name="b", s=[1, 4])
    model = net.model()
    pool = passing("MaxPool", "strides", ["in"], kernel_shape=[1, 1])
    model.functions.append(
        helper.make_function("mine", "Pool", ["in"], ["out"], pool, opsets, ["s"])
    )
    call = passing("Pool", "s", ["in"], domain="mine")
    model.functions.append(
        helper.make_function("mine", "Outer", ["in"], ["out"], call, opsets, [], default)
    )
    layers = engine.scan(model)["layers"]
    assert [one["output_size"] for one in layers] == [[8, 8], [8, 2]]
    assert [one["name"] for one in layers] == ["a/inner/inner", "b/inner/inner"]


@pytest.mark.parametrize("opset", [17, 19])
@pytest.mark.parametrize("op", ["MaxPool", "AveragePool", "LpPool"])
def test_negative_same_is_refused_where_onnx_runtime_refuses_it(op, opset):
    net = Onnx(1, 3, 6, 6, opset=opset)
    getattr(net, op)("x", kernel_shape=[2, 2], strides=[3, 3], auto_pad="SAME_UPPER")
    try:
        runs = bool(net.run(signed(1, 3, 6, 6)))
    except Exception:
        runs = False
    hazards = engine.scan(net.file())["layers"][0]["hazards"]
    assert ("refused" in [one["id"] for one in hazards]) != runs


def test_pads_in_a_row_add_up():
    net = Onnx(1, 1, 8, 8)
    net.summing(net.Pad(net.Pad("x", [0, 0, 1, 0] * 2), [0, 0, 1, 2] * 2), 3, 3)
    pad = engine.scan(net.file())["layers"][0]["separate_pad"]
    assert (pad["padding"], pad["pad_value"]) == ([2, 2, 2, 2], 0)


def test_a_pad_value_from_outside_is_not_passed_before_a_maximum():
    net = Onnx(1, 1, 8, 8)
    net.inputs.append(helper.make_tensor_value_info("value", TensorProto.FLOAT, []))
    net.MaxPool(net.Pad("x", [0, 0, 1, 1] * 2, "value"), kernel_shape=[3, 3])
    told = engine.scan(net.file(), fail_on="error")
    assert told["verdict"] == "incomplete"
    assert [one["id"] for one in told["layers"][0]["hazards"]] == ["unknown_pad_value"]


def lite_pool(net, source=0, **changes):
    table, fields = window("Pool2DOptions", filterHeight=3, filterWidth=3)
    return net.add("MAX_POOL_2D", [source], (table, fields | changes), shape=(1, 8, 8, 1))


def custom(net):
    output = lite_pool(net)
    net.codes[-1] = schema.OperatorCodeT(32, "MAX_POOL_2D", builtinCode=32)
    return output


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (custom, "does not know"),
        (lambda net: lite_pool(net, padding=2), "2 for its Padding"),
        (lambda net: lite_pool(net, fusedActivationFunction=9), "9 for its Fused"),
        (lambda net: net.add("MAX_POOL_2D", [0], shape=(1, 8, 8, 1)), "lacks its"),
        (
            lambda net: net.add("MAX_POOL_2D", [0], ("AddOptions", {}), (1, 8, 8, 1)),
            "other options",
        ),
        (
            lambda net: net.add("SPACE_TO_BATCH_ND", [0, [2, 2], [[0, 0]] * 2], shape=(4, 4, 4, 1)),
            "the batch",
        ),
        (
            lambda net: net.add(
                "RESIZE_NEAREST_NEIGHBOR",
                [0, [8, 8]],
                ("ResizeNearestNeighborOptions", {"alignCorners": True, "halfPixelCenters": True}),
                (1, 8, 8, 1),
            ),
            "both",
        ),
    ],
)
def test_what_is_not_understood_in_tflite_is_said(build, words):
    net = Lite(1, 8, 8, 1)
    lite_pool(net, build(net))
    told = engine.scan(net.file(), fail_on="error")
    assert told["verdict"] == "incomplete" and words in told["not_analysed"][0]["reason"]
    assert told["layers"][0]["touched_by_padding"] is None


def test_a_tflite_reduction_without_axes_reduces_nothing():
    net = Lite(1, 8, 8, 1)
    lite_pool(net, net.add("SUM", [0, []], ("ReducerOptions", {"keepDims": True})))
    assert engine.scan(net.file())["layers"][0]["input_size"] == [8, 8]


def test_an_option_from_a_newer_schema_is_said():
    class Newer(schema.Pool2DOptionsT):
        def Pack(self, builder: flatbuffers.Builder):
            builder.StartObject(7)
            for slot in (1, 2, 3, 4, 6):
                builder.PrependInt32Slot(slot, 1, 0)
            return builder.EndObject()

    net = Lite(1, 8, 8, 1)
    lite_pool(net)
    net.operators[0].builtinOptions = Newer()
    assert "an option" in engine.scan(net.file())["not_analysed"][0]["reason"]


def test_tflite_weights_in_an_external_buffer():
    net = Lite(1, 8, 8, 1)
    weights = net.tensor((1, 3, 3, 1), "float32")
    net.tensors[weights].externalBuffer = 1
    net.add("CONV_2D", [0, weights], window("Conv2DOptions", activation="TANH"))
    weights, activation = engine.scan(net.file())["layers"][0]["notes"]
    assert "outside file" in weights and "TANH" in activation


def test_a_layer_that_quantizes_its_input_as_it_runs_has_no_halo():
    net = Lite(1, 8, 8, 1)
    weights = net.constant(np.ones((1, 3, 3, 1), np.int8), scale=0.1)
    net.add("CONV_2D", [0, weights], window("Conv2DOptions"))
    assert "range" in engine.scan(net.file())["no_halo_reason"]
