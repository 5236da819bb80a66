"""For each kind of node: its output's shape, and where the pixels of its input go."""

from collections.abc import Sequence

from ..values import Call, NodeRule, Value
from . import elementwise, indexing, joins, padding, reductions, reshaping, resizing

RULES: dict[str, NodeRule] = {
    **elementwise.RULES,
    **indexing.RULES,
    **joins.RULES,
    **reductions.RULES,
    **padding.RULES,
    **resizing.RULES,
    **reshaping.RULES,
}
KEEPING_SIZE = {*elementwise.RULES, *joins.BROADCASTING}  # at any size, if at one
MEASURING = ("Shape", "Size")  # these read a tensor's shape, and none of its values

# The operands that only say where the first operand's pixels go.
_GEOMETRY = {
    **dict.fromkeys(("Reshape", "Expand", "Tile", "Squeeze", "Unsqueeze"), (1,)),
    **dict.fromkeys(("Slice", "SliceBySize", "StridedSlice", "Split"), (1, 2, 3, 4)),
    **dict.fromkeys(("Resize", "Upsample"), (1, 2, 3)),
    "Pad": (1, 3),
    "ConvTranspose": (3,),
}


def unfollowed_operands(call: Call) -> Sequence[Value]:
    """Those that the node's rule takes for settings, and whose pixels it does not follow."""
    kind = call.node.kind
    if kind == "If":
        return call.operands[:1]
    joined = kind in joins.RULES and kind != "Expand" and not call.attribute("broadcast")
    if joined or kind == "CastLike" or indexing.is_embedding(call):
        return ()
    return call.operands[1:]


def data_operands(call: Call) -> Sequence[Value]:
    """Those whose values reach the output, other than by placing the input's pixels."""
    geometry = _GEOMETRY.get(call.node.kind, ()) if call[0].plane else ()
    return [operand for index, operand in enumerate(call.operands) if index not in geometry]
