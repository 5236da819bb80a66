"""A model against dumps: how files are matched and read, and what stays unchecked."""

import json

import numpy as np
import onnx
import onnxruntime
import pytest
from onnxruntime.quantization import QuantType

import engine
from engine.case.tensor import npy_bytes
from engine.models.diff import diff_dumps
from tests.engine.models.building import Onnx, signed
from tests.engine.models.diff.networks import quantized_by_onnxruntime

W, W2, X = signed(3, 3, 3, 3) / 4, signed(3, 3, 3, 3, seed=1) / 4, signed(1, 3, 8, 6, seed=2)
FIRST, RELU, SECOND, SUM, SWISH = "/a/conv:0", "/a/relu", "second", "sum", "swish"
NAMES = FIRST, RELU, SECOND, SUM, SWISH


def net(weights=W2, join="Add", pads=(1, 1, 1, 1)):
    made = Onnx(1, 3, 8, 6)
    x = made.Relu(made.Conv("x", W, pads=pads, name=FIRST), name=RELU)
    x = getattr(made, join)(made.Conv(x, weights, pads=[1] * 4, name=SECOND), x, name=SUM)
    made.HardSwish(x, name=SWISH)
    return made


def tensors(port=None, without=()):
    arrays = {"x": X, **dict(zip(NAMES, (port or net()).run(X, *NAMES), strict=True))}
    return {name: array for name, array in arrays.items() if name not in without}


def files(arrays, suffix=".npy", write=npy_bytes):
    names = (name.replace("/", "_").replace(":", "_") + suffix for name in arrays)
    return dict(zip(names, map(write, arrays.values()), strict=True))


def judged(dumps, model=None):
    return engine.diff(model or net().file(), dumps=dumps)


def last(array):
    return np.ascontiguousarray(np.moveaxis(array, 1, -1))


def with_scale(array):
    scale = float(np.abs(array).max() / 127)
    values = np.rint(array / scale).astype(int).ravel().tolist()
    return json.dumps(
        {"shape": array.shape, "dtype": "int8", "scale": scale, "values": values}
    ).encode()


FORMS = {
    "npy": (".npy", npy_bytes),
    "channels last": (".npy", lambda array: npy_bytes(last(array))),
    "raw": (".bin", lambda array: array.tobytes()),
    "raw, channels last": (".bin", lambda array: last(array).tobytes()),
    "printed": (".txt", lambda array: "\n".join(f"{value:.4f}" for value in array.flat).encode()),
    "quantized": (".json", with_scale),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_each_form_of_file(form):
    found = judged(files(tensors(), *form))
    assert (found["differences"], found["not_checked"], found["verdict"]) == ([], [], "same")
    assert [row["tensor"] for row in found["dumps"]] == ["x", *NAMES]
    found = judged(files(tensors(net(pads=[0, 0, 2, 2])), *form))
    assert [one["a"] for one in found["differences"]] == [FIRST]


def test_the_verdict_and_the_case_are_those_of_a_diagnosis():
    arrays = tensors(net(W2[..., ::-1, ::-1].copy()))
    first = diff_dumps(net().file(), files(arrays)).first
    case = first.diagnosis.case
    assert np.array_equal(case.input.array, arrays[RELU])
    assert np.array_equal(case.observed.values.ravel(), arrays[SECOND].ravel())
    assert first.cases[0].observed is None
    assert engine.diagnose(case.to_json())["explanations"][0]["title"] in first.why
    assert "flip" in first.why.lower()


@pytest.mark.parametrize("without", [[FIRST], [RELU], [SECOND], [SUM], [FIRST, SECOND, SUM]])
def test_fused_nodes_need_no_dump(without):
    assert judged(files(tensors(without=without)))["verdict"] == "same"
    assert judged(files(tensors(net(-W2), without)))["first"]["a"] == SECOND


def test_a_relu_that_was_done_in_place():
    arrays = tensors()
    assert judged(files(arrays | {FIRST: arrays[RELU]}))["verdict"] == "same"


def test_what_lies_between_the_layers_is_checked():
    assert [one["a"] for one in judged(files(tensors(net(join="Sub"))))["differences"]] == [SUM]
    arrays = tensors()
    assert judged(files(arrays | {SWISH: arrays[SUM]}))["first"]["a"] == SWISH


@pytest.mark.parametrize(
    ("without", "unchecked"),
    [
        (["x"], [FIRST]),
        ([FIRST, RELU], [SECOND]),
        ([FIRST, RELU, SUM, SWISH], [FIRST, SECOND, SUM]),
        ([SWISH], [SWISH]),
        ([SUM, SWISH], [SUM]),
    ],
)
def test_what_no_dump_shows_is_named(without, unchecked):
    found = judged(files(tensors(without=without)))
    assert found["verdict"] == "incomplete"
    assert [one["a"] for one in found["not_checked"]] == unchecked


@pytest.mark.parametrize("data", [b"\x93NUMPY broken", npy_bytes(np.ones(X.shape, np.int8))])
def test_a_file_that_cannot_be_used_is_named(data):
    found = judged(files(tensors()) | {"x.npy": data, "notes.md": b"# Notes"})
    assert found["verdict"] == "incomplete"
    assert [row["file"] for row in found["dumps"] if not row["tensor"]] == ["x.npy", "notes.md"]


def test_an_output_of_the_wrong_size():
    arrays = tensors(without=[RELU, SECOND, SUM, SWISH])
    assert judged(files(arrays | {FIRST: arrays[FIRST][..., 1:-1, 1:-1]}))["first"]["a"] == FIRST


@pytest.mark.parametrize("kept", [NAMES, (RELU, SECOND, SWISH)])
@pytest.mark.parametrize("start", [0, 1])
def test_numbered_files(kept, start):
    def numbered(port):
        arrays = tensors(port)
        dumps = {
            f"layer_{n}.bin": last(arrays[name]).tobytes() for n, name in enumerate(kept, start)
        }
        return dumps | {"input.bin": last(X).tobytes()}

    found = judged(numbered(net()))
    assert found["verdict"] == "same"
    assert [row["tensor"] for row in found["dumps"]] == ["x", *kept]
    assert [one["a"] for one in judged(numbered(net(-W2)))["differences"]] == [SECOND]


@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_a_qdq_model_with_the_tensors_that_onnxruntime_computes(tmp_path, dtype):
    data = quantized_by_onnxruntime(net().file(), [X], tmp_path, activation_type=QuantType.QInt8)
    model = onnx.load_model_from_string(data)
    op = "QuantizeLinear" if dtype == "int8" else "DequantizeLinear"
    stored = {tensor.name for tensor in model.graph.initializer}
    names = [n.output[0] for n in model.graph.node if n.op_type == op and n.input[0] not in stored]
    names = [*(name for name in names if name != SWISH), SWISH]
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in names[:-1])
    arrays = dict(
        zip(
            names,
            onnxruntime.InferenceSession(model.SerializeToString()).run(names, {"x": X}),
            strict=True,
        )
    )
    found = judged(files(arrays), data)
    assert (found["differences"], found["not_checked"], found["verdict"]) == ([], [], "same")
    (name,) = (name for name in names if name.startswith(SECOND))
    assert (
        judged(files(arrays | {name: np.roll(arrays[name], 1, -1)}), data)["first"]["a"] == SECOND
    )


