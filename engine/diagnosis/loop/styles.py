"""The loop of a plan, in each of the styles in which people write kernels.

Links store the names of styles, lines and quantities, so these never change their meaning.
"""

from ...case.errors import CaseError
from ...case.layouts import AxisName, axis_names
from ...core.plan import Plan
from ..edits import editable
from .arithmetic import write_result, write_term
from .loop import KernelLoop, Nest
from .quantities import fills_padding, quantities_of
from .scratch import write_scratch
from .templates import IN_IMAGE, IN_PADDED_IMAGE, ORIGIN, flat_address, on_axes, tensor_address
from .writer import BOUNDS, OUTPUT_ADDRESS, VALUE_READ, LoopWriter

_FIRST = "the first {line} of a window"
_READ = "the address that is read from the copy"


def styles_of(plan: Plan) -> list[str]:
    """Those in which this call can be written, the plainest first."""
    if plan.adaptive or plan.pad_mode != "zeros":
        return ["direct"]
    if plan.transposed:
        return ["direct", "scatter"]
    skips = not fills_padding(editable(plan))
    scatters = skips and plan.operator.weighted
    clips = skips and not plan.operator.weighted and not plan.dilated
    hoisting = ["hoisted"] * skips + ["clipped"] * clips
    return ["direct", *hoisting, "padded", "im2col", "tiled", *["scatter"] * scatters]


def loop_of(plan: Plan, style: str = "direct") -> KernelLoop:
    """It has the textbook's taps on the plan's axes, and the plan's own arithmetic."""
    if style not in (styles := styles_of(plan)):
        raise CaseError(f"as_if: this call's loop is {' or '.join(styles)}, not {style[:40]!r}.")
    writer = LoopWriter(plan := editable(plan), style)
    scratch = write_scratch(writer)
    with writer.block():
        writer.over_tensor("n", "o{a}", "oc", "out_{size}", writer.out_channels, "output")
        if style == "tiled":
            _tile_guards(writer)
        variables, guards, places = tuple(writer.variables), tuple(writer.guards), [*writer.seen]
        writer.let("start", "lowest" if plan.operator.selects else "0", "the starting value")
        writer.let("carried", "0", "the reset of the accumulator")
        _window_limits(writer)
        with writer.block():
            _window(writer)
            fold = "max(acc, term)" if plan.operator.selects else "acc + term"
            writer.let("acc", fold, "the step that joins the terms", "fold")
            inner = tuple(writer.variables[len(variables) :]), tuple(writer.guards[len(guards) :])
        writer.seen += ["acc", "count"]
        write_result(writer)
        writer.seen = places  # where a result goes never depends on the result
        writer.let("output_at", writer.output_address("n", "o{a}", "oc"), OUTPUT_ADDRESS, "store")
    outer = Nest("output", variables, guards, "output_at", "stored")
    quantities = quantities_of(plan, style)
    return KernelLoop(plan, style, quantities, writer.lines, scratch, outer, *inner)


def _tile_guards(writer: LoopWriter) -> None:
    channels = AxisName("C", "c", writer.out_channels.removeprefix("out_"), "channel", "", "")
    for axis in (*axis_names(writer.plan.rank), channels):
        size = writer.out_channels if axis is channels else f"out_{axis.size}"
        base, lane = "o{a} // tile_{a} * tile_{a}", "o{a} % tile_{a}"
        writer.along(axis, "base_{a}", base, "the first {line} of a tile")
        writer.along(axis, "lane_{a}", lane, "the {line} within a tile")
        test = "base_{a} < " + size
        writer.along(axis, "tile_runs_{a}", test, "the end of the tiles of {line}s", kind="if")
        test = "lane_{a} < min(tile_{a}, " + size + " - base_{a})"
        writer.along(axis, "lane_runs_{a}", test, "the edge of a tile of {line}s", kind="if")


