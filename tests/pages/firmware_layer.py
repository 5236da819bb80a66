"""An int8 layer with a bias and a scale for each filter, as a firmware's header has it."""

import numpy as np

from engine import run

_draw = np.random.default_rng(3)
INPUT = _draw.integers(-100, 100, (1, 6, 6, 2)).astype(np.int8)
WEIGHTS = _draw.integers(-127, 127, (4, 3, 3, 2)).astype(np.int8)
BIAS = np.array([1200, -340, 56, -7800], np.int32)
SCALES = [0.0021, 0.0034, 0.0018, 0.0027]
LAYER = {
    "op": "conv",
    "runtime": "litert",
    "input": {"values": INPUT, "scale": 0.05, "zero_point": -20},
    "weights": {"values": WEIGHTS, "scale": SCALES},
    "bias": BIAS,
    "output": {"scale": 0.08, "zero_point": 5},
    "padding": "same_upper",
}
# What the user has set before pasting: only the runtime, the sizes and the padding.
START = {
    "op": "conv",
    "runtime": "litert",
    "input": {"shape": [1, 6, 6, 1], "seed": 1},
    "weights": {"shape": [1, 3, 3, 1], "seed": 2},
    "padding": "same_upper",
}


def listed(values):
    return ", ".join(map(str, np.ravel(values)))


HEADER = f"""/* Generated for layer 1. */
#pragma once
#include <stdint.h>

#define CONV1_OUT_CH 4
#define CONV1_INPUT_SCALE 0.05f
#define CONV1_INPUT_ZERO_POINT (-20)
#define CONV1_INPUT_OFFSET 20
static const float conv1_output_scale = 0.08f;
static const int32_t conv1_output_zp = 5;

const int8_t conv1_weights[72] __attribute__((aligned(4))) = {{
    {listed(WEIGHTS)}
}};
const int32_t conv1_bias[CONV1_OUT_CH] = {{{listed(BIAS)}}};  // in steps of the two scales
const float conv1_weight_scales[4] = {{{"f, ".join(map(str, SCALES))}f}};
const int32_t conv1_output_shift[4] = {{-9, -8, -9, -9}};
const int8_t conv1_input[72] = {{{listed(INPUT)}}};
"""


def printed(fault=None):
    return listed(run(LAYER | {"as_if": fault and {"fault": fault}}).output)
