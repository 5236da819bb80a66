"""What counts as equal, from both sides. PADSCOPE_FUZZ=10 tries ten times more."""

from itertools import product
from zlib import crc32

import numpy as np
import pytest

from engine import runtimes
from engine.board.scenes.pairing import Side, mismatches
from engine.case import Case
from engine.comparison.prints import Print, evident_print
from engine.diagnosis import diagnose
from engine.diagnosis.causes import Causes
from tests.engine.comparison.honest import DIRECT, WINOGRAD, exact, taps_first
from tests.engine.random_cases import LENGTH

DATA = {
    "signed": lambda r, x, w: (r.normal(size=x), r.normal(size=w)),
    "after a ReLU": lambda r, x, w: (r.normal(size=x).clip(0), r.normal(0, 0.05, w)),
    "positive": lambda r, x, w: (r.random(x), r.random(w)),
    "offset": lambda r, x, w: (r.normal(100, 1, x), r.normal(0, 0.1, w)),
    "edge filter": lambda r, x, w: (r.normal(3, 1, x), r.random(w) * np.c_[[1, 0, -1]]),
    "constant": lambda r, x, w: (np.full(x, r.random() + 1), np.full(w, r.random() / 9)),
    "subnormal": lambda r, x, w: (r.normal(0, 1e-3, x), r.normal(0, 3e-3, w)),
    "one bright pixel": lambda r, x, w: (
        r.normal(size=x) * (np.arange(x[0] * x[1]) == 16).reshape(*x[:2], 1),
        r.normal(size=w),
    ),
}
DRAWS = list(product(("float32", "float16"), (1, 16, 256), DATA, range(LENGTH)))


@pytest.fixture(autouse=True)
def without_causes(monkeypatch):
    """These tests are about right and wrong. Naming the cause would take most of their time."""
    monkeypatch.setattr("engine.diagnosis.procedure.causes_of", lambda *arguments: Causes([], []))
    monkeypatch.setattr("engine.diagnosis.procedure.with_doubt", lambda diagnosis, _: diagnosis)


def operands(dtype, channels, data, seed=0, size=7):
    random = np.random.default_rng(crc32(f"{dtype}{channels}{data}{seed}".encode()))
    shapes = (size, size, channels), (3, 3, 3, channels)
    return (one.astype(dtype) for one in DATA[data](random, *shapes))


def verdict(x, w, output, observed=None, **options):
    seen = {"values": output[None], **(observed or {})}
    call = {"op": "conv", "padding": 1, "input": x[None], "weights": w, "observed": seen}
    return diagnose(Case.parse(call | options)).verdict


@pytest.mark.parametrize(("dtype", "channels", "data", "seed"), DRAWS)
def test_honest_arithmetic_is_never_wrong(dtype, channels, data, seed):
    x, w = operands(dtype, channels, data, seed)
    # In float16 these can be rounded so badly that wrong outputs would pass as well.
    blurred = dtype == "float16" and channels > 16 and data not in ("signed", "after a ReLU")
    for kernel in (*DIRECT, *WINOGRAD.values()):
        coarse = dtype == "float16" and kernel in (WINOGRAD[4], WINOGRAD[6])
        coarse |= dtype == "float16" and kernel is WINOGRAD[2] and data == "subnormal"
        allowed = ("agrees", "incomplete") if blurred or coarse else ("agrees",)
        with np.errstate(all="ignore"):
            assert verdict(x, w, kernel(x, w)) in allowed, kernel


