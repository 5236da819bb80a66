"""Name the cause of a wrong output.

FILE may also be the log that a suite's header printed, whose causes are ranked over all its cases.
The exit status is 0 if every case agrees, 1 if any differs, and 3 if none differs but one could not
be checked in full. Input that cannot be used gives 2, whatever the other cases give.
"""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..case import Case, limits
from ..case.access_case import AccessCase
from ..case.errors import CaseError
from ..case.words import printable
from ..diagnosis import Diagnosis, diagnose
from ..diagnosis.probes import Probe, most_revealing
from ..diagnosis.suite.logs import logs_among, logs_in
from ..diagnosis.suite.verdict import diagnose_log
from ..export.c_files import probe_files
from ..export.log_report import log_lines, log_markdown
from ..export.report import call_text, markdown, plain_lines
from ..readers.files import read_file
from ..readers.logs import SuiteLog, read_logs
from ..readers.python_cases import operator_case
from .case_files import add_case_arguments, cases_of, for_each, tensor_flags
from .saving import add_force_argument, save
from .terminal import DIFFERS, INCOMPLETE, progress_lines


def add_arguments(parser: ArgumentParser) -> None:
    add_case_arguments(parser, "input", "weights", "observed")
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print one JSON diagnosis a line")
    form.add_argument("--markdown", action="store_true", help="print a report for a bug tracker")
    parser.add_argument(
        "--tolerance",
        type=float,
        help="the largest difference that counts as equal (default: from the type, the printed "
        "digits and the size of the terms)",
    )
    parser.add_argument(
        "--probe",
        type=Path,
        metavar="FOLDER",
        help="write a revealing input and its right output there, as .npy files and C arrays; "
        "the case then needs no observed output",
    )
    add_force_argument(parser)


def main(arguments: Namespace) -> int:
    if arguments.force and not arguments.probe:
        raise CaseError("--force has no effect without --probe.")
    data = read_file(arguments.file, limits.TEXT_BYTES)
    flags = tensor_flags(arguments) + ["--probe"] * bool(arguments.probe)
    if flags and read_logs(data):
        raise CaseError(f"{flags[0]} is for a case file, and this is the log of a suite.")
    if not flags and (logs := logs_in(data)):
        return _tell_logs(logs, arguments)
    cases = cases_of(arguments, data)
    if len(cases) > 1 and not flags and (logs := logs_among(cases)):
        return _tell_logs(logs, arguments)
    if arguments.probe and len(cases) > 1:
        raise CaseError(f"--probe is for one case, but the file has {len(cases)}.")
    verdicts, causes = Counter[str](), Counter[str]()

    def tell(case: Case | AccessCase, heading: str) -> None:
        if diagnosis := _diagnosed(operator_case(case, "diagnosed"), arguments):
            print(_told(diagnosis, arguments, heading))
            verdicts[diagnosis.verdict] += 1
            causes.update(list(dict.fromkeys(c for e in diagnosis.explanations for c in e.causes)))

    status = for_each(cases, arguments, tell)
    if verdicts.total() > 1 and not arguments.json:
        print("\n" + " ".join(_tally(verdicts, causes)))
    return status or _status(set(verdicts))


def _status(verdicts: set[str]) -> int:
    if verdicts & {"explained", "unexplained"}:
        return DIFFERS
    return INCOMPLETE if "incomplete" in verdicts else 0


def _tell_logs(logs: list[SuiteLog], arguments: Namespace) -> int:
    progress = progress_lines()
    told = [diagnose_log(log, arguments.tolerance, progress) for log in logs]
    if arguments.json:
        print("\n".join(json.dumps(case) for log in told for case in log.to_json()))
    elif arguments.markdown:
        print("\n\n".join(map(log_markdown, told)))
    else:
        print("\n\n".join("\n".join(log_lines(log)) for log in told))
    return _status({case.verdict for log in told for case in log.cases})


def _diagnosed(case: Case, arguments: Namespace) -> Diagnosis | None:
    """None where only a probe was asked for."""
    if arguments.probe and not case.observed:
        _refuse_options_of_a_verdict(arguments)
    if arguments.tolerance is not None:
        case = case.replace(tolerance=arguments.tolerance)
    diagnosis = diagnose(case, progress_lines()) if case.observed or not arguments.probe else None
    if arguments.probe:
        _write((diagnosis and diagnosis.probe) or most_revealing(case)[0], arguments)
    return diagnosis


def _refuse_options_of_a_verdict(arguments: Namespace) -> None:
    given = {
        "--json": arguments.json,
        "--markdown": arguments.markdown,
        "--tolerance": arguments.tolerance is not None,
    }
    for flag in filter(given.get, given):
        raise CaseError(f"{flag} has no effect: with no observed output, only a probe is written.")


def _write(probe: Probe, arguments: Namespace) -> None:
    files = {arguments.probe / name: data for name, data in probe_files(probe).items()}
    save(files, arguments, make_folder=True)
    print(f"note: wrote {printable(', '.join(map(str, files)))}", file=sys.stderr)


def _told(diagnosis: Diagnosis, arguments: Namespace, heading: str) -> str:
    if arguments.json:
        return json.dumps(diagnosis.to_json())
    if arguments.markdown:
        return markdown(diagnosis)
    case = diagnosis.case
    call = f"{call_text(case)}, runtime {case.runtime}"
    lines = [heading + (f"{printable(case.name)} ({call})" if case.name else call)]
    lines += plain_lines(diagnosis)
    if diagnosis.probe and not arguments.probe:
        lines.append("Note: --probe FOLDER writes an input that shows the difference.")
    return "\n".join(lines)


def _tally(verdicts: Counter[str], causes: Counter[str]) -> Iterator[str]:
    yield (
        f"Of {verdicts.total()} cases, {verdicts['agrees']} agree, {verdicts['explained']} are "
        f"explained and {verdicts['unexplained']} unexplained."
    )
    if count := verdicts["incomplete"]:
        yield f"{count} could not be checked in full."
    if common := [cause for cause, count in causes.items() if count == verdicts["explained"]]:
        yield f"Common to all that are explained: {', '.join(common)}."
