"""The values of a tensor that gives none. Stored links depend on them: they never change."""

from functools import lru_cache
from math import prod

import numpy as np

from .schema import Array

# A prime, so that the repeats in a large tensor line up with neither rows nor channels.
_DECK_SIZE = 65_521
_LARGEST_CARD = 50


def ramp(shape: tuple[int, ...], dtype: str) -> Array:
    """1, 2, 3, …, wrapping in 8 bits."""
    with np.errstate(over="ignore"):
        return np.arange(1, prod(shape) + 1, dtype=np.int32).astype(dtype).reshape(shape)


def shuffled(shape: tuple[int, ...], dtype: str, seed: int) -> Array:
    """1, −1, 2, −2, … −50 in a seeded order; uint8 adds 128. No 0, which looks like padding."""
    count = prod(shape)
    deck = _deck(min(count, _DECK_SIZE), seed) + (128 if dtype == "uint8" else 0)
    return np.resize(deck.astype(dtype), count).reshape(shape)


@lru_cache(maxsize=16)  # the variants of a case shuffle the same deck again and again
def _deck(size: int, seed: int) -> Array:
    rank = np.arange(size)
    cards = (rank // 2 % _LARGEST_CARD + 1) * (1 - 2 * (rank % 2))
    return cards[np.argsort(_splitmix64(seed, size))]


def impulse(shape: tuple[int, ...], dtype: str, zero_point: int) -> Array:
    """Real zero everywhere but in the first element, whose windows all touch a corner."""
    values = np.full(shape, zero_point, dtype)
    at_top_of_range = values.dtype.kind != "f" and zero_point == np.iinfo(values.dtype).max
    values.flat[:1] = zero_point - 1 if at_top_of_range else zero_point + 1
    return values


def _splitmix64(seed: int, count: int) -> Array:
    """The first outputs of SplitMix64, spelled out because library generators may change."""
    state = np.arange(1, count + 1, dtype=np.uint64) * 0x9E3779B97F4A7C15 + seed % 2**64
    state = (state ^ (state >> 30)) * 0xBF58476D1CE4E5B9
    state = (state ^ (state >> 27)) * 0x94D049BB133111EB
    return state ^ (state >> 31)
