"""The loops that fill a scratch buffer before any output is made, in the styles that have one."""

from .arithmetic import write_term
from .loop import Nest
from .templates import tensor_address
from .writer import BOUNDS, OUTPUT_ADDRESS, VALUE_READ, LoopWriter

_COPIED = "the value that is copied"
_SIZE = "the size of the scratch buffer"


def write_scratch(writer: LoopWriter) -> Nest | None:
    write = {"padded": _padded_copy, "im2col": _im2col, "scatter": _scatter}.get(writer.style)
    return write(writer) if write else None


def _padded_copy(writer: LoopWriter) -> Nest:
    """A padded copy of the input, so that the taps need no test."""
    # Ceil mode's last window may reach past the padding.
    reach = "(out_{size} - 1) * stride_{a} + (kernel_{a} - 1) * dilation_{a} + 1"
    size = "{size} + pad_{first} + pad_{last}"
    size = f"max({size}, {reach})" if any(a.past_end > a.after for a in writer.plan.axes) else size
    writer.each("padded_{size}", size, "the padded copy's {size}")
    writer.let("padded_size", f"batch * {writer.product('padded_{size}')} * channels", _SIZE)
    writer.let("padded_fill", "pad_value", "the value in the padding")
    with writer.block():
        writer.over_tensor("cn", "c{a}", "cc", "{size}", "channels", "copied")
        writer.each("p{a}", "c{a} + pad_{first}", "the {line} that the copy writes")
        writer.let("copied", f"input[{writer.input_address('cn', 'c{a}', 'cc')}]", _COPIED)
        address = tensor_address(writer.plan, "cn", "p{a}", "cc", "padded_{size}", "channels")
        writer.let("padded_at", address, "the address that the copy writes", "store")
        return writer.nest("padded", "copied")


def _im2col(writer: LoopWriter) -> Nest:
    """A matrix with one row for each window."""
    writer.let("row_length", f"{writer.product('kernel_{a}')} * channels", "the matrix's width")
    writer.let("columns_size", f"batch * {writer.product('out_{size}')} * row_length", _SIZE)
    writer.let("columns_fill", "pad_value", "the value in the padding")
    with writer.block():
        writer.over("cn", "batch", "the images")
        writer.over_axes("c{a}", "out_{size}", "the copied windows' {line}s")
        writer.over_axes("t{a}", "kernel_{a}", "the copied taps' {line}s")
        writer.over("cc", "channels", "the copied channels")
        at = "c{a} * stride_{a} + t{a} * dilation_{a} - pad_{first}"
        writer.each("p{a}", at, "the {line} that the copy reads")
        writer.each("copies_{a}", "p{a} >= 0 and p{a} < {size}", BOUNDS, kind="if")
        writer.let("copied", f"input[{writer.input_address('cn', 'p{a}', 'cc')}]", _COPIED)
        address = writer.matrix_address("cn", "c{a}", "t{a}", "cc")
        writer.let("columns_at", address, "the address that the copy writes", "store")
        return writer.nest("columns", "copied")


def _scatter(writer: LoopWriter) -> Nest:
    """Each input is added to the outputs that it reaches."""
    writer.let("sums_size", f"batch * {writer.product('out_{size}')} * out_channels", _SIZE)
    writer.let("sums_fill", "0", "the starting value")
    with writer.block():
        writer.over("cn", "batch", "the images")
        writer.over_axes("i{a}", "{size}", "the input {line}s")
        writer.over("cc", "out_channels", "the output channels")
        writer.over_axes("k{a}", "kernel_{a}", "the kernel's {line}s")
        writer.over_group("cc")
        writer.linked("t{a}", "i{a}", "out_{size}", "the output {line}", not writer.plan.transposed)
        writer.let("input_at", writer.input_address("cn", "i{a}", "c"), "the input's address")
        writer.let("value", "input[input_at]", VALUE_READ)
        write_term(writer, "share", "cc")
        writer.let("sums_at", writer.output_address("cn", "t{a}", "cc"), OUTPUT_ADDRESS, "store")
        return writer.nest("sums", "share", adds=True)
