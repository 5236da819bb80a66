"""Saved arrays, raw bytes and pictures, and which axis is which."""

from io import BytesIO

import numpy as np
import pytest
from onnx import external_data_helper, numpy_helper
from PIL import Image

from engine import CaseError
from engine.readers.tensors import Ambiguous, read_input, read_weights
from tests.engine.readers.reading import GRID, as_input, as_observed, saved, values_of

NHWC = np.arange(60, dtype="float32").reshape(1, 4, 5, 3)
PIXELS = np.random.default_rng(0).integers(0, 256, (4, 6, 3), np.uint8)


def picture(pixels, mode=None, kind="PNG", **options):
    file, image = BytesIO(), Image.fromarray(pixels)
    (image.convert(mode) if mode else image).save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "array",
    [NHWC, NHWC[0], NHWC[None], NHWC.ravel(), NHWC.reshape(20, 3), np.asfortranarray(NHWC)]
    + [NHWC.astype(dtype) for dtype in (">f4", "float64", "int64", "int32")],
)
def test_npy(array):
    values = values_of(saved(np.save, array), NHWC.shape)
    np.testing.assert_array_equal(values, NHWC, strict=True)


def test_npy_gives_shape_and_type():
    tensor = as_input(saved(np.save, NHWC.astype("uint8")), (1, 8, 8, 1)).tensor
    assert (tensor["shape"], tensor["dtype"]) == ([1, 4, 5, 3], "uint8")


def test_case_without_an_input():
    assert read_input(saved(np.save, NHWC), "x.npy", {}, "NHWC").tensor["shape"] == [1, 4, 5, 3]


def test_other_layout_is_recognized_by_the_cases_sizes():
    reading = as_input(saved(np.save, NHWC.transpose(0, 3, 1, 2)), NHWC.shape)
    assert reading.layout == "NCHW"
    assert "NCHW order" in reading.assumed[0]
    reordered = reading.in_layout("NHWC").tensor
    assert reordered["shape"] == [1, 4, 5, 3]
    np.testing.assert_array_equal(reordered["values"], NHWC)


@pytest.mark.parametrize(
    ("shape", "layout"), [((1, 32, 32, 3), "NHWC"), ((1, 7, 7, 64), "NHWC"), ((1, 1, 9, 1), "NHWC")]
)
def test_layout_comes_from_the_case(shape, layout):
    assert as_input(saved(np.save, np.ones(shape))).layout == layout


def test_unlikely_layout_is_asked_about():
    data = saved(np.save, np.ones((1, 3, 32, 32)))
    with pytest.raises(Ambiguous) as asked:
        as_input(data)
    assert (asked.value.key, list(asked.value.options)) == ("layout", ["NHWC", "NCHW"])
    assert as_input(data, choices={"layout": "nchw"}).layout == "NCHW"


def test_pytorch_cube_in_an_nhwc_case_is_asked_about():
    with pytest.raises(Ambiguous, match="In which order"):
        as_observed(f"tensor({np.arange(27).reshape(1, 3, 3, 3).tolist()})", (1, 3, 3, 3))


@pytest.mark.parametrize("order", ["OHWI", "OIHW", "HWIO", "IHWO", "IOHW", "HWOI"])
def test_weights_in_each_frameworks_order(order):
    weights = np.arange(120, dtype="float32").reshape(5, 3, 4, 2)
    data = saved(np.save, weights.transpose(["OHWI".index(axis) for axis in order]))
    tensor = read_weights(data, "w.npy", {"shape": [5, 3, 4, 2]}, "NHWC").tensor
    np.testing.assert_array_equal(tensor["values"], weights)


