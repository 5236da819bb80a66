"""The ways of writing a call that could lay its windows where another runtime lays them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ..case import Case
from ..case.case import PadMode, Pads
from ..case.schema import Json
from ..core.axis import Axis, pads_of
from ..core.plan import Plan
from .placement import axes_on_own_input, padding_value, reach
from .rewrite import NO_PADS, Rewrite
from .wording import RESETS

_Padding = tuple[Pads, float | PadMode, Json]  # a pad in front, its fill, and the call's options


def candidates(unchanged: Rewrite, target: Plan) -> Iterator[Rewrite]:
    """Without the crop, which follows from how the runtime then plans each."""
    case = unchanged.case
    reset = {key: None for key in RESETS if getattr(case, key) != Case.model_fields[key].default}
    if case.weights:
        reset.pop("output", None)
    has_gaps = case.weights and (case.dilation != (1, 1) or (case.transposed and case.groups > 1))
    for (pad, fill, options), resets, plain in product(
        _transposed(target) if case.transposed else _direct(target),
        [{}, reset] if reset else [{}],
        [False, True] if has_gaps else [False],
    ):
        changed = {key: value for key, value in options.items() if not _is_set(case, key, value)}
        yield replace(unchanged, pad=pad, fill=fill, plain_weights=plain, options=changed | resets)


def _is_set(case: Case, key: str, value: object) -> bool:
    present = getattr(case, key)
    return bool(value == (NO_PADS if present == "valid" else present))


def _direct(target: Plan) -> Iterator[_Padding]:
    case = target.case
    y, x = axes_on_own_input(target)
    flags = [
        {"ceil_mode": ceil_mode, "count_padding": counted}
        for ceil_mode in ((False,) if case.weights else (False, True))
        for counted in ((False, True) if case.op == "avg_pool" else (case.count_padding,))
    ]
    ring, reached = pads_of(y, x), pads_of(reach(y), reach(x))
    if case.pad_value is None:
        skipped = (min(y.before, 0), min(x.before, 0), 0, 0)
        even = (pads_of(_symmetric(y, far), _symmetric(x, far)) for far in (False, True))
        numbers = [tuple(max(side, 0) for side in pads) for pads in (ring, reached, *even)]
        for padding, flag in product(dict.fromkeys([case.padding, *numbers]), flags):
            yield skipped, 0, {"padding": padding, **flag}
    unpadded: Json = {"padding": NO_PADS, "pad_mode": "zeros", "pad_value": None}
    for pads, fill, flag in product(dict.fromkeys([ring, reached]), _fills(target), flags):
        yield pads, fill, unpadded | flag


def _symmetric(axis: Axis, past_the_end: bool) -> Axis:
    """The leading pad on both sides, or whole strides more until the last window is covered."""
    pad = max(axis.before, 0)
    if past_the_end:
        pad += -(-max(reach(axis).after - pad, 0) // axis.stride) * axis.stride
    return axis.padded(pad, pad)


def _fills(target: Plan) -> list[float | PadMode]:
    case = target.case
    if case.pad_mode != "zeros":
        return [case.pad_mode]
    if case.pad_value is not None:
        return [case.pad_value]
    # A quantized average that never reads the zero point counts padding as the stored 0.
    return list(dict.fromkeys([padding_value(target), *[0] * (case.op == "avg_pool")]))


def _transposed(target: Plan) -> Iterator[_Padding]:
    """Padding crops here, so the surest way is to keep the whole output and crop it apart."""
    case, (y, x) = target.case, target.axes
    bottom, right = (axis.after - axis.output_padding for axis in target.axes)
    extra = max(-bottom, 0), max(-right, 0)
    exact = y.before, x.before, max(bottom, 0), max(right, 0)
    evened = max(y.before - bottom, 0), max(x.before - right, 0)
    for padding, output_padding in product(
        dict.fromkeys([case.padding, exact, exact[:2] * 2, NO_PADS]),
        dict.fromkeys([case.output_padding, (0, 0), extra, evened]),
    ):
        yield NO_PADS, 0, {"padding": padding, "output_padding": output_padding, "ceil_mode": False}
    more_pixels = (0, 0, -(-extra[0] // y.stride), -(-extra[1] // x.stride))
    whole = {"padding": NO_PADS, "output_padding": (0, 0), "ceil_mode": False}
    yield more_pixels, case.real_zero, whole
