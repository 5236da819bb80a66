"""Differences that what follows makes up for, as when a factor has moved to the next layer.

No list of rewrites is complete. So before a difference is reported, the few operations around it
are computed on noise in both models. Where they then agree, the difference is no certain fault.
Noise proves nothing, so it is not taken for the same either.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from ...case.schema import Array
from ...core.progress import checkpoint
from ..values import MALFORMED, NotUnderstood
from .matching import Complaint, Matching
from .sliding import Sliding
from .wires import FedInput, Objection, Operation, Wire

# Large values reach a clamp, and values of one sign let a pad win a maximum.
_NOISES: tuple[Callable[[Array], Array], ...] = (
    lambda normal: normal,
    lambda normal: 30 * normal,
    lambda normal: -np.abs(normal),
    np.abs,
)
_TOLERANCE = 3e-5  # of the largest value
_FARTHEST = 3  # operations behind a difference
_MOST_OPERATIONS, _MOST_TERMS = 64, 10**9  # for each difference
_DOUBT = "The models agree again behind it on test data, so it may be a harmless rewrite."


def with_compensated_doubted(
    matching: Matching, outputs: list[tuple[Wire, Wire]], complaints: list[Complaint]
) -> list[Complaint]:
    """It stops at the first difference that stands, since that one settles the verdict."""
    blamed = {one.a for one in complaints if one.a}
    if all(one.of_curve for one in complaints) and len(blamed) == 1:
        return complaints  # an example has shown it already
    compensated: set[Operation | None] = set()
    for one in complaints:
        if one.a and one.objection.fix and one.a not in compensated:
            stretch = _Stretch(matching, outputs, blamed)
            if not stretch.rejoins(one.a, _FARTHEST if len(blamed) > 1 else 0):
                break
            compensated |= stretch.passed
    return [
        one._replace(objection=Objection(f"{one.objection.why} {_DOUBT}"))
        if one.objection.fix and one.a in compensated
        else one
        for one in complaints
    ]


class _Stretch:
    """Both models around one difference. What they agree on before it is replaced by noise."""

    def __init__(
        self, matching: Matching, outputs: list[tuple[Wire, Wire]], blamed: set[Operation]
    ) -> None:
        self.matching, self.outputs, self.blamed = matching, outputs, blamed
        self.passed: set[Operation] = set()  # A's operations from the difference on
        self._values: dict[tuple[Operation, int], Array] = {}
        self._random = np.random.default_rng(0)
        self._computed: dict[Operation, int] = {}  # with the terms that each takes

    def rejoins(self, operation: Operation, farthest: int) -> bool:
        """Whether all that reads this operation of A's gets what it gets in B, or soon does."""
        self.passed.add(operation)
        ends = [pair for pair in self.outputs if pair[0].source is operation]
        readers = self.matching.readers[operation]
        return (
            bool(ends or readers)
            and all(self._agree(*pair) for pair in ends)
            and all(
                self._reads_alike(reader, operation)
                or (farthest > 0 and self.rejoins(reader, farthest - 1))
                for reader in readers
            )
        )

    def _reads_alike(self, reader: Operation, source: Operation) -> bool:
        if not (partners := self.matching.partners[reader]):
            return False
        pairs = self.matching.lined_up(reader, partners[0])
        return all(self._agree(*pair) for pair in pairs if pair[0].source is source)

    def _agree(self, ours: Wire, theirs: Wire) -> bool:
        with suppress(NotUnderstood, *MALFORMED):
            return all(
                _are_close(self._carried(ours, noise), self._carried(theirs, noise))
                for noise in range(len(_NOISES))
            )
        return False

    def _carried(self, wire: Wire, noise: int) -> Array:
        return wire.carry(self._value(wire.source, noise))

    def _value(self, operation: Operation, noise: int) -> Array:
        original = self.matching.taken.get(operation, operation)
        is_given = self._is_given(original)
        key = original if is_given else operation, noise
        if key not in self._values:
            self._spend(operation)
            if is_given:
                normal = self._random.standard_normal(original.shape)
                self._values[key] = np.clip(_NOISES[noise](normal), *original.bounds)
            else:
                operands = (self._carried(wire, noise) for wire in operation.wires)
                self._values[key] = operation.compute(*operands)
        return self._values[key].reshape(operation.shape)

    def _is_given(self, operation: Operation) -> bool:
        is_doubted = operation in self.blamed or operation in self.passed
        is_paired = bool(self.matching.partners[operation])
        return is_paired and (isinstance(operation, FedInput) or not is_doubted)

    def _spend(self, operation: Operation) -> None:
        checkpoint()
        self._computed[operation] = _terms(operation)
        if len(self._computed) > _MOST_OPERATIONS or sum(self._computed.values()) > _MOST_TERMS:
            raise NotUnderstood("it is too large to try")


def _terms(operation: Operation) -> int:
    """A rough cost, in a matrix product's terms. Moving a value takes as long as many of those."""
    if not isinstance(operation, Sliding):
        return 64 * operation.size
    taps = int(np.prod([one.axis.kernel for one in operation.axes]))
    return operation.size * taps * (32 + operation.channels[0] // operation.groups)


def _are_close(a: Array, b: Array) -> bool:
    if a.size != b.size or not np.isfinite(a).all():
        return False
    return bool(np.abs(a.ravel() - b.ravel()).max() <= _TOLERANCE * np.abs(a).max())
