"""A suite's results as plain JSON, one case a line: a filled-in file, or an older log."""

import re
from collections import defaultdict
from collections.abc import Sequence

from ...case import Case, limits
from ...case.errors import CaseError
from ...case.operators import OPERATORS
from ...readers.files import decode, load_json
from ...readers.logs import Lack, Logged, SuiteLog, read_logs
from .cases import SUITE_DTYPES, kind_of, names_like

# As the first release's header printed a case. The line may have been cut off.
_PRINTED = re.compile(r'\{"format":1,"name":"([^"\r\n]{1,60})","op":[^\r\n]*')


def logs_in(data: bytes) -> list[SuiteLog]:
    """What a program printed of each suite, and none if this is no such log."""
    return read_logs(data) or _printed_as_json(data)


def logs_among(cases: Sequence[object]) -> list[SuiteLog]:
    """The cases as results of suites, and none unless every one is a suite's, with its output."""
    kinds: dict[tuple[object, ...], list[Case]] = defaultdict(list)
    for case in cases:
        if not (isinstance(case, Case) and case.observed and _could_be_of_a_suite(case)):
            return []
        kinds[kind_of(case)].append(case)
    logs = []
    for group in kinds.values():
        border, layers = names_like(group[0])
        if not {case.name for case in group} <= {*border, *layers}:
            return []
        logs.append(SuiteLog([Logged(n, case.name, case) for n, case in enumerate(group, 1)]))
    return logs


def _could_be_of_a_suite(case: Case) -> bool:
    return bool(case.name) and case.op in OPERATORS and case.input.dtype in SUITE_DTYPES


def _printed_as_json(data: bytes) -> list[SuiteLog]:
    """Such lines have no numbers, so only their names tell which cases are missing."""
    lines = data.count(b'{"format":1,"name":')
    if not lines or b'"expect"' in data or lines < data.count(b'"op"'):
        return []
    limits.CASES.check(lines, "The file")
    cases, damaged = [], set()
    for line in _PRINTED.finditer(decode(data)):
        try:
            cases.append(Case.parse(load_json(line[0][: line[0].rfind("}") + 1])))
        except CaseError:
            damaged.add(line[1])
    return [_with_what_it_lacks(log, damaged) for log in logs_among(cases)]


def _with_what_it_lacks(log: SuiteLog, damaged: set[str]) -> SuiteLog:
    seen = {one.name for one in log.cases}
    first = log.cases[0].outcome
    assert isinstance(first, Case)
    border, layers = names_like(first)
    names = border + layers if seen & set(layers) else border  # that header had no layers
    lacks = dict.fromkeys(sorted(damaged - seen), Lack.DAMAGED)
    reached = max(place for place, name in enumerate(names) if name in seen | damaged)
    # Without padscope_skip, leaving a case out is the only way to decline it. Lines that do not
    # start at the first case were picked from a log, and say nothing of how it ended.
    if names[0] in seen:
        lacks = dict.fromkeys((n for n in names[:reached] if n not in seen), Lack.LEFT_OUT) | lacks
        for place, name in enumerate(names[reached + 1 :]):
            lacks[name] = Lack.UNREACHED if place else Lack.STOPPED
    numbers = {name: number for number, name in enumerate(names, 1)}
    cases = [*log.cases, *(Logged(0, name, lack) for name, lack in lacks.items())]
    numbered = (one._replace(number=numbers.get(one.name or "", len(names))) for one in cases)
    return SuiteLog(sorted(numbered, key=lambda one: one.number))
