"""Signals, pictures and volumes. The rank comes from the case, and never from the file."""

import json
from itertools import permutations

import numpy as np
import pytest

from engine import CaseError
from engine.case import Case
from engine.case.layouts import in_layout, layouts_at, other_layout
from engine.case.observed import Observed
from engine.commands import main
from engine.readers.tensors import Ambiguous, read_observed, read_weights
from tests.engine.readers.reading import as_input, as_observed, lines, saved, values_of
from tests.engine.readers.test_files import PIXELS, picture
from tests.engine.readers.test_prints import assert_shows, random

SIZES = {1: (7,), 2: (4, 5), 3: (2, 4, 5)}
LAYOUTS = [layout for rank in SIZES for layout in layouts_at(rank)]


def tensor(layout, batch=1, channels=3, size=None):
    shape = (batch, *(size or SIZES[len(layout) - 2]), channels)
    values = np.random.default_rng(1).permutation(np.prod(shape)) / 4 - 9
    return in_layout(values.reshape(shape).astype("float32"), layout)


def torch_print(array):
    return str(pytest.importorskip("torch").tensor(array))


FORMS = {
    "numpy repr": repr,
    "numpy str": str,
    "squeezed": lambda array: str(array.squeeze()),
    "npy": lambda array: saved(np.save, array),
    "npy of one image": lambda array: saved(np.save, array[0]),
    "raw": lambda array: array.tobytes(),
    "csv": lambda array: lines(array.reshape(-1, array.shape[-1]), between=","),
    "flat": lambda array: lines([array.ravel()]),
    "column": lambda array: lines(array.reshape(-1, 1)),
    "indexed": lambda array: "".join(f"o{list(i)} = {v}\n" for i, v in np.ndenumerate(array)),
    "json": lambda array: json.dumps(array.tolist()),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_at_every_rank(layout, channels, form):
    array = tensor(layout, channels=channels)
    data, name = FORMS[form](array), "x.bin" if form == "raw" else ""
    reading = as_input(data, array.shape, layout, name).in_layout(layout)
    np.testing.assert_array_equal(reading.tensor["values"], array, strict=True)
    observed = as_observed(data, array.shape, layout, name)
    assert observed.shape == array.shape
    np.testing.assert_array_equal(observed.values, array)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_other_layout_is_reordered(layout):
    array, other = tensor(layout, batch=2), tensor(other_layout(layout), batch=2)
    for data in (torch_print(other), repr(other), saved(np.save, other)):
        np.testing.assert_array_equal(as_observed(data, array.shape, layout).values, array)
        reading = as_input(data, array.shape, layout).in_layout(layout)
        np.testing.assert_array_equal(reading.tensor["values"], array)


@pytest.mark.parametrize(("shape", "layout"), [((1, 2, 900), "NCW"), ((1, 2, 9, 10, 11), "NCDHW")])
@pytest.mark.parametrize("show", [repr, str, torch_print])
def test_shortened_prints(shape, layout, show):
    array = random(shape)
    observed = as_observed(show(array), shape, layout)
    assert observed.gaps
    assert_shows(observed, array)


@pytest.mark.parametrize(
    ("shape", "layout", "read"),
    [
        ((1, 6, 3), "NWC", (4, 4, 3)),
        ((1, 6, 6, 3), "NHWC", (1, 4, 4, 3)),
        ((1, 6, 6, 6, 1), "NDHWC", (1, 4, 4, 3, 1)),
    ],
)
def test_the_case_gives_the_rank(shape, layout, read):
    assert values_of(saved(np.save, np.ones((4, 4, 3))), shape, layout).shape == read


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("show", [repr, lambda array: saved(np.save, array[0])])
def test_a_wrong_size_is_kept(layout, show):
    short = tensor(layout, size=(*SIZES[len(layout) - 2][:-1], 6))
    assert as_observed(show(short), tensor(layout).shape, layout).shape == short.shape


@pytest.mark.parametrize("layout", ["NWC", "NCW"])
@pytest.mark.parametrize("length", [6, 8, 14])
def test_a_table_of_a_signal_of_another_length(layout, length):
    signal, shape = tensor(layout, size=(length,)), tensor(layout).shape
    table = lines(signal[0], between=",").encode()
    np.testing.assert_array_equal(as_observed(table, shape, layout, "y.csv").values, signal)
    np.testing.assert_array_equal(values_of(table, shape, layout, "x.csv"), signal)


def test_a_row_is_a_signal_of_any_length():
    assert values_of("4 -1 7 0 2", (1, 9, 1), "NWC").tolist() == [[[4], [-1], [7], [0], [2]]]
    with pytest.raises(Ambiguous, match="a shape, or values"):
        as_input("[1, 2, 1]", (1, 9, 1), "NWC")


@pytest.mark.parametrize(("layout", "height"), [("NWC", 1), ("NWC", 2), ("NCW", 2)])
def test_a_signal_that_ran_as_a_picture(layout, height):
    array = tensor(layout)
    data = saved(np.save, np.expand_dims(array, height))
    np.testing.assert_array_equal(as_observed(data, array.shape, layout).values, array)


@pytest.mark.parametrize(("layout", "size"), [("NWC", (8,)), ("NHWC", (5, 8))])
def test_lines_that_fit_only_the_other_layout_are_asked_about(layout, size):
    array, other = tensor(layout, size=size), tensor(other_layout(layout), size=size)
    text = lines(other.reshape(-1, 8))
    with pytest.raises(Ambiguous, match="In which order"):
        as_observed(text, array.shape, layout)
    observed = as_observed(text, array.shape, layout, choices={"layout": "nchw"})
    np.testing.assert_array_equal(observed.values, array)


def test_one_plane_of_a_volume_is_asked_about():
    array = tensor("NCDHW", channels=1)
    with pytest.raises(Ambiguous, match="Is that all"):
        as_observed(str(array[0, 0, 0]), array.shape, "NCDHW")
    first = as_observed(str(array[0, 0, 0]), array.shape, "NCDHW", choices={"extent": "first"})
    assert first.cells(array.shape).tolist() == list(range(20))


@pytest.mark.parametrize("layout", layouts_at(3))
def test_headings_name_their_axes_in_any_order(layout):
    planes = tensor("NCDHW", channels=2)[0]
    text = "".join(f"Plane {z}, channel {c}:\n{lines(planes[c, z])}" for z, c in np.ndindex(2, 2))
    array = tensor(layout, channels=2)
    np.testing.assert_array_equal(as_observed(text, array.shape, layout).values, array)


def test_blocks_give_a_volume_its_size():
    array = tensor("NCDHW", size=(2, 3, 4))
    text = "\n".join(map(lines, array.reshape(-1, 3, 4)))
    np.testing.assert_array_equal(as_observed(text, (1, 3, 2, 4, 5), "NCDHW").values, array)


def test_a_picture_is_no_signal():
    with pytest.raises(CaseError, match="The case is 1-D"):
        as_input(picture(PIXELS), (1, 9, 3), "NWC")
    assert values_of(picture(PIXELS[:1]), (1, 9, 3), "NWC").shape == PIXELS[:1].shape
    assert values_of(picture(PIXELS), (1, 2, 9, 9, 3), "NDHWC").shape == (1, 1, *PIXELS.shape)


@pytest.mark.parametrize("rank", SIZES)
@pytest.mark.parametrize("order", list(permutations("O*I")), ids="".join)
def test_weight_orders(rank, order):
    layout, space = layouts_at(rank)[0], "DHW"[-rank:]
    weights, spelt = tensor(layout, batch=6), "".join(order).replace("*", space)
    stored = weights.transpose([f"O{space}I".index(axis) for axis in spelt])
    like = {"shape": weights.shape}
    read = read_weights(saved(np.save, stored), "", like, layout)
    np.testing.assert_array_equal(read.tensor["values"], weights)
    flat = lines([stored.ravel()])
    with pytest.raises(Ambiguous) as asked:
        read_weights(flat, "", like, layout)
    assert spelt in asked.value.options
    for answer in (spelt, "".join(order).replace("*", "hw")):
        read = read_weights(flat, "", like, layout, {"layout": answer})
        np.testing.assert_array_equal(read.tensor["values"], weights)


@pytest.mark.parametrize("rank", SIZES)
def test_two_weight_orders_that_fit_are_asked_about(rank):
    shape = (8, *[3] * (rank + 1))
    with pytest.raises(Ambiguous) as asked:
        read_weights(torch_print(random(shape)), "", {"shape": shape}, layouts_at(rank)[1])
    assert list(asked.value.options) == [f"O{'DHW'[-rank:]}I", f"OI{'DHW'[-rank:]}"]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("window", [{"kernel": 2}, {"output_size": 2}])
@pytest.mark.parametrize("channels", [1, 2])
def test_what_run_prints_is_pytorchs_and_reads_back(layout, window, channels, tmp_path, capsys):
    torch, rank = pytest.importorskip("torch"), len(layout) - 2
    size = (3, 4, 5)[-rank:]
    array = tensor(layout, channels=channels, size=size)
    case = {"op": "max_pool", "layout": layout, **window, "input": {"shape": array.shape}}
    (tmp_path / "case.json").write_text(json.dumps(case))
    np.save(tmp_path / "x.npy", array)
    assert main(["run", str(tmp_path / "case.json"), "--input", str(tmp_path / "x.npy")]) == 0
    printed = capsys.readouterr().out.split("\n", 2)[2]

    x = torch.tensor(tensor(layouts_at(rank)[1], channels=channels, size=size))
    if "kernel" in window:
        y = getattr(torch.nn.functional, f"max_pool{rank}d")(x, 2, 1)
    else:
        y = getattr(torch.nn.functional, f"adaptive_max_pool{rank}d")(x, 2)
    observed = Observed.parse(read_observed(printed, "", Case.parse(case)).tensor)
    np.testing.assert_array_equal(observed.values, in_layout(y.movedim(1, -1).numpy(), layout))


@pytest.mark.parametrize("stated", [{"kernel": [2]}, {"kernel": 2, "layout": "NWC"}])
def test_a_case_without_an_input_still_gives_the_rank(stated, tmp_path, capsys):
    (tmp_path / "case.json").write_text(json.dumps({"op": "max_pool", **stated}))
    (tmp_path / "x.txt").write_text("4 -1 7 0 2")
    assert main(["run", str(tmp_path / "case.json"), "--input", str(tmp_path / "x.txt")]) == 0
    assert capsys.readouterr().out.endswith("Output [1, 4, 1], NWC, float32\n  4  7  7  2\n")
