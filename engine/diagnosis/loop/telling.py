"""A slip in the words in which an engineer will look for it."""

from ...case.formulas import Formula, formula_text
from ...case.layouts import axis_names
from ...case.words import counted, with_and
from ...core.program import ProgramCells
from ..wording import FaultWords
from .listing import listing
from .loop import KernelLoop
from .slips import Slip
from .templates import on_axis

_QUANTITIES = {
    "batch": "the number of images",
    "channels": "the number of input channels",
    "out_channels": "the number of output channels",
    "groups": "the number of groups",
    "group_inputs": "the number of inputs in a group",
    "group_outputs": "the number of outputs in a group",
    "input_zero": "the input's zero point",
    "weight_zero": "the weights' zero point",
    "output_zero": "the output's zero point",
    "low": "the lower limit",
    "high": "the upper limit",
    "lowest": "the lowest value",
    "pad_value": "the value in the padding",
}
_OF_AN_AXIS = {
    "{size}": "the input's {size}",
    "out_{size}": "the output's {size}",
    "kernel_{a}": "the kernel's {size}",
    "stride_{a}": "the {size}'s stride",
    "dilation_{a}": "the {size}'s dilation",
    "pad_{first}": "the {first} pad",
    "pad_{last}": "the {last} pad",
}
_QUANTITIES |= {
    on_axis(name, axis): on_axis(words, axis)
    for axis in axis_names(3)
    for name, words in _OF_AN_AXIS.items()
}
_STYLES = {
    "hoisted": "works out each window's bounds first",
    "clipped": "clips each window to the input",
    "padded": "makes a padded copy",
    "im2col": "uses im2col",
    "tiled": "works in tiles",
    "scatter": "scatters each input",
}
_MOST_LINES = 3


def words_for(loop: KernelLoop, slip: Slip, cells: ProgramCells) -> FaultWords:
    """`loop` has the slip in it, and `cells` are what it gives for those that were observed."""
    marked = [line for line in listing(loop) if line.should_be]
    pairs = [f"`{line.text}` in place of `{line.should_be}`" for line in marked[:_MOST_LINES]]
    told = [f"The loop has {with_and(pairs)}."] * bool(pairs)
    if slip.meant is not None and slip.written is not None:
        told.append(_what_slipped(slip.meant, slip.written))
    if slip.style in _STYLES:
        size = "×".join(formula_text(v) for k, v in slip.changes.items() if k[:-1] == "tile_")
        told.append(f"That is in a kernel that {_STYLES[slip.style]}{f' of {size}' * bool(size)}.")
    if count := int(cells.stray.sum()):
        told.append(f"It reads memory outside its tensors for {counted(count, 'cell')}.")
    if count := int(cells.unwritten.sum()):
        told.append(f"It never writes {counted(count, 'cell')}.")
    if slip.words:
        return slip.words._replace(symptom=" ".join(told))
    own = [name for name in slip.changes if name[:-1] != "tile_" and not name.startswith("out_")]
    roles = list(dict.fromkeys(_role(loop, name) for name in own))
    title = f"{with_and(roles)} {'is' if len(roles) == 1 else 'are'} wrong"
    rights = [f"`{_as_meant(loop, name)}`" for name in own]
    fix = f"Make the kernel work out {with_and(rights)}."
    return FaultWords(title[0].upper() + title[1:], " ".join(told), fix)


def _role(loop: KernelLoop, name: str) -> str:
    return loop.lines[name].role if name in loop.lines else _QUANTITIES.get(name, f"`{name}`")


def _as_meant(loop: KernelLoop, name: str) -> str:
    right = loop.lines[name].formula if name in loop.lines else float(loop.quantities[name])
    return f"{name} = {formula_text(right)}"


def _what_slipped(meant: Formula, written: Formula) -> str:
    def said(part: Formula) -> str:
        return _QUANTITIES.get(str(part)) or f"`{formula_text(part, typeset=True)}`"

    match meant, written:
        case (_, *operands), _ if written in operands and len(operands) == 2:
            return f"It leaves out {said(operands[1 - operands.index(written)])}."
        case _, ("+" | "-" as sign, same, 1.0) if same == meant:
            return f"It takes {said(meant)} one too {'high' if sign == '+' else 'low'}."
    return f"It has {said(written)} where {said(meant)} belongs."
