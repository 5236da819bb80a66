"""What the kernels share, and what no slip touches: C's memory and its integer arithmetic."""

import math
import random

import numpy as np


class Memory:
    """A flat buffer without bounds checks. Outside it lies junk, which differs for each input."""

    def __init__(self, values, dtype=None):
        self.cells = np.ravel(values).tolist()
        self.dtype = np.dtype(dtype or np.asarray(values).dtype)

    def __getitem__(self, at):
        if 0 <= at < len(self.cells):
            return self.cells[at]
        junk = random.Random(f"{at} {self.cells[:8]}")
        return junk.uniform(-9, 9) if self.dtype.kind == "f" else junk.randint(-128, 127)

    def __setitem__(self, at, value):
        if 0 <= at < len(self.cells):
            self.cells[at] = value

    def array(self, shape):
        return np.array(self.cells).astype(self.dtype).reshape(shape)


def filled(size, value, like):
    return Memory(np.full(max(size, 0), value), like.dtype)


def new_output(shape, like):
    """A cell that is never written keeps this value."""
    return filled(math.prod(shape), 77, like)


def bias_of(bias, channels):
    return Memory(np.zeros(channels, int) if bias is None else bias)


def zero_points(case):
    own = case["input"].get("zero_point", 0)
    return own, (case.get("output") or {}).get("zero_point", own)


def multipliers(case, channels):
    """Significands and shifts, as LiteRT works them out."""
    own = case["input"].get("scale", 1)
    source, target = np.float32([own, (case.get("output") or {}).get("scale", own)]).tolist()
    scales = np.broadcast_to(np.float32(case["weights"].get("scale", 1)), channels).tolist()
    pairs = [math.frexp(source * scale / target) for scale in scales]
    return Memory([round(m * 2**31) for m, _ in pairs]), Memory([shift for _, shift in pairs])


def activation_range(case):
    own = case["input"].get("scale", 1)
    scale, zero = (case.get("output") or {}).get("scale", own), zero_points(case)[1]
    low, high = case.get("activation") or (None, None)
    return (
        -128 if low is None else max(-128, zero + round(low / scale)),
        127 if high is None else min(127, zero + round(high / scale)),
    )


def requantize(total, multiplier, shift):
    """LiteRT's MultiplyByQuantizedMultiplier."""
    shift = max(min(shift, 8), -31)
    high = ((total << max(shift, 0)) * multiplier + 2**30) >> 31
    power = 1 << max(-shift, 0)
    return divide(high + power // 2 if high > 0 else high - power // 2, power)


def divide(dividend, divisor):
    """As C divides integers."""
    return int(dividend / divisor)