def test_weights_as_one_plane():
    tensor = read_weights("1 0 -1\n2 0 -2", "", {"shape": [1, 3, 3, 1]}, "NCHW").tensor
    assert tensor["values"].tolist() == [[[[1], [0], [-1]], [[2], [0], [-2]]]]


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
def test_npz_picks_by_name_or_asks(write):
    both = saved(write, input=GRID, output=GRID + 1)
    np.testing.assert_array_equal(values_of(both).squeeze(), GRID)
    np.testing.assert_array_equal(as_observed(both).values.squeeze(), GRID + 1)
    unnamed = saved(write, GRID, GRID + 1)
    with pytest.raises(Ambiguous, match="2 arrays"):
        as_input(unnamed)
    np.testing.assert_array_equal(
        values_of(unnamed, choices={"array": "arr_1"}).squeeze(), GRID + 1
    )


@pytest.mark.parametrize("dtype", ["float32", "float16", "int8", "int32"])
@pytest.mark.parametrize("name", ["x.bin", "X.RAW", "dump"])
def test_raw_bytes_take_the_cases_shape_and_type(dtype, name):
    reading = as_input(GRID.astype(dtype).tobytes(), name=name, dtype=dtype)
    expected = GRID.astype(dtype).reshape(1, 3, 4, 1)
    np.testing.assert_array_equal(reading.tensor["values"], expected, strict=True)
    assert dtype in reading.assumed[0]


def test_raw_bytes_of_another_type_are_asked_about():
    with pytest.raises(Ambiguous) as asked:
        as_input(GRID.astype("int8").tobytes(), name="x.bin")
    assert list(asked.value.options)[:2] == ["uint8", "int8"]


def test_raw_output_with_a_row_missing_is_a_symptom():
    observed = as_observed(GRID[:2].astype("float32").tobytes(), name="y.bin")
    assert observed.fits((1, 2, 4, 1))
    assert not observed.fits((1, 3, 4, 1))


def test_real_values_for_a_quantized_case_are_asked_about():
    data, like = saved(np.save, GRID / 2), {"dtype": "int8", "scale": 0.5, "zero_point": 1}
    with pytest.raises(Ambiguous, match="not whole numbers"):
        as_input(data, **like)
    np.testing.assert_array_equal(
        values_of(data, choices={"dtype": "int8"}, **like).squeeze(), GRID + 1
    )
    assert "scale" not in as_input(data, choices={"dtype": "float32"}, **like).tensor


@pytest.mark.parametrize(("dtype", "shift"), [("float32", 0), ("uint8", 0), ("int8", -128)])
def test_png_in_the_cases_type(dtype, shift):
    expected = (PIXELS.astype(int) + shift).astype(dtype)[None]
    np.testing.assert_array_equal(values_of(picture(PIXELS), dtype=dtype), expected, strict=True)


@pytest.mark.parametrize(
    ("mode", "channels"), [("L", 1), ("1", 1), ("LA", 1), ("P", 3), ("RGBA", 3)]
)
def test_picture_modes(mode, channels):
    assert values_of(picture(PIXELS, mode), layout="NCHW").shape == (1, channels, 4, 6)


def test_sixteen_bit_png_is_not_cut_to_eight():
    with pytest.raises(CaseError, match="16-bit"):
        as_input(picture(PIXELS[..., 0].astype("uint16") * 3))


def test_raw_float64_is_asked_about():
    data = GRID.astype("<f8").tobytes()
    with pytest.raises(Ambiguous) as asked:
        as_observed(data, name="y.bin")
    assert next(iter(asked.value.options)) == "float64"
    observed = as_observed(data, name="y.bin", choices={"dtype": "float64"})
    np.testing.assert_array_equal(observed.values.squeeze(), GRID)


def test_wide_characters_are_never_raw_values():
    text = "1 2 3 4\n5 6 7 8\n9 1 2 3\n"  # as many bytes as twelve float32 values
    assert as_observed(text.encode("utf-16"), name="y.out").values.sum() == 51
    with pytest.raises(CaseError, match="UTF-8"):
        as_observed(text.encode("utf-16-le"), name="y.out")


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "float64", "int8"])
def test_safetensors_and_tensor_proto(dtype):
    torch = pytest.importorskip("torch")
    from safetensors.torch import save

    tensor = torch.tensor(GRID).to(getattr(torch, dtype))
    proto = numpy_helper.from_array(GRID.astype(dtype)).SerializeToString()
    for data, name in [(save({"input": tensor, "bias": tensor * 2}), "x"), (proto, "input_0.pb")]:
        np.testing.assert_array_equal(values_of(data, name=name).squeeze(), GRID)


