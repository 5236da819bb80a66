"""The steps of a rewrite as sentences, with code in the runtime's own spelling."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..case import Case
from ..case.case import PadMode
from ..case.layouts import Pads, axis_names, pads_text
from ..case.schema import Array, Json
from ..case.words import position_text, size_text, with_and
from ..runtimes.spelling import Spelling

# Keys that a rewrite may only take back to their defaults.
RESETS = {
    "output": "Give the output the input's scale and zero point.",
    "zero_buffer": "Put the real zero back in the zero buffer.",
    "redirects": "Undo the redirected pointers.",
    "bounds": "Use the kernel with hoisted bounds.",
}
_IN_WORDS = {
    "ceil_mode": "rounding the size up",
    "count_padding": "counting the padding",
    "output_padding": "the output's extra edge",
}


def edges(sides: Pads) -> str:
    """Such as "first row and last 2 columns"."""
    names = [(end, axis.line) for end in ("first", "last") for axis in axis_names(len(sides) // 2)]
    return with_and(
        [
            f"{end} {line}" if count == 1 else f"{end} {count} {line}s"
            for (end, line), count in zip(names, sides, strict=True)
            if count > 0
        ]
    )


def one_row_step(case: Case, restated: Case) -> str:
    return (
        f"Give the layer a height of 1: reshape the input from `{list(case.input.shape)}` to "
        f"`{list(restated.input.shape)}`, use a {size_text(restated.kernel_size)} kernel, and "
        "drop that axis from the output."
    )


def plain_pool_step(restated: Case) -> str:
    return (
        "These windows are equal and evenly spaced, so use a plain pool, with a kernel of "
        f"{size_text(restated.kernel_size)} and a stride of {size_text(restated.stride)}."
    )


def pad_step(case: Case, spelling: Spelling, pads: Pads, fill: float | PadMode) -> str:
    cut = edges(tuple(-side for side in pads))
    if max(pads) <= 0:
        return f"Drop the input's {cut}."
    if not isinstance(fill, str) and case.input.dtype == "float16":
        with np.errstate(over="ignore"):  # A library refuses a number that the type cannot hold.
            fill = float(np.float16(fill))
    grown = tuple(max(side, 0) for side in pads)
    start = f"Drop the input's {cut}, then pad it" if cut else "Pad the input first,"
    if isinstance(fill, str) and fill not in spelling.pad_modes:
        lines = with_and([f"{axis.line}s" for axis in axis_names(case.rank)])
        return f"{start} in {fill} mode, by copying its own {lines}: {pads_text(grown)}."
    return f"{start} {_filling(case, fill)}: `{spelling.separate_pad(grown, fill)}`."


def _filling(case: Case, fill: float | PadMode) -> str:
    if isinstance(fill, str):
        return f"in {fill} mode"
    if not case.input.quantized:
        return f"with {fill:.8g}".replace("with -", "with −") if fill else "with zeros"
    return f"with the {'zero point' if fill == case.input.zero_point else 'stored value'} {fill:g}"


def weights_step(case: Case, call: Case) -> str:
    dropped = ["dilation"] * (not case.is_plain("dilation"))
    dropped += ["groups"] * (case.groups != call.groups)
    size = size_text(call.kernel_size)
    kernel = f"a {size} kernel" if call.rank > 1 else f"a kernel of {size}"
    return (
        f"Do without {with_and(dropped)}: spread the weights over {kernel}"
        f"{' across all channels' * ('groups' in dropped)}, with zeros in the gaps."
    )


def option_steps(case: Case, spelling: Spelling, options: Json) -> Iterator[str]:
    """An option that the call does not have is told in plain words, and never as code."""
    lacking = {*spelling.lacks, *["ceil_mode"] * case.operator.weighted}
    lacking |= set() if case.operator.divides else {"count_padding"}
    spellers: dict[str, Callable[[Any], str]] = {
        "padding": spelling.own_padding,
        "output_padding": spelling.own_output_padding,
        "ceil_mode": spelling.ceil_mode.__getitem__,
        "count_padding": spelling.count_padding.__getitem__,
    }
    changed = [key for key in spellers if key in options]
    if written := [f"`{spellers[key](options[key])}`" for key in changed if key not in lacking]:
        yield f"Call it with {with_and(written)}."
    for key in (key for key in changed if key in lacking):
        if key == "output_padding" and any(options[key]):
            yield f"Give it an output shape that is larger by {size_text(options[key])}."
        else:
            yield f"Do without {_IN_WORDS[key]}, for which this call has no option."
    yield from (sentence for key, sentence in RESETS.items() if key in options)


def factor_step(case: Case, factors: Array) -> str:
    then = ", and only then apply the activation" if case.activation else ""
    if np.allclose(factors, factors.flat[0]):
        return f"Multiply every output by {factors.flat[0]:.7g}{then}."
    _, firsts = np.unique(factors.round(4), return_index=True)
    places = zip(*np.unravel_index(np.sort(firsts)[:4], factors.shape), strict=True)
    examples = ", ".join(f"{factors[place]:.4g} at {position_text(place)}" for place in places)
    return (
        f"Multiply by a constant map that corrects the divisor ({examples}){then}. The map is "
        "the wanted output for an input of ones, over what the steps so far give for it."
    )
