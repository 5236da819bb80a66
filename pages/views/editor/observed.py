"""The pasted output. It is read afresh for each case, so either of the two can be given first."""

from functools import partial

from engine.case import Case
from engine.readers.tensors import Choices, Reading, read_observed
from pages.views.document import current, remembered

from .slot import CASE
from .tensor_input import attempted


def read_output(case: Case, data: bytes | str, name: str, choices: Choices) -> Reading:
    return read_observed(data, name, case.replace(observed=None), choices)


def with_pasted_output(case: Case) -> Case:
    """A paste always replaces the case's own output, even if it cannot be read."""
    if (given := current().given.get("observed")) is None:
        return case
    reading = attempted("observed", given, partial(read_output, case), CASE.shown).reading
    observed = reading.tensor if reading else None
    return remembered("observed case", (CASE.shown, given), lambda: case.replace(observed=observed))
