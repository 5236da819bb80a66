"""Where a ported model first departs from the original, and why. See docs/diff.md."""

import numpy as np

from ...case.errors import CaseError
from ...case.words import size_text
from ...core.progress import Progress, silent
from ...readers.models.graph import DYNAMIC, Graph
from ..inputs import NeedsSize, chosen_size, find_picture, parse_size
from ..opening import open_model, typed_sizes
from ..planes import Size
from ..walk import Picture
from .dump_files import Dumps
from .pair import diff_subjects
from .result import ModelDiff, Remark
from .tracing import Subject

__all__ = ["ModelDiff", "Remark", "diff_dumps", "diff_from_python", "diff_models"]


@np.errstate(all="ignore")
def diff_models(
    a: object, b: object, input_size: Size | None = None, progress: Progress = silent
) -> ModelDiff:
    """Compare two models without running them. Each is a `Graph`, or what `open_model` takes."""
    progress(0, "Reading the models")
    graphs = _graph(a, "A"), _graph(b, "B")
    pictures = [find_picture(graph) for graph in graphs]

    def at(size: Size | None) -> ModelDiff:
        """Unless a size was asked for, a model that fixes its own keeps it."""
        first, second = (
            Subject(graph, picture, size if input_size or _is_open(picture) else None)
            for graph, picture in zip(graphs, pictures, strict=True)
        )
        return diff_subjects(first, second, progress)

    fixed = [picture.size for picture in pictures if picture and not _is_open(picture)]
    if input_size or fixed or not any(pictures):
        return at(input_size or next(iter(fixed), None))
    # Padding that is right at even sizes is often wrong at odd ones, so both are tried.
    even = _usual_size(picture := next(filter(None, pictures)))
    odd = tuple(side + (own == DYNAMIC) for side, own in zip(even, picture.size, strict=True))
    found = at(even)
    if not found.first and (other := at(odd)).first:
        found, tried = other, f"they differ at {size_text(odd)}, though not at {size_text(even)}"
    else:
        tried = f"they were compared at {size_text(even)}"
    found.notes.append(f"The models leave their input size open, and {tried}.")
    return found


@np.errstate(all="ignore")
def diff_dumps(
    model: object, dumps: Dumps, input_size: Size | None = None, progress: Progress = silent
) -> ModelDiff:
    """Judge each layer of a model by the tensors that its port wrote.

    Raises `NeedsSize` if the model leaves its input size open, and neither the caller nor the
    input's dump gives it.
    """
    # A pair of models does not wait for the catalogue of faults.
    from .dumps import judge_dumps
    from .port import dumped_size

    progress(0, "Reading the model")
    graph = _graph(model, "A")
    picture = find_picture(graph)
    if picture and _is_open(picture) and not input_size:
        input_size = dumped_size(Subject(graph, picture, _usual_size(picture)), dumps)
    return judge_dumps(Subject(graph, picture, input_size), dumps, progress)


def diff_from_python(a: object, b: object, dumps: Dumps | None, input_size: object) -> ModelDiff:
    if (b is None) == (dumps is None):
        raise CaseError("Give either a second model or dumps.")
    size = None if input_size is None else parse_size(typed_sizes(input_size))
    try:
        return diff_models(a, b, size) if dumps is None else diff_dumps(a, dumps, size)
    except NeedsSize as error:
        raise CaseError(f"{error}: give one, as in input_size={error.usual}.") from None


def _graph(model: object, side: str) -> Graph:
    if isinstance(model, Graph):
        return model
    try:
        graph = open_model(model)
    except CaseError as error:
        raise CaseError(f"Model {side}: {error}") from None
    if not graph.outputs:
        raise CaseError(f"Model {side} has no output, so there is nothing to compare.")
    return graph


def _is_open(picture: Picture | None) -> bool:
    return picture is not None and DYNAMIC in picture.size


def _usual_size(picture: Picture) -> Size:
    try:
        return chosen_size(picture, None) or ()
    except NeedsSize as error:
        sides = zip(picture.size, error.usual, strict=True)
        return tuple(usual if own == DYNAMIC else own for own, usual in sides)
