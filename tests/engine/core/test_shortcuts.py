"""What makes the kernels quick must change no result."""

import numpy as np
import pytest

import engine
from engine.core.kernels import gather
from engine.core.kernels.float16 import round_to_float16
from tests.engine.random_cases import random_adaptive_cases, random_cases


@np.errstate(all="ignore")
def test_rounding_to_float16_gives_the_bits_that_numpy_gives():
    every_half = np.arange(2**16, dtype=np.uint16).view(np.float16).astype(np.float32)
    ties = np.append((every_half[:-1] + every_half[1:]) / 2, np.float32([65520, -65520]))
    near_ties = [np.nextafter(ties, np.float32(side)) for side in (-np.inf, np.inf)]
    any_bits = np.random.default_rng(0).integers(0, 2**32, 10**5, np.uint32).view(np.float32)
    values = np.concatenate([every_half, ties, *near_ties, any_bits])
    expected = values.astype(np.float16).astype(np.float32)
    round_to_float16(values, np.empty((2, len(values)), np.float32))
    np.testing.assert_array_equal(values, expected)
    np.testing.assert_array_equal(np.signbit(values), np.signbit(expected))


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_bands_of_one_row_give_what_one_band_gives(rank, monkeypatch):
    cases = [*random_cases(3, 40, rank=rank), *random_adaptive_cases(3, 10, rank=rank)]
    whole = [engine.run(case).output for case in cases]
    monkeypatch.setattr(gather, "_BLOCK_VALUES", 1)
    monkeypatch.setattr(gather, "_BLOCK_OUTPUTS", 1)
    pairs = [(engine.run(case).output, one) for case, one in zip(cases, whole, strict=True)]
    pairs = [pair for pair in pairs if pair[1] is not None]
    assert len(pairs) > 25
    for in_bands, expected in pairs:
        np.testing.assert_allclose(in_bands, expected, atol=1e-4)


@pytest.mark.parametrize("kernel", [5, 40])
@pytest.mark.parametrize(("stride", "dilation"), [(1, 1), (3, 1), (2, 3), (50, 1)])
def test_short_and_long_maximums(kernel, stride, dilation):
    pixels = np.random.default_rng(1).standard_normal((1, 2, 300, 3), np.float32)
    case = {"op": "max_pool", "input": pixels, "kernel": [2, kernel]}
    output = engine.run(case | {"stride": [1, stride], "dilation": [1, dilation]}).output
    span = (kernel - 1) * dilation + 1
    windows = [pixels[0, :, x : x + span : dilation] for x in range(0, 301 - span, stride)]
    np.testing.assert_array_equal(output[0, 0], np.max(windows, axis=(1, 2)))


@pytest.mark.parametrize("op", ["conv", "max_pool", "avg_pool"])
def test_a_result_shares_memory_with_neither_its_input_nor_a_later_result(op):
    pixels = np.ones((1, 4, 4, 2), np.float32)
    case = {"op": op, "runtime": "xnnpack", "input": pixels, "kernel": 1}
    if op == "conv":
        case["weights"] = np.ones((2, 1, 1, 2), np.float32)
    first = engine.run(case).output
    pixels *= 3
    second = engine.run(case).output
    np.testing.assert_array_equal(second, 3 * first)
    assert not np.shares_memory(first, second)
    assert not np.shares_memory(second, pixels)


@pytest.mark.parametrize(
    ("pixels", "noted"), [([1, 2], False), ([1, np.nan], True), ([np.inf, -np.inf], False)]
)
@pytest.mark.parametrize("op", ["max_pool", "avg_pool"])
def test_only_a_nan_pixel_gets_the_note_about_nan(op, pixels, noted):
    case = {"op": op, "runtime": "xnnpack", "kernel": [1, 2]}
    result = engine.run(case | {"input": np.float32(pixels).reshape(1, 1, 2, 1)})
    assert any("NaN pixel" in note for note in result.notes) == noted
