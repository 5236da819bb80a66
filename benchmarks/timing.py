"""The timer and the table that all benchmarks share."""

import time
import tracemalloc
from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import median

from threadpoolctl import threadpool_limits

Work = Callable[[], object]


def seconds(contenders: Mapping[str, Work], rounds: int = 9) -> dict[str, float]:
    """Each contender's median processor time on one thread, after one call to warm up.

    They take turns, so that a busy moment of the machine slows them all alike.
    """
    times: dict[str, list[float]] = {name: [] for name in contenders}
    with threadpool_limits(1):
        for _ in range(1 + rounds):
            for name, work in contenders.items():
                start = time.thread_time()
                work()
                times[name].append(time.thread_time() - start)
    return {name: median(taken[1:]) for name, taken in times.items()}


def peak_bytes(work: Work) -> int:
    """The most memory that Python and NumPy hold at once for one call."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, row)), "|")
    print(flush=True)
