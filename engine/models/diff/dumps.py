"""A model against the tensors that its port wrote.

The graph is traced with a cut at every dump: what follows reads the dump, not what led to it. So
each dump is judged by the dumps just before it, and errors do not pile up.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cache
from os import PathLike
from typing import NamedTuple

from ...case import Case
from ...case.errors import CaseError
from ...case.words import number, size_text, with_and
from ...comparison.prints import evident_print
from ...core.progress import Progress, checkpoint
from ...diagnosis import Diagnosis, diagnose
from ...diagnosis.hypothesis import RUNTIME_PREFIX
from ...readers.models.graph import DYNAMIC, Node
from ...runtimes import RUNTIMES
from ..planes import Size
from ..values import MALFORMED, NotUnderstood, plane_size
from .arrangement import inverse, to_channels_last
from .curves import Cutoff, quantized_range
from .dump_files import Dumped, dumpables, files_of, read_dumped, stated_shape
from .folding import Folder
from .judging import closeness, observed_case
from .naming import Assignment, by_name, by_order, first_numbered
from .operations import (
    Arithmetic,
    FedInput,
    Joining,
    Operation,
    Padding,
    Scaling,
    Wire,
    upstream_of,
)
from .result import DumpRow, ModelDiff, Remark, layer_row
from .rules import trace_node
from .sliding import Sliding
from .tracing import Subject, Tracer

# The order to try for the inputs' files and for the others: channels first, last, or the model's.
Orders = tuple[bool | None, bool | None]

_ORDERS: tuple[Orders, ...] = (
    (None, None),
    (False, False),
    (True, True),
    (None, False),
    (None, True),
)


class Cut(NamedTuple):
    node: Node  # that which makes the tensor
    file: str
    wire: Wire  # how the model makes it of earlier dumps
    dumped: Dumped
    dtype: str


def judge_dumps(
    subject: Subject, dumps: str | PathLike[str] | Mapping[str, bytes], progress: Progress
) -> ModelDiff:
    port = Port(subject, dumps)
    progress(0, "Matching the files with the model's tensors")
    assignment, orders = port.likeliest()
    cuts, left = port.cut(assignment, orders)
    verdicts: dict[Node, list[Remark]] = defaultdict(list)
    agreeing: set[Node] = set()
    for done, cut in enumerate(cuts):
        progress(done / len(cuts), f"Checking {cut.file}")
        remarks = _judged(port, cut)
        agreeing |= set() if remarks else {one.node for one in _steps(cut.wire)}
        for remark in remarks:
            verdicts[remark.a or cut.node].append(remark)
    for remark in left:
        if remark.a and remark.a not in agreeing and remark.a not in verdicts:
            verdicts[remark.a].append(remark)
    for node in agreeing:  # one dump has shown it to be right, though another could not
        verdicts[node] = [remark for remark in verdicts[node] if remark.wrong]
    in_order = sorted(verdicts, key=lambda node: subject.places.get(node, -1))
    remarks = list({(node, one.why): one for node in in_order for one in verdicts[node]}.values())
    rows = [
        layer_row(layer, None, verdicts[node])
        for node, layer in subject.layers.items()
        if node in verdicts
    ]
    notes = [
        "Files without a telling shape were read with the channels {}.".format(
            "first" if orders[1] else "last"
        )
    ] * (orders[1] is not None)
    if port.rounding:
        notes.append(f"The port rounds as {RUNTIMES[port.rounding].title} does, which is no fault.")
    return ModelDiff(remarks, rows, notes, list(port.rows(assignment, orders)))


def dumped_size(subject: Subject, dumps: str | PathLike[str] | Mapping[str, bytes]) -> Size | None:
    """The size that the input's dump states. `subject` is the model at any other size."""
    port, picture = Port(subject, dumps), subject.picture
    assert picture
    if not (tensor := port.tensors.get(picture.name)):
        return None
    file = port.named.get(picture.name) or first_numbered(port.files)
    shape = stated_shape(port.files[file](), file, tensor) if file else ()
    declared = subject.graph.declared[picture.name].shape or ()
    if len(shape) not in (len(declared), len(declared) - 1):
        return None
    shape, last = (1,) * (len(declared) - len(shape)) + shape, to_channels_last(len(declared))
    for order in (range(len(shape)), inverse(last), last):
        sizes = [shape[dim] for dim in order]
        if all(own in (DYNAMIC, size) for own, size in zip(declared, sizes, strict=True)):
            return plane_size(sizes, picture.dims)
    return None


