"""Changes to the loop that give the output another shape."""

from collections.abc import Iterator, Mapping

from ...case.formulas import Formula, read_formula, substituted
from ...case.layouts import axis_names
from ...core.plan import Plan
from ..wording import FaultWords
from .loop import KernelLoop
from .slips import Editor, Slip, on_every_axis
from .styles import loop_of

_SPAN = "((kernel_x - 1) * dilation_x + 1)"
_SLIDING = f"(width + pad_left + pad_right - {_SPAN}) // stride_x + 1"
_CEILING = f"(width + pad_left + pad_right - {_SPAN} + stride_x - 1) // stride_x + 1"
_TRANSPOSED = f"(width - 1) * stride_x + {_SPAN} + output_padding_x - pad_left - pad_right"
# Options that a kernel may never be told of, and what it then takes them to be.
_OPTIONS: dict[str, dict[str, Formula]] = {
    "padding": {"pad_left": 0.0, "pad_right": 0.0},
    "stride": {"stride_x": 1.0},
    "dilation": {"dilation_x": 1.0},
    "output padding": {"output_padding_x": 0.0},
}
_WRONG_SIZE = FaultWords(
    "The output's size is worked out wrongly", "", "The values are right, so mend only the size."
)


def options_left_out(plan: Plan) -> Iterator[Slip]:
    if plan.adaptive:
        return
    loop = loop_of(plan)
    for option, numbers in _OPTIONS.items():
        if numbers.keys() <= loop.quantities.keys():
            fix = f"Pass the {option} on to the kernel" + ": {pads}" * (option == "padding") + "."
            changes = on_every_axis(loop, numbers)
            words = FaultWords(f"The {option} is left out", "", fix)
            resized = changes | _sizes_after(loop, changes)
            yield Slip("direct", resized, words=words, is_common="output_padding_x" in numbers)
    if plan.transposed:
        lines = {"ix": "ox * stride_x + kx * dilation_x - pad_left", "out_width": _SLIDING}
        lines["inside_x"] = "ix >= 0 and ix < width"
        changes = on_every_axis(loop, {name: read_formula(text) for name, text in lines.items()})
        fix = "Its stride spreads the input out, and its padding crops the output."
        words = FaultWords("The transposed convolution is run as a plain one", "", fix)
        yield Slip("direct", changes, words=words)
        if plan.groups == 1:  # frameworks store its weights with the two channel axes swapped
            swapped = substituted(loop.formula("weight_at"), {"oc": "ic", "ic": "oc"})
            yield Slip("direct", changes | {"weight_at": swapped}, words=words)


def wrong_sizes(plan: Plan, size: tuple[int, ...]) -> Iterator[Slip]:
    """Loops whose output may have that size: with the right windows, or with one wrong number."""
    loop, names = loop_of(plan), axis_names(plan.rank)
    both = zip(names, size, plan.output_size, strict=True)
    sizes: dict[str, Formula] = {
        f"out_{n.size}": float(seen) for n, seen, own in both if seen != own
    }
    yield Slip("direct", sizes, words=_WRONG_SIZE)
    if plan.adaptive:
        return
    for name in loop.quantities:
        if name.startswith(("kernel", "stride", "dilation", "pad_")) and name != "pad_value":
            for formula, cost, meant, written in Editor(loop, False).of(name):
                one = {name: formula}
                for changes in (one, on_every_axis(loop, one)):
                    resized = changes | _sizes_after(loop, changes)
                    yield Slip("direct", resized, cost + len(changes), meant, written)


def _sizes_after(loop: KernelLoop, changes: Mapping[str, Formula]) -> dict[str, Formula]:
    """The output's sizes that follow from other quantities, as numbers."""
    plan = loop.plan
    rule = _TRANSPOSED if plan.transposed else _CEILING if plan.axes[0].ceil_mode else _SLIDING
    formulas = on_every_axis(loop, {"out_width": read_formula(rule)})
    resized = loop.but(changes={name: substituted(one, changes) for name, one in formulas.items()})
    sizes = zip(formulas, resized.output_size, plan.output_size, strict=True)
    return {name: float(size) for name, size, own in sizes if size != own}
