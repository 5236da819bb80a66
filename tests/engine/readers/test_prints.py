"""Prints of NumPy and PyTorch, made by the real libraries; TensorFlow's, lists and C arrays."""

import json
import pprint

import numpy as np
import pytest

from engine import CaseError
from engine.readers.tensors import Ambiguous, read_weights
from tests.engine.readers.reading import GRID, as_input, as_observed, values_of

SHAPES = [(1, 3, 4, 1), (1, 2, 30, 2), (2, 3, 2, 27), (1, 40, 41, 1), (1, 9, 10, 16), (1, 1, 1, 1)]


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


def random(shape, magnitude=1.0, dtype="float32"):
    return (np.random.default_rng(0).normal(size=shape) * magnitude).astype(dtype)


def assert_shows(observed, array):
    """Every cell shown is the array's, to within the digits printed and not much more loosely."""
    assert observed.fits(array.shape)
    true = array.ravel()[observed.cells(array.shape)].astype(float)
    allowed = observed.rounding_error + np.abs(true) * np.finfo(array.dtype).eps
    assert np.all(np.abs(observed.values.ravel() - true) <= allowed * 1.0001)
    assert observed.rounding_error.max() <= np.abs(array).max() * 0.02


@pytest.mark.parametrize("show", [repr, str])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("magnitude", [1, 1e-6, 300, 1e12])
@pytest.mark.parametrize(
    "options", [{}, {"precision": 3}, {"linewidth": 40, "sign": "+"}, {"legacy": "1.13"}]
)
def test_numpy_print_shows_its_array(show, shape, magnitude, options):
    array = random(shape, magnitude)
    with np.printoptions(**options):
        assert_shows(as_observed(show(array), shape), array)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("magnitude", [1, 1e-6, 300, 1e12])
def test_pytorch_print_shows_its_tensor(torch, shape, magnitude):
    array = random(shape, magnitude)
    tensor = torch.tensor(array, requires_grad=True) * 1
    assert "grad_fn" in str(tensor)
    assert_shows(as_observed(str(tensor), shape, "NCHW"), array)


def test_pytorch_print_sets_four_decimals_and_gaps(torch):
    observed = as_observed(
        str(torch.tensor(random((1, 2, 40, 40), 0.1).round(2))), (1, 2, 40, 40), "NCHW"
    )
    assert (observed.shape, observed.gaps) == ((1, 2, 6, 6), (None, None, 3, 3))
    assert (observed.decimals, observed.digits) == (4, None)


def test_pytorch_print_is_reordered_for_an_nhwc_case(torch):
    array = random((1, 40, 30, 5))
    assert_shows(as_observed(str(torch.tensor(array).permute(0, 3, 1, 2)), array.shape), array)


def test_whole_numbers_are_exact():
    assert not as_observed(str(GRID.astype("float32"))).rounding_error.any()
    assert not as_observed("[1.e+03 1.5e-05 2.e+00]").rounding_error.any()


def test_shape_suffix_of_a_shortened_print_is_kept():
    observed = as_observed(repr(random((1, 39, 40, 1))), (1, 40, 40, 1))
    assert observed.fits((1, 39, 40, 1))
    assert not observed.fits((1, 40, 40, 1))


def test_flattened_print_with_a_gap():
    array = random((1, 40, 40, 1))
    observed = as_observed(str(array.ravel()), array.shape)
    assert observed.cells(array.shape).tolist() == [0, 1, 2, 1597, 1598, 1599]
    assert_shows(observed, array)


@pytest.mark.parametrize(
    ("layout", "part"),
    [("NHWC", np.s_[0, :, :, 0]), ("NCHW", np.s_[0, 0]), ("NHWC", np.s_[0]), ("NCHW", np.s_[0])],
)
def test_first_channel_or_image(layout, part):
    array = random((2, 5, 6, 7))
    text = str(array[part])
    with pytest.raises(Ambiguous, match="Is that all"):
        as_observed(text, array.shape, layout)
    assert_shows(as_observed(text, array.shape, layout, choices={"extent": "first"}), array)
    assert not as_observed(text, array.shape, layout, choices={"extent": "whole"}).fits(array.shape)


