"""The pictures of a whole model."""

import json

import numpy as np
import pytest

from engine.board.encoding import encode
from engine.board.model import Flag, Kind
from engine.board.pictures.network.fields import field_board, paths_panel
from engine.board.pictures.network.ported import ported_layer
from engine.board.pictures.network.tiles import tiles_board
from engine.board.view import View
from engine.models.blocks import Blocks, rectangles
from engine.models.diff import diff_dumps, diff_models
from engine.models.example import example_dumps, example_model, example_port, example_unet
from engine.models.fields import receptive_fields
from engine.models.two_tiles import two_tiles
from tests.engine.models.building import MODELS, Onnx, layers_of, scanned, signed
from tests.engine.models.diff.networks import quantized_by_onnxruntime

RESNET = (MODELS / "resnet18_small.onnx").read_bytes()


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


def test_a_slice_of_a_volume_counts_the_whole_depth():
    net = Onnx(1, 1, 6, 12, 12)
    net.summing("x", 3, 3, 3, pads=[1] * 6)
    (layer,) = layers_of(net)
    for output_slice, words in ((0, "8 pixels and ⟦19 of"), (2, "12 pixels and ⟦15 of")):
        _, output, _ = field_board(layer, View(), paths_panel(layer), output_slice).panels
        assert f"({output_slice}, 0, 0) has a field of 3×3×3: {words}" in output.captions[0]
        assert f"slice {output_slice} of 6×12×12" in output.subtitle


def test_two_tiles_show_what_is_cut_off_and_what_that_spoils():
    net = Onnx(1, 1, 20)
    net.summing("x", 7, pads=[3, 3])
    tiling = scanned(net).tiling
    first, second, output = tiles_board(tiling, two_tiles(tiling, halo=(1, 1))).panels

    def where(panel, chosen):
        return [int(panel.labels[0][cell]) for cell in np.flatnonzero(chosen)]

    assert where(first, first.kinds == Kind.PADDING) == [11, 12]
    assert where(second, second.kinds == Kind.PADDING) == [7, 8]
    assert where(output, output.flags == Flag.WRONG) == [8, 9, 10, 11]
    assert (first.labels[0][first.outlines[0].left], first.outlines[0].width) == ("9", 2)


@pytest.mark.parametrize(
    ("model", "size"),
    [(example_unet(), 64), (example_model(), 96), ((MODELS / "unet.onnx").read_bytes(), 256)],
    ids=["small", "strided", "wide"],
)
def test_the_strips_stay_short_and_count_every_spoiled_output(model, size):
    report = scanned(model, (size,))
    for tiling in (report.tiling, *report.tilings.values()):
        enough = tiling.halo_along(1)
        for halo in range(0, max(enough) + 1, tiling.multiple[1]):
            pair = two_tiles(tiling, halo=tuple(min(halo, side) for side in enough))
            board = tiles_board(tiling, pair)
            counts, spoiled = board.panels[-1].values, sum(one.spoiled.size for one in pair.tiles)
            assert np.nansum(counts) == spoiled and len(counts) <= 32
            missing = [link.cells.max() >= 0 for link in board.links if link.role == "stray"]
            assert any(missing) == bool(spoiled) == (halo < max(enough))


def test_the_example_port_has_one_wrong_layer_from_the_pair_and_from_dumps():
    model = example_model()
    for found in diff_models(model, example_port()), diff_dumps(model, example_dumps()):
        assert [remark.a.name for remark in found.remarks] == ["block2.a"]
        assert (ported_layer(found.first).board(View()).panels[-1].flags == Flag.WRONG).any()


def convolution(weights, **attributes):
    net = Onnx(1, 2, 5, 5)
    net.Relu(net.Conv("x", weights, pads=[1] * 4, **attributes))
    return net


def test_the_board_opens_at_a_channel_that_differs():
    weights = signed(4, 2, 3, 3)
    changed = weights + (np.arange(4) == 2).astype(np.float32)[:, None, None, None]
    found = diff_models(convolution(weights).file(), convolution(changed).file())
    board = ported_layer(found.first).board(View())
    assert board.planes[-1].shown == 2
    assert board.panels[-1].flags[board.pin.position] == Flag.WRONG


def test_a_place_without_a_window_has_no_board():
    ours, theirs = convolution(signed(2, 2, 3, 3)), convolution(signed(2, 2, 3, 3))
    ours.Softmax(ours.nodes[-1].name, axis=1)
    theirs.Softmax(theirs.nodes[-1].name, axis=2)
    assert ported_layer(diff_models(ours.file(), theirs.file()).first).board(View()) is None


def test_a_quantized_port_differs_on_the_board_only_where_its_fault_lies(tmp_path):
    weights, port = signed(4, 2, 3, 3), Onnx(1, 2, 5, 5)
    port.Relu(port.Conv(port.Pad("x", [0, 0, 1, 1] * 2, np.float32(1)), weights))
    quantized = quantized_by_onnxruntime(port.file(), [signed(1, 2, 5, 5)], tmp_path)
    found = diff_models(convolution(weights).file(), quantized)
    wrong = ported_layer(found.first).board(View()).panels[-1].flags == Flag.WRONG
    assert wrong[0].all() and not wrong[1:-1, 1:-1].any()
