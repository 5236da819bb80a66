"""Filling `{name}`, `{name(1, 2)}` and `{variant.name}` from the table of facts."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from numbers import Integral

from ...case.errors import CaseError, Refused, Undefined
from ...case.words import number, size_text
from ...core.progress import checkpoint
from .example import Example, rank_of
from .facts import FACTS
from .facts.fact import Fact, Size, Value

# The step's own example is under "", each variant under its name.
Examples = Mapping[str, Example]

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(?P<closed>[^{}]*)\}|\{(?P<unclosed> ?[\w.]+)")
_REFERENCE = re.compile(r"(?:(\w+)\.)?(\w+)(?:\(([0-9]{1,9}(?:,[0-9]{1,9})*)?\))?")


def filled(text: str, examples: Examples) -> str:
    def replacement(match: re.Match[str]) -> str:
        if match["closed"] is not None:
            return written(look_up(match["closed"], examples)[1])
        if match["unclosed"] is None:
            return match[0][0]
        in_code = text.count("`", 0, match.start()) % 2 == 1
        if _is_meant_as_fact(match["unclosed"], in_code):
            raise CaseError(f"{match[0][:60]} is not closed; add }}, or write a plain brace twice")
        return match[0]

    return _PLACEHOLDER.sub(replacement, text)


def look_up(reference: str, examples: Examples) -> tuple[Fact, Value]:
    try:
        match = _REFERENCE.fullmatch(re.sub(r"\s*([(),])\s*", r"\1", reference.strip().lower()))
        if not match:
            raise CaseError(
                "write a fact as name, name(1, 2) or variant.name, and a plain brace twice"
            )
        variant, name, listed = match.groups("")
        fact, example = _fact_named(name), variant_named(variant, examples)
        arguments = tuple(int(argument) for argument in listed.split(",") if argument)
        wanted = fact.parameters(rank_of(example.case))
        if len(arguments) != len(wanted):
            form = f"{name}({', '.join(wanted)})" if wanted else f"{name} alone"
            raise CaseError(f"write {form}")
        if (name, arguments) not in example.known:
            checkpoint()
            example.known[name, arguments] = fact.of(example, *arguments)
        return fact, example.known[name, arguments]
    except (CaseError, Refused, Undefined) as problem:
        raise CaseError(f"{{{reference[:60]}}}: {problem}") from None


def variant_named(name: str, examples: Examples) -> Example:
    if name not in examples:
        raise CaseError(f"this step has no variant {name[:40]!r}")
    return examples[name]


def written(value: Value) -> str:
    if isinstance(value, Size):
        return size_text(value)
    if isinstance(value, Integral) and abs(value) >= 10_000:
        return f"{value:,}".replace("-", "−")
    return value if isinstance(value, str) else number(float(value), 4)


def _is_meant_as_fact(after_brace: str, in_code: bool) -> bool:
    """A lone brace may also be plain text, as in `if (inside) { total += x`."""
    if in_code and after_brace.startswith(" "):
        return False
    name = after_brace.strip(" .").lower().rpartition(".")[2]
    return bool(get_close_matches(name, FACTS, n=1, cutoff=0.8))


def _fact_named(name: str) -> Fact:
    if name not in FACTS:
        (nearest,) = get_close_matches(name, FACTS, n=1, cutoff=0)
        raise CaseError(f"there is no such fact; did you mean {nearest!r}?")
    return FACTS[name]