@pytest.mark.parametrize("dtype", ["float16", "uint8", "int8", ">f4"])
def test_dtype_suffix_is_followed(dtype):
    tensor = as_input(repr(np.abs(GRID).astype(dtype))).tensor
    assert tensor["dtype"] == np.dtype(dtype).name
    assert tensor["values"].ravel().tolist() == np.abs(GRID).ravel().tolist()


def test_nan_and_infinity():
    array = np.array([[np.nan, np.inf], [-np.inf, 1.5]], "float32")
    for text in (repr(array), json.dumps(array.tolist()), '[["nan", "inf"], ["-inf", 1.5]]'):
        np.testing.assert_array_equal(values_of(text).squeeze(), array)


@pytest.mark.filterwarnings("ignore:.*quantize")
@pytest.mark.parametrize(("dtype", "zero_point"), [("qint8", -3), ("quint8", 120)])
def test_quantized_print_gives_the_stored_integers(torch, dtype, zero_point):
    real = torch.tensor(random((1, 2, 3, 4)))
    quantized = torch.quantize_per_tensor(real, 0.0173, zero_point, getattr(torch, dtype))
    reading = as_input(str(quantized))
    assert reading.layout == "NCHW"
    assert [reading.tensor[key] for key in ("dtype", "scale", "zero_point")] == [
        dtype[1:],
        0.0173,
        zero_point,
    ]
    np.testing.assert_array_equal(reading.tensor["values"], quantized.int_repr().numpy())
    observed = as_observed(str(quantized), (1, 2, 3, 4), "NCHW", dtype=dtype[1:])
    np.testing.assert_array_equal(observed.values, quantized.int_repr().numpy())
    assert not observed.rounding_error.any()


@pytest.mark.filterwarnings("ignore:.*quantize")
def test_quantized_print_with_too_few_digits(torch):
    real = torch.tensor([[[[0.001, 0.002], [0.0, 0.0011]]]])
    with pytest.raises(CaseError, match="int_repr"):
        as_input(str(torch.quantize_per_tensor(real, 2e-5, 0, torch.qint8)))


@pytest.mark.filterwarnings("ignore:.*quantize")
def test_weights_quantized_per_channel(torch):
    scales, zeros = torch.tensor([0.1, 0.025]), torch.tensor([0, 0])
    weights = torch.quantize_per_channel(
        torch.tensor(random((2, 1, 3, 3))), scales, zeros, 0, torch.qint8
    )
    tensor = read_weights(str(weights), "", {"shape": [2, 3, 3, 1]}, "NHWC").tensor
    assert tensor["scale"] == [0.1, 0.025]
    np.testing.assert_array_equal(tensor["values"], weights.int_repr().permute(0, 2, 3, 1))


def test_pytorch_parameter_as_weights(torch):
    weights = torch.nn.Parameter(torch.arange(120.0).reshape(5, 2, 3, 4))
    tensor = read_weights(str(weights), "", {"shape": [5, 3, 4, 2]}, "NHWC").tensor
    np.testing.assert_array_equal(tensor["values"], weights.detach().permute(0, 2, 3, 1))


