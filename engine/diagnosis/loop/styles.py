"""The loop of a plan, in each of the styles in which people write kernels.

Links store the names of styles, lines and quantities, so these never change their meaning.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce

import numpy as np

from ...case.errors import CaseError
from ...case.formulas import read_formula
from ...case.layouts import AxisName, axis_names, shape_in_layout
from ...case.tensor import stored_range
from ...core.axis import NoPixel
from ...core.plan import Plan
from ...core.rounding import HALF_AWAY
from ...core.steps import AS_IS, MEAN, MEAN_BY_RECIPROCAL, Divide
from ...core.summands import CENTRED, REAL
from ..edits import editable
from .loop import KernelLoop, LineKind, LoopLine, Nest

_ORIGIN = "o{a} * stride_{a} - pad_{first}"
_IN_IMAGE = "i{a} >= 0 and i{a} < {size}"
_TILE = 4


def styles_of(plan: Plan) -> list[str]:
    """Those in which this call can be written, the plainest first."""
    if plan.adaptive or plan.pad_mode != "zeros":
        return ["direct"]
    if plan.transposed:
        return ["direct", "scatter"]
    skips = not _fills_padding(editable(plan))
    scatters = skips and plan.operator.weighted
    clips = skips and not plan.operator.weighted and not plan.dilated
    hoisting = ["hoisted"] * skips + ["clipped"] * clips
    return ["direct", *hoisting, "padded", "im2col", "tiled", *["scatter"] * scatters]


def loop_of(plan: Plan, style: str = "direct") -> KernelLoop:
    """It has the textbook's taps on the plan's axes, and the plan's own arithmetic."""
    if style not in (styles := styles_of(plan)):
        raise CaseError(f"as_if: this call's loop is {' or '.join(styles)}, not {style[:40]!r}.")
    return _Writer(editable(plan), style).loop()


def on_axis(template: str, name: AxisName) -> str:
    """Fill in {a}, {size}, {line}, {first} and {last}: y, height, row, top and bottom."""
    sides = {"first": name.first_side, "last": name.last_side}
    return template.format(a=name.coordinate, size=name.size, line=name.line, **sides)


def on_axes(template: str, plan: Plan) -> list[str]:
    return [on_axis(template, name) for name in axis_names(plan.rank)]


def flat_address(indices: Sequence[str], sizes: Sequence[str]) -> str:
    """Such as `(n * height + iy) * width + ix`."""
    inner = zip(indices[1:], sizes[1:], strict=True)
    return reduce(lambda outer, step: f"({outer}) * {step[1]} + {step[0]}", inner, indices[0])


def tensor_address(plan: Plan, image: str, at: str, channel: str, size: str, channels: str) -> str:
    """In the plan's layout. `at` and `size` are templates for each axis."""
    indices, sizes = [image, *on_axes(at, plan), channel], ["", *on_axes(size, plan), channels]
    order = shape_in_layout(range(len(indices)), plan.layout)
    return flat_address([indices[n] for n in order], [sizes[n] for n in order])


def _neutral(plan: Plan) -> float:
    """The stored value that changes no total."""
    if plan.operator.selects:
        return stored_range(plan.dtype)[0] if plan.quantized else -np.inf
    return plan.real_zero if plan.operator.weighted or plan.summand in (CENTRED, REAL) else 0


def _fills_padding(plan: Plan) -> bool:
    """Whether skipping the padding would give another result."""
    stand_in = plan.stand_ins.get(NoPixel.PADDING)
    meets_infinity = plan.weights is not None and not np.isfinite(plan.weights).all()
    return stand_in is not None and (stand_in != _neutral(plan) or meets_infinity)


