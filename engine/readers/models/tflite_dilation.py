"""Older converters write a dilated convolution as three operators. This makes it one again."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from .graph import Node, Operand

_AROUND = ("SPACE_TO_BATCH_ND", "BATCH_TO_SPACE_ND")


def with_dilation_restored(
    nodes: Sequence[Node], declared: Mapping[str, Operand], outputs: Sequence[str]
) -> list[Node]:
    """A convolution between the two becomes a pad node and a dilated convolution."""
    makers = {name: node for node in nodes for name in node.outputs}
    reads = Counter([*outputs, *(name for node in nodes for name in node.inputs)])

    def private_maker(node: Node | None) -> Node | None:
        return makers.get(node.inputs[0]) if node and reads[node.inputs[0]] == 1 else None

    replaced: dict[Node, list[Node]] = {}
    for back in (node for node in nodes if node.kind == _AROUND[1]):
        conv = private_maker(back)
        spread = private_maker(conv)
        if conv and spread and (merged := _merged(spread, conv, back, declared)):
            replaced |= {spread: [], conv: [], back: merged}
    doubt = "moves pixels between the plane and the batch, and not around one plain convolution"
    return [
        replace(one, kind="", doubt=doubt) if one.kind in _AROUND else one
        for node in nodes
        for one in replaced.get(node, [node])
    ]


def _merged(spread: Node, conv: Node, back: Node, declared: Mapping[str, Operand]) -> list[Node]:
    given = conv.attributes
    if (spread.kind, conv.kind, given.get("auto_pad")) != (_AROUND[0], "Conv", "VALID"):
        return []
    operands = [declared[name].constant for name in (*spread.inputs[1:], *back.inputs[1:])]
    arrays = [constant.load() for constant in operands if constant]
    if len(arrays) != 4 or {*given["strides"], *given["dilations"]} != {1}:
        return []
    block, pads, block_back, crops = arrays
    if block.shape != (len(given["strides"]),) or block.tolist() != block_back.tolist():
        return []
    # What is cropped off the output again was padded only to fill the last block.
    widths = {"in_pairs": 1, "pads": [[0, 0], *(pads - crops).tolist(), [0, 0]]}
    source = spread.inputs[:1]
    pad = Node("Pad", spread.op, spread.name, source, spread.outputs, widths, source, dict)
    dilated = {**given, "dilations": block.tolist()}
    return [pad, replace(conv, outputs=back.outputs, attributes=dilated)]
