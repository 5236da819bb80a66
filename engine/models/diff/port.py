"""A port's files, matched with a model's tensors.

The graph is traced with a cut at every dump: what follows reads the dump, not what led to it. So
each dump is judged by the dumps just before it, and errors do not pile up.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import NamedTuple

from ...case.errors import CaseError
from ...core.progress import checkpoint
from ...readers.models.graph import DYNAMIC, Node
from ..planes import Size
from ..values import MALFORMED, NotUnderstood, plane_size
from .arrangement import inverse, to_channels_last
from .curves import Cutoff, quantized_range
from .dump_files import Dumped, Dumps, dumpables, files_of, read_dumped, stated_shape
from .folding import Folder
from .judging import closeness
from .naming import Assignment, by_name, by_order, first_numbered
from .operations import Padding
from .result import DumpRow
from .rules import trace_node
from .sliding import Sliding, is_layer
from .tracing import Subject, Tracer
from .wires import FedInput, Operation, Wire, upstream_of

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


def dumped_size(subject: Subject, dumps: Dumps) -> Size | None:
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

    def __init__(self, subject: Subject, dumps: Dumps) -> None:
        self.subject, self.files = subject, files_of(dumps)
        self.whole = self._traced(Tracer(subject, Folder(merging=False)))
        self.tensors = dumpables(self.whole)
        self.named = by_name(self.whole, self.tensors, self.files)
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
            example = self.subject.graph.title(next(reversed(self.tensors), "output"))
            raise CaseError(
                "No file could be matched with a tensor. Name each for its tensor, such as "
                f"{example[:80]!r}, or number them in the order of execution."
            )
        return best

    def cut(self, assignment: Assignment, orders: Orders) -> tuple[list[Cut], list[Node]]:
        """The dumps to judge, and the nodes behind the last of them."""
        cuts, folder = [], Folder(merging=False)

        def intercept(name: str, wire: Wire) -> Wire:
            dumped = name in assignment and self.read(name, assignment[name], orders)
            if not isinstance(dumped, Dumped):
                return wire
            if node := self.subject.graph.makers.get(name):
                made = folder.settled(wire)
                if _is_judged_later(made) and name not in self.subject.graph.outputs:
                    return wire
                if not is_bare(made) or _is_known(made):
                    made = _as_dumped(made, dumped)
                    cuts.append(Cut(node, assignment[name], made, dumped, self.tensors[name].dtype))
            # A port may compute in floats, and round to integers only for the dump.
            step = 0 if self.tensors[name].integers else dumped.step
            given = FedInput(
                node or wire.source.node, (), wire.shape, dumped.real, dumped.printing_error, step
            )
            return replace(given.output, encoding=wire.encoding)

        outputs = self._traced(Tracer(self.subject, folder, intercept)).outputs()
        left = [one.node for one in steps_to(*outputs)]
        for name, wire in zip(self.subject.graph.outputs, outputs, strict=True):
            if not (steps_to(wire) or (wire.is_straight and _is_known(wire))):
                left.append(self.subject.graph.makers.get(name, wire.source.node))
        return cuts, left

    def rows(self, assignment: Assignment, orders: Orders) -> Iterator[DumpRow]:
        for name in (name for name in self.tensors if name in assignment):
            file, title = assignment[name], self.subject.graph.title(name)
            if isinstance(error := self.read(name, file, orders), CaseError):
                yield DumpRow(file, None, f"not read as '{title}': {error}")
            else:
                yield DumpRow(
                    file, title, "by name" if self.named.get(name) == file else "by order"
                )
        used = set(assignment.values())
        yield from (DumpRow(file, None, "not matched") for file in self.files if file not in used)


def steps_to(*wires: Wire) -> list[Operation]:
    return [one for one in upstream_of(*wires) if not isinstance(one, FedInput)]


def is_bare(wire: Wire) -> bool:
    """Whether it only reshapes a dump or an input."""
    return isinstance(wire.source, FedInput) and wire.is_straight


def _is_known(wire: Wire) -> bool:
    return all(one.values is not None for one in upstream_of(wire) if isinstance(one, FedInput))


def _is_judged_later(wire: Wire) -> bool:
    """A pad belongs to the layer behind it, and so does a reshape, which varies with the layout."""
    reshapes = isinstance(wire.source, FedInput) and not wire.curve.stages
    pads = isinstance(wire.source, Padding) and not any(map(is_layer, upstream_of(wire)))
    return (reshapes or pads) and _is_known(wire)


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
