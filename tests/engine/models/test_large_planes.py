"""Models with very many rows and columns end in an exact result, or in a stated limit."""

import pytest

from engine.case import limits
from engine.case.errors import CaseError
from engine.core.progress import stoppable
from engine.models.paths import path_counts
from engine.models.scan import scan
from engine.readers.models import read_model
from tests.engine.models.building import Onnx, scanned

MILLION = 10**6


def stacked(layers, side):
    net, x = Onnx(1, 1, side, side), "x"
    for _ in range(layers):
        x = net.summing(x, 3, 3, pads=[1] * 4)
    return net


def test_padding_spreads_one_ring_a_layer():
    for rings, finding in enumerate(scanned(stacked(20, MILLION)).findings, 1):
        assert finding.touched == pytest.approx(1 - (1 - 2 * rings / MILLION) ** 2, rel=1e-9)


def test_too_many_taps_are_refused():
    with pytest.raises(CaseError, match=limits.MODEL_TAPS.unit):
        scanned(stacked(200, MILLION))


def test_too_many_slices_are_refused():
    net, x = Onnx(1, 1, MILLION, MILLION), "x"
    for _ in range(20):
        x = net.Slice(net.summing(x, 1, 1), [1, 1], [MILLION] * 2, [2, 3])
    with pytest.raises(CaseError, match=limits.MODEL_LOOKUPS.unit):
        scanned(net)


def test_too_many_paths_are_not_counted():
    last = scanned(stacked(10, 5000)).findings[-1].layer
    with pytest.raises(CaseError, match=limits.PATH_STEPS.unit):
        path_counts(last.plane)


def test_a_scan_can_be_stopped():
    def leave():
        raise KeyboardInterrupt

    graph = read_model(stacked(2, 8).file())
    with stoppable(leave), pytest.raises(KeyboardInterrupt):
        scan(graph)
    assert len(scan(graph).findings) == 2
