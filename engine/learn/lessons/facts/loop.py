"""Facts about a slip that `as_if` has planted in the kernel's loop."""

from ....case.errors import CaseError
from ....diagnosis.loop.listing import ListedLine
from ..example import Example
from .fact import LineNumber, Secret, facts


def changed_line(example: Example) -> LineNumber:
    changed = [number for number, line in enumerate(example.loop, 1) if line.should_be]
    if len(changed) != 1:
        raise CaseError(
            f"this needs an as_if that changes one line of the loop, not {len(changed)}"
        )
    return LineNumber(changed[0])


def _slip(example: Example) -> ListedLine:
    return example.loop[changed_line(example) - 1]


FACTS = facts(
    Secret.NOTHING,
    changed_line=changed_line,
    wrong_code=lambda example: _slip(example).text,
    right_code=lambda example: str(_slip(example).should_be),
)
