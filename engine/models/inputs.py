"""Which input is the picture, where it keeps its rows and columns, and how large it is."""

import re

from ..case.errors import CaseError
from ..readers.models.graph import DYNAMIC, Graph, Shape
from .planes import Size
from .values import Dims, plane_size
from .walk import Picture, Walk
from .windows import WINDOW_KINDS, slides_over_plane

# Where an input of each rank may keep its rows and columns.
_ARRANGEMENTS: dict[int, tuple[Dims, ...]] = {
    2: ((None, 1), (1, None), (0, 1)),
    3: ((1, 2), (0, 1), (None, 2), (None, 1), (1, None), (2, None), (2, 1)),
    4: ((2, 3), (1, 2), (3, 2), (2, 1)),
}
_TRIAL_SIZE = 256
_MOST_INPUTS = 16


class NeedsSize(CaseError):
    """The file leaves the input's size open."""


def parse_size(text: str) -> Size:
    if not (match := re.fullmatch(r"\s*(\d{1,9})(?:\s*[xX×,*\s]\s*(\d{1,9}))?\s*", text)):
        raise CaseError(f"The input size {text[:40]!r} should be HEIGHTxWIDTH, such as 224x224.")
    size = int(match[1]), int(match[2] or match[1])
    if 0 in size:
        raise CaseError("The input's height and width must be at least 1.")
    return size


def find_picture(graph: Graph) -> Picture | None:
    """Try each arrangement of each input, until the first layer slides over it."""
    shapes = {name: graph.declared[name].shape or () for name in graph.inputs[:_MOST_INPUTS]}
    pictures = [one for name, shape in shapes.items() for one in _arrangements(graph, name, shape)]
    for picture in pictures:
        height, width = (_TRIAL_SIZE if size == DYNAMIC else size for size in picture.size)
        walk = Walk.starting(graph, picture, (height, width))
        first = next((visit for visit in walk if visit.node.kind in WINDOW_KINDS), None)
        if first and slides_over_plane(walk.call(first.node)):
            return picture
    # A front end, such as a spectrogram, comes between: go by the input's shape alone.
    likely = (
        one for one in pictures if len(shapes[one.name]) == 4 or DYNAMIC in shapes[one.name][1:]
    )
    return next(likely, None)


def _arrangements(graph: Graph, name: str, shape: Shape) -> list[Picture]:
    """Those that leave the fewest sizes open, and first those that take no colours for pixels."""

    def left_open(dims: Dims) -> int:
        return sum(size == DYNAMIC for dim, size in enumerate(shape) if dim and dim not in dims)

    def oddness(dims: Dims) -> tuple[bool, bool]:
        colours = any(0 < shape[dim] <= 4 for dim in dims if dim is not None)
        return colours, len(shape) == 4 and dims[0] != graph.layout.index("H")

    possible = _ARRANGEMENTS.get(len(shape), ())
    fewest = min(map(left_open, possible), default=0)
    ranked = sorted((dims for dims in possible if left_open(dims) == fewest), key=oddness)
    return [Picture(name, dims, plane_size(shape, dims)) for dims in ranked]


def chosen_size(picture: Picture | None, given: Size | None) -> Size | None:
    if picture is None:
        if given:
            raise CaseError(
                "The input size cannot be set: the model reshapes its input before the first "
                "layer, so no dimension of it is a height or a width."
            )
        return None
    if not given and DYNAMIC in picture.size:
        raise NeedsSize("The model leaves its input size open")
    return picture.fitted(given) if given else picture.size
