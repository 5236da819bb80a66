"""Telling how far long work has come."""

import time
from collections.abc import Callable

# Takes the share that is done, from 0 to 1, and the work in hand.
Progress = Callable[[float, str], None]


def silent(share: float, work: str) -> None:
    pass


def at_most_every(seconds: float, tell: Progress) -> Progress:
    """Work that is over within that time is never mentioned."""
    last = time.monotonic()

    def throttled(share: float, work: str) -> None:
        nonlocal last
        if time.monotonic() - last > seconds:
            last = time.monotonic()
            tell(share, work)

    return throttled
