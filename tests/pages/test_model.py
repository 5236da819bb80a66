import numpy as np
import pytest
from onnx import TensorProto, helper

from engine.models.example import example_dumps, example_model, example_port
from tests.engine.models.building import MODELS, Onnx
from tests.pages.controls import boards, change, control, document, link, rerun

RESNET = (MODELS / "resnet18_small.onnx").read_bytes()


def upload(app, name, data, uploader=0):
    app.sidebar.get("file_uploader")[uploader].clear().upload(name, data)
    return rerun(app)


def press(app, label):
    next(one for one in app.button if one.label == label).click()
    return rerun(app)


def words(block):
    kinds = block.markdown, block.caption, block.info, block.warning, block.error
    return " ".join(one.value for kind in kinds for one in kind).replace("\u2060", "")


def test_it_opens_on_the_examples_most_serious_layer(open_page):
    app = open_page("model")
    assert "Zero pad before a max pool" in words(app.main)
    assert boards(app)


def test_the_address_reopens_the_example(open_page):
    app = open_page("model", layer="5", size="33x35")
    assert control(app, "Layer").value == 5
    assert "8 layers at 33×35" in words(app.sidebar)
    app = press(open_page("model", layer="x", size="0"), "Use the model's own size")
    assert control(app, "Layer").value == 4


@pytest.mark.parametrize("task", ["scan", "diff", "dumps", "tiles", "x"])
def test_a_link_with_odd_choices_still_opens(open_page, task):
    odd = dict.fromkeys(["layer", "halo", "axis", "output", "difference", "slice"], "77")
    app = open_page("model", task=task, target="x", ignore="x|x", shapes="9=1|x", **odd)
    assert boards(app) and not app.exception


def test_a_suggested_size_is_one_click_away(open_page):
    app = press(upload(open_page("model"), "resnet.onnx", RESNET), "Try 225×225")
    assert "Every strided layer uses its padding evenly" in words(app.sidebar)
    assert control(app, "Height").value == 225


def test_a_bad_file_or_size_keeps_the_model(open_page):
    app = upload(open_page("model"), "resnet.onnx", RESNET)
    assert "cut short" in upload(app, "cut.onnx", RESNET[:999]).error[0].value
    assert "past the limit" in change(app, "Width", 2**21).error[0].value
    assert control(app, "Width").value == 2**21 and not boards(app)
    assert "21 layers at 224×200" in words(change(app, "Width", 200).sidebar)


def test_an_open_size_is_guessed_and_names_stay_text(open_page):
    net = Onnx(1, 1, "h", "w")
    net.summing("x", 3, 3)
    net.summing(net.Unsqueeze("x", [0, 1]), 1, 1, 1, 1, name="**bold** <b>|")
    app = upload(open_page("model"), "*a*.onnx", net.file())
    assert "is a guess" in words(app.sidebar)
    assert r"\*a\*" in words(app.sidebar)
    assert r"\*\*bold\*\* \<b\>\|" in words(app.main)
    assert "Not everything was checked" in words(app.main)
    assert "is incomplete" in words(app.sidebar)
    assert "example" in words(open_page("model").sidebar)  # for another user


def test_a_volume_has_a_depth_and_a_choice_of_slice(open_page):
    net = Onnx(1, 1, 6, 12, 12)
    net.summing("x", 3, 3, 3, pads=[1] * 6)
    app = upload(open_page("model"), "volume.onnx", net.file())
    assert "One of the output's 6 slices is drawn" in words(app.main)
    app.slider[0].set_value(5).run()
    assert "1 layer at 3×12×12" in words(change(app, "Depth", 3).sidebar)
    assert app.slider[0].value == 2


def test_each_input_takes_a_shape_and_a_misfit_is_shown(open_page):
    net = Onnx(1, 1, "h", "w")
    net.inputs.append(helper.make_tensor_value_info("mask", TensorProto.FLOAT, [1, 1, "a", "b"]))
    net.summing(net.Concat(net.summing("x", 1, 1), "mask", axis=2), 3, 3)
    app = change(upload(open_page("model"), "two.onnx", net.file()), "x", "1x1x8x8")
    assert "Give the shape of mask" in words(app.main)
    assert "has 2 numbers" in words(change(app, "mask", "8x8").main)
    assert control(app, "mask").value == "8x8"
    assert "The model cannot run" in words(change(app, "mask", "1, 1, 8, 9").main)
    assert "2 layers at 8×9" in words(change(app, "Width", 9).sidebar)
    assert control(app, "x").value == "1x1x8x9" and not app.error