class Port:
    """The files, and the ways in which they may belong to the model."""

    def __init__(self, subject: Subject, dumps: str | PathLike[str] | Mapping[str, bytes]) -> None:
        self.subject, self.files = subject, files_of(dumps)
        self.whole = self._traced(Tracer(subject, Folder(merging=False)))
        self.tensors = dumpables(self.whole)
        self.named = by_name(self.whole, self.tensors, self.files)
        self._makers = {name: node for node in subject.graph.nodes for name in node.outputs}
        self.rounding = ""  # a runtime whose rounding it follows, if not the model's own
        self._read = cache(self._reading)

    def _traced(self, tracer: Tracer) -> Tracer:
        for name in self.subject.graph.inputs:
            tracer.start(name, self.subject.has_channels_first(name))
        tracer.trace(trace_node)
        return tracer

    def _reading(self, name: str, file: str, channels_first: bool | None) -> Dumped | CaseError:
        checkpoint()
        try:
            return read_dumped(self.files[file](), file, self.tensors[name], channels_first)
        except CaseError as error:
            return error

    def read(self, name: str, file: str, orders: Orders) -> Dumped | CaseError:
        order = orders[name not in self.subject.graph.inputs]
        return self._read(name, file, None if order == self.tensors[name].channels_first else order)

    def likeliest(self) -> tuple[Assignment, Orders]:
        """Of the matchings that fit the files' sizes best, that under which most cells agree."""
        options = [(self.named, False)]
        if 2 * len(self.named) <= len(self.files):
            options += by_order(self.whole, self.tensors, self.files, self.named)

        def fit(option: tuple[Assignment, bool]) -> int:
            readings = (self.read(*pair, _ORDERS[0]) for pair in option[0].items())
            return sum(isinstance(one, Dumped) and one.real is not None for one in readings)

        fits = list(map(fit, options))
        fitting = [
            option for option, count in zip(options, fits, strict=True) if count == max(fits)
        ]
        fitting.sort(key=lambda option: not option[1])
        distinct = {tuple(sorted(assignment.items())): assignment for assignment, _ in fitting}
        best, most = (fitting[0][0], _ORDERS[0]), -1.0
        for assignment in distinct.values():
            for orders in _ORDERS:
                cuts = self.cut(assignment, orders)[0]
                if (score := sum(map(_agreement, cuts))) > most:
                    best, most = (assignment, orders), score
                if cuts and score == len(cuts):
                    return assignment, orders
        if not best[0]:
            example = self.subject.title(next(reversed(self.tensors), "output"))
            raise CaseError(
                "No file could be matched with a tensor. Name each for its tensor, such as "
                f"{example[:80]!r}, or number them in the order of execution."
            )
        return best

    def cut(self, assignment: Assignment, orders: Orders) -> tuple[list[Cut], list[Remark]]:
        """The dumps to judge, and what lies behind the last of them."""
        cuts, folder = [], Folder(merging=False)

        def intercept(name: str, wire: Wire) -> Wire:
            dumped = name in assignment and self.read(name, assignment[name], orders)
            if not isinstance(dumped, Dumped):
                return wire
            if node := self._makers.get(name):
                made = folder.settled(wire)
                if _is_judged_later(made) and name not in self.subject.graph.outputs:
                    return wire
                if not _is_bare(made) or _is_known(made):
                    made = _as_dumped(made, dumped)
                    cuts.append(Cut(node, assignment[name], made, dumped, self.tensors[name].dtype))
            given = FedInput(
                node or wire.source.node, (), wire.shape, dumped.real, dumped.printing_error
            )
            return replace(given.output, encoding=wire.encoding)

        outputs = self._traced(Tracer(self.subject, folder, intercept)).outputs()
        left = [Remark(one.node, None, "No dump shows its output.") for one in _steps(*outputs)]
        for name, wire in zip(self.subject.graph.outputs, outputs, strict=True):
            if not (_steps(wire) or (wire.is_straight and _is_known(wire))):
                left.append(
                    Remark(
                        self._makers.get(name, wire.source.node), None, "No dump shows its output."
                    )
                )
        return cuts, left

    def rows(self, assignment: Assignment, orders: Orders) -> Iterator[DumpRow]:
        for name in (name for name in self.tensors if name in assignment):
            file, title = assignment[name], self.subject.title(name)
            if isinstance(error := self.read(name, file, orders), CaseError):
                yield DumpRow(file, None, f"not read as '{title}': {error}")
            else:
                yield DumpRow(
                    file, title, "by name" if self.named.get(name) == file else "by order"
                )
        used = set(assignment.values())
        yield from (DumpRow(file, None, "not matched") for file in self.files if file not in used)


