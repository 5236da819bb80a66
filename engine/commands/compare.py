"""Run each case on every runtime, and say which rule parts those that differ.

Each runtime is held against the case's own. The last lines say what was not checked.
"""

import json
from argparse import ArgumentParser, Namespace

from ..case import Case
from ..case.access_case import AccessCase
from ..comparison.survey import survey
from ..export.text.compare import survey_lines
from ..export.text.printing import COMMAND_LINE
from ..readers.python_cases import operator_case
from .case_files import add_case_arguments, cases_of, for_each


def add_arguments(parser: ArgumentParser) -> None:
    add_case_arguments(parser, "input", "weights")
    parser.add_argument("--json", action="store_true", help="print one JSON comparison a line")
    parser.add_argument(
        "--every-output",
        action="store_true",
        help="compare all of a large layer, not only its corners, its edges and a sample",
    )


def main(arguments: Namespace) -> int:
    def tell(case: Case | AccessCase, heading: str) -> None:
        found = survey(operator_case(case, "compared"), arguments.every_output)
        if arguments.json:
            print(json.dumps(found.to_json()))
        else:
            print(heading + "\n".join(survey_lines(found, COMMAND_LINE)))

    return for_each(cases_of(arguments), arguments, tell)
