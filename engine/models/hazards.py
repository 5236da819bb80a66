"""The hazards that a scan can report, and how serious one is."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, get_args

from ..case.schema import Json

Severity = Literal["error", "warning", "info"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # most serious first


TITLES = {
    "cannot_run": "The model cannot run",
    "refused": "Its own runtime refuses it",
    "runtimes_differ": "Runtimes differ",
    "target_differs": "The target computes otherwise",
    "target_refuses": "The target refuses it",
    "empty_windows": "Windows wholly in padding",
    "pad_before_max": "Zero pad before a max pool",
    "pad_not_zero_point": "Pad is not the zero point",
    "asymmetric_same": "Asymmetric SAME",
    "ceil_overhang": "Ceil-mode overhang",
    "unread_pixels": "Pixels never read",
    "unread_padding": "Padding never read",
    "skipped_pixels": "Pixels stepped over",
    "zero_point_padding": "Padding holds the zero point",
    "target_rounds": "The target rounds otherwise",
    "not_compared": "Runtimes not compared",
    "unknown_size": "Size depends on the data",
    "unknown_pad_value": "Pad value not known",
}
_UNCHECKED = ("not_compared", "unknown_size", "unknown_pad_value")


class Hazard(NamedTuple):
    severity: Severity
    id: str
    reason: str
    rewrite: tuple[str, ...] = ()  # the steps that make a target give the same result

    @property
    def unchecked(self) -> bool:
        """It says that something could not be checked, not that something is wrong."""
        return self.id in _UNCHECKED

    def to_json(self) -> Json:
        return {key: value for key, value in self._asdict().items() if value}

    @property
    def title(self) -> str:
        return TITLES[self.id]


def in_order(hazards: Iterable[Hazard]) -> list[Hazard]:
    """The most serious first, and each only once."""
    order = list(TITLES)
    distinct = dict.fromkeys(hazards)
    return sorted(distinct, key=lambda one: (SEVERITIES.index(one.severity), order.index(one.id)))