def _steps(*wires: Wire) -> list[Operation]:
    return [one for one in upstream_of(*wires) if not isinstance(one, FedInput)]


def _is_bare(wire: Wire) -> bool:
    """Whether it only reshapes a dump or an input."""
    return isinstance(wire.source, FedInput) and wire.is_straight


def _is_known(wire: Wire) -> bool:
    return all(one.values is not None for one in upstream_of(wire) if isinstance(one, FedInput))


def _is_judged_later(wire: Wire) -> bool:
    """A pad belongs to the layer behind it, and so does a reshape, which varies with the layout."""
    reshapes = isinstance(wire.source, FedInput) and not wire.curve.stages
    pads = isinstance(wire.source, Padding) and not any(map(_is_layer, upstream_of(wire)))
    return (reshapes or pads) and _is_known(wire)


def _is_layer(operation: Operation) -> bool:
    return isinstance(operation, Sliding) and operation.layer is not None


def _as_dumped(wire: Wire, dumped: Dumped) -> Wire:
    """A port that fuses a layer's ReLU or quantization in may still use the layer's own name."""
    layer = wire.source.layer if isinstance(wire.source, Sliding) else None
    if layer and layer.operands.activation and not wire.curve.stages and dumped.real is not None:
        low, high = layer.operands.activation
        if (
            low - dumped.step / 2 <= dumped.real.min()
            and dumped.real.max() <= high + dumped.step / 2
        ):
            wire = wire.then(Cutoff(low, high))
    if dumped.quantization and not wire.curve.step:
        dtype, given = dumped.quantization
        wire = wire.then(
            quantized_range(dumped.step, given.zero_point.item(), dtype, calibrated=True)
        )
    return wire


def _agreement(cut: Cut) -> float:
    """The share of its cells that are right. This is quick, and only serves to rank matchings."""
    if cut.dumped.real is None:
        return 0
    try:
        found = closeness(cut.wire, cut.dumped, cut.dtype)
    except (NotUnderstood, *MALFORMED):
        return 0
    return 1 - found.wrong / found.cells


def _judged(port: Port, cut: Cut) -> list[Remark]:
    """Nothing, if the dump is right."""
    steps = _steps(cut.wire)
    try:
        _check_reach(cut.wire)
        case = observed_case(cut.wire, cut.dumped)
        remark = _diagnosed(cut, _diagnosis(port, cut, case)) if case else _compared(cut)
    except (NotUnderstood, *MALFORMED) as error:
        why = f"It was not checked: {str(error).rstrip('.')}."
        return [Remark(node, None, why) for node in [one.node for one in steps] or [cut.node]]
    if remark and remark.wrong and any(_quantizes_when_run(port, one.node) for one in steps):
        why = f"{cut.file} differs, but Padscope does not mirror dynamic quantization."
        remark = Remark(remark.a, None, why)
    if not remark:
        return []
    others = (one.node for one in steps if one.node is not remark.a and _is_layer(one))
    return [remark, *(Remark(node, None, "No dump shows its output alone.") for node in others)]


def _quantizes_when_run(port: Port, node: Node) -> bool:
    given, weights = (port.subject.value(name) for name in (*node.inputs, "", "")[:2])
    has_integer_weights = bool(weights.constant and weights.quantization and not given.quantization)
    return has_integer_weights or any(port.whole.wires[name].unscaled for name in node.outputs[:1])


def _check_reach(wire: Wire) -> None:
    """Only what leaves each of a layer's outputs to be seen may lie between it and a dump."""
    for operation in upstream_of(wire):
        if isinstance(operation, FedInput) and operation.values is None:
            raise NotUnderstood(f"there is no whole dump of {operation.node}, which it needs")
        hides = not isinstance(operation, Arithmetic | Scaling | Joining)
        if hides and (hidden := list(filter(_is_layer, _steps(*operation.wires)))):
            raise NotUnderstood(f"no dump shows the output of {hidden[-1].node}")


