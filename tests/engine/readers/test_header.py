import numpy as np
import pytest

from engine.case import Case
from engine.case.errors import CaseError
from engine.readers.tensors import Ambiguous
from engine.readers.tensors.channels import read_bias, read_numbers_of
from engine.readers.tensors.header import NONE, read_header
from pages.views.document.work import Work
from tests.pages.firmware_layer import BIAS, HEADER, LAYER, START, WEIGHTS, listed

OHWI = {"layout": "OHWI"}


def read(text, **answers):
    return read_header(text, "", Work.of(START).draft.case, OHWI | answers)


@pytest.mark.parametrize(
    "saved",
    [HEADER, HEADER.replace("\n", "\r\n").encode("utf-8-sig"), HEADER.replace("conv1_", "CONV1_")],
    ids=["pasted", "from Windows", "capitals"],
)
def test_one_header_gives_the_whole_layer(saved):
    reading = read(saved)
    whole = Case.parse(LAYER | {"kernel": 3})
    assert Work.of(START).edited(reading.tensor).case.to_json() == whole.to_json()
    assert "conv1_output_shift and conv1_input_offset" in " ".join(reading.assumed).lower()


def test_the_order_of_flat_weights_is_never_guessed():
    with pytest.raises(Ambiguous, match="order"):
        read_header(HEADER, "", Work.of(START).draft.case, {})


def test_two_layers_are_asked_about():
    both = HEADER + f"const int8_t conv2_weights[] = {{{listed(-WEIGHTS)}}};"
    with pytest.raises(Ambiguous, match="weights"):
        read(both)
    assert np.array_equal(read(both, weights="conv2_weights").tensor["weights"]["values"], -WEIGHTS)


def test_arrays_can_be_assigned_whatever_their_names():
    text = f"int8_t a[] = {{{listed(WEIGHTS)}}};\nint32_t c[] = {{{listed(BIAS)}}};"
    assert read(text, weights="a", bias="c").tensor["bias"]["values"].tolist() == BIAS.tolist()
    assert "bias" not in read(HEADER, bias=NONE).tensor


def test_whole_numbers_without_a_type_are_asked_about():
    macros = f"#define WT {{{listed(WEIGHTS)}}}\n#define BIAS {{{listed(BIAS)}}}\n"
    with pytest.raises(Ambiguous, match="type"):
        read(macros)
    case = Work.of(START).edited(read(macros, type="int8").tensor).case
    assert (case.input.dtype, case.bias.array.tolist()) == ("int8", BIAS.tolist())


def test_an_offset_is_not_taken_for_a_zero_point():
    reading = read(HEADER.replace("#define CONV1_INPUT_ZERO_POINT (-20)", ""))
    assert "Not in the header: input zero point." in reading.assumed


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("#define N 3", "no array"),
        (HEADER[:500], "does not close"),
        (HEADER.replace("0.0021f, ", "").replace("scales[4]", "scales[]"), "3 scales"),
        ("int8_t weights[] = {1, 2, 3, 4};", "kernel of 3×3"),
    ],
    ids=["no array", "cut off", "too few scales", "another kernel"],
)
def test_a_header_that_does_not_fit_says_why(text, why):
    with pytest.raises(CaseError, match=why):
        read(text)


@pytest.mark.parametrize(
    "text",
    ["1, 3, 3, 1", "1 3 3 1", "1\n3\n3\n1", "(1, 3, 3, 1)", "1;3;3;1", "tensor([1, 3, 3, 1])"],
)
def test_a_short_list_is_values_and_no_shape(text):
    assert read_numbers_of(text).tolist() == [1, 3, 3, 1]
    assert read_bias(text, "", 4, "int8").tensor["values"].tolist() == [1, 3, 3, 1]


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("−3", [-3]),
        ("1e-3", [0.001]),
        ("0.5f", [0.5]),
        ("0.5,0.25", [0.5, 0.25]),
        ("[0.5]", [0.5]),
        ("0, 0", [0, 0]),
    ],
)
def test_numbers_as_they_are_typed(text, numbers):
    assert read_numbers_of(text).tolist() == numbers


@pytest.mark.parametrize(
    ("text", "dtype", "why"),
    [("0.5 1.5", "int8", "stored int32"), ("int32_t b[] = {5, 7};", "float32", "type first")],
)
def test_a_bias_of_the_other_kind_is_not_converted(text, dtype, why):
    with pytest.raises(CaseError, match=why):
        read_bias(text, "", 2, dtype)
