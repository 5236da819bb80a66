"""Changes to the loop that people have a name for. Most move several numbers together."""

from collections.abc import Iterator, Mapping
from itertools import permutations, product
from typing import get_args

from ...case import limits
from ...case.case import PadMode
from ...case.formulas import Formula, read_formula, substituted
from ...case.layouts import axis_letters, axis_names, other_layout
from ...case.tensor import stored_range
from ..wording import FaultWords
from .loop import KernelLoop
from .slips import OTHER, Slip, on_every_axis
from .templates import IN_IMAGE, IN_PADDED_IMAGE, flat_address, on_axes, on_axis, tensor_address

_READ = "input[input_at]"
_ALIGNMENTS = (2, 4, 8, 16)
_TILES = (2, 3, 4, 5, 6, 7, 8, 16, 32, 64)
_MODES = {"reflect": "reflected", "symmetric": "mirrored", "circular": "wrapped around"}


def named(title: str, fix: str, lines: Mapping[str, str], style: str = "direct") -> Slip:
    changes = {name: read_formula(text) for name, text in lines.items()}
    return Slip(style, changes, words=FaultWords(title, "", fix))


def usual_changes(loop: KernelLoop) -> Iterator[Slip]:
    """These are few, so they take as little evidence as a fault of the catalogue."""
    yield from _results(loop)
    yield from _padding(loop)
    yield from _layouts(loop)


def rarer_changes(loop: KernelLoop) -> Iterator[Slip]:
    plan = loop.plan
    yield from _accumulators(loop)
    yield from _weight_orders(loop) if plan.weights is not None else ()
    if not plan.adaptive and not plan.transposed:
        # The pixel is found by the output's own flat index.
        fix = "Move the input's address on for each tap."
        flat = flat_address(on_axes("o{a}", plan), on_axes("out_{size}", plan))
        own: dict[str, Formula] = dict.fromkeys(on_axes("i{a}", plan), 0.0)
        words = FaultWords("Every tap reads the same pixel", "", fix)
        address = substituted(loop.formula("input_at"), own | {"ix": read_formula(flat)})
        yield Slip("direct", {"input_at": address}, words=words)
        yield from (*_split_indices(loop), *_padded_pitches(loop)) if plan.rank > 1 else ()


def _results(loop: KernelLoop) -> Iterator[Slip]:
    plan = loop.plan
    zero, six = ("output_zero", "") if plan.quantized else ("0", "6")
    six = six or str(round(6 / plan.scales.output_scale) + plan.scales.output_zero_point)
    for name, high in (("ReLU", "high"), ("ReLU6", f"min(high, {six})")):
        fix = "Take the fused activation out: this call has no such clamp."
        slip = named(f"A {name} is applied", fix, {"stored": f"min(max(result, {zero}), {high})"})
        # After a maximum, zeros more often come from the padding or the starting value.
        yield slip._replace(is_common=not plan.operator.selects)
    if plan.case.activation:
        least, most = stored_range(plan.dtype)
        stored = f"min(max(result, {least}), {most})" if plan.quantized else "result"
        fix = "Clamp the result to the activation's range before it is stored."
        yield named("The activation is ignored", fix, {"stored": stored})
    if plan.quantized:
        fix = "Clamp the result before it is cast to the output's type."
        yield named("The result is not clamped, and wraps around", fix, {"stored": "result"})
    if plan.bias is not None:
        fix = "Add the bias exactly once to each output."
        yield named("The bias is dropped", fix, {"total": "acc"})
        yield named("The bias is added twice", fix, {"total": "acc + bias[oc] + bias[oc]"})
    if "scale_at" in loop.lines:
        fix = "Index the multiplier and the shift by the output channel."
        yield named("Every channel uses the first channel's multiplier", fix, {"scale_at": "0"})
    if "divisor" in loop.lines:
        yield named("The sum is never divided", "Divide it by its count of taps.", {"divisor": "1"})
    if plan.operator.divides and plan.quantized and not plan.scales.requantizes:
        fix = "Subtract half the divisor from a negative sum, since C divides towards zero."
        result = {"result": "trunc((total + divisor // 2) / divisor)"}
        if isinstance(own := loop.formula("result"), tuple) and own[0] == "trunc()":
            yield named("Negative sums are rounded the wrong way", fix, result)