def test_a_layer_of_unknown_size_is_not_drawn(open_page):
    net = Onnx(1, 1, 9)
    kept = net.Compress(
        net.summing("x", 1), net.Greater(net.Reshape("x", [9]), np.float32(0)), axis=2
    )
    net.summing(kept, 3, pads=[1, 1])
    app = change(upload(open_page("model"), "speech.onnx", net.file()), "Layer", 2)
    assert "its size is not known" in words(app.main)
    assert "no hazard" not in words(app.main).lower()
    assert not [one for one in boards(app) if "Receptive" in str(one.proto)]


def test_a_target_gives_each_layers_rewrite_and_a_hazard_can_be_ignored(open_page):
    app = upload(open_page("model"), "a.onnx", (MODELS / "counted_padding.onnx").read_bytes())
    assert "passes" in words(app.sidebar)
    assert "`tf.pad(x" in words(change(app, "Port it to", "litert").main)
    assert "fails" in words(app.sidebar)
    app.multiselect[0].set_value(["target_refuses"])
    assert "`--ignore target_refuses` :green-badge[passes]" in words(rerun(app).sidebar)
    assert "[Ignored] **The target refuses it" in words(app.main)


def test_tiles_give_the_halo_or_why_there_is_none(open_page):
    app = upload(open_page("model", task="tiles"), "a.onnx", (MODELS / "unet.onnx").read_bytes())
    assert "multiples of 4×4, with a halo of 24" in words(app.main)
    assert "spoils no output" in words(app.main)
    app.slider[0].set_value(20)
    assert "a halo of 20 spoils **" in words(rerun(app).main)
    upload(app, "b.onnx", (MODELS / "unet_align_corners.onnx").read_bytes())
    assert "No halo is enough" in words(app.main) and not boards(app)
    assert "**Up to layer 1.** To tile it" in words(change(app, "Up to", 1).main) and boards(app)


def test_a_stream_has_a_length_a_history_and_a_lookahead(open_page):
    net = Onnx(1, 1, 40)
    net.summing("x", 5, pads=[3, 1])
    app = change(upload(open_page("model", task="tiles"), "a.onnx", net.file()), "Length", 50)
    assert "a history of 3 and a lookahead of 1" in words(app.main)
    assert link(app)["size"] == "1x50" and boards(app)


def test_each_verdict_of_a_pair(open_page):
    app = upload(open_page("model", task="diff"), "b.onnx", example_model(), uploader=1)
    assert "Now upload the original" in words(app.main) and not boards(app)
    assert "Same]" in words(upload(app, "a.onnx", example_model()).main)
    assert "Differs]" in words(upload(app, "b.onnx", example_port(), uploader=1).main)
    net = Onnx(1, 1, 4, 4)
    net.Mystery(net.summing("x", 3, 3), domain="com.microsoft")
    upload(upload(app, "a.onnx", net.file()), "b.onnx", net.file(), uploader=1)
    assert "Incomplete]" in words(app.main) and "Mystery" in words(app.main)


def test_dumps_add_up_over_uploads(open_page):
    app = upload(open_page("model", task="dumps"), "a.onnx", example_model())
    assert "Now upload the tensors" in words(app.main)
    dumps = example_dumps()
    for name in ("input.npy", "layer_01.npy"):
        upload(app, name, dumps[name], uploader=1)
    assert document(app).given["dumps"].file.name == "2 dumps"
    assert "Incomplete]" in words(app.main)


@pytest.mark.parametrize("task", ["scan", "diff", "tiles"])
def test_no_example_passes_for_a_model_that_has_expired(open_page, task):
    app = open_page("model", task=task, model=f'{{"part":"{"0" * 32}.file","file":"mine.onnx"}}')
    assert "mine.onnx" in words(app.main) and not boards(app)