def test_a_float_port_whose_dumps_were_rounded_to_integers():
    model = Onnx(1, 3, 8, 6)
    first = model.Sigmoid(model.Conv("x", 4 * W, pads=[1] * 4))
    model.MaxPool(model.Relu(model.Conv(first, W2 - 0.05, pads=[1] * 4)), kernel_shape=[3, 3])
    names = [node.name for node in model.nodes]
    arrays = {"x": X, **dict(zip(names, model.run(X, *names), strict=True))}
    assert judged(files(arrays, *FORMS["quantized"]), model.file())["verdict"] == "same"


@pytest.mark.parametrize(
    "end",
    [
        lambda n, x: n.InstanceNormalization(x, signed(3), signed(3)),
        lambda n, x: n.DepthToSpace(n.Concat(x, x, x, x, axis=1), blocksize=2),
    ],
)
def test_the_other_layout_is_no_wrong_shape_behind_any_operator(end):
    model = Onnx(1, 3, 8, 6)
    end(model, model.Conv("x", W, pads=[1] * 4))
    names = [node.name for node in model.nodes]
    arrays = {"x": X, **dict(zip(names, model.run(X, *names), strict=True))}
    assert judged(files(arrays, *FORMS["channels last"]), model.file())["differences"] == []


def test_an_open_size_is_taken_from_the_inputs_dump():
    model = net()
    model.inputs = Onnx("n", 3, "h", "w").inputs
    for form in ("npy", "channels last"):
        assert judged(files(tensors(), *FORMS[form]), model.file())["verdict"] == "same"
    raw = files(tensors(), *FORMS["raw"])
    with pytest.raises(engine.CaseError, match="input_size"):
        judged(raw, model.file())
    assert engine.diff(model.file(), dumps=raw, input_size=(8, 6))["verdict"] == "same"


@pytest.mark.parametrize(("error", "verdict"), [(0, "same"), (0.003, "differs")])
def test_round_weights_are_exact_and_excuse_no_error(error, verdict):
    weights = W2.round(2)
    dumps = files(tensors(net(weights + np.float32(error))))
    assert judged(dumps, net(weights).file())["verdict"] == verdict
