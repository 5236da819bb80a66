"""Telling how far long work has come, and letting its caller stop it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

# Takes the share that is done, from 0 to 1, and the work in hand.
Progress = Callable[[float, str], None]

_may_stop: ContextVar[Callable[[], None]] = ContextVar("may_stop", default=lambda: None)


def checkpoint() -> None:
    """Give the caller a chance to stop the work. Every long loop calls this between its steps."""
    _may_stop.get()()


@contextmanager
def stoppable(may_stop: Callable[[], None]) -> Iterator[None]:
    """Have each checkpoint of this thread call `may_stop`, which stops the work by raising."""
    token = _may_stop.set(may_stop)
    try:
        yield
    finally:
        _may_stop.reset(token)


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
