"""The ways of writing a call that could lay its windows where another runtime lays them."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from ..case import Case
from ..case.case import PadMode
from ..case.layouts import Pads
from ..case.schema import Json
from ..core.axis import Axis, pads_of
from ..core.plan import Plan
from .placement import axes_on_own_input, padding_value, reach
from .rewrite import Rewrite
from .wording import RESETS

_Padding = tuple[Pads, float | PadMode, Json]  # a pad in front, its fill, and the call's options


def candidates(unchanged: Rewrite, target: Plan) -> Iterator[Rewrite]:
    """The crop is left out here, since it follows from how the runtime plans each candidate."""
    case = unchanged.restated
    reset = {key: None for key in RESETS if getattr(case, key) != Case.model_fields[key].default}
    if case.weights:
        reset.pop("output", None)
    has_gaps = case.weights and (target.dilated or (case.transposed and case.groups > 1))
    for (pad, fill, options), resets, plain in product(
        _transposed(target) if case.transposed else _direct(target),
        [{}, reset] if reset else [{}],
        [False, True] if has_gaps else [False],
    ):
        changed = {key: value for key, value in options.items() if not _is_set(case, key, value)}
        yield replace(unchanged, pad=pad, fill=fill, plain_weights=plain, options=changed | resets)


def _is_set(case: Case, key: str, value: object) -> bool:
    present = getattr(case, key)
    return bool(value == ((0, 0) * case.rank if present == "valid" else present))


def _direct(target: Plan) -> Iterator[_Padding]:
    case = target.case
    axes, no_pads = axes_on_own_input(target), (0, 0) * case.rank
    flags = [
        {"ceil_mode": ceil_mode, "count_padding": counted}
        for ceil_mode in ((False,) if case.weights else (False, True))
        for counted in ((False, True) if case.operator.divides else (case.count_padding,))
    ]
    ring, reached = pads_of(axes), pads_of(tuple(map(reach, axes)))
    if case.pad_value is None:
        skipped = pads_of(tuple(axis.padded(min(axis.before, 0), 0) for axis in axes))
        even = (pads_of(tuple(_symmetric(axis, far) for axis in axes)) for far in (False, True))
        numbers = [tuple(max(side, 0) for side in pads) for pads in (ring, reached, *even)]
        for padding, flag in product(dict.fromkeys([case.padding, *numbers]), flags):
            yield skipped, 0, {"padding": padding, **flag}
    unpadded: Json = {"padding": no_pads, "pad_mode": "zeros", "pad_value": None}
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
    return list(dict.fromkeys([padding_value(target), *[0] * case.operator.divides]))


def _transposed(target: Plan) -> Iterator[_Padding]:
    """Padding crops here, so the surest way is to keep the whole output and crop it apart."""
    case, axes = target.case, target.axes
    zeros = (0,) * case.rank
    leading = tuple(axis.before for axis in axes)
    trailing = [axis.after - axis.output_padding for axis in axes]
    extra = tuple(max(-cut, 0) for cut in trailing)
    exact = *leading, *(max(cut, 0) for cut in trailing)
    evened = tuple(max(first - last, 0) for first, last in zip(leading, trailing, strict=True))
    for padding, output_padding in product(
        dict.fromkeys([case.padding, exact, leading * 2, zeros * 2]),
        dict.fromkeys([case.output_padding, zeros, extra, evened]),
    ):
        options = {"padding": padding, "output_padding": output_padding, "ceil_mode": False}
        yield zeros * 2, 0, options
    more_pixels = (-(-outputs // axis.stride) for outputs, axis in zip(extra, axes, strict=True))
    whole = {"padding": zeros * 2, "output_padding": zeros, "ceil_mode": False}
    yield (*zeros, *more_pixels), case.real_zero, whole
