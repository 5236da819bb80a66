"""Name the cause of a wrong output. Exits 1 unless every case agrees."""

import json
import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from ..access_case import AccessCase
from ..case import Case
from ..diagnosis import Diagnosis, diagnose
from ..diagnosis.exports import probe_files
from ..diagnosis.probes import Probe, most_revealing
from ..diagnosis.report import call_text, markdown, plain_lines
from ..errors import CaseError
from ..progress import at_most_every
from ..words import printable
from .case_files import add_case_arguments, cases_of
from .output import UNUSABLE_INPUT, complain, write_files

_DISAGREES = 1
_PATIENCE_SECONDS = 1.0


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


def main(arguments: Namespace) -> int:
    cases = cases_of(arguments)
    if arguments.probe and len(cases) > 1:
        raise CaseError(f"--probe is for one case, but the file has {len(cases)}.")
    status, verdicts, causes = 0, Counter[str](), Counter[str]()
    for number, case in enumerate(cases, 1):
        place = f"Case {number}: " if len(cases) > 1 else ""
        try:
            diagnosis = _diagnosed(case, arguments)
        except CaseError as error:
            status = UNUSABLE_INPUT
            complain(error if error is case else CaseError(f"{place}{error}"))
            if arguments.json:
                print(json.dumps({"error": str(error)}))
            continue
        if diagnosis:
            print(_told(diagnosis, arguments, place, first=not verdicts))
            verdicts[diagnosis.verdict] += 1
            causes.update(list(dict.fromkeys(c for e in diagnosis.explanations for c in e.causes)))
            status = max(status, _DISAGREES * (diagnosis.verdict != "agrees"))
    if verdicts.total() > 1 and not arguments.json:
        print("\n" + " ".join(_tally(verdicts, causes)))
    return status


def _diagnosed(case: Case | AccessCase | CaseError, arguments: Namespace) -> Diagnosis | None:
    """None where only a probe was asked for."""
    if isinstance(case, CaseError):
        raise case
    if isinstance(case, AccessCase):
        raise CaseError("Only convolutions and pools can be diagnosed, not access_window.")
    if arguments.tolerance is not None:
        case = case.replace(tolerance=arguments.tolerance)
    progress = at_most_every(_PATIENCE_SECONDS, _tell)
    diagnosis = diagnose(case, progress) if case.observed or not arguments.probe else None
    if arguments.probe:
        _write((diagnosis and diagnosis.probe) or most_revealing(case)[0], arguments.probe)
    return diagnosis


def _write(probe: Probe, folder: Path) -> None:
    paths = write_files(folder, probe_files(probe), overwrite=True)
    print(f"note: wrote {printable(', '.join(map(str, paths)))}", file=sys.stderr)


def _told(diagnosis: Diagnosis, arguments: Namespace, place: str, first: bool) -> str:
    if arguments.json:
        return json.dumps(diagnosis.to_json())
    if arguments.markdown:
        return markdown(diagnosis)
    case = diagnosis.case
    call = f"{call_text(case)}, runtime {case.runtime}"
    lines = [place + (f"{printable(case.name)} ({call})" if case.name else call)]
    lines += plain_lines(diagnosis)
    if diagnosis.probe and not arguments.probe:
        lines.append("Note: --probe FOLDER writes an input that shows the difference.")
    return ("" if first else "\n") + "\n".join(lines)


def _tally(verdicts: Counter[str], causes: Counter[str]) -> Iterator[str]:
    yield (
        f"Of {verdicts.total()} cases, {verdicts['agrees']} agree, {verdicts['explained']} are "
        f"explained and {verdicts['unexplained']} unexplained."
    )
    if common := [cause for cause, count in causes.items() if count == verdicts["explained"]]:
        yield f"Common to all that are explained: {', '.join(common)}."


def _tell(share: float, work: str) -> None:
    print(f"{share:4.0%} {work}", file=sys.stderr)