def _quantities(plan: Plan, style: str) -> dict[str, float]:
    numbers: dict[str, float] = {"batch": plan.batch, "channels": plan.channels}
    for axis, name in zip(plan.axes, axis_names(plan.rank), strict=True):
        own = {"{size}": axis.size, "out_{size}": max(axis.output_size, 0)}
        if not plan.adaptive:
            own |= {"kernel_{a}": axis.kernel, "stride_{a}": axis.stride}
            own |= {"dilation_{a}": axis.dilation}
            own |= {"pad_{first}": axis.before, "pad_{last}": axis.after}
        own |= {"output_padding_{a}": axis.output_padding} if plan.transposed else {}
        own |= {"tile_{a}": _TILE} if style == "tiled" else {}
        numbers |= {on_axis(key, name): value for key, value in own.items()}
    numbers |= {"tile_c": _TILE} if style == "tiled" else {}
    if plan.operator.weighted:
        numbers |= {"out_channels": plan.output_channels, "groups": plan.groups}
        numbers["group_inputs"] = plan.group_inputs
        numbers["group_outputs"] = plan.output_channels // plan.groups
    least, most = stored_range(plan.dtype) if plan.quantized else (-np.inf, np.inf)
    numbers["low"], numbers["high"] = np.clip(plan.activation, least, most).tolist()
    numbers["lowest"] = max(plan.start, least) if plan.operator.selects else least
    numbers["pad_value"] = plan.stand_ins.get(NoPixel.PADDING, _neutral(plan))
    if plan.quantized:
        scales = plan.scales
        numbers |= {"input_zero": plan.real_zero, "output_zero": scales.output_zero_point}
        numbers["input_scale"] = float(np.float32(scales.input_scale))
        numbers |= {"weight_zero": scales.weight_zero_point} if plan.operator.weighted else {}
    return numbers


