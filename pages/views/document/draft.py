"""The case being edited, as a dict in the case format. It may be malformed for a while."""

from copy import copy
from typing import Any, Self

from engine.case.schema import Json, Schema

Place = tuple[str | int, ...]  # keys and indices, such as ("padding", 2)


def spelled_out(part: Any) -> Any:
    """Plain dicts and lists with every default present. Values stay arrays."""
    if isinstance(part, Schema):
        return without_none({k: spelled_out(getattr(part, k)) for k in type(part).model_fields})
    return [spelled_out(item) for item in part] if isinstance(part, tuple) else part


def value_at(part: Any, place: Place, default: Any) -> Any:
    try:
        return value_at(part[place[0]], place[1:], default) if place else part
    except LookupError:
        return default


def with_value(part: Any, place: Place, value: Any) -> Any:
    """A copy with one place changed."""
    changed = part.copy()
    changed[place[0]] = with_value(part[place[0]], place[1:], value) if place[1:] else value
    return changed


def without_none(case: Json) -> Json:
    return {key: value for key, value in case.items() if value is not None}


def _copied(part: Any) -> Any:
    """Arrays are shared, since nothing writes to them."""
    if isinstance(part, dict):
        return {key: _copied(value) for key, value in part.items()}
    return [_copied(item) for item in part] if isinstance(part, list) else part


class Draft:
    """Its attributes hold only JSON and arrays, so that it can be copied and stored."""

    def __init__(self, case: Schema) -> None:
        self.case: Json = spelled_out(case)

    def copy(self) -> Self:
        twin = copy(self)
        vars(twin).update(_copied(vars(self)))
        return twin

    def update(self, **changes: Any) -> None:
        """`None` takes a key back to its default. A recorded result no longer holds."""
        self.case = without_none(self.case | changes | {"expect": None})

    def remarks(self) -> list[str]:
        """What a user might not expect of the case, and could miss in the controls."""
        return []
