"""Facts about XNNPACK's indirection buffer, and the im2col matrix that it replaces."""

from ....board.scenes.memory import pixel_bytes
from ....case.errors import CaseError
from ....case.schema import Array
from ....core.indirection import POINTER_BYTES
from ..example import Example
from .fact import Secret, facts, pick, pick_at


def _of_tap(example: Example, table: Array, position: tuple[int, ...]) -> int:
    """One entry of the pinned output's `[taps, 1]` table."""
    window = table.reshape(example.plan.kernel_size)[tuple(map(slice, example.window_size))]
    return pick_at(window, position).item()


def _pointer(example: Example, *position: int) -> int:
    return _of_tap(example, example.window.taps.pointers, position)


def _slot(example: Example, *position: int) -> int:
    return _of_tap(example, example.buffer.slots(example.window.taps.outputs), position)


def _address(example: Example, image: int, *position: int) -> int:
    if (pointer := _pointer(example, *position)) < 0:
        raise CaseError("that tap reads no pixel")
    offset = pick(range(len(example.plan.input)), image=image) * example.plan.input[0].nbytes
    return offset + pointer * _pixel_bytes(example)


def _pixel_bytes(example: Example) -> int:
    return pixel_bytes(example.plan)


def _im2col_values(example: Example) -> int:
    return example.tap_count * example.plan.channels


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