@pytest.mark.parametrize(
    ("dtype", "channels", "data", "seed"),
    [*DRAWS, ("float16", 1024, "signed", 0), ("float16", 1024, "positive", 0)],
)
def test_a_wrong_output_never_agrees(dtype, channels, data, seed):
    x, w = operands(dtype, channels, data, seed)
    right = exact(x, w)
    typical = np.sqrt(np.mean(right**2))
    one_cell, no_tap, no_channel = right.copy(), w.copy(), w.copy()
    one_cell[3, 3, 1] += np.abs(right).max() / 2
    no_tap[:, 0, 0], no_channel[..., -1] = 0, 0
    wrong = {"zeros": 0 * right, "halves": right / 2, "one cell": one_cell, "tap": exact(x, no_tap)}
    if data != "one bright pixel":
        wrong["pad mode"] = exact(x, w, "edge")
    if dtype == "float32":
        wrong |= {"scale": right * 1.002, "offset": right + typical / 500}
    elif data in ("signed", "after a ReLU", "positive"):
        wrong |= {"scale": right * 1.02, "offset": right + typical / 50}
    if dtype == "float32" or channels < 256 or data in ("signed", "after a ReLU"):
        wrong["channel"] = exact(x, no_channel)
    verdicts = {name: verdict(x, w, output.astype(dtype)) for name, output in wrong.items()}
    assert [name for name, one in verdicts.items() if one == "agrees"] == []
    if data == "signed":
        assert set(verdicts.values()) == {"unexplained"}, verdicts


@pytest.mark.parametrize("channels", [4, 1024])
def test_a_fault_shows_through_the_noise_of_a_float16_accumulator(channels):
    x, w = operands("float16", channels, "signed")
    one_cell, no_tap, no_channel = taps_first(x, w), w.copy(), w.copy()
    assert verdict(x, w, one_cell) == "agrees"
    one_cell[2, 4, 1] += one_cell.astype(float).std() / 2
    no_tap[:, 1, 2], no_channel[..., 2] = 0, 0
    for output in (one_cell, taps_first(x, no_tap), taps_first(x, no_channel)):
        assert verdict(x, w, output) == "unexplained"


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("data", ["signed", "positive", "offset"])
def test_real_libraries_agree_on_a_deep_layer(dtype, data):
    torch = pytest.importorskip("torch")
    from tests.engine.runtimes.installed import on_onnxruntime

    x, w = operands(dtype, 512, data)
    tensors = (torch.from_numpy(one).permute(0, 3, 1, 2) for one in (x[None], w))
    output = torch.conv2d(*tensors, padding=1).permute(0, 2, 3, 1).numpy()[0]
    assert verdict(x, w, output) == "agrees"
    case = Case.parse({"op": "conv", "padding": 1, "input": x[None], "weights": w})
    assert verdict(x, w, on_onnxruntime(case)[0]) == "agrees"


@pytest.mark.parametrize("op", ["avg_pool", "l2_pool"])
@pytest.mark.parametrize(("kernel", "offset"), [(2, 0), (7, 0), (7, 20), (14, 1)])
def test_pools_summed_in_float16(op, kernel, offset):
    x = np.random.default_rng(kernel).normal(offset, 1, (1, kernel, kernel, 40)).astype("float16")
    sums = (x * x if op == "l2_pool" else x).reshape(-1, 40).cumsum(axis=0)[-1]
    output = np.sqrt(sums) if op == "l2_pool" else sums * np.float16(1 / kernel**2)
    case = Case.parse({"op": op, "kernel": kernel, "input": x})
    for factor, expected in ((1, "agrees"), (1.1, "unexplained")):
        seen = (output * np.float16(factor)).reshape(1, 1, 1, -1)
        assert diagnose(case.replace(observed=seen)).verdict == expected


def test_a_float16_sum_that_overflows_on_the_way_is_not_wrong_and_not_checked():
    x, w = operands("float16", 64, "edge filter")
    x *= np.float16(800)
    with np.errstate(all="ignore"):
        output, right = taps_first(x, w), exact(x, w).astype("float16")
    assert (np.isfinite(right) & ~np.isfinite(output)).any()
    assert verdict(x, w, output) == "incomplete"
    x, w = operands("float16", 64, "signed")
    output = taps_first(x, w)
    output[0, 0, 0] = np.inf
    assert verdict(x, w, output) == "unexplained"


def printed(values, form):
    return np.array([float(format(value, form)) for value in values.flat]).reshape(values.shape)