def test_tensor_proto_never_opens_another_file():
    proto = numpy_helper.from_array(NHWC)
    external_data_helper.set_external_data(proto, "values.bin")
    with pytest.raises(CaseError, match="another file"):
        as_input(proto.SerializeToString(), name="x.pb")


@pytest.mark.parametrize(
    ("shape", "order", "flat", "like"),
    [
        ((8, 3, 3, 3), "OIHW", False, [8, 3, 3, 3]),
        ((8, 7, 7, 3), "OIHW", False, None),
        ((3, 3, 3, 3), "HWIO", False, [3, 3, 3, 3]),
        ((8, 3, 3, 1), "1HWO", True, [8, 3, 3, 1]),
        ((4, 3, 2, 5), "OIHW", True, [4, 3, 2, 5]),
    ],
)
def test_weights_that_fit_two_orders_are_asked_about(shape, order, flat, like):
    weights = np.arange(np.prod(shape), dtype="float32").reshape(shape)
    stored = weights.transpose(["OHWI".index(axis) for axis in order.replace("1", "I")])
    data = saved(np.save, stored.ravel() if flat else stored)
    with pytest.raises(Ambiguous) as asked:
        read_weights(data, "w.npy", {"shape": like}, "NHWC")
    assert asked.value.key == "layout"
    reading = read_weights(data, "w.npy", {"shape": like}, "NHWC", {"layout": order})
    np.testing.assert_array_equal(reading.tensor["values"], weights)


def test_weights_that_are_the_same_in_every_order_need_no_question():
    data = saved(np.save, np.ones((3, 3, 3, 3)))
    assert read_weights(data, "w.npy", {"shape": [3, 3, 3, 3]}, "NHWC").tensor["values"].all()


def test_stated_type_and_quantization_are_passed_on():
    assert as_observed(saved(np.save, GRID.astype("float16"))).dtype == "float16"
    assert as_observed(str(GRID)).dtype is None
    text = '{"values": [1, 2], "partial": true, "dtype": "int8", "scale": 0.5, "zero_point": 3}'
    seen = as_observed(text, dtype="int8")
    assert (seen.dtype, seen.scale, seen.zero_point, seen.partial) == ("int8", 0.5, 3, True)


def test_jpeg_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    values = values_of(picture(np.full((4, 6, 3), 200, np.uint8), kind="JPEG", exif=exif))
    np.testing.assert_allclose(values, np.full((1, 6, 4, 3), 200), atol=2)


@pytest.mark.parametrize(
    ("data", "name", "cause"),
    [
        (b"", "x.npy", "empty"),
        (saved(np.save, NHWC)[:-9], "x.npy", "take 240 bytes, but it holds 231"),
        (saved(np.save, NHWC)[:30], "x.npy", "damaged header"),
        (saved(np.save, np.array([{}])), "x.npy", "never unpickled"),
        (saved(np.save, np.array(["a"])), "x.npy", "plain numbers"),
        (saved(np.save, np.ones((0, 3))), "x.npy", "cannot be empty"),
        (saved(np.save, np.full((2, 2), 1e300)), "x.npy", "does not fit float32"),
        (saved(np.savez, NHWC)[:-30], "x.npz", "damaged"),
        (saved(np.savez), "x.pt", "holds no .npy"),
        (picture(PIXELS)[:60], "x.png", "damaged"),
        (b"1 2 3", "x.png", "not a .png file"),
        (picture(PIXELS, kind="BMP"), "x.bmp", "neither text nor"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_message_names_the_cause(data, name, cause):
    with pytest.raises(CaseError, match=cause):
        as_input(data, name=name)
