"""Facts about the Compute Library's access windows. `tensor` counts the case's accesses."""

from ....access.access_window import ConfiguredAccess, Dimension, given_window, reaches
from ....case.access_case import Access
from ....case.errors import CaseError
from ..example import Example
from .fact import Fact, Secret, Size, facts, pick


def _access(example: Example, tensor: int) -> Access:
    return pick(example.access_case.accesses, tensor=tensor)


def _configured(example: Example, tensor: int) -> ConfiguredAccess:
    return pick(example.configuration.accesses, tensor=tensor)


def _along_row(example: Example) -> Dimension:
    return given_window(example.access_case).x


def _steps(example: Example) -> range:
    start, end, step = _along_row(example)
    if step < 1 or end <= start:
        raise CaseError("the window makes no step along x")
    return range(start, end, step)


def _last_read(example: Example, tensor: int) -> int:
    _, reach = reaches(_access(example, tensor))
    return reach.touched(_along_row(example))[1] - reach.extent


def _filter_size(example: Example) -> Size:
    if example.access_case.kernel is None:
        raise CaseError("the case names no kernel")
    return Size(*example.access_case.kernel)


def _side_facts(index: int, side: str) -> dict[str, Fact]:
    table = {
        f"needed_{side}": lambda example, tensor: _configured(example, tensor).needed_padding[
            index
        ],
        f"allocated_{side}": lambda example, tensor: _configured(example, tensor).padding[index],
    }
    return facts(Secret.PADDING, **table)


FACTS = {
    **_side_facts(0, "top"),
    **_side_facts(1, "left"),
    **_side_facts(2, "bottom"),
    **_side_facts(3, "right"),
    **facts(
        Secret.PADDING,
        vector_step=lambda example: _along_row(example).step,
        window_end=lambda example: _along_row(example).end,
        steps_per_row=lambda example: len(_steps(example)),
        last_step=lambda example: _steps(example)[-1],
        final_start=lambda example: example.configuration.window.x.start,
        final_end=lambda example: example.configuration.window.x.end,
        filter_size=_filter_size,
        tensor_size=lambda example, tensor: Size(*_access(example, tensor).tensor.size),
        tensor_width=lambda example, tensor: _access(example, tensor).tensor.size[1],
        access_x=lambda example, tensor: _access(example, tensor).x,
        access_width=lambda example, tensor: _access(example, tensor).width,
        last_read=_last_read,
        valid_size=lambda example, tensor: Size(*_configured(example, tensor).valid_region.size),
        valid_anchor=lambda example, tensor: str(_configured(example, tensor).valid_region.anchor),
    ),
}
