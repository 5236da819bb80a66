"""Pointer buffers against the plain loops that XNNPACK fills them with."""

import numpy as np
import pytest

import engine
from engine import runtimes
from engine.case import Case
from engine.core.execute import execute


def coordinate(case, axis, output, tap):
    """The input row or column that a tap reads, or None for the zero buffer."""
    size, before = case["input"]["shape"][1 + axis], case["padding"][axis]
    stride, dilation = case["stride"][axis], case["dilation"][axis]
    if case["buffer"] == "deconv":
        at, in_hole = divmod(output + before - tap * dilation, stride)
        return at if 0 <= at < size and not in_hole else None
    at = output * stride + tap * dilation - before
    if case["buffer"] != "maxpool":
        return at if 0 <= at < size else None
    while at < 0:
        at += dilation
    while at >= size:
        at -= dilation
    return max(at, 0)


def looped(case, height, width):
    def pointer(output_y, output_x, kernel_y, kernel_x):
        y, x = coordinate(case, 0, output_y, kernel_y), coordinate(case, 1, output_x, kernel_x)
        return -1 if None in (y, x) else y * case["input"]["shape"][2] + x

    (kernel_height, kernel_width), tile = case["kernel"], case["tile"]
    if case["buffer"] in ("igemm", "deconv"):
        return [
            pointer(*divmod(min(first + lane, height * width - 1), width), *tap)
            for first in range(0, height * width, tile)
            for tap in np.ndindex(kernel_height, kernel_width)
            for lane in range(tile)
        ]
    step_width = kernel_width if case["dilation"][1] > 1 else min(case["stride"][1], kernel_width)
    step_height = kernel_height * (kernel_width + (width - 1) * step_width)
    slots = [None] * (height * step_height)
    for y, x, kernel_y, kernel_x in np.ndindex(height, width, kernel_height, kernel_width):
        slot = y * step_height + (x * step_width + kernel_x) * kernel_height + kernel_y
        slots[slot] = pointer(y, x, kernel_y, kernel_x)
    tail = case["primary_tile"] - kernel_height * kernel_width
    return slots + slots[-1:] * tail * (case["buffer"] == "dwconv")


@pytest.mark.parametrize("buffer", ["dwconv", "igemm", "maxpool", "deconv"])
def test_slot_for_slot(buffer):
    random, compared = np.random.default_rng(1), 0
    for _ in range(120):
        size, kernel, stride, dilation = random.integers(1, [[7], [5], [5], [4]], (4, 2)).tolist()
        case = {"op": "indirection", "buffer": buffer, "input": {"shape": [1, *size, 1]}}
        case |= {"kernel": kernel, "stride": stride, "dilation": dilation, "primary_tile": 25}
        case |= {"padding": random.integers(0, 5, 4).tolist(), "tile": int(random.integers(1, 8))}
        if "pointers" in (result := engine.run(case).to_json()):
            assert result["pointers"] == looped(case, *result["output_size"]), case
            compared += 1
    assert compared > 60


@pytest.mark.parametrize(
    ("op", "groups", "channels"),
    [("conv", 1, 1), ("conv", 1, 4), ("conv", 4, 4), ("avg_pool", 1, 4)],
)
@pytest.mark.parametrize("stride", [1, 2])
def test_a_redirected_pointer_changes_no_bit_of_any_other_output(op, groups, channels, stride):
    random = np.random.default_rng(2)
    case = {"op": op, "runtime": "xnnpack", "kernel": 3, "padding": 1, "stride": stride}
    case["input"] = random.standard_normal((1, 41, 37, channels), np.float32)
    if op == "conv":
        weights = random.standard_normal((channels, 3, 3, channels // groups), np.float32)
        case |= {"weights": weights, "groups": groups}
    plan = runtimes.plan(Case.parse(case))
    slots = plan.buffer.slots(np.arange(np.prod(plan.output_size)))
    slot = int(slots[2, 2, 5])
    redirected = runtimes.plan(Case.parse(case | {"redirects": [[slot, 0]]}))
    changed = (execute(plan).values != execute(redirected).values).any(axis=(0, 2))
    np.testing.assert_array_equal(changed, (slots == slot).any(axis=(0, 1)))
