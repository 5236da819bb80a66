"""The orders in which frameworks store a convolution's weights.

O stands for the output channels, I for the input channels of one group, and 1 for the single input
channel of a depthwise filter. The case format's own order is OHWI.
"""

from .errors import CaseError
from .layouts import axis_letters
from .schema import Array

OHWI = "OHWI"


def weight_order(name: str, rank: int = 2) -> str:
    """The order with that rank's letters. HW stands for the spatial axes at any rank."""
    order, letters = name.strip().upper(), axis_letters(rank)
    order = order if "D" in order else order.replace("HW", letters)
    if sorted(order.replace("1", "I")) != sorted(f"O{letters}I"):
        usual = f"O{letters}I, OI{letters}, {letters}IO or 1{letters}O"
        raise CaseError(f"{name[:40]!r} is no order of the weights' axes, such as {usual}")
    return order


def as_ohwi(weights: Array, order: str) -> Array:
    """`[out_channels, *kernel, in_channels / groups]`, for an order that `weight_order` gave."""
    if weights.ndim != len(order) or ("1" in order and weights.shape[order.index("1")] != 1):
        raise CaseError(f"weights of shape {list(weights.shape)} cannot be in {order} order")
    own = weight_order(OHWI, len(order) - 2)
    return weights.transpose([order.replace("1", "I").index(axis) for axis in own])
