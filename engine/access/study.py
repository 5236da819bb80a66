"""All that can be said of an access window, and why the rest cannot."""

from dataclasses import dataclass

from ..case.access_case import AccessCase
from ..case.errors import CaseError, Undefined
from .access_window import Configuration, worked_out
from .box_filter import Filtered, box_filter
from .stages import Stage, stages_of


@dataclass(frozen=True)
class Study:
    case: AccessCase
    configured: Configuration | None
    stages: tuple[Stage, ...]
    filtered: tuple[Filtered, ...]  # one for each stage, or none
    problems: tuple[CaseError | Undefined, ...]

    @classmethod
    def of(cls, case: AccessCase) -> "Study":
        """Each part may fail alone: a window that cannot be configured still has iterations."""
        problems: list[CaseError | Undefined] = []
        configured = None
        stages: tuple[Stage, ...] = ()
        filtered: tuple[Filtered, ...] = ()
        try:
            configured = worked_out(case)
            configured.check_regions()  # the window and the padding hold even if this fails
        except Undefined as error:
            problems.append(error)
        try:
            stages = stages_of(case, configured)
            filtered = tuple(box_filter(case, stage) for stage in stages)
        except (CaseError, Undefined) as error:
            if str(error) not in map(str, problems):
                problems.append(error)
        return cls(case, configured, stages, filtered, tuple(problems))
