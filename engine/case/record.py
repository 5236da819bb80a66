"""What the engine's frozen dataclasses share."""

from typing import Any, ClassVar, Self


class Record:
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def but(self, **changes: Any) -> Self:
        """`dataclasses.replace` without its cost, since one search makes thousands of copies."""
        fields, own = self.__dataclass_fields__, vars(self)
        assert changes.keys() <= fields.keys(), changes.keys()
        copy = object.__new__(type(self))
        vars(copy).update({name: own[name] for name in fields}, **changes)
        return copy
