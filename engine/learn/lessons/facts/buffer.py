"""Facts about XNNPACK's indirection buffer, and the im2col matrix that it replaces."""

from math import prod

from ....board.scenes.memory import pixel_bytes
from ....case.errors import CaseError
from ....core.indirection import POINTER_BYTES
from ..example import Example
from .fact import Secret, facts, pick


def _pointer(example: Example, row: int, column: int) -> int:
    return pick(example.window.taps.pointers, row=row, column=column).item()


def _slot(example: Example, row: int, column: int) -> int:
    return pick(example.buffer.slots(example.window.taps.outputs), row=row, column=column).item()


def _address(example: Example, image: int, row: int, column: int) -> int:
    if (pointer := _pointer(example, row, column)) < 0:
        raise CaseError("that tap reads no pixel")
    offset = pick(range(len(example.plan.input)), image=image) * example.plan.input[0].nbytes
    return offset + pointer * _pixel_bytes(example)


def _pixel_bytes(example: Example) -> int:
    return pixel_bytes(example.plan)


def _im2col_values(example: Example) -> int:
    return prod(example.plan.output_size) * example.plan.kernel_taps * example.plan.case.channels


def _im2col_bytes(example: Example) -> int:
    return _im2col_values(example) * example.plan.input.itemsize


def _buffer_bytes(example: Example) -> int:
    return example.buffer.slot_count * POINTER_BYTES


FACTS = facts(
    Secret.LAYOUT,
    pointer=_pointer,
    slot=_slot,
    address=_address,
    slot_count=lambda example: example.buffer.slot_count,
    unwritten_slots=lambda example: example.buffer.unwritten_slots,
    step_width=lambda example: example.buffer.step_width,
    step_height=lambda example: example.buffer.step_height,
    tile=lambda example: example.buffer.layout.tile,
    tiles=lambda example: example.buffer.tiled_outputs // example.buffer.layout.tile,
    spare_pixels=lambda example: example.buffer.tiled_outputs - example.buffer.output_count,
    value_bytes=lambda example: example.plan.input.itemsize,
    pixel_bytes=_pixel_bytes,
    image_bytes=lambda example: example.plan.input[0].nbytes,
    pointer_bytes=lambda example: POINTER_BYTES,
    buffer_bytes=_buffer_bytes,
    im2col_values=_im2col_values,
    im2col_bytes=_im2col_bytes,
    im2col_ratio=lambda example: _im2col_bytes(example) / _buffer_bytes(example),
)
