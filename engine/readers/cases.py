"""Case files: one JSON case, a list of them, or one a line."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from ..case import Case, limits
from ..case.access_case import AccessCase
from ..case.errors import CaseError
from ..case.schema import Json
from .files import decode, load_json

Edit = Callable[[Json], Json]


def parse_case(given: Any) -> Case | AccessCase:
    if not isinstance(given, Mapping):
        raise CaseError('A case must be a JSON object, such as {"op": "max_pool", …}.')
    operators = [op for key, op in given.items() if str(key).strip().lower() == "op"]
    accesses = any(
        isinstance(op, str) and op.strip().lower() == "access_window" for op in operators
    )
    return AccessCase.parse(given) if accesses else Case.parse(given)


def read_cases(data: bytes | str, edit: Edit = dict) -> list[Case | AccessCase | CaseError]:
    """Each case of a file, or what is wrong with it. `edit` may complete a case before parsing.

    Raises `CaseError` if the file as a whole cannot be used.
    """
    text = decode(data)
    if "```" in text:  # copied from a bug tracker
        text = re.sub(r"(?m)^```\w*", "", text)
    if _has_case_per_line(text):
        limits.LINES.check(max(text.count("\n"), text.count("\r")), "The file")
        numbered = enumerate(re.split(r"\r\n?|\n", text), 1)
        entries = {f"Line {number}: ": line for number, line in numbered if line.strip()}
        load: Callable[[Any], Any] = load_json
    else:
        whole = load_json(text) if text.strip() else []
        listed = isinstance(whole, list) and not _is_numbers(whole)
        limits.CASES.check(len(whole) if listed else 1, "The file")
        entries = {f"Case {n}: ": one for n, one in enumerate(whole, 1)} if listed else {"": whole}
        load = _as_is
    if not entries:
        raise CaseError("The file holds no case.")
    limits.CASES.check(len(entries), "The file")

    cases: list[Case | AccessCase | CaseError] = []
    for place, entry in entries.items():
        try:
            given = load(entry)
            cases.append(parse_case(edit(given) if isinstance(given, dict) else given))
        except CaseError as error:
            cases.append(CaseError(f"{place}{error}"))
    return cases


def _as_is(entry: Any) -> Any:
    return entry


def _is_numbers(items: list[Any]) -> bool:
    """A tensor given in place of a case deserves one message, not one for each value."""
    return bool(items) and not any(isinstance(item, dict) for item in items)


def _has_case_per_line(text: str) -> bool:
    """There are several lines, and one of them is a whole object where a case should be."""
    if re.match(r"\s*+\[\s*+\{", text) or not re.match(r"\s*+[^\r\n]*+\s++\S", text):
        return False
    for line in re.finditer(r"(?<![^\r\n])[ \t]*+(\{[^\r\n]*+)", text):
        closed = line[1].count("{") == line[1].count("}") and line[1].rstrip().endswith("}")
        if closed and (line.start() == 0 or re.search(r'(?i)"op"', line[1])):
            return True
    return False