def _padding(loop: KernelLoop) -> Iterator[Slip]:
    plan = loop.plan
    if plan.adaptive or not any(plan.pads):
        return
    if plan.case.pad_value is not None and plan.operator.selects:
        fix = "Let the padding's value take part in the maximum."
        slip = named("The padding is left out of the maximum", fix, {"pad_value": "lowest"})
        # Repeating the edge pixel gives the same maximum, but most pools just skip the padding.
        yield slip._replace(is_common=True)
    for title, pads in (
        ("The padding is left out", {"pad_left": 0.0}),
        ("The leading and the trailing pads change places", {"pad_left": "pad_right"}),
    ):
        words = FaultWords(title, "", "This call needs {pads}.")
        yield Slip("direct", on_every_axis(loop, pads), words=words)
    channel = "c" if plan.operator.weighted else "oc"
    for mode in (one for one in get_args(PadMode) if one in _MODES and not plan.transposed):
        lines = dict(zip(on_axes("inside_{a}", plan), on_axes(IN_PADDED_IMAGE, plan), strict=True))
        at = mode + "(i{a}, {size})"
        lines["input_at"] = tensor_address(plan, "n", at, channel, "{size}", "channels")
        lines |= {} if loop.formula("value") == read_formula(_READ) else {"value": _READ}
        fix = f"The kernel's pad mode is `{mode}`, where this call asks for `{plan.pad_mode}`."
        yield named(f"The padding is {_MODES[mode]}", fix, lines)


def _layouts(loop: KernelLoop) -> Iterator[Slip]:
    plan = loop.plan
    channels = "out_channels" if plan.operator.weighted else "channels"
    other = plan.but(layout=other_layout(plan.layout))
    yield named(
        f"The output is written as {other.layout}",
        f"Transpose it to {plan.layout}.",
        {"output_at": tensor_address(other, "n", "o{a}", "oc", "out_{size}", channels)},
    )
    for tensor, at, size in (("output", "o", "out_"), ("input", "i", "")) * (plan.rank > 1):
        swapped: dict[str, Formula] = {f"{at}y": f"{at}x", f"{at}x": f"{at}y"}
        swapped |= {f"{size}height": f"{size}width", f"{size}width": f"{size}height"}
        title = f"The {tensor}'s rows and columns are swapped"
        words = FaultWords(title, "", "Let the column, not the row, be the inner index.")
        address = substituted(loop.formula(f"{tensor}_at"), swapped)
        yield Slip("direct", {f"{tensor}_at": address}, words=words)


def _accumulators(loop: KernelLoop) -> Iterator[Slip]:
    plan, variables = loop.plan, loop.outer.variables
    fix = "Reset the accumulator for every output, inside all the loops over outputs."
    starts: list[dict[str, str]] = [{}]
    starts += [{"start": "bias[oc]", "total": "acc"}] * (plan.bias is not None)
    for level, start in product(range(1, len(variables) + 1), starts):
        carried = " or ".join(f"{name} > 0" for name in variables[-level:])
        yield named("The accumulator is not reset", fix, {"carried": carried, **start})
    fix = "Add each term to the accumulator, and reset it only before the first."
    for start in starts:
        yield named("Each term overwrites the sum", fix, {"acc": "term", **start})
    for level in range(1, len(loop.inner) * (not plan.adaptive)):
        lines = {f"{name}_first": f"kernel_{name[1]} - 1" for name in loop.inner[:level]}
        yield named("The accumulator is reset inside the kernel's loop", fix, lines)
    bias = " + bias[oc]" * (plan.bias is not None)
    for bits in (16, 8) * plan.quantized:
        title, fix = f"The accumulator has only {bits} bits", "Sum in 32 bits."
        yield named(title, fix, {"total": f"wrap(acc{bias}, {bits})"})
        yield named(title, fix, {"total": f"wrap(acc, {bits}){bias}"})


