"""Which file is which tensor: by its name, or by its number and the order of execution."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import PurePosixPath

from ...readers.tensors.request import roles_named
from .operations import Padding
from .sliding import Sliding, is_layer
from .tracing import Tracer
from .wires import FedInput, Operation

Assignment = dict[str, str]  # from a tensor to its file

# From the strictest to the loosest. A file's name cannot hold a slash or, on Windows, a colon.
_SPELLINGS: tuple[Callable[[str], str], ...] = (
    str,
    lambda name: re.sub(r"[^\w.-]", "_", name),
    lambda name: re.sub(r"[\W_]+", "_", name).strip("_").lower(),
    lambda name: re.sub(r"[\W_]+", "", name).lower(),
)


def _stem(file: str) -> str:
    return file.removesuffix(PurePosixPath(file).suffix)


def by_name(tracer: Tracer, tensors: Iterable[str], files: Iterable[str]) -> Assignment:
    """A file is named for a tensor, or else for the node that makes it."""
    subject, known = tracer.subject, dict.fromkeys(tensors)
    titles = [(subject.graph.title(name), name) for name in known]
    nodes = [(one.name, name) for one in subject.graph.nodes for name in one.outputs[:1]]
    found: Assignment = {}
    free = list(files)
    for names in (titles, nodes):
        for spelled in _SPELLINGS:
            meanings = defaultdict(set)
            for title, name in names:
                meanings[spelled(title)].add(name)
            for file in list(free):
                meant = meanings.get(spelled(_stem(file))) or meanings.get(spelled(file), set())
                if len(meant) == 1 and (name := min(meant)) in known and name not in found:
                    found[name] = file
                    free.remove(file)
    # Such as input.bin, whatever the model calls its only input.
    for role, ends in (("input", subject.graph.inputs), ("observed", subject.graph.outputs)):
        named = [file for file in free if roles_named(_stem(file)) == {role}]
        named = [file for file in named if _number(file) is None] or named[: role == "input"]
        if len(ends) == len(named) == 1 and ends[0] in known:
            found.setdefault(ends[0], named[0])
    return found


def _number(file: str) -> int | None:
    found = re.search(r"\d{1,9}", PurePosixPath(_stem(file)).name)
    return int(found[0]) if found else None


def first_numbered(files: Iterable[str]) -> str | None:
    numbered = [(number, file) for file in files if (number := _number(file)) is not None]
    return min(numbered)[1] if numbered else None


def by_order(
    tracer: Tracer, tensors: Mapping[str, object], files: Iterable[str], named: Assignment
) -> Iterator[tuple[Assignment, bool]]:
    """Each way in which the files may be numbered, and whether it leaves no number out."""
    inputs = list(tracer.subject.graph.inputs)
    kept = {name: file for name, file in named.items() if name in inputs or _number(file) is None}
    numbered = {
        number: file
        for file in files
        if (number := _number(file)) is not None
        and file not in kept.values()
        and roles_named(_stem(file)) != {"input"}
    }
    for sequence in _sequences(tracer, tensors) if numbered else ():
        for listed in (sequence, inputs + sequence):
            numberings = [range(first, first + len(listed)) for first in (0, 1)]
            for numbers in (*numberings, *[sorted(numbered)] * (len(numbered) == len(listed))):
                pairs = zip(listed, numbers, strict=True)
                found = {name: numbered[number] for name, number in pairs if number in numbered}
                yield kept | found, len(found) == len(listed)


def _sequences(tracer: Tracer, tensors: Mapping[str, object]) -> Iterator[list[str]]:
    """What a port may count as a layer. Most have an activation as part of the one before it."""
    subject = tracer.subject
    made = [name for name in tensors if name not in subject.graph.inputs]
    fused: dict[object, list[str]] = defaultdict(list)
    for name in made:
        source = tracer.wires[name].source
        group = fused[source.node if isinstance(source, Sliding) else source]
        if not group or subject.value(name).shape == subject.value(group[0]).shape:
            group.append(name)
    groups = [(tracer.wires[names[0]].source, names) for names in fused.values()]
    kinds: tuple[Callable[[Operation], object], ...] = (
        lambda one: not isinstance(one, FedInput | Padding),
        lambda one: not isinstance(one, FedInput),
        lambda one: isinstance(one, Sliding),
        lambda one: isinstance(one, Sliding) and (one.layer or one.weights),
        is_layer,
    )
    for end in (-1, 0):
        for counts in kinds:
            yield [names[end] for source, names in groups if counts(source)]
    yield made
