"""A cache for results that may be of any size."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Generic, TypeVar

T = TypeVar("T")

# Most bytes in an entry: entries. Either shelf holds at most 64 MiB.
_SHELVES = {2**23: 8, 2**26: 1}


class SizedCache(Generic[T]):
    """Keeps several small results of a function and one large one."""

    def __init__(self, build: Callable[..., T]) -> None:
        self._build = build
        self._shelves = {most: lru_cache(entries)(build) for most, entries in _SHELVES.items()}

    def get(self, size_in_bytes: int, *arguments: Hashable) -> T:
        for most, shelf in self._shelves.items():
            if size_in_bytes <= most:
                return shelf(*arguments)
        return self._build(*arguments)