def _weight_orders(loop: KernelLoop) -> Iterator[Slip]:
    plan, letters = loop.plan, axis_letters(loop.plan.rank)
    own, fix = f"O{letters}I", "Transpose the weights to the order that the kernel expects."
    indices = dict(zip(own, ["oc", *on_axes("k{a}", plan), "ic"], strict=True))
    sizes = dict(
        zip(own, ["out_channels", *on_axes("kernel_{a}", plan), "group_inputs"], strict=True)
    )

    def address(
        order: str, at: Mapping[str, str] = indices, spans: Mapping[str, str] = sizes
    ) -> str:
        return flat_address([at[one] for one in order], [spans[one] for one in order])

    for parts in (*permutations(("O", letters, "I")), *permutations(("O", letters[::-1], "I"))):
        order = "".join(parts)
        yield named(f"{own} weights are read as {order}", fix, {"weight_at": address(order)})
    # The case holds the weights as OHWI. The kernel may have been given them in another order.
    assert plan.weights is not None
    lengths = dict(zip(own, plan.weights.shape, strict=True))
    numbers = {letter: str(length) for letter, length in lengths.items()}
    for order in (f"OI{letters}", f"{letters}IO", f"IO{letters}"):
        at, pitch = {}, 1
        for letter in reversed(order):
            at[letter] = f"({address(own, spans=numbers)}) // {pitch} % {lengths[letter]}"
            pitch *= lengths[letter]
        lines = {"weight_at": address(own, at, numbers)}
        if len(lines["weight_at"]) <= limits.FORMULA_LENGTH.most:
            yield named(f"{order} weights are read as {own}", fix, lines)
    for name in axis_names(plan.rank):
        at = indices | {name.letter: on_axis("(kernel_{a} - 1 - k{a})", name)}
        title, reverse = f"The kernel is flipped along its {name.size}", "Reverse the weights back."
        yield named(title, reverse, {"weight_at": address(own, at)})
    for step in _ALIGNMENTS:
        aligned = f"((group_inputs + {step - 1}) // {step} * {step})"
        title = f"The kernel expects input channels padded to a multiple of {step}"
        yield named(
            title,
            "Pad the weights with zeros.",
            {"weight_at": address(own, spans=sizes | {"I": aligned})},
        )


def _split_indices(loop: KernelLoop) -> Iterator[Slip]:
    """One loop runs over all taps or all outputs, and takes the row and column from its index."""
    fix = "The row is the index divided by the width, and the column is the remainder."
    for what, at, width, others in (
        ("tap", "k", "kernel_x", ["kernel_y"]),
        ("output", "o", "out_width", ["out_height", "width"]),
    ):
        words = FaultWords(f"The flat index of each {what} is split by the wrong size", "", fix)
        flat = f"({at}y * {width} + {at}x)"
        for size, axes in product(others, ("y", "x", "yx")):
            split = {f"{at}y": f"{flat} // {size}", f"{at}x": f"{flat} % {size}"}
            wrong = {name: read_formula(text) for name, text in split.items()}
            changes = {f"i{a}": substituted(loop.formula(f"i{a}"), wrong) for a in axes}
            yield Slip("direct", changes, OTHER, words=words)


def _padded_pitches(loop: KernelLoop) -> Iterator[Slip]:
    fix = "The input is not padded in memory, so its rows are only its own width apart."
    words = FaultWords("The input's rows are read a padded width apart", "", fix)
    padded = {"width": read_formula("width + pad_left + pad_right")}
    address = substituted(loop.formula("input_at"), padded)
    yield Slip("direct", {"input_at": address}, OTHER, words=words)


def tile_changes(loop: KernelLoop) -> Iterator[Slip]:
    names = axis_names(loop.plan.rank)
    halo = "Give each tile the pixels around it that its windows reach."
    start, end = "i{a} >= base_{a} * stride_{a}", "i{a} < (base_{a} + tile_{a}) * stride_{a}"
    by_dilation = "base_{a} * stride_{a} + (lane_{a} + k{a}) * dilation_{a} - pad_{first}"
    kinds = [
        ("A tile lacks the pixels before it", halo, "inside_{a}", start + " and i{a} < {size}"),
        ("A tile lacks the pixels after it", halo, "inside_{a}", f"{IN_IMAGE} and {end}"),
        ("A tile lacks its halo", halo, "inside_{a}", f"{start} and {end} and i{{a}} < {{size}}"),
        (
            "Within a tile, windows step by the dilation, not the stride",
            "Multiply the place within the tile by the stride.",
            "i{a}",
            by_dilation,
        ),
        (
            "The last, partial tile is never computed",
            "Add a loop for the outputs that do not fill a tile.",
            "tile_runs_{a}",
            "base_{a} + tile_{a} <= out_{size}",
        ),
    ]
    # Along each axis there are no tiles, or tiles of one of these lengths.
    choices = [[0, *(one for one in _TILES if one < size)] for size in loop.output_size]
    for lengths in product(*choices):
        tiled = {name: length for name, length in zip(names, lengths, strict=True) if length}
        if not tiled or (len(tiled) > 1 and not _is_usual_tile(list(tiled.values()))):
            continue
        for title, fix, line, formula in kinds:
            lines = {f"tile_{name.coordinate}": str(length) for name, length in tiled.items()}
            lines |= {on_axis(line, name): on_axis(formula, name) for name in tiled}
            yield named(title, fix, lines, "tiled")


def _is_usual_tile(lengths: list[int]) -> bool:
    """A square, or a rectangle of powers of two."""
    return len(set(lengths)) == 1 or (len(lengths) == 2 and {*lengths} <= {2, 4, 8})
