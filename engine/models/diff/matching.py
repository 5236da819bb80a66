"""Pairing A's operations with B's, from the inputs on.

Two operations are the same if they are alike themselves, and read the same sources through wires
that are alike. Names play no part.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...case.words import number
from ...core.progress import Progress, checkpoint
from ..values import MALFORMED, NotUnderstood
from .curves import parting, sampled
from .operations import Joining, Opaque
from .sliding import Sliding
from .wires import FedInput, Objection, Operation, Wire, upstream_of

_MOST_CANDIDATES = 64
_WIDEST_RATIO = 16  # between two calibrations of one tensor


class Complaint(NamedTuple):
    a: Operation | None
    b: Operation | None
    objection: Objection
    of_curve: bool = False  # it is about the activation that follows them

    @property
    def doubted(self) -> "Complaint":
        return self._replace(objection=Objection(self.objection.why))


class Matching:
    def __init__(
        self, ours: list[Wire], theirs: list[Wire], inputs: Iterable[tuple[Operation, Operation]]
    ) -> None:
        self.ours, self.theirs = upstream_of(*ours), upstream_of(*theirs)
        # A model may compute one thing twice, so an operation may have several partners.
        self.partners: dict[Operation, list[Operation]] = defaultdict(list)
        self.taken: dict[Operation, Operation] = {}
        self.complaints: list[Complaint] = []
        self.readers: dict[Operation, list[Operation]] = defaultdict(list)
        self._by_size: dict[tuple[type, int], list[Operation]] = defaultdict(list)
        self._own: dict[tuple[Operation, Operation], list[Objection]] = {}
        for operation in (*self.ours, *self.theirs):
            for source in dict.fromkeys(wire.source for wire in operation.wires):
                self.readers[source].append(operation)
        for operation in self.theirs:
            self._by_size[type(operation), operation.size].append(operation)
        for a, b in inputs:
            self._pair(a, b)

    def run(self, progress: Progress) -> None:
        for done, a in enumerate(self.ours):
            checkpoint()
            progress(done / len(self.ours), f"Comparing {a.node}")
            if not (self.partners[a] or isinstance(a, FedInput)):
                self._match(a)

    def _pair(self, a: Operation, b: Operation) -> None:
        self.partners[a].append(b)
        self.taken.setdefault(b, a)

    def _match(self, a: Operation) -> None:
        sources = (b for wire in a.wires for b in self.partners[wire.source])
        readers = dict.fromkeys(reader for source in sources for reader in self.readers[source])
        near = [b for b in readers if _resembles(a, b)]
        graded = {b: self._complaints(a, b) for b in near if not self._own_objections(a, b)}
        if exact := [b for b, complaints in graded.items() if not complaints]:
            for b in sorted(exact, key=self.taken.__contains__):
                self._pair(a, b)
            return
        for candidates in (graded, self._faulty(a, near), self._rewired(a)):
            free = (b for b in candidates if b not in self.taken and not self._is_spoken_for(b))
            options = [(self._complaints(a, b), b) for b in free if self._is_plausible(a, b)]
            if options:
                complaints, b = min(options, key=lambda option: len(option[0]))
                self._pair(a, b)
                self.complaints += complaints
                return

    def _faulty(self, a: Operation, near: list[Operation]) -> Iterator[Operation]:
        """Those that read the same as `a`, but do something else with it."""
        return (b for b in near if not self._strays(a, b))

    def _rewired(self, a: Operation) -> Iterator[Operation]:
        """Those that do the same as `a`, but to something else."""
        free = [b for b in self._by_size[type(a), a.size] if b not in self.taken]
        for b in free[:_MOST_CANDIDATES]:
            if _resembles(a, b) and not self._own_objections(a, b):
                yield b

    def _is_plausible(self, a: Operation, b: Operation) -> bool:
        """Weights identify a layer wherever it lies. Anything else must lie nearly in its place."""
        if isinstance(a, Sliding) and a.weights:
            return True
        strays = self._strays(a, b)
        if len(strays) > 1:
            return False
        return not strays or len(a.wires) > 1 or bool(self._bypassed(*strays[0]))

    def _is_spoken_for(self, b: Operation) -> bool:
        """Whether it is an exact copy of a sibling that is yet to be matched."""
        sources = (self.taken[wire.source] for wire in b.wires if wire.source in self.taken)
        siblings = (a for source in sources for a in self.readers[source])
        return any(
            _resembles(a, b) and not self._own_objections(a, b) and not self._complaints(a, b)
            for a in siblings
        )

    def _own_objections(self, a: Operation, b: Operation) -> list[Objection]:
        if (a, b) not in self._own:
            try:
                self._own[a, b] = list(a.objections(b))
            except (NotUnderstood, *MALFORMED):
                self._own[a, b] = [Objection("It was not compared: it does not fit its operands.")]
        return self._own[a, b]

    def are_paired(self, ours: Wire, theirs: Wire) -> bool:
        return theirs.source in self.partners[ours.source]

    def lined_up(self, a: Operation, b: Operation) -> list[tuple[Wire, Wire]]:
        """Each of A's wires with B's that corresponds to it, in whatever order they come."""
        pairs = list(zip(a.wires, b.wires, strict=True))
        if not (a.commutes or isinstance(a, Joining) or len(pairs) == 2):
            return pairs
        found: dict[int, int] = {}
        for fits in (self._is_same_wire, self.are_paired, lambda ours, theirs: True):
            for place, ours in enumerate(a.wires):
                free = [n for n in (place, *range(len(pairs))) if n not in found.values()]
                fitting = (n for n in free if fits(ours, b.wires[n]))
                if place not in found and (match := next(fitting, None)) is not None:
                    found[place] = match
        return [(ours, b.wires[found[place]]) for place, ours in enumerate(a.wires)]

    def _is_same_wire(self, ours: Wire, theirs: Wire) -> bool:
        return (
            self.are_paired(ours, theirs)
            and _lie_alike(ours, theirs)
            and not curve_complaints(ours, theirs)
        )

    def _strays(self, a: Operation, b: Operation) -> list[tuple[Wire, Wire]]:
        return [pair for pair in self.lined_up(a, b) if not self.are_paired(*pair)]

    def _complaints(self, a: Operation, b: Operation) -> list[Complaint]:
        own, pairs = self._own_objections(a, b), self.lined_up(a, b)
        found = [Complaint(a, b, objection) for objection in own]
        if not a.commutes and any(x is not y for (_, x), y in zip(pairs, b.wires, strict=True)):
            why = "B takes the same operands in another order."
            found.append(
                Complaint(a, b, _unless_opaque(a, Objection(why, "Put them in A's order.")))
            )
        for ours, theirs in pairs:
            if not self.are_paired(ours, theirs):
                found.append(self.miswired(a, b, ours, theirs))
                continue
            found += curve_complaints(ours, theirs)
            if ours.source.size == theirs.source.size and not _lie_alike(ours, theirs):
                # Other weights, or an operand in its own order, may make up for it.
                sure = not own and isinstance(a, Sliding)
                found.append(Complaint(a, b, _OTHER_ORDER if sure else Objection(_OTHER_ORDER.why)))
        if own and len(found) > len(own) and not isinstance(a, Sliding):
            return [one.doubted for one in found]  # a − b is a + (−b), for example
        if any(one.objection.why == _OTHER_ORDER.why for one in found) and own:
            return [one.doubted if one.a is a else one for one in found]
        return found

    def _bypassed(self, ours: Wire, theirs: Wire) -> Complaint | None:
        """The one operation that either model has between two that the other joins directly."""
        a, b = ours.source, theirs.source
        if not self.partners[a] and any(b in self.partners[wire.source] for wire in a.wires):
            objection = Objection("B leaves it out.", "Add it to B.")
            return Complaint(a, None, _unless_opaque(a, objection))
        if b not in self.taken and any(wire.source in self.partners[a] for wire in b.wires):
            objection = Objection(
                f"B goes on through {b.node}, which A does not have.", "Take it out."
            )
            return Complaint(a, b, _unless_opaque(b, objection))
        return None

    def miswired(
        self, a: Operation | None, b: Operation | None, ours: Wire, theirs: Wire
    ) -> Complaint:
        reader = "It" if a else "An output"
        why = f"{reader} reads {ours.source.node} in A, but {theirs.source.node} in B"
        if self.partners[ours.source] and theirs.source in self.taken:
            fix = f"Connect it to {self.partners[ours.source][0].node}."
            objection = Objection(f"{why}, which is another tensor.", fix)
        elif bypassed := self._bypassed(ours, theirs):
            return bypassed
        else:
            objection = Objection(f"{why}, and those could not be matched.")
        return Complaint(a or ours.source, b or theirs.source, objection)


_OTHER_ORDER = Objection(
    "It reads the same values in another order in B.",
    "Check the transposes before it. A reshape in place of one does this, and so do height and "
    "width changing places.",
)


def _resembles(a: Operation, b: Operation) -> bool:
    return type(a) is type(b) and len(a.wires) == len(b.wires) and a.resembles(b)


def _lie_alike(ours: Wire, theirs: Wire) -> bool:
    return ours.arrangement.runs == theirs.arrangement.runs


def _unless_opaque(operation: Operation, objection: Objection) -> Objection:
    """What is not understood may have no effect."""
    return Objection(objection.why) if isinstance(operation, Opaque) else objection


def curve_complaints(ours: Wire, theirs: Wire) -> list[Complaint]:
    """An activation is held against the operation that it follows."""
    if ours.curve == theirs.curve:
        return []
    a, b = ours.source, theirs.source
    bounds = max(a.bounds[0], b.bounds[0]), min(a.bounds[1], b.bounds[1])
    bounds = bounds if bounds[0] < bounds[1] else a.bounds
    if found := parting(ours.curve, theirs.curve, bounds):
        first, second = (str(wire.curve) or "no activation" for wire in (ours, theirs))
        x, y, z = (number(value, 4) for value in found[:3])
        why = f"It is followed by {first} in A, but by {second} in B, "
        why += f"so {x} becomes {y} in A and {z} in B."
        if found.sure:
            fix = f"Follow it with {first} in B." if str(ours.curve) else "Take that out of B."
            return [Complaint(a, b, Objection(why, fix), of_curve=True)]
        return [Complaint(a, b, Objection(f"{why} That is harmless only if no such value occurs."))]
    if ours.curve.step and theirs.curve.step:
        samples = [sampled(wire.curve, bounds) for wire in (ours, theirs)]
        narrow, wide = sorted(float(one.y.max() - one.y.min()) for one in samples)
        if wide > _WIDEST_RATIO * narrow:
            why = f"Its quantized range spans {number(narrow, 3)} in one model, "
            why += f"but {number(wide, 3)} in the other."
            return [Complaint(a, b, Objection(f"{why} Only data can show whether both fit."))]
    return []
