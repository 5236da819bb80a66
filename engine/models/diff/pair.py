"""Two models: which inputs and outputs correspond, and what the matching between them found."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from itertools import product
from math import prod

from ...case import Case
from ...case.layouts import shape_in_layout
from ...case.words import counted, size_text
from ...core.progress import Progress
from ...readers.models.graph import Shape
from ..values import NotUnderstood
from .arrangement import squeezed, to_channels_last
from .compensation import with_compensated_doubted
from .folding import Folder
from .matching import Complaint, Matching, curve_complaints
from .operations import Opaque
from .result import LayerRow, ModelDiff, Remark, layer_row
from .rules import trace_node
from .sliding import Sliding, is_layer
from .tracing import Subject, Tracer
from .wires import Objection, Operation, Wire

_RANGES_NOTE = (
    "Quantized weights count as the same within one step. Whether the ranges of quantized tensors "
    "are wide enough depends on the data, and is not checked."
)


def diff_subjects(a: Subject, b: Subject, progress: Progress) -> ModelDiff:
    ours, theirs = (Tracer(subject, Folder(merging=True)) for subject in (a, b))
    inputs, remarks, notes = _start(ours, theirs)
    for side, tracer in zip("AB", (ours, theirs), strict=True):
        progress(0, f"Following model {side}")
        tracer.trace(trace_node)
    outputs = ours.outputs(), theirs.outputs()
    matching = Matching(*outputs, inputs)
    matching.run(progress)
    ends, complaints = _paired_outputs(matching, a, b, *outputs)
    complaints = [*matching.complaints, *complaints]
    complaints += _unmatched(matching, complaints)
    complaints.sort(key=lambda one: a.places.get(one.a.node, -1) if one.a else len(a.places))
    found = map(_remark, with_compensated_doubted(matching, ends, complaints))
    remarks += {(one.a, one.b, one.why): one for one in found}.values()
    wires = (wire for one in (*matching.ours, *matching.theirs) for wire in one.wires)
    notes += [_RANGES_NOTE] * any(wire.curve.step for wire in wires)
    return ModelDiff(remarks, list(_rows(a, b, matching, remarks)), notes)


def _start(
    ours: Tracer, theirs: Tracer
) -> tuple[list[tuple[Operation, Operation]], list[Remark], list[str]]:
    """Inputs pair up by name if both models have the same names, and otherwise in their order."""
    a, b = ours.subject, theirs.subject
    titles, names = list(map(a.graph.title, a.graph.inputs)), list(b.graph.inputs)
    if sorted(titles) == sorted(map(b.graph.title, names)):
        names.sort(key=lambda name: titles.index(b.graph.title(name)))
    pairs: list[tuple[Operation, Operation]] = []
    remarks, notes = [], []
    for first in a.graph.inputs:
        fitting = ((name, layouts) for name in names if (layouts := _layouts(a, first, b, name)))
        second, layouts = next(fitting, ("", None))
        given = ours.start(first, layouts[0] if layouts else a.has_channels_first(first))
        if not layouts:
            shape = a.value(first).shape
            why = f"B has no input of its shape, {size_text(shape or ())}, in either layout."
            remarks.append(Remark(given.node, None, why if shape else "Its shape is not known."))
            continue
        names.remove(second)
        pairs.append((given, theirs.start(second, layouts[1])))
        if (
            layouts[0] != layouts[1]
            and ours.wires[first].arrangement.runs != theirs.wires[second].arrangement.runs
        ):
            places = ["first" if layout else "last" for layout in layouts]
            notes.append("A takes its input with the channels {}, and B {}.".format(*places))
    for name in names:
        given = theirs.start(name, b.has_channels_first(name))
        remarks.append(Remark(None, given.node, "No input of A corresponds to it."))
    return pairs, remarks, notes


def _layouts(a: Subject, first: str, b: Subject, second: str) -> tuple[bool, bool] | None:
    """For each, whether it has its channels first, such that both are one tensor."""
    ours, theirs = a.value(first).shape, b.value(second).shape
    if ours is None or theirs is None or prod(ours) != prod(theirs):
        return None

    def own(shape: Shape, channels_first: bool) -> Shape:
        order = to_channels_last(len(shape)) if channels_first else range(len(shape))
        return squeezed(shape[dim] for dim in order)

    guesses = a.has_channels_first(first), b.has_channels_first(second)
    for x, y in product(*((guess, not guess) for guess in guesses)):
        if own(ours, x) == own(theirs, y):
            return x, y
    # One of them may take its values flat.
    return (False, False) if len(squeezed(ours)) != len(squeezed(theirs)) else None


def _paired_outputs(
    matching: Matching, a: Subject, b: Subject, ours: list[Wire], theirs: list[Wire]
) -> tuple[list[tuple[Wire, Wire]], list[Complaint]]:
    """Converters reorder outputs, so each is compared with the one that has the same source."""
    titles = [list(map(one.graph.title, one.graph.outputs)) for one in (a, b)]
    named = sorted(titles[0]) == sorted(titles[1]) and len(set(titles[0])) == len(ours)
    free, pairs, found = list(range(len(theirs))), [], []
    for place, wire in enumerate(ours):
        candidates = [titles[1].index(titles[0][place])] if named else free
        if not candidates:
            found.append(
                Complaint(wire.source, None, Objection("It is an output of A, but not of B."))
            )
            continue
        unlike = {n: list(_unlike(matching, wire, theirs[n])) for n in candidates}
        chosen = min(
            unlike, key=lambda n: (not matching.are_paired(wire, theirs[n]), len(unlike[n]))
        )
        other = theirs[chosen]
        free.remove(chosen)
        pairs.append((_channels_last(wire), _channels_last(other)))
        is_sure = len(ours) == len(theirs) or matching.are_paired(wire, other)
        found += (one if is_sure else one.doubted for one in unlike[chosen])
        if not named and chosen != place < len(theirs) and theirs[place].shape == other.shape:
            why = f"It is output {place + 1} of A but {chosen + 1} of B, and both have one shape."
            found.append(Complaint(wire.source, other.source, Objection(why)))
    why = f"It is an output of B, but A has only {counted(len(ours), 'output')}."
    return pairs, [*found, *(Complaint(None, theirs[n].source, Objection(why)) for n in free)]


def _channels_last(wire: Wire) -> Wire:
    return wire.transposed(to_channels_last(len(wire.shape))) if wire.has_channels_first else wire


def _unlike(matching: Matching, ours: Wire, theirs: Wire) -> Iterator[Complaint]:
    a, b = ours.source, theirs.source
    if not matching.are_paired(ours, theirs):
        yield matching.miswired(None, None, ours, theirs)
        return
    yield from curve_complaints(ours, theirs)
    if a.size == b.size and not (_is_layout_of(ours, theirs) or _is_layout_of(theirs, ours)):
        why = (
            f"As an output, its values lie in another order in B ({size_text(theirs.shape)}) than "
            f"in A ({size_text(ours.shape)}), and that is no change of layout."
        )
        yield Complaint(a, b, Objection(why, "Check the transposes and reshapes behind it."))


def _is_layout_of(first: Wire, second: Wire) -> bool:
    """Whether the second is the first as it is, reshaped, or with its channels moved to the end."""
    ours, theirs = first.arrangement, second.arrangement
    if ours.runs == theirs.runs:
        shapes = squeezed(ours.shape), squeezed(theirs.shape)
        if shapes[0] == shapes[1] or len(shapes[0]) != len(shapes[1]):
            return True
    # The same transpose, done to a tensor in the wrong layout, scrambles it.
    if second.has_channels_first or (is_layer(first.source) and first.has_channels_first is False):
        return False
    try:
        moved = ours.transposed(to_channels_last(len(ours.shape)))
    except NotUnderstood:
        return False
    return (squeezed(moved.shape), moved.runs) == (squeezed(theirs.shape), theirs.runs)


def _unmatched(matching: Matching, told: list[Complaint]) -> list[Complaint]:
    """Every operation without a partner is named, unless a complaint already covers it."""
    covered = {one for complaint in told if complaint.objection.fix for one in complaint[:2]}

    def objection(operation: Operation, other: str) -> Objection:
        if isinstance(operation, Opaque):
            return Objection(f"It was not compared, because {operation.reason}.")
        return Objection(f"Nothing in {other} could be matched with it.")

    ours = (one for one in matching.ours if not matching.partners[one])
    theirs = (one for one in matching.theirs if one not in matching.taken)
    return [
        *(Complaint(one, None, objection(one, "B")) for one in ours if _is_news(one, covered)),
        *(Complaint(None, one, objection(one, "A")) for one in theirs if _is_news(one, covered)),
    ]


def _is_news(operation: Operation, covered: set[Operation | None]) -> bool:
    return operation not in covered and operation.node.kind != "Input"


def _remark(complaint: Complaint) -> Remark:
    a, b, (why, fix), _ = complaint
    first, second = (one if is_layer(one) else None for one in (a, b))
    sides = first.case if first else None, partial(_fed_alike, second, first) if second else None
    alike = partial(_alike, first, second) if first and second else None
    nodes = a.node if a else None, b.node if b else None
    return Remark(*nodes, why, fix, bool(fix), sides, alike=alike)


def _alike(a: Sliding, b: Sliding) -> tuple[Case, Case]:
    """Types, fused activations and weights rounded within their step are not the difference."""
    ours, theirs = a.in_floats(a.case()), b.in_floats(b.case())
    for key, own, other in (("weights", a.weights, b.weights), ("bias", a.bias, b.bias)):
        if own and other and own.values.shape == other.values.shape and own.matches(other):
            theirs = theirs.replace(**{key: getattr(ours, key)})
    return ours, _with_input_of(theirs, ours)


def _fed_alike(layer: Sliding, other: Sliding | None) -> Case:
    return _with_input_of(layer.case(), other.case()) if other else layer.case()


def _with_input_of(case: Case, theirs: Case) -> Case:
    """The case with the same made-up input as the other's, if that fits it."""
    if theirs.input.dtype != case.input.dtype:
        return case
    if (theirs.input_size, theirs.channels) != (case.input_size, case.channels):
        return case
    shape = shape_in_layout((case.batch, *case.input_size, case.channels), theirs.layout)
    return case.replace(layout=theirs.layout, input=case.input.replace(shape=shape))


def _rows(a: Subject, b: Subject, matching: Matching, remarks: list[Remark]) -> Iterator[LayerRow]:
    by_node = defaultdict(list)
    for remark in remarks:
        by_node[remark.a or remark.b].append(remark)
    partners = {
        one.node: matching.partners[one]
        for one in matching.ours
        if isinstance(one, Sliding | Opaque)
    }
    for node, layer in a.layers.items():
        if node in partners:  # the others lead to no output
            yield layer_row(
                layer, partners[node][0].node if partners[node] else None, by_node[node]
            )
    yield from (layer_row(None, node, by_node[node]) for node in b.layers if node in by_node)