def _window_limits(writer: LoopWriter) -> None:
    if writer.plan.adaptive:
        writer.each("origin_{a}", "o{a} * {size} // out_{size}", _FIRST)
        end = "((o{a} + 1) * {size} + out_{size} - 1) // out_{size}"
        writer.each("end_{a}", end, "the end of a window's {line}s")
    elif writer.style == "clipped":
        writer.each("origin_{a}", ORIGIN, _FIRST)
        writer.each("first_{a}", f"max({ORIGIN}, 0)", "the first input {line} of a window")
        end = f"min({ORIGIN} + kernel_{{a}}, {{size}})"
        writer.each("end_{a}", end, "the end of a window's input {line}s")
    elif writer.style == "hoisted":
        writer.each("origin_{a}", ORIGIN, _FIRST)
        first = "max(0, (dilation_{a} - 1 - origin_{a}) // dilation_{a})"
        end = "min(kernel_{a}, ({size} - origin_{a} + dilation_{a} - 1) // dilation_{a})"
        writer.each("first_{a}", first, "the first kernel {line} inside the input")
        writer.each("end_{a}", end, "the end of the kernel {line}s inside the input")


def _window(writer: LoopWriter) -> None:
    plan, what = writer.plan, "the kernel's {line}s"
    if writer.style == "scatter":
        writer.let("term", f"sums[{writer.output_address('n', 'o{a}', 'oc')}]", "the sum's address")
        return
    if plan.adaptive:
        writer.over_axes("k{a}", "end_{a} - origin_{a}", what)
    elif writer.style == "clipped":
        writer.over_axes("k{a}", "end_{a} - origin_{a}", what, "first_{a} - origin_{a}")
    elif writer.style == "hoisted":
        writer.over_axes("k{a}", "end_{a}", what, "first_{a}")
    else:
        writer.over_axes("k{a}", "kernel_{a}", what)
    if writer.weighted:
        writer.over_group("oc")
    _value(writer)
    write_term(writer, "term", "oc")


def _value(writer: LoopWriter) -> None:
    plan, at, value, role = writer.plan, "i{a}", "input[input_at]", "the input {line}"
    if writer.style == "im2col":
        if writer.weighted:
            sizes = [*on_axes("kernel_{a}", plan), "group_inputs"]
            writer.let("k", flat_address([*on_axes("k{a}", plan), "ic"], sizes), "the column")
            test = f"k >= 0 and k < {' * '.join(sizes)}"
            writer.let("multiplies", test, "the length of the product", "if")
        writer.let("input_at", writer.matrix_address("n", "o{a}", "k{a}", writer.channel), _READ)
        writer.let("value", "columns[input_at]", VALUE_READ)
        return
    if writer.style == "padded":
        writer.each("i{a}", "o{a} * stride_{a} + k{a} * dilation_{a}", role)
        address = tensor_address(plan, "n", at, writer.channel, "padded_{size}", "channels")
        writer.let("input_at", address, _READ)
        writer.let("value", "padded[input_at]", VALUE_READ)
        return
    if plan.adaptive or writer.style == "clipped":
        writer.each("i{a}", "origin_{a} + k{a}", role)
    elif writer.style == "hoisted":
        writer.each("i{a}", "origin_{a} + k{a} * dilation_{a}", role)
    elif plan.transposed:
        writer.linked("i{a}", "o{a}", "{size}", role, solved=True)
    else:
        tiled = "base_{a} * stride_{a} + lane_{a} * stride_{a}"
        step = tiled if writer.style == "tiled" else "o{a} * stride_{a}"
        writer.each("i{a}", step + " + k{a} * dilation_{a} - pad_{first}", role)
        inside = IN_PADDED_IMAGE
        if plan.pad_mode != "zeros":
            at = plan.pad_mode + "(i{a}, {size})"
        elif fills_padding(plan):
            value += f" if {writer.on_all(IN_IMAGE)} else pad_value"
        else:
            inside = IN_IMAGE
        writer.each("inside_{a}", inside, BOUNDS, kind="if")
    writer.let("input_at", writer.input_address("n", at, writer.channel), "the input's address")
    writer.let("value", value, VALUE_READ)
