"""Hex without 0x: rows printed with %02x, and the output of xxd and hexdump -C."""

import re

from ...case.errors import CaseError
from .request import Request, shortened

_HEX_ROW = re.compile(r"(?i)(?:^|(?<=[:=>\]\[]))(?:[ \t,;|]*+[0-9a-f]{1,8}+\b)++(?=[ \t,;|\].]*+$)")
_DUMP_LINE = re.compile(
    r"(?m)^([0-9a-f]{8})(?:: ((?:(?:[0-9a-f]{2}){1,2} )++) +\S|  ((?:[0-9a-f]{2} ++)++)\|)"
)
_SAMPLE = 500  # lines that decide the base


def dumped_bytes(text: str) -> bytes | None:
    if not _DUMP_LINE.search(text[:2000]):
        return None
    if re.search(r"(?m)^\*$", text):
        raise CaseError("The * stands for repeated lines. Dump again with hexdump -Cv, or xxd.")
    data, lines = bytearray(), _DUMP_LINE.findall(text)
    for offset, *columns in lines:
        if int(offset, 16) != int(lines[0][0], 16) + len(data):
            raise CaseError(f"The line at offset {offset} does not follow on from the one above.")
        data += bytes.fromhex("".join(columns))
    return bytes(data)


def with_hex_marked(lines: list[str], request: Request) -> list[str]:
    """The lines with 0x before each number, if they are in hex."""
    likely, doubtful = _likely_base(lines)
    question = f"Are these numbers, such as {shortened(doubtful)}, in hex or decimal?"
    if request.choose("base", {"hex": "Hex", "decimal": "Decimal"}, likely, question) != "hex":
        return lines
    request.assume("The numbers were read as hex.")
    return [_HEX_ROW.sub(lambda row: re.sub(r"\w+", r"0x\g<0>", row[0]), line) for line in lines]


def _likely_base(lines: list[str]) -> tuple[str | None, str]:
    """The base, or else a number that leaves it in doubt."""
    found = [_HEX_ROW.search(line[:2000]) for line in lines[:_SAMPLE]]
    rows = [re.findall(r"\w+", row[0]) for row in found if row]
    tokens = [token for row in rows for token in row]
    lettered = [token for token in tokens if not token.isdigit()]
    # A negative int8 is promoted to int before %02x prints it.
    widths = {len(re.sub(r"(?i)^f{6}(?=..$)", "", token)) for token in tokens}
    padded = len(tokens) > 1 and widths in ({2}, {4}, {8})
    alone = sum(bool(re.search(r"\w", line)) for line in lines[:_SAMPLE]) == 1
    may_be_header = rows[:1] == [lettered] and all(t[0].isalpha() for t in lettered)
    may_be_exponents = all(re.fullmatch(r"(?i)\d+e\d+", token) for token in lettered)
    if padded and not may_be_header and not may_be_exponents:
        return "hex", ""
    if padded:
        doubtful = [token for token in tokens if token[0] == "0" or (may_be_header and alone)]
    else:
        mixed = [row for row in rows if any(token[0].isdigit() for token in row)]
        doubtful = [token for row in mixed for token in row[1:] if not token.isdigit()]
    if not doubtful or (not padded and may_be_exponents):
        return "decimal", ""
    return None, doubtful[0]
