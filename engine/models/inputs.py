"""Which input is the picture, which of its dimensions are spatial, and how large it is."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral

from ..case.errors import CaseError
from ..case.layouts import axis_names
from ..case.words import counted, with_and
from ..readers.models.graph import DYNAMIC, Graph, Shape, clean_name
from .placing import WINDOW_KINDS
from .planes import LEAST_RANK, Size
from .values import Dims, plane_size
from .walk import Picture, Walk
from .windows import slides_over_plane

# By the number of an input's dimensions: where it may keep the axes of a plane, or of a volume.
_PLANES: dict[int, tuple[Dims, ...]] = {
    1: ((None, 0),),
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
_BETWEEN_SIZES = r"\s*[xX×,*]\s*|\s+"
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
    parts = re.split(_BETWEEN_SIZES, text.strip(), maxsplit=2)
    if not all(re.fullmatch(r"\d{1,9}", part) for part in parts):
        raise CaseError(
            f"The input size {text[:40]!r} should be HEIGHTxWIDTH, such as 224x224, "
            "or DEPTHxHEIGHTxWIDTH."
        )
    size = tuple(map(int, parts))
    if 0 in size:
        raise CaseError(f"The input's {_sides(max(len(size), LEAST_RANK))} must be at least 1.")
    return size


def parse_shapes(texts: Iterable[str]) -> dict[str, Shape]:
    """Each is an input's name and its whole shape, as in `image=1x3x64x96`."""
    shapes: dict[str, Shape] = {}
    for text in texts:
        name, _, sizes = text.rpartition("=")
        shape = parse_shape(sizes, text)
        if shapes.setdefault(name.strip(), shape) != shape:
            raise CaseError(f"The input {name[:80]!r} is given two different shapes.")
    return shapes


def parse_shape(sizes: str, text: str) -> Shape:
    parts = re.split(_BETWEEN_SIZES, sizes.strip(" []()").removesuffix(","))
    if not all(re.fullmatch(r"\d{1,9}", part) for part in parts):
        raise CaseError(f"The shape {text[:80]!r} should be NAME=SIZES, such as image=1x3x64x96.")
    return tuple(map(int, parts))


def with_shapes(graph: Graph, shapes: Mapping[str, Sequence[int]]) -> Graph:
    """The graph with those shapes for its inputs. The only input needs no name."""
    inputs = {graph.title(name): name for name in graph.inputs}
    changed = {}
    for title, shape in shapes.items():
        name = graph.inputs[0] if not title and len(inputs) == 1 else inputs.get(title)
        if name is None:
            listed = ", ".join(map(clean_name, list(inputs)[:_MOST_INPUTS]))
            raise CaseError(f"The model has no input {title[:80]!r}. Its inputs: {listed}.")
        declared, subject = graph.declared[name], f"The shape for {title[:80] or 'the input'}"
        if not all(isinstance(size, Integral) and 0 < size < 2**31 for size in shape):
            raise CaseError(f"{subject} must be whole numbers of at least 1.")
        if declared.shape is not None and len(shape) != len(declared.shape):
            own = "x".join("?" if size == DYNAMIC else str(size) for size in declared.shape)
            raise CaseError(
                f"{subject} has {counted(len(shape), 'number')}, but that input has "
                f"{len(declared.shape)}: {own or 'it is a scalar'}."
            )
        if tuple(shape) != declared.shape:
            changed[name] = replace(declared, shape=tuple(map(int, shape)))
    if not changed:
        return graph
    # The shapes that the file gives its other tensors were worked out from the old ones.
    made = (name for node in graph.nodes for name in node.outputs if name in graph.declared)
    stale = {name: replace(graph.declared[name], shape=None) for name in made}
    return replace(graph, declared={**graph.declared, **stale, **changed})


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
        for volumes in (False, True)
        for name, shape in shapes.items()
        for picture in _ranked(graph, name, shape, volumes)
    ]
    # Arrangements that leave no other size open come first, since they need no guess.
    for picture in sorted(pictures, key=lambda one: _left_open(shapes[one.name], one.dims)):
        walk = Walk.starting(graph, picture, _closed(picture.size, _TRIAL_SIZE))
        first = next((visit for visit in walk if visit.node.kind in WINDOW_KINDS), None)
        if first and slides_over_plane(walk.call(first.node)):
            return picture
    # A front end, such as a spectrogram, comes between: go by the input's shape alone.
    likely = (one for one in pictures if _is_likely(shapes[one.name], one.dims, len(shapes) == 1))
    return next(likely, None)


def _is_likely(shape: Shape, dims: Dims, only_input: bool) -> bool:
    opened = _left_open(shape, ())
    if len(shape) == 4 and opened < 2:  # an image, perhaps of any number of channels
        return True
    if len(shape) == 1:
        return only_input and shape == (DYNAMIC,)
    # Besides a batch and the channels, an input of five dimensions has three axes, not two.
    has_axes = len(dims) + 2 >= len(shape) or opened == len(dims)
    return opened > 0 and has_axes and _left_open(shape, dims) <= max(opened - len(dims), 0)


def _left_open(shape: Shape, dims: Dims) -> int:
    """The open dimensions besides the batch and those."""
    return sum(size == DYNAMIC for dim, size in enumerate(shape) if dim and dim not in dims)


def _closed(size: Size, side: int) -> Size:
    return tuple(side if extent == DYNAMIC else extent for extent in size)


def _ranked(graph: Graph, name: str, shape: Shape, volumes: bool) -> list[Picture]:
    """The usual arrangements, likeliest first, and then that of the open or the long dimensions.

    A dimension of up to 4 probably holds colours, and most inputs lie in their format's layout.
    """

    def oddness(dims: Dims) -> tuple[bool, bool]:
        colours = any(0 < shape[dim] <= 4 for dim in dims if dim is not None)
        has_layout = len(shape) == len(dims) + 2
        return colours, has_layout and dims[0] != graph.layout.index("H")

    ranked = sorted((_VOLUMES if volumes else _PLANES).get(len(shape), ()), key=oddness)
    opened = [dim for dim, size in enumerate(shape) if size == DYNAMIC]
    long = [dim for dim, size in enumerate(shape) if size > 4]
    for dims in (opened, [dim for dim in opened if dim], long):
        if len(dims) in ((3,) if volumes else (1, 2)):
            ranked.append((*[None] * (LEAST_RANK - len(dims)), *dims))
    return [Picture(name, dims, plane_size(shape, dims)) for dims in dict.fromkeys(ranked)]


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