@pytest.mark.parametrize("data", ["signed", "offset", "positive"])
@pytest.mark.parametrize("channels", [1, 32])
@pytest.mark.parametrize(
    "forms",
    [
        (".4f", ".4f", ".4f"),
        (".2f", ".4e", ".6f"),
        (".4e", ".3f", ".3e"),
        (".6g", ".6g", ".6g"),
        (".9g", ".2e", ".5f"),
        (".3f", ".9g", ".9g"),
    ],
)
def test_operands_and_output_from_prints(data, channels, forms):
    for seed in range(LENGTH):
        x, w = operands("float32", channels, data, seed)
        copies = [
            printed(one, form).astype("float32")
            for one, form in zip((x, w), forms[:2], strict=True)
        ]
        assert verdict(*copies, printed(taps_first(x, w), forms[2])) == "agrees"
        assert verdict(*copies, printed(exact(x, w, "edge"), forms[2])) == "unexplained"


def test_short_operands_are_exact_if_most_cells_say_so():
    x, w = (one.round(2) for one in operands("float32", 16, "signed"))
    output = taps_first(x, w)
    output[2, 2, 0] += 0.02
    assert verdict(x, w, output) == "unexplained"


def test_many_cells_that_are_each_just_inside_the_bound_are_wrong_together():
    x, w = operands("float32", 16, "signed", size=12)
    deviation = 0.01 / np.sqrt(12) * np.sqrt(2 * 9 * 16)
    output = exact(x.round(2), w.round(2))
    signs = np.random.default_rng(0).choice([-1, 1], output.shape)
    assert verdict(x.round(2), w.round(2), output + signs * deviation * 0.7) == "agrees"
    assert verdict(x.round(2), w.round(2), output + signs * deviation * 2.5) == "unexplained"


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([0.13] * 9, Print()),
        (np.arange(1, 10) / 10, Print()),
        (np.arange(500) / 4, Print()),
        ([0.07, 0.12, 0.07, 0.12, 0.21], Print()),
        ([0.1111] * 9, Print(4)),
        (np.sin(np.arange(300)).round(2), Print(2)),
        ([1.234e-3, -5.678e1, 9.012e4, 3.456e-9], Print(None, 4)),
        (np.sin(np.arange(300)), Print()),
    ],
)
def test_what_was_evidently_printed(values, expected):
    assert evident_print(np.array(values, "float32")) == expected


def test_nine_equal_short_weights_are_exact():
    x, w = np.full((3, 3, 1), 200, "float32"), np.full((1, 3, 3, 1), 0.13, "float32")
    assert verdict(x, w, exact(x, w)) == "agrees"
    assert verdict(x, w, exact(x, w) + 3) == "unexplained"


def test_a_missing_bias_shows_under_a_large_offset():
    x, w = operands("float32", 256, "signed")
    x += 2000
    bias = np.array([6, -3, 0], "float32")
    assert verdict(x, w, taps_first(x, w) + bias, bias=bias) == "agrees"
    assert verdict(x, w, taps_first(x, w), bias=bias) == "unexplained"


def test_a_board_marks_what_a_verdict_calls_wrong():
    x, w = operands("float16", 64, "signed")
    output = taps_first(x, w)
    output[1, 2, 0] += 3
    case = Case.parse({"op": "conv", "padding": 1, "input": x[None], "weights": w})
    sides = Side("", runtimes.plan(case)), Side("", None, output[None])
    marked = mismatches(*(side.sample(0, 0, np.arange(7), np.arange(7)) for side in sides))
    wrong = diagnose(case.replace(observed=output[None])).standing.check.wrong
    assert np.flatnonzero(marked).tolist() == np.flatnonzero(wrong[0, :, 0]).tolist() == [9]


@pytest.mark.parametrize("dtype", ["float32", "float16"])
def test_a_large_layer_is_judged_as_sharply_as_a_small_one(dtype):
    x, w = operands(dtype, 16, "signed", size=36)
    output, step = taps_first(x, w), np.finfo(dtype).eps
    assert verdict(x, w, output) == verdict(x, w, WINOGRAD[2](x, w)) == "agrees"
    assert verdict(x, w, output + (1000 if dtype == "float32" else 100) * step) == "unexplained"
    output[17, 23, 1] += 10_000 * step
    assert verdict(x, w, output) == "unexplained"
