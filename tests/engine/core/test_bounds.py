"""Hoisted bounds against per-tap checks, on seeded random pools."""

import numpy as np
import pytest

import engine


def random_pools(op, dtype, leading_pad=None):
    random = np.random.default_rng(7)
    for seed in range(60):
        size, kernel = random.integers(2, 8, 2), random.integers(2, 6, 2)
        padding = random.integers(0, np.tile(kernel, 2))
        if leading_pad is not None:
            padding[:2] = leading_pad
        case = {"op": op, "runtime": "acl_neon", "kernel": kernel.tolist()}
        case |= {"input": {"shape": [2, *size.tolist(), 3], "dtype": dtype, "seed": seed}}
        case |= {"padding": padding.tolist(), "stride": random.integers(1, 4, 2).tolist()}
        case |= {"ceil_mode": bool(seed % 2), "count_padding": seed % 3 == 0}
        if (hoisted := engine.run(case).output) is not None:
            yield hoisted, engine.run(case | {"bounds": "per_tap"}).output


@pytest.mark.parametrize(
    ("op", "dtype"),
    [
        ("max_pool", "float32"),
        ("max_pool", "uint8"),
        ("avg_pool", "float32"),
        ("avg_pool", "float16"),
        ("avg_pool", "uint8"),
        ("l2_pool", "float32"),
        ("l2_pool", "float16"),
    ],
)
def test_hoisted_equals_checked(op, dtype):
    pairs = list(random_pools(op, dtype))
    assert len(pairs) > 40
    for hoisted, checked in pairs:
        np.testing.assert_array_equal(hoisted, checked)


@pytest.mark.parametrize(("leading_pad", "right"), [(0, False), (1, True), (2, False)])
def test_the_old_float16_guard_is_right_only_with_a_leading_pad_of_1(leading_pad, right):
    pairs = random_pools("max_pool", "float16", leading_pad)
    assert all(np.array_equal(*pair) for pair in pairs) == right
