"""The board's light colours, for pictures that are made without its scripts."""

import re
from functools import cache

from ...board.assets import modules

INK = "#1c2330"
FAINT = "#8892a4"


@cache
def stops_of(scale: str) -> list[str]:
    """The low, middle and high colour. They are read from the script, which lists light first."""
    listed = re.findall(rf'{scale}: \[("#.*?)\]', modules()["theme.js"])[0]
    return re.findall("#[0-9a-f]{6}", listed)


def colour_of(shade: int, scale: str) -> str:
    """A shade runs from -100 to 100."""
    low, middle, high = (bytes.fromhex(stop[1:]) for stop in stops_of(scale))
    ends = zip(middle, low if shade < 0 else high, strict=True)
    return "#" + bytes(start + (end - start) * abs(shade) // 100 for start, end in ends).hex()