def _diagnosis(port: Port, cut: Cut, case: Case) -> Diagnosis:
    """A port may round as any real runtime does, and may fold a batch norm in its own way."""
    layer = cut.wire.source
    assert isinstance(layer, Sliding)
    if cut.dumped.real is None:
        return diagnose(case, hurry=True)
    near = closeness(cut.wire, cut.dumped, cut.dtype)
    if case.tolerance is None and ((layer.folded and not near.wrong) or _has_round_weights(case)):
        case = case.replace(tolerance=near.allowed)
    if near.wrong:
        return diagnose(case, hurry=True)
    if port.rounding and case.input.quantized:
        as_before = diagnose(case.replace(runtime=port.rounding), hurry=True)
        if as_before.verdict == "agrees":
            return as_before
    diagnosis = diagnose(case, hurry=True)
    for cause, *others in (one.causes for one in diagnosis.explanations):
        if case.input.quantized and cause.startswith(RUNTIME_PREFIX) and not others:
            port.rounding = cause.removeprefix(RUNTIME_PREFIX)
            return diagnose(case.replace(runtime=port.rounding), hurry=True)
    return diagnosis


def _has_round_weights(case: Case) -> bool:
    """A diagnosis would take them for a print, and allow for lost digits. A model's are exact."""
    held = (one.values for one in (case.weights, case.bias) if one and not case.input.quantized)
    return any(values is not None and evident_print(values) for values in held)


def _diagnosed(cut: Cut, diagnosis: Diagnosis) -> Remark | None:
    if diagnosis.verdict == "agrees":
        return None
    layer, why, fix = cut.wire.source, [diagnosis.summary], ""
    if diagnosis.explanations:
        best = diagnosis.explanations[0]
        why, fix = [f"{best.title}.", best.details], best.fix
    else:
        why += diagnosis.findings
    wrong = diagnosis.verdict != "incomplete"
    if before := [str(one.node) for one in _steps(*layer.wires)]:
        why.append(
            f"Its input was worked out through {with_and(before)}, so the fault may lie there."
        )
    if wrong and not _is_bare(layer.wires[0]) and cut.dumped.real is not None:
        # An input that was worked out here may have been rounded otherwise in the port.
        rounded = any(wire.curve.step for one in _steps(cut.wire) for wire in one.wires)
        if rounded and not closeness(cut.wire, cut.dumped, cut.dtype).wrong:
            return Remark(
                layer.node,
                None,
                "It is a little off, as rounding its input may explain. That has no dump.",
            )
    case = diagnosis.case
    sides = (lambda: case.replace(observed=None)), None
    return Remark(layer.node, None, " ".join(why), fix, wrong, sides, diagnosis)


def _compared(cut: Cut) -> Remark | None:
    """For what is no convolution or pool, or has more fused in than a case can state."""
    layers = [one for one in _steps(cut.wire) if isinstance(one, Sliding) and one.layer]
    steps = [one.node for one in _steps(cut.wire)]
    node = layers[0].node if layers else (steps or [cut.node])[-1]
    sides = layers[0].case if layers else None, None
    observed = cut.dumped.observed
    if cut.dumped.real is None:
        if observed.partial or observed.gaps or observed.values is None or not observed.shape:
            raise NotUnderstood(f"{cut.file} does not hold the whole tensor")
        shapes = size_text(observed.shape), size_text(cut.wire.shape)
        return Remark(
            node, None, "Its dump is {}, but should be {}.".format(*shapes), "", True, sides
        )
    found = closeness(cut.wire, cut.dumped, cut.dtype)
    if not found.wrong:
        return None
    way = with_and([str(one) for one in dict.fromkeys([*steps, cut.node])])
    why = (
        f"In {cut.file}, {found.wrong:,} of the {found.cells:,} cells differ, by up to "
        f"{number(found.largest, 3)}, from what the dumps before it give through {way}."
    )
    fix = "Dump the layer's own output as well, to have it diagnosed." * bool(layers)
    return Remark(node, None, why, fix, True, sides)
