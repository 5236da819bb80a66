"""The diagnosis of a suite's log in words. Each bug is told once, with the cases that show it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from ..case.words import counted, printable, with_and
from ..diagnosis.suite.ranking import SharedCause
from ..diagnosis.suite.verdict import CaseVerdict, LogDiagnosis
from ..readers.logs import Lack
from .report import call_text, markdown, verbatim
from .text.printing import in_runs

_WORDS = {
    "agrees": "right",
    "explained": "wrong with a known cause",
    "unexplained": "wrong without one",
    "incomplete": "not checked in full",
    "skipped": "skipped",
}
_MOST_IN_FULL = 3


def log_lines(log: LogDiagnosis) -> Iterator[str]:
    yield _tally(log)
    for number, bug in enumerate(log.bugs, 1):
        yield ""
        yield from _bug_lines(number, bug, log)
    unsolved = _unsolved(log)
    for case in unsolved[:_MOST_IN_FULL]:
        assert case.diagnosis
        yield ""
        call = call_text(case.diagnosis.case)
        yield f"{case.verdict.capitalize()}: case {_named([case])}, {call}."
        yield f"   {case.diagnosis.summary}"
        yield from (f"   - {finding}" for finding in case.diagnosis.findings)
    if remarks := list(_remarks(log, unsolved[_MOST_IN_FULL:])):
        yield ""
        yield from remarks


def log_markdown(log: LogDiagnosis) -> str:
    """The summary, and then the full report on one case for each bug."""
    unsolved = _unsolved(log)
    examples = [log.cases[bug.example] for bug in log.bugs] + unsolved[:_MOST_IN_FULL]
    remarks = [f"- {verbatim(line)}" for line in _remarks(log, unsolved[_MOST_IN_FULL:])]
    reports = [markdown(case.diagnosis) for case in examples if case.diagnosis]
    return "\n\n".join(filter(None, [_tally(log), "\n".join(remarks), *reports]))


def _tally(log: LogDiagnosis) -> str:
    counts = Counter(case.verdict for case in log.cases)
    verdict = next(v for v in ("unexplained", "explained", "incomplete", "agrees") if counts[v])
    parts = [f"{counts[one]} {words}" for one, words in _WORDS.items() if counts[one]]
    calls = [case.diagnosis.case for case in log.cases if case.diagnosis]
    kind = "".join(f" of {one.op} in {one.input.dtype}, runtime {one.runtime}" for one in calls[:1])
    return f"{verdict.capitalize()}. {counted(len(log.cases), 'case')}{kind}: {with_and(parts)}."


def _bug_lines(number: int, bug: SharedCause, log: LogDiagnosis) -> Iterator[str]:
    example, (first, *equals) = log.cases[bug.example], bug.explanations[bug.example]
    assert example.diagnosis
    shown = [log.cases[place] for place in sorted(bug.explanations)]
    yield f"{number}. {first.title} ({', '.join(first.causes)})"
    yield f"   It explains {counted(len(shown), 'case')}: {_numbers(shown)}."
    yield f"   In case {_named([example])}, {call_text(example.diagnosis.case)}:"
    yield from (f"   {line}" for line in first.details.splitlines())
    yield f"   Fix: {first.fix}"
    if bug.despite:
        yield f"   {bug.reservation} See {_numbers(log.cases[p] for p in bug.despite)}."
    for other in equals:
        yield f"   The log fits this just as well: {other.title} ({', '.join(other.causes)})"


def _unsolved(log: LogDiagnosis) -> list[CaseVerdict]:
    """The cases whose output is neither right nor explained, the smallest first."""
    sizes = {
        place: case.diagnosis.case.input.array.size
        for place, case in enumerate(log.cases)
        if case.diagnosis and case.diagnosis.verdict in ("unexplained", "incomplete")
    }
    return [log.cases[place] for place in sorted(sizes, key=sizes.__getitem__)]


def _remarks(log: LogDiagnosis, untold: Iterable[CaseVerdict]) -> Iterator[str]:
    """Each sentence once, with all the cases that it is about."""
    about: dict[str, list[CaseVerdict]] = defaultdict(list)
    for case in sorted(untold, key=lambda one: one.logged.number):
        about[f"Also {case.verdict}; --json tells each in full."].append(case)
    for case in log.cases:
        for finding in case.findings:
            about[finding].append(case)
    for sentence, cases in about.items():
        which = _numbers(cases) if cases[0].logged.outcome is Lack.UNREACHED else _named(cases)
        yield f"{'Cases' if len(cases) > 1 else 'Case'} {which}: {sentence}"
    yield from (f"Note: {note}" for note in log.notes)


def _named(cases: Iterable[CaseVerdict]) -> str:
    logged = (case.logged for case in cases)
    return ", ".join(f'{n} "{printable(name)}"' if name else str(n) for n, name, _, _ in logged)


def _numbers(cases: Iterable[CaseVerdict]) -> str:
    return in_runs(sorted({case.logged.number for case in cases}))
