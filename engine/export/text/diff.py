"""A diff of two models in words."""

from collections.abc import Iterator
from textwrap import fill

from ...case.words import counted, printable
from ...models.diff import ModelDiff, Remark
from .printing import Dialect, indented

_MOST_LISTED = 10


def diff_lines(found: ModelDiff, dialect: Dialect) -> Iterator[str]:
    yield f"{found.verdict}: {printable(found.summary)}"
    if first := found.first:
        yield indented(first.why, rest=4)
        yield from [indented(f"Fix: {first.fix}", rest=4)] * bool(first.fix)
    later = [one for one in found.remarks if one.wrong][1:]
    yield from _listed("Later differences:", later, dialect)
    yield from _listed("Not checked:", found.unchecked, dialect)
    if found.dumps is not None:
        yield "\nFiles:"
        width = max(len(row.file) for row in found.dumps)
        for file, tensor, how in found.dumps:
            yield printable(f"  {file:{width}}  {how if tensor is None else f'{tensor} ({how})'}")
    yield from (f"\n{fill(f'Note: {note}', 100)}" for note in found.notes)


def _listed(heading: str, remarks: list[Remark], dialect: Dialect) -> Iterator[str]:
    yield from [f"\n{heading}"] * bool(remarks)
    yield from (indented(f"{one.place}: {one.why}", rest=4) for one in remarks[:_MOST_LISTED])
    if more := remarks[_MOST_LISTED:]:
        yield f"  {dialect.everything} lists {counted(len(more), 'other')}."
