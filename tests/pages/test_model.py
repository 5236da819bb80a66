import json

import numpy as np
import pytest

from engine.board.encoding import encode
from engine.board.view import View
from engine.models.blocks import Blocks, rectangles
from engine.models.fields import receptive_fields
from pages.views.model.picture import field_board, paths_panel
from tests.engine.models.building import MODELS, Onnx, layers_of
from tests.pages.controls import boards

RESNET = (MODELS / "resnet18_small.onnx").read_bytes()


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def upload(app, name, data):
    app.sidebar.get("file_uploader")[0].clear().upload(name, data)
    return app.run()


def words(block):
    return " ".join(one.value for one in (*block.markdown, *block.caption))


def test_it_opens_on_the_examples_most_serious_layer(open_page):
    app = open_page("model")
    assert "Zero pad before a max pool" in words(app.main)
    assert boards(app)


def test_the_address_reopens_the_example(open_page):
    app = open_page("model", layer="5", size="33x35")
    assert labelled(app.selectbox, "Layer").value == 5
    assert "8 layers at 33×35" in words(app.sidebar)
    assert labelled(open_page("model", layer="x", size="0").selectbox, "Layer").value == 4


def test_a_suggested_size_is_one_click_away(open_page):
    app = upload(open_page("model"), "resnet.onnx", RESNET)
    labelled(app.button, "Try 225×225").click().run()
    assert "Every strided layer uses its padding evenly" in words(app.sidebar)
    assert labelled(app.number_input, "Height").value == 225


def test_a_bad_file_or_size_keeps_the_model(open_page):
    app = upload(open_page("model"), "resnet.onnx", RESNET)
    assert "cut short" in upload(app, "cut.onnx", RESNET[:999]).error[0].value
    assert (
        "past the limit"
        in labelled(app.number_input, "Width").set_value(2**21).run().error[0].value
    )
    assert "21 layers at 224×224" in words(app.sidebar)


def test_an_open_size_is_guessed_and_names_stay_text(open_page):
    net = Onnx(1, 1, "h", "w")
    net.summing("x", 3, 3)
    net.summing(net.Unsqueeze("x", [0, 1]), 1, 1, 1, 1, name="**bold** <b>|")
    app = upload(open_page("model"), "*a*.onnx", net.file())
    assert "is a guess" in words(app.sidebar)
    assert r"\*a\*" in words(app.sidebar)
    assert r"\*\*bold\*\* \<b\>\|" in words(app.main)
    assert "example" in words(open_page("model").sidebar)  # for another user


@pytest.mark.parametrize("number", [1, 9, 21])
def test_what_is_sent_does_not_grow_with_the_input(number):
    layer = layers_of(RESNET, (1024, 1024))[number - 1]
    panels = json.loads(encode(field_board(layer, View(), paths_panel(layer))))["panels"]
    assert all(len(panel["captions"]) <= 44 * 44 for panel in panels)


def test_blocks_keep_borders_and_mirror_images():
    for size in range(33, 300):
        edges = Blocks.finest_at_borders(size, 6, 32).edges
        assert edges[:7].tolist() == list(range(7)) and len(edges) <= 33
        assert np.array_equal(edges, size - edges[::-1])


def test_a_dilated_field_is_drawn_with_its_holes():
    net = Onnx(1, 1, 9, 9)
    net.summing("x", 2, 2, dilations=[1, 4])
    field = receptive_fields(layers_of(net)[0].plane, range(1), range(1)).real
    pixels = Blocks.covering(0, 9, 9, step=1)
    assert rectangles(field, pixels, pixels).tolist() == [[0, 0, 0, 2, 1], [0, 0, 4, 2, 1]]


def volume():
    net = Onnx(1, 1, 6, 12, 12)
    net.summing("x", 3, 3, 3, pads=[1] * 6)
    return net


def test_a_slice_of_a_volume_counts_the_whole_depth():
    (layer,) = layers_of(volume())
    for output_slice, words in ((0, "8 pixels and ⟦19 of"), (2, "12 pixels and ⟦15 of")):
        _, output, _ = field_board(layer, View(), paths_panel(layer), output_slice).panels
        assert f"({output_slice}, 0, 0) has a field of 3×3×3: {words}" in output.captions[0]
        assert f"slice {output_slice} of 6×12×12" in output.subtitle


def test_a_volume_has_a_depth_and_a_choice_of_slice(open_page):
    app = upload(open_page("model"), "volume.onnx", volume().file())
    assert "One of the output's 6 slices is drawn" in words(app.main)
    labelled(app.slider, "Output slice").set_value(5).run()
    labelled(app.number_input, "Depth").set_value(3).run()
    assert "1 layer at 3×12×12" in words(app.sidebar)
    assert labelled(app.slider, "Output slice").value == 2
