"""A sweep's closed forms, against listing every tap of every window."""

import random

import numpy as np
import pytest

from engine.core.axis import Axis, NoPixel
from engine.models.sweep import Sweep


def random_axes(transposed):
    pick = random.Random(3).randint
    for _ in range(1500):
        sizes = pick(1, 12), pick(1, 5), pick(1, 6), pick(1, 4), pick(-2, 9), pick(-2, 9)
        axis = Axis(*sizes, not transposed and bool(pick(0, 1)), transposed, pick(0, 2))
        if axis.output_size > 0:
            coordinates = axis.coordinates(np.arange(axis.output_size))
            yield axis, coordinates, axis.pixels(coordinates)


@pytest.mark.parametrize("transposed", [False, True])
def test_runs_hold_every_tap_once(transposed):
    for axis, _, pixels in random_axes(transposed):
        sweep, outputs = Sweep(axis), range(axis.output_size)
        read = [
            pair
            for readers, run in sweep.runs()
            for pair in zip(outputs[readers], range(axis.size)[run], strict=True)
        ]
        assert sorted(read) == sorted((o, p) for (_, o), p in np.ndenumerate(pixels) if p >= 0)
        outside = np.isin(pixels, [NoPixel.PADDING, NoPixel.OVERHANG])
        past = [output for run in sweep.runs_past_input() for output in outputs[run]]
        assert sorted(past) == sorted(np.nonzero(outside)[1])
        assert sweep.meets_padding == (pixels == NoPixel.PADDING).any()


def test_the_counts_of_a_sliding_window():
    for axis, coordinates, pixels in random_axes(transposed=False):
        sweep = Sweep(axis)
        assert sweep.empty_windows == (pixels < 0).all(axis=0).sum()
        assert sweep.pixels_read == len(set(pixels[pixels >= 0]))
        assert sweep.overhangs == (pixels == NoPixel.OVERHANG).any()
        assert sweep.left_over == axis.size + axis.after - 1 - coordinates.max()
