"""What the engine's immutable values share."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, dataclass_transform


class Record:
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def but(self, **changes: Any) -> Self:
        """`dataclasses.replace` without its cost, since one search makes thousands of copies."""
        fields, own = self.__dataclass_fields__, vars(self)
        assert changes.keys() <= fields.keys(), changes.keys()
        copy = object.__new__(type(self))
        if len(own) > len(fields):  # what was cached may not hold for the copy
            own = {name: own[name] for name in fields}
        object.__setattr__(copy, "__dict__", own | changes)
        return copy


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
class Rule(Record):
    """A piece of behaviour, as data. Every subclass is a frozen dataclass.

    Two rules are equal if they are of one class and have equal fields. So rules can be compared,
    printed and used as keys, and what they say in words never decides anything.
    """

    def __init_subclass__(cls) -> None:
        dataclass(frozen=True)(cls)
