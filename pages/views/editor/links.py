"""Cases in the address bar."""

import json
from urllib.parse import quote

from engine.case import Case, limits
from engine.case.access_case import AccessCase
from engine.case.observed import Observed
from engine.case.schema import Json
from engine.case.tensor import Tensor
from engine.readers.cases import parse_case
from engine.readers.files import load_json

AnyCase = Case | AccessCase


def parsed(case: Json | AnyCase) -> AnyCase:
    return case if isinstance(case, AnyCase) else parse_case(case)


def link_text(case: AnyCase) -> str | None:
    """The value of `?case=`, or None where the case is too big for a link."""
    tensors = [part for _, part in case if isinstance(part, Tensor | Observed)]
    listed = sum(tensor.values.size for tensor in tensors if tensor.values is not None)
    if 2 * listed > limits.LINK_LENGTH.most:  # a digit and a comma each, so don't spell them out
        return None
    text = json.dumps(case.to_json(), separators=(",", ":"))
    return text if len(quote(text, safe="")) <= limits.LINK_LENGTH.most else None


def case_link(page: str, case: Json | AnyCase) -> str | None:
    """An address, relative to any page, that opens the case on that page."""
    text = link_text(parsed(case))
    return text and f"./{page}?case={quote(text, safe='')}"


def linked_case(text: str) -> AnyCase:
    limits.LINK_LENGTH.check(len(text), "The case")
    return parse_case(load_json(text))