BODY = "[[[[  5.]\n [-3.] [12.] [7.]]\n\n [[-20.] [9.] [4.] [-1.]]\n\n [[8.] [15.] [-6.] [2.]]]]"
FLAT = ", ".join(map(str, GRID.ravel()))
BRACED = str(GRID.tolist()).replace("[", "{").replace("]", "}")
SAME_GRID = {
    "tensorflow str": f"tf.Tensor(\n{BODY}, shape=(1, 3, 4, 1), dtype=float32)",
    "tensorflow repr": f"<tf.Tensor: shape=(1, 3, 4, 1), dtype=float32, numpy=\n"
    f"array({BODY}, dtype=float32)>",
    "tensorflow variable": f"<tf.Variable 'x:0' shape=(1, 3, 4, 1) dtype=float32, numpy=\n"
    f"array({BODY})>",
    "pytorch on a GPU": f"tensor({GRID.tolist()}, device='cuda:0', "
    "grad_fn=<MaxPool2DWithIndicesBackward0>)",
    "onnx runtime's list": repr([GRID.astype("float32")[None, :, :, None]]),
    "labelled": f"torch.Size([3, 4])\noutput: {GRID}",
    "shape first": f"(3, 4) {GRID}",
    "prompt": f">>> x[0, :, :, 0]\n{GRID!r}\n>>> ",
    "notebook": f"In [3]: y\nOut[3]: \n{GRID!r}",
    "markdown": f"```python\n{GRID!r}\n```",
    "logged": "".join(f"2024-05-01T10:00:00.123Z {line}\n" for line in str(GRID).splitlines()),
    "logged once": f"[2024-05-01 10:00:00,123] [INFO] [1/2] x = {GRID}",
    "source": f"x = np.array({GRID.tolist()}, dtype=np.float32)  # 3 rows",
    "pretty list": pprint.pformat(GRID.tolist(), width=10),
    "indented json": json.dumps(GRID.tolist(), indent=2),
    "numpy scalars": str([list(row) for row in GRID.astype("float32")]),
    "tuples": str(tuple(map(tuple, GRID.tolist()))),
    "flat list": f"[{FLAT}]",
    "row by row": "\n".join(map(repr, GRID.astype("float32"))),
    "lists on lines": "\n".join(f"row {n}: {row}" for n, row in enumerate(GRID.tolist())),
    "json tensor": json.dumps({"shape": [1, 3, 4, 1], "values": GRID.ravel().tolist()}),
    "json nested": json.dumps({"data": GRID.tolist()}),
    "json case": json.dumps({"op": "x", "kernel": [1, 1], "input": {"values": GRID.tolist()}}),
    "typographic minus": str(GRID).replace("-", "−"),
    "c flat": f"static const float input[12] = {{{FLAT},}};",
    "c nested": f"int x[3][4] = {BRACED};",
    "c bare": BRACED,
    "c product": f"const float x[1 * 3 * 4] __attribute__((aligned(16))) = {{{FLAT}}};",
    "c suffixes": "float x[] = {" + ", ".join(f"{v}.0f" for v in GRID.ravel()) + "};",
    "c casts": "long x[] = {" + ", ".join(f"(int){v}L" for v in GRID.ravel()) + "};",
    "c comments": f"/* 3 rows {{1, 2}} */\n#include <x.h>\n"
    f"int x[3][4] = {{ // 1, 2\n{FLAT} /* 9 */ }};",
    "c macro": f"#pragma once\n#define INPUT \\\n {{ \\\n {FLAT} \\\n }}",
    "c++": f"std::vector<float> x{{{FLAT}}};",
    "c with others": "int pads[4] = {1, 1, 1, 1};\n"
    f"int input_data[] = {{{FLAT}}};\nint out[2] = {{0}};",
}  # fmt: skip


@pytest.mark.parametrize("text", SAME_GRID.values(), ids=SAME_GRID)
def test_every_form_gives_the_same_tensor(text):
    np.testing.assert_array_equal(values_of(text), GRID.reshape(1, 3, 4, 1))


def test_c_declaration_gives_shape_and_type():
    text = f"#define H 2\n#define W (6)\nconst int8_t in[1][H][W][1] = {{{FLAT}}};"
    tensor = as_input(text, (1, 5, 5, 1)).tensor
    assert (tensor["shape"], tensor["dtype"]) == ([1, 2, 6, 1], "int8")


def test_c_names_for_special_values():
    values = values_of("float x[2][2] = {{NAN, -INFINITY}, {-FLT_MAX, 0x1.8p+1f}};").ravel()
    np.testing.assert_array_equal(values, [np.nan, -np.inf, np.finfo("float32").min, 3])


