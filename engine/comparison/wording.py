"""The steps of a rewrite as sentences, with code in the runtime's own spelling."""

from collections.abc import Iterator

import numpy as np

from ..case import Case
from ..case.case import PadMode, Pads
from ..case.schema import Array, Json
from ..case.words import with_and
from ..runtimes.spelling import Spelling

# Keys that a rewrite may only take back to their defaults.
RESETS = {
    "output": "Give the output the input's scale and zero point.",
    "zero_buffer": "Put the real zero back in the zero buffer.",
    "redirects": "Undo the redirected pointers.",
    "bounds": "Use the kernel with hoisted bounds.",
}


def edges(sides: Pads) -> str:
    """Such as "first row and last 2 columns"."""
    names = (("first", "row"), ("first", "column"), ("last", "row"), ("last", "column"))
    return with_and(
        [
            f"{end} {line}" if count == 1 else f"{end} {count} {line}s"
            for (end, line), count in zip(names, sides, strict=True)
            if count > 0
        ]
    )


def pad_step(case: Case, spelling: Spelling, pads: Pads, fill: float | PadMode) -> str:
    top, left, bottom, right = pads
    cut = edges((-top, -left, -bottom, -right))
    if max(pads) <= 0:
        return f"Drop the input's {cut}."
    grown = max(top, 0), max(left, 0), max(bottom, 0), max(right, 0)
    start = f"Drop the input's {cut}, then pad it" if cut else "Pad the input first,"
    if isinstance(fill, str) and fill not in spelling.pad_modes:
        sides = "top {}, left {}, bottom {}, right {}".format(*grown)
        return f"{start} in {fill} mode, by copying its own rows and columns: {sides}."
    return f"{start} {_filling(case, fill)}: `{spelling.separate_pad(grown, fill)}`."


def _filling(case: Case, fill: float | PadMode) -> str:
    if isinstance(fill, str):
        return f"in {fill} mode"
    if not case.input.quantized:
        return f"with {fill:.8g}".replace("with -", "with −") if fill else "with zeros"
    return f"with the {'zero point' if fill == case.input.zero_point else 'stored value'} {fill:g}"


def weights_step(case: Case, call: Case) -> str:
    dropped = ["dilation"] * (case.dilation != (1, 1)) + ["groups"] * (case.groups != call.groups)
    height, width = call.kernel_size
    return (
        f"Do without {with_and(dropped)}: spread the weights over a {height}×{width} kernel"
        f"{' across all channels' * ('groups' in dropped)}, with zeros in the gaps."
    )


def option_steps(case: Case, spelling: Spelling, options: Json) -> Iterator[str]:
    written = []
    if "padding" in options:
        written.append(f"`{spelling.own_padding(options['padding'])}`")
    if "output_padding" in options:
        written.append(f"`output_padding={options['output_padding']}`")
    if "ceil_mode" in options:
        written.append(f"`{spelling.ceil_mode[options['ceil_mode']]}`")
    if "count_padding" in options:
        written.append(f"`{spelling.count_padding[options['count_padding']]}`")
    if written:
        yield f"Call it with {with_and(written)}."
    yield from (sentence for key, sentence in RESETS.items() if key in options)


def factor_step(case: Case, factors: Array) -> str:
    then = ", and only then apply the activation" if case.activation else ""
    if np.allclose(factors, factors[0, 0]):
        return f"Multiply every output by {factors[0, 0]:.7g}{then}."
    _, firsts = np.unique(factors.round(4), return_index=True)
    places = zip(*np.unravel_index(np.sort(firsts)[:4], factors.shape), strict=True)
    examples = ", ".join(
        f"{factors[row, column]:.4g} at ({row}, {column})" for row, column in places
    )
    return (
        f"Multiply by a constant map that corrects the divisor ({examples}){then}. The map is "
        "the wanted output for an input of ones, over what the steps so far give for it."
    )
