"""Making a failing draw as small as it can be while it still fails."""

from collections.abc import Callable, Iterator
from typing import Any

from ..diagnosis.calling.data import STYLES
from .space import CaseSpace, Draw

_MOST_TRIES = 600
_SEEDS = 3  # a small case may pass by luck, so each step gets a few sets of data
_LEAST = {
    **dict.fromkeys(("batch", "groups", "group_inputs", "group_outputs"), 1),
    **dict.fromkeys(("size", "kernel", "dilation", "stride", "output_size"), 1),
    **dict.fromkeys(("padding", "output_padding"), 0),
}
_ROOMY_CHANNELS = {"group_inputs": 2, "group_outputs": 3}
_PLAINEST = {
    **dict.fromkeys(("ceil_mode", "count_padding", "bias", "zero_point", "output", "scale"), False),
    **dict.fromkeys(("pad_value", "layout", "output_size")),
    **{"pad_mode": "zeros", "activation": 0, "style": STYLES[0]},
}


def shrunk(space: CaseSpace, draw: Draw, still_fails: Callable[[Draw], bool]) -> Draw:
    """Every step lowers a number or drops an option, so this ends."""
    tried: set[str] = set()

    def failing(smaller: Draw) -> Draw | None:
        smaller = space.settled(smaller)
        key = repr(sorted((smaller | {"seed": 0}).items()))
        if smaller == draw or key in tried or len(tried) >= _MOST_TRIES:
            return None
        tried.add(key)
        reseeded = (smaller | {"seed": smaller["seed"] + more} for more in range(_SEEDS))
        return next(filter(still_fails, reseeded), None)

    while smaller := next(filter(None, map(failing, _steps(space, draw))), None):
        draw = smaller
    return draw


def roomier(space: CaseSpace, draw: Draw) -> Iterator[Draw]:
    """Draws that are still small, but in which few numbers are equal, so that causes differ."""
    ones = (1,) * space.rank
    wider = draw | {"kernel": tuple(map(max, draw.get("kernel", ones), (2, 2, 3)[-space.rank :]))}
    wider |= {key: max(draw[key], least) for key, least in _ROOMY_CHANNELS.items()}
    for one in (wider, draw):
        one = space.settled(one)
        axes = zip(*(one.get(key, ones) for key in ("kernel", "stride", "dilation")), strict=True)
        size = [(k - 1) * d + 1 + (2 + axis) * s for axis, (k, s, d) in enumerate(axes)]
        yield space.settled(one | {"size": tuple(map(max, size, draw["size"]))})


def _steps(space: CaseSpace, draw: Draw) -> Iterator[Draw]:
    """The boldest come first."""
    plainest = {key: one for key, one in _PLAINEST.items() if key in draw}
    yield draw | plainest
    yield from _single_steps(draw)
    yield from (draw | {key: one} for key, one in plainest.items())
    if isinstance(draw.get("padding"), str):
        yield draw | {"padding": space.pads(draw)}
    # An input can often get shorter only if the window, its stride or its padding does too.
    for other in _single_steps(draw | {"size": ()}):
        for size in _lowered(draw["size"], 1):
            yield other | {"size": size}
    for other in _single_steps(draw | {"padding": ()}) if "padding" in draw else ():
        for padding in _lowered(draw["padding"], 0):
            yield other | {"padding": padding}


def _single_steps(draw: Draw) -> Iterator[Draw]:
    for key, least in _LEAST.items():
        yield from (draw | {key: lower} for lower in _lowered(draw.get(key), least))


def _lowered(value: Any, least: int) -> Iterator[Any]:
    if isinstance(value, int):
        lower = {least, (value + least) // 2, value - 2, value - 1}
        yield from sorted(one for one in lower if least <= one < value)
    elif isinstance(value, tuple):
        # Some kernels take only square windows, or only equal pads on both sides.
        yield from {tuple(max(one - 1, least) for one in value)} - {value}
        for place, number in enumerate(value):
            for lower in _lowered(number, least):
                yield (*value[:place], lower, *value[place + 1 :])
