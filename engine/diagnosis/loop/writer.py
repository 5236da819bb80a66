"""Writing a loop from top to bottom, while keeping track of what each line can see."""

from collections.abc import Iterator
from contextlib import contextmanager

from ...case.formulas import read_formula
from ...case.layouts import AxisName, axis_names
from ...core.plan import Plan
from .loop import LineKind, LoopLine, Nest
from .templates import flat_address, on_axes, on_axis, tensor_address

# The roles of lines that several styles have.
BOUNDS = "the bounds test of the {line}"
OUTPUT_ADDRESS = "the output's address"
VALUE_READ = "the value that is read"


class LoopWriter:
    def __init__(self, plan: Plan, style: str) -> None:
        self.plan, self.style, self.weighted = plan, style, plan.operator.weighted
        self.out_channels = "out_channels" if self.weighted else "channels"
        self.channel = "c" if self.weighted else "oc"  # of the input
        self.lines: dict[str, LoopLine] = {}
        self.seen: list[str] = []
        self.variables: list[str] = []
        self.guards: list[str] = []

    def let(self, name: str, formula: str, role: str, kind: LineKind = "let") -> None:
        depth = len(self.variables) + len(self.guards)
        self.lines[name] = LoopLine(name, kind, read_formula(formula), depth, (*self.seen,), role)
        self.seen += [name] * (kind == "let")
        self.guards += [name] * (kind == "if")

    def each(self, *templates: str, kind: LineKind = "let") -> None:
        """A line for each axis, from its name, its formula and its role."""
        for axis in axis_names(self.plan.rank):
            self.along(axis, *templates, kind=kind)

    def along(self, axis: AxisName, *templates: str, kind: LineKind = "let") -> None:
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

    def over_group(self, output_channel: str) -> None:
        self.over("ic", "group_inputs", "the input channels")
        first = f"{output_channel} // group_outputs * group_inputs"
        self.let("c", f"{first} + ic", "the input channel")

    def linked(self, found: str, given: str, size: str, role: str, solved: bool) -> None:
        """One coordinate from the other: either a stride multiplies, or it has to divide."""
        inside = f"{found} >= 0 and {found} < {size}"
        if solved:
            self.each("reach_{a}", given + " + pad_{first} - k{a} * dilation_{a}", role)
            self.each(found, "reach_{a} // stride_{a}", role)
            inside = "reach_{a} % stride_{a} == 0 and " + inside
        else:
            self.each(found, given + " * stride_{a} + k{a} * dilation_{a} - pad_{first}", role)
        self.each("inside_{a}", inside, BOUNDS, kind="if")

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

    def matrix_address(self, image: str, window: str, tap: str, channel: str) -> str:
        plan = self.plan
        row = flat_address([image, *on_axes(window, plan)], ["", *on_axes("out_{size}", plan)])
        sizes = [*on_axes("kernel_{a}", plan), "channels"]
        return f"({row}) * row_length + ({flat_address([*on_axes(tap, plan), channel], sizes)})"

    def product(self, template: str) -> str:
        return " * ".join(on_axes(template, self.plan))

    def on_all(self, template: str) -> str:
        return " and ".join(on_axes(template, self.plan))
