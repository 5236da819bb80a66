"""The orders in which frameworks store a convolution's weights."""

from .errors import CaseError
from .schema import Array

OHWI = "OHWI"


def weight_order(name: str) -> str:
    """The name in capitals. A 1 stands for the single input channel of a depthwise filter."""
    order = name.strip().upper()
    if sorted(order.replace("1", "I")) != sorted(OHWI):
        raise CaseError(
            f"{name[:40]!r} is no order of the weights' axes, such as OHWI, OIHW, HWIO or 1HWO"
        )
    return order


def as_ohwi(weights: Array, order: str) -> Array:
    return weights.transpose(_permutation(weights.shape, order))


def _permutation(shape: tuple[int, ...], order: str) -> list[int]:
    if len(shape) != len(order) or ("1" in order and shape[order.index("1")] != 1):
        raise CaseError(f"weights of shape {list(shape)} cannot be in {order} order")
    return [order.replace("1", "I").index(axis) for axis in OHWI]
