"""The draft of an access window, which remembers the tensors and the values that it has dropped."""

from typing import Any

from engine.case.access_case import AccessCase
from engine.case.schema import Json

from .draft import Draft, without_none


class AccessDraft(Draft):
    """Besides the case's own keys, a change may set `tensors`, their number."""

    def __init__(self, case: AccessCase) -> None:
        super().__init__(case)
        self._inputs: list[Json] = []
        self._output: Json | None = None
        # Values for the first tensor apply only while it has the size that they were given for.
        self._values, self._values_size = self.case.get("input"), self._first_size

    def update(self, **changes: Any) -> None:
        if count := changes.pop("tensors", None):
            changes["accesses"] = self._accesses(count)
        super().update(**changes)
        if "input" in changes:
            self._values, self._values_size = changes["input"], self._first_size
        fitting = self._values if self._first_size == self._values_size else None
        self.case = without_none(self.case | {"input": fitting})

    @property
    def _first_size(self) -> list[int]:
        return list(self.case["accesses"][0]["tensor"]["size"])

    def _accesses(self, count: int) -> list[Json]:
        """A new tensor is like the last and is read, or written, one vector at a time."""
        accesses, window = self.case["accesses"], self.case["window"]
        inputs = accesses[:-1] or accesses
        self._inputs = [*inputs, *self._inputs[len(inputs) :]]
        if len(accesses) > 1:
            self._output = accesses[-1]
        vector = {"width": window["x"][2], "height": window["y"][2], "kind": "rectangle"}
        tensor = {"size": accesses[-1]["tensor"]["size"], "padding": [0] * 4, "resizable": True}
        new = {"x": 0, "y": 0, "scale_x": 1.0, "scale_y": 1.0, "tensor": tensor, **vector}
        return [*[*self._inputs, *[new] * count][: max(count - 1, 1)], self._output or new][:count]
