"""Suites, probes and logs as Python's public functions give them."""

from collections.abc import Collection

from ..case import Case
from ..case.errors import CaseError
from ..case.layouts import RANKS, layout_at
from ..case.operators import OPERATORS
from ..case.schema import Json
from ..diagnosis import diagnose
from ..diagnosis.probes import exposed_faults, most_revealing
from ..diagnosis.suite.cases import SUITE_DTYPES, exposed_by, suite
from ..diagnosis.suite.logs import logs_among, logs_in
from ..diagnosis.suite.verdict import diagnose_log
from ..readers.cases import read_cases
from ..runtimes import RUNTIMES
from .c_files import probe_header, suite_header
from .result import result_of


def suite_as_dict(
    op: str, dtype: str, runtime: str, layout: str, rank: int, adaptive: bool
) -> Json:
    op, runtime = _chosen("op", op, OPERATORS), _chosen("runtime", runtime, RUNTIMES)
    dtype = _chosen("dtype", dtype, SUITE_DTYPES)
    rank = int(_chosen("rank", rank, [str(one) for one in RANKS]))
    try:
        layout = layout_at(rank, str(layout))
    except CaseError as error:
        raise CaseError(f"layout: {error}") from None
    probes = suite(op, runtime, dtype, layout, rank, adaptive)
    cases = [
        probe.case.to_json() | {"expect": result_of(probe.case).to_json(), "observed": None}
        for probe in probes
    ]
    return {"cases": cases, "header": suite_header(probes), "exposes": sorted(exposed_by(probes))}


def _chosen(key: str, given: object, choices: Collection[str]) -> str:
    if (name := str(given).strip().lower()) not in choices:
        raise CaseError(f"{key}: should be one of {', '.join(choices)}, not {name[:40]!r}")
    return name


def probe_as_dict(case: Case) -> Json:
    probe = (case.observed and diagnose(case).probe) or most_revealing(case)[0]
    return {
        **{name: values.copy() for name, values in probe.tensors.items()},
        "case": probe.case.to_json(),
        "header": probe_header(probe),
        "exposes": sorted(fault.id for fault in exposed_faults(probe.plan)),
    }


def log_as_json(text: str | bytes) -> list[Json]:
    if not isinstance(text, str | bytes):
        raise CaseError(f"A log is text or bytes, not {type(text).__name__}.")
    data = text.encode(errors="replace") if isinstance(text, str) else text
    try:
        logs = logs_in(data) or logs_among(read_cases(data))
    except CaseError as error:
        raise CaseError(f"The log cannot be read. {error}") from None
    if not logs:
        raise CaseError("This is neither what a suite's header prints nor its filled-in cases.")
    return [case for log in logs for case in diagnose_log(log).to_json()]