class _Writer:
    """Writes a loop from top to bottom, and keeps track of what each line can see."""

    def __init__(self, plan: Plan, style: str) -> None:
        self.plan, self.style, self.weighted = plan, style, plan.operator.weighted
        self.out_channels = "out_channels" if self.weighted else "channels"
        self.channel = "c" if self.weighted else "oc"  # of the input
        self.lines: dict[str, LoopLine] = {}
        self.seen: list[str] = []
        self.variables: list[str] = []
        self.guards: list[str] = []

    def loop(self) -> KernelLoop:
        plan, scratch = self.plan, None
        if fill := {"padded": self.copy, "im2col": self.im2col, "scatter": self.scatter}.get(
            self.style
        ):
            scratch = fill()
        with self.block():
            self.over_tensor("n", "o{a}", "oc", "out_{size}", self.out_channels, "output")
            self.tile_guards()
            variables, guards, places = tuple(self.variables), tuple(self.guards), [*self.seen]
            self.let("start", "lowest" if plan.operator.selects else "0", "the starting value")
            self.let("carried", "0", "the reset of the accumulator")
            self.window_limits()
            with self.block():
                self.window()
                fold = "max(acc, term)" if plan.operator.selects else "acc + term"
                self.let("acc", fold, "the step that joins the terms", "fold")
                inner = tuple(self.variables[len(variables) :]), tuple(self.guards[len(guards) :])
            self.seen += ["acc", "count"]
            self.result()
            self.seen = places  # where a result goes never depends on the result
            self.let("output_at", self.output_address("n", "o{a}", "oc"), _STORE, "store")
        outer = Nest("output", variables, guards, "output_at", "stored")
        quantities = _quantities(plan, self.style)
        return KernelLoop(plan, self.style, quantities, self.lines, scratch, outer, *inner)

    def let(self, name: str, formula: str, role: str, kind: LineKind = "let") -> None:
        depth = len(self.variables) + len(self.guards)
        self.lines[name] = LoopLine(name, kind, read_formula(formula), depth, (*self.seen,), role)
        self.seen += [name] * (kind == "let")
        self.guards += [name] * (kind == "if")

    def each(self, *templates: str, kind: LineKind = "let") -> None:
        """A line for each axis, from its name, its formula and its role."""
        for axis in axis_names(self.plan.rank):
            name, formula, role = (on_axis(template, axis) for template in templates)
            self.let(name, formula, role, kind)

    def over(self, variable: str, end: str, what: str, first: str = "0") -> None:
        self.let(f"{variable}_first", first, f"the start of the loop over {what}", "first")
        self.let(f"{variable}_end", end, f"the end of the loop over {what}", "end")
        self.variables.append(variable)
        self.seen.append(variable)

    def over_axes(self, *templates: str) -> None:
        for axis in axis_names(self.plan.rank):
            self.over(*(on_axis(template, axis) for template in templates))

    def over_tensor(self, n: str, at: str, c: str, size: str, channels: str, what: str) -> None:
        """In the order in which it lies in memory."""
        self.over(n, "batch", "the images")
        if not self.plan.layout.endswith("C"):
            self.over(c, channels, f"the {what} channels")
        self.over_axes(at, size, f"the {what} {{line}}s")
        if self.plan.layout.endswith("C"):
            self.over(c, channels, f"the {what} channels")

    @contextmanager
    def block(self) -> Iterator[None]:
        before = list(self.seen), list(self.variables), list(self.guards)
        yield
        self.seen, self.variables, self.guards = before

    def nest(self, buffer: str, value: str, adds: bool = False) -> Nest:
        return Nest(buffer, (*self.variables,), (*self.guards,), f"{buffer}_at", value, adds)

    def input_address(self, image: str, at: str, channel: str) -> str:
        return tensor_address(self.plan, image, at, channel, "{size}", "channels")

    def output_address(self, image: str, at: str, channel: str) -> str:
        return tensor_address(self.plan, image, at, channel, "out_{size}", self.out_channels)

    def product(self, template: str) -> str:
        return " * ".join(on_axes(template, self.plan))

    def on_all(self, template: str) -> str:
        return " and ".join(on_axes(template, self.plan))

    def copy(self) -> Nest:
        """A padded copy of the input, so that the taps need no test."""
        # Ceil mode's last window may reach past the padding.
        reach = "(out_{size} - 1) * stride_{a} + (kernel_{a} - 1) * dilation_{a} + 1"
        size = "{size} + pad_{first} + pad_{last}"
        size = (
            f"max({size}, {reach})" if any(a.past_end > a.after for a in self.plan.axes) else size
        )
        self.each("padded_{size}", size, "the padded copy's {size}")
        self.let("padded_size", f"batch * {self.product('padded_{size}')} * channels", _SIZE)
        self.let("padded_fill", "pad_value", "the value in the padding")
        with self.block():
            self.over_tensor("cn", "c{a}", "cc", "{size}", "channels", "copied")
            self.each("p{a}", "c{a} + pad_{first}", "the {line} that the copy writes")
            self.let("copied", f"input[{self.input_address('cn', 'c{a}', 'cc')}]", _COPIED)
            address = tensor_address(self.plan, "cn", "p{a}", "cc", "padded_{size}", "channels")
            self.let("padded_at", address, "the address that the copy writes", "store")
            return self.nest("padded", "copied")

    def im2col(self) -> Nest:
        """A matrix with one row for each window."""
        self.let("row_length", f"{self.product('kernel_{a}')} * channels", "the matrix's width")
        self.let("columns_size", f"batch * {self.product('out_{size}')} * row_length", _SIZE)
        self.let("columns_fill", "pad_value", "the value in the padding")
        with self.block():
            self.over("cn", "batch", "the images")
            self.over_axes("c{a}", "out_{size}", "the copied windows' {line}s")
            self.over_axes("t{a}", "kernel_{a}", "the copied taps' {line}s")
            self.over("cc", "channels", "the copied channels")
            at = "c{a} * stride_{a} + t{a} * dilation_{a} - pad_{first}"
            self.each("p{a}", at, "the {line} that the copy reads")
            self.each("copies_{a}", "p{a} >= 0 and p{a} < {size}", _BOUNDS, kind="if")
            self.let("copied", f"input[{self.input_address('cn', 'p{a}', 'cc')}]", _COPIED)
            address = self.matrix_address("cn", "c{a}", "t{a}", "cc")
            self.let("columns_at", address, "the address that the copy writes", "store")
            return self.nest("columns", "copied")

    def matrix_address(self, image: str, window: str, tap: str, channel: str) -> str:
        plan = self.plan
        row = flat_address([image, *on_axes(window, plan)], ["", *on_axes("out_{size}", plan)])
        sizes = [*on_axes("kernel_{a}", plan), "channels"]
        return f"({row}) * row_length + ({flat_address([*on_axes(tap, plan), channel], sizes)})"

    def scatter(self) -> Nest:
        """Each input is added to the outputs that it reaches."""
        self.let("sums_size", f"batch * {self.product('out_{size}')} * out_channels", _SIZE)
        self.let("sums_fill", "0", "the starting value")
        with self.block():
            self.over("cn", "batch", "the images")
            self.over_axes("i{a}", "{size}", "the input {line}s")
            self.over("cc", "out_channels", "the output channels")
            self.over_axes("k{a}", "kernel_{a}", "the kernel's {line}s")
            self.over_group("cc")
            self.linked("t{a}", "i{a}", "out_{size}", "the output {line}", not self.plan.transposed)
            self.let("input_at", self.input_address("cn", "i{a}", "c"), "the input's address")
            self.let("value", "input[input_at]", _VALUE)
            self.term("share", "cc")
            self.let("sums_at", self.output_address("cn", "t{a}", "cc"), _STORE, "store")
            return self.nest("sums", "share", adds=True)

    def linked(self, found: str, given: str, size: str, role: str, solved: bool) -> None:
        """One coordinate from the other: either a stride multiplies, or it has to divide."""
        inside = f"{found} >= 0 and {found} < {size}"
        if solved:
            self.each("reach_{a}", given + " + pad_{first} - k{a} * dilation_{a}", role)
            self.each(found, "reach_{a} // stride_{a}", role)
            inside = "reach_{a} % stride_{a} == 0 and " + inside
        else:
            self.each(found, given + " * stride_{a} + k{a} * dilation_{a} - pad_{first}", role)
        self.each("inside_{a}", inside, _BOUNDS, kind="if")

    def over_group(self, output_channel: str) -> None:
        self.over("ic", "group_inputs", "the input channels")
        first = f"{output_channel} // group_outputs * group_inputs"
        self.let("c", f"{first} + ic", "the input channel")

    def tile_guards(self) -> None:
        if self.style != "tiled":
            return
        channels = AxisName("C", "c", self.out_channels.removeprefix("out_"), "channel", "", "")
        for axis in (*axis_names(self.plan.rank), channels):
            size = self.out_channels if axis is channels else f"out_{axis.size}"
            lines: list[tuple[str, str, str, LineKind]] = [
                ("base_{a}", "o{a} // tile_{a} * tile_{a}", "the first {line} of a tile", "let"),
                ("lane_{a}", "o{a} % tile_{a}", "the {line} within a tile", "let"),
                ("tile_runs_{a}", f"base_{{a}} < {size}", "the end of the tiles of {line}s", "if"),
                (
                    "lane_runs_{a}",
                    f"lane_{{a}} < min(tile_{{a}}, {size} - base_{{a}})",
                    _EDGE,
                    "if",
                ),
            ]
            for name, formula, role, kind in lines:
                self.let(on_axis(name, axis), on_axis(formula, axis), on_axis(role, axis), kind)

    def window_limits(self) -> None:
        if self.plan.adaptive:
            self.each("origin_{a}", "o{a} * {size} // out_{size}", _FIRST)
            end = "((o{a} + 1) * {size} + out_{size} - 1) // out_{size}"
            self.each("end_{a}", end, "the end of a window's {line}s")
        elif self.style == "clipped":
            self.each("origin_{a}", _ORIGIN, _FIRST)
            self.each("first_{a}", f"max({_ORIGIN}, 0)", "the first input {line} of a window")
            end = f"min({_ORIGIN} + kernel_{{a}}, {{size}})"
            self.each("end_{a}", end, "the end of a window's input {line}s")
        elif self.style == "hoisted":
            self.each("origin_{a}", _ORIGIN, _FIRST)
            first = "max(0, (dilation_{a} - 1 - origin_{a}) // dilation_{a})"
            end = "min(kernel_{a}, ({size} - origin_{a} + dilation_{a} - 1) // dilation_{a})"
            self.each("first_{a}", first, "the first kernel {line} inside the input")
            self.each("end_{a}", end, "the end of the kernel {line}s inside the input")

    def window(self) -> None:
        plan, what = self.plan, "the kernel's {line}s"
        if self.style == "scatter":
            self.let("term", f"sums[{self.output_address('n', 'o{a}', 'oc')}]", "the sum's address")
            return
        if plan.adaptive:
            self.over_axes("k{a}", "end_{a} - origin_{a}", what)
        elif self.style == "clipped":
            self.over_axes("k{a}", "end_{a} - origin_{a}", what, "first_{a} - origin_{a}")
        elif self.style == "hoisted":
            self.over_axes("k{a}", "end_{a}", what, "first_{a}")
        else:
            self.over_axes("k{a}", "kernel_{a}", what)
        if self.weighted:
            self.over_group("oc")
        self.value()
        self.term("term", "oc")

    def value(self) -> None:
        plan, at, value, role = self.plan, "i{a}", "input[input_at]", "the input {line}"
        if self.style == "im2col":
            if self.weighted:
                sizes = [*on_axes("kernel_{a}", plan), "group_inputs"]
                self.let("k", flat_address([*on_axes("k{a}", plan), "ic"], sizes), "the column")
                test = f"k >= 0 and k < {' * '.join(sizes)}"
                self.let("multiplies", test, "the length of the product", "if")
            self.let("input_at", self.matrix_address("n", "o{a}", "k{a}", self.channel), _READ)
            self.let("value", "columns[input_at]", _VALUE)
            return
        if self.style == "padded":
            self.each("i{a}", "o{a} * stride_{a} + k{a} * dilation_{a}", role)
            address = tensor_address(plan, "n", at, self.channel, "padded_{size}", "channels")
            self.let("input_at", address, _READ)
            self.let("value", "padded[input_at]", _VALUE)
            return
        if plan.adaptive or self.style == "clipped":
            self.each("i{a}", "origin_{a} + k{a}", role)
        elif self.style == "hoisted":
            self.each("i{a}", "origin_{a} + k{a} * dilation_{a}", role)
        elif plan.transposed:
            self.linked("i{a}", "o{a}", "{size}", role, solved=True)
        else:
            tiled = "base_{a} * stride_{a} + lane_{a} * stride_{a}"
            step = tiled if self.style == "tiled" else "o{a} * stride_{a}"
            self.each("i{a}", step + " + k{a} * dilation_{a} - pad_{first}", role)
            inside = "i{a} >= -pad_{first} and i{a} < {size} + pad_{last}"
            if plan.pad_mode != "zeros":
                at = plan.pad_mode + "(i{a}, {size})"
            elif _fills_padding(plan):
                value += f" if {self.on_all(_IN_IMAGE)} else pad_value"
            else:
                inside = _IN_IMAGE
            self.each("inside_{a}", inside, _BOUNDS, kind="if")
        self.let("input_at", self.input_address("n", at, self.channel), "the input's address")
        self.let("value", value, _VALUE)

    def term(self, name: str, output_channel: str) -> None:
        plan, term = self.plan, "value"
        if plan.quantized and (self.weighted or plan.summand in (CENTRED, REAL)):
            term = "(value - input_zero)"
        if self.weighted:
            indices = [output_channel, *on_axes("k{a}", plan), "ic"]
            sizes = ["", *on_axes("kernel_{a}", plan), "group_inputs"]
            self.let("weight_at", flat_address(indices, sizes), "the weight's address")
            term += " * (weights[weight_at] - weight_zero)" if plan.quantized else _TIMES_WEIGHT
        elif plan.quantized and plan.summand == REAL:
            term += " * input_scale"
        self.let(name, f"{term} * ({term})" if plan.operator.squares else term, "the term")

    def result(self) -> None:
        plan, steps = self.plan, self.plan.finish.steps
        total = "acc + bias[oc]" if plan.bias is not None else "acc"
        self.let("total", total, "the total")
        result = "total" if plan.finish == AS_IS else "finish(total, 1)"
        if self.weighted and plan.quantized:
            self.let("scale_at", "oc", "the multiplier's index")
            result = "requantize(total, multiplier[scale_at], shift[scale_at]) + output_zero"
        elif plan.operator.divides or plan.finish.divides:
            self.divisor()
            result = "finish(total, divisor)"
            if steps == (Divide(), HALF_AWAY):
                result = "trunc((total + divisor // 2 if total > 0 else total - divisor // 2)"
                result += " / divisor)"
            elif plan.finish in (MEAN, MEAN_BY_RECIPROCAL):
                result = "total / divisor"
        self.let("result", result, "the result")
        clamps = plan.quantized or plan.activation != (-np.inf, np.inf)
        self.let("stored", "min(max(result, low), high)" if clamps else "result", "the clamp")

    def divisor(self) -> None:
        divisor, role = self.plan.divisor, "the count of a window's {line}s"
        if self.plan.adaptive:
            self.each("count_{a}", "end_{a} - origin_{a}", role)
        elif divisor.overhang:
            self.each("count_{a}", "kernel_{a}", role)
        elif self.style in ("hoisted", "clipped") and not divisor.padding:
            self.each("count_{a}", "end_{a} - first_{a}", role)
        elif self.style in ("direct", "tiled") and not divisor.padding:
            self.let("divisor", "count", "the divisor")
            return
        else:
            self.each("corner_{a}", _ORIGIN, "the first {line} that the divisor counts")
            size = "{size} + pad_{last}" if divisor.padding else "{size}"
            end, first = f"min(kernel_{{a}}, {size} - corner_{{a}})", "max(0, -corner_{a})"
            if self.plan.dilated:
                end = f"min(kernel_{{a}}, ({size} - corner_{{a}} - 1) // dilation_{{a}} + 1)"
                first = "max(0, -(corner_{a} // dilation_{a}))"
            self.each("count_{a}", end if divisor.padding else f"{end} - {first}", role)
        self.let("divisor", self.product("count_{a}"), "the divisor")


_BOUNDS = "the bounds test of the {line}"
_COPIED = "the value that is copied"
_EDGE = "the edge of a tile of {line}s"
_FIRST = "the first {line} of a window"
_READ = "the address that is read from the copy"
_SIZE = "the size of the scratch buffer"
_STORE = "the output's address"
_TIMES_WEIGHT = " * weights[weight_at]"
_VALUE = "the value that is read"