def test_bytes_of_floats_in_a_c_array():
    data = ", ".join(f"0x{byte:02x}" for byte in GRID.astype("<f4").tobytes())
    text = f"unsigned char x_bin[] = {{\n{data}\n}};\nunsigned int x_bin_len = 48;"
    np.testing.assert_array_equal(values_of(text).squeeze(), GRID)


def test_several_arrays_are_asked_about():
    text = f"a = {GRID}\nb = {GRID + 1}"
    with pytest.raises(Ambiguous) as asked:
        as_input(text)
    assert (asked.value.key, list(asked.value.options)) == ("array", ["a", "b"])
    np.testing.assert_array_equal(values_of(text, choices={"array": "b"}).squeeze(), GRID + 1)


def test_observed_is_not_the_expected_output():
    text = f"expected output: {GRID}\nactual: {GRID + 1}"
    np.testing.assert_array_equal(as_observed(text).values.squeeze(), GRID + 1)


@pytest.mark.parametrize(
    "text",
    [
        "(1, 2, 5, 1)",
        "[1, 2, 5, 1]",
        "1x2x5x1",
        "1 × 2 × 5 × 1",
        "1, 2, 5, 1",
        "2x5",
        "torch.Size([1, 1, 2, 5])",
        "TensorShape([1, 2, 5, 1])",
        "(None, 2, 5, 1)",
        "Output shape: (1, 2, 5, 1)",
        "tensor(..., device='meta', size=(1, 1, 2, 5))",
        'Tensor("conv2d/BiasAdd:0", shape=(None, 2, 5, 1), dtype=float32)',
        '{"shape": [1, 2, 5, 1]}',
    ],
)
def test_bare_shape(text):
    observed = as_observed(text)
    assert (observed.shape, observed.values) == ((1, 2, 5, 1), None)


def test_bare_shape_as_input_keeps_the_fill():
    assert as_input("1x8x9x1", seed=4).tensor == {
        "shape": [1, 8, 9, 1],
        "dtype": "float32",
        "seed": 4,
    }


def test_four_numbers_for_an_output_of_four():
    with pytest.raises(Ambiguous, match="a shape, or values"):
        as_observed("[1, 3, 3, 1]", (1, 2, 2, 1))
    assert as_observed("[1, 3, 3, 1]", (1, 2, 2, 1), choices={"extent": "shape"}).values is None
    assert as_observed("[6, 3, 3, 1]", (1, 2, 2, 1)).values.ravel().tolist() == [6, 3, 3, 1]


@pytest.mark.parametrize("shape", [(1, 2, 4, 1), (1, 4, 3, 1), (1, 2, 6, 1), (1, 0, 4, 1)])
def test_wrong_shape_is_a_symptom(shape):
    observed = as_observed(repr(np.ones(shape, "float32")))
    assert observed.shape == shape
    assert not observed.fits((1, 3, 4, 1))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[[1, 2, 3], [4, 5]]", "list 2 of its level has 2 entries, but the first has 3"),
        ("tensor([[[[1., 2.], [3., 4.", "Is its end missing"),
        ("[[1, 2], [3, oops]]", "'oops' is not a number"),
        ("[[1, 2], [3, 4.5.6]]", "'4.5.6' is not a number"),
        ("[[1+2j, 2], [3, 4]]", "'1\\+2j' is not a number"),
        ("int x[2][2] = {1, 2, 3, 4, 5};", "holds 4 values, but there are 5"),
        (str(np.ones((40, 40))), "must be complete"),
        (str(np.ones((2, 2, 2, 2, 2))), "up to 4 dimensions"),
        ("__import__('os').getcwd()", "no numbers"),
        ("  \n", "nothing to read"),
    ],
)
def test_message_names_the_cause(text, cause):
    with pytest.raises(CaseError, match=cause):
        as_input(text)
