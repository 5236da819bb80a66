"""Which input is the picture, which of its dimensions are spatial, and how large it is."""

import re

from ..case.errors import CaseError
from ..case.layouts import axis_names
from ..case.words import with_and
from ..readers.models.graph import DYNAMIC, Graph, Shape
from .planes import LEAST_RANK, Size
from .values import Dims, plane_size
from .walk import Picture, Walk
from .windows import WINDOW_KINDS, slides_over_plane

# By the number of an input's dimensions: where it may keep the axes of a plane, or of a volume.
_PLANES: dict[int, tuple[Dims, ...]] = {
    2: ((None, 1), (1, None), (0, 1)),
    3: ((1, 2), (0, 1), (None, 2), (None, 1), (1, None), (2, None), (2, 1)),
    4: ((2, 3), (1, 2), (3, 2), (2, 1)),
    5: ((3, 4), (2, 3)),
}
_VOLUMES: dict[int, tuple[Dims, ...]] = {
    3: ((0, 1, 2),),
    4: ((1, 2, 3), (0, 1, 2)),
    5: ((2, 3, 4), (1, 2, 3), (1, 3, 4), (4, 2, 3), (3, 1, 2)),
}
_TRIAL_SIZE = 256
_MOST_INPUTS = 16
_USUAL_IMAGE, _USUAL_VOLUME_SIDE = (224, 224), 64


class NeedsSize(CaseError):
    """The file leaves the input's size open."""

    def __init__(self, usual: Size) -> None:
        super().__init__("The model leaves its input size open")
        self.usual = usual  # a size to suggest


def parse_size(text: str) -> Size:
    """One, two or three numbers. What they mean depends on the model: see `chosen_size`."""
    parts = re.split(r"\s*[xX×,*]\s*|\s+", text.strip(), maxsplit=2)
    if not all(re.fullmatch(r"\d{1,9}", part) for part in parts):
        raise CaseError(
            f"The input size {text[:40]!r} should be HEIGHTxWIDTH, such as 224x224, "
            "or DEPTHxHEIGHTxWIDTH."
        )
    size = tuple(map(int, parts))
    if 0 in size:
        raise CaseError(f"The input's {_sides(max(len(size), LEAST_RANK))} must be at least 1.")
    return size


def typed_size(size: Size) -> str:
    """The reverse of `parse_size`."""
    return "x".join(map(str, size))


def _sides(rank: int) -> str:
    return with_and([name.size for name in axis_names(rank)])


def find_picture(graph: Graph) -> Picture | None:
    """Try each arrangement of each input, until the first layer slides over it."""
    shapes = {name: graph.declared[name].shape or () for name in graph.inputs[:_MOST_INPUTS]}
    pictures = [
        picture
        for known in (_PLANES, _VOLUMES)
        for name, shape in shapes.items()
        for picture in _ranked(graph, name, shape, known.get(len(shape), ()))
    ]
    for picture in pictures:
        walk = Walk.starting(graph, picture, _closed(picture.size, _TRIAL_SIZE))
        first = next((visit for visit in walk if visit.node.kind in WINDOW_KINDS), None)
        if first and slides_over_plane(walk.call(first.node)):
            return picture
    # A front end, such as a spectrogram, comes between: go by the input's shape alone.
    likely = (
        one for one in pictures if len(shapes[one.name]) == 4 or DYNAMIC in shapes[one.name][1:]
    )
    # Besides a batch and the channels, an input of five dimensions has three axes, not two.
    return next((one for one in likely if len(one.dims) + 2 >= len(shapes[one.name])), None)


def _closed(size: Size, side: int) -> Size:
    return tuple(side if extent == DYNAMIC else extent for extent in size)


def _ranked(graph: Graph, name: str, shape: Shape, possible: tuple[Dims, ...]) -> list[Picture]:
    """The arrangements that leave the fewest other sizes open, with the likeliest first.

    A dimension of up to 4 probably holds colours, and most inputs lie in their format's layout.
    """

    def left_open(dims: Dims) -> int:
        return sum(size == DYNAMIC for dim, size in enumerate(shape) if dim and dim not in dims)

    def oddness(dims: Dims) -> tuple[bool, bool]:
        colours = any(0 < shape[dim] <= 4 for dim in dims if dim is not None)
        has_layout = len(shape) == len(dims) + 2
        return colours, has_layout and dims[0] != graph.layout.index("H")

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
    if given:
        return _fitted(picture, given)
    if DYNAMIC in picture.size:
        is_volume = len(picture.size) > LEAST_RANK
        raise NeedsSize(_closed(picture.size, _USUAL_VOLUME_SIDE) if is_volume else _USUAL_IMAGE)
    return picture.size


def _fitted(picture: Picture, given: Size) -> Size:
    """A single number serves every axis, and a 1-D input takes the larger of two."""
    rank = len(picture.dims)
    if len(given) not in (1, rank):
        raise CaseError(
            f"The input size {typed_size(given)} has {len(given)} numbers, but this model's input "
            f"takes {rank}: its {_sides(rank)}, without the batch or the channels."
        )
    if len(given) == 1 or None in picture.dims:
        return tuple(1 if dim is None else max(given) for dim in picture.dims)
    return given
