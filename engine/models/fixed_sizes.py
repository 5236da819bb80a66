"""The halo of a model that states the output size of a resize or a transposed convolution.

Such a file cannot run on a tile, so it has no halo. Every TFLite file states those sizes, and so
does an ONNX file that was exported at one size. The network behind it may well have one.
"""

from collections.abc import Sequence
from dataclasses import replace

from ..case.words import size_text
from ..readers.models.graph import Node
from .rules.resizing import resized_dims
from .tiler import Tiler
from .tiling import Tiling
from .walk import Visit, Walk


def with_halo_if_exported_again(tiling: Tiling, walk: Walk, visits: Sequence[Visit]) -> Tiling:
    freed = {visit.node: node for visit in visits if (node := _freed(walk, visit))}
    if tiling.halo or not freed:
        return tiling
    graph = replace(walk.graph, nodes=[freed.get(node, node) for node in walk.graph.nodes])
    again = Walk.starting(graph, walk.picture, walk.size)
    list(again)
    other = Tiler(again).up_to(graph.outputs)
    unchanged = all(again.values[name].shape == walk.values[name].shape for name in graph.makers)
    if not (unchanged and other.halo and other.multiple):
        return tiling
    return Tiling(
        reason=f"{tiling.reason} The file fixes the output size of {next(iter(freed))}. Exported "
        f"at each tile's size, the model can be cut at multiples of {size_text(other.multiple)}, "
        f"with a halo of {other.sides_text(other.halo)}.",
        exported_again=other,
    )


def _freed(walk: Walk, visit: Visit) -> Node | None:
    """The node with the scales or the padding that give its stated size, if it states one."""
    node, window, problem = visit
    if problem or node.kind not in ("Resize", "ConvTranspose") or not walk.varies(node):
        return None
    call = walk.call(node)
    is_stated = call[3].constant and node.inputs[3] not in walk.varying
    if not (is_stated or call.attribute("output_shape")):
        return None
    if window:
        stated = {"pads": window.pads, "output_padding": window.options["output_padding"]}
        stated |= {"auto_pad": None, "output_shape": None}
        return replace(node, inputs=node.inputs[:3], attributes={**node.attributes, **stated})
    scales = {dim: scale for dim, (_, scale) in resized_dims(call).items()}
    stated = {"axes": list(scales), "scales": list(scales.values())}
    return replace(node, inputs=node.inputs[:1], attributes={**node.attributes, **stated})
