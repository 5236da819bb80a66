"""Case files: one JSON case, or one a line."""

from collections.abc import Mapping
from typing import Any

from ..access_case import AccessCase
from ..case import Case


def parse_case(given: Any) -> Case | AccessCase:
    keys = given.items() if isinstance(given, Mapping) else ()
    operators = [str(value).strip().lower() for key, value in keys if str(key).lower() == "op"]
    return AccessCase.parse(given) if operators == ["access_window"] else Case.parse(given)
