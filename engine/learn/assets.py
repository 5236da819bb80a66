"""The files that a browser needs, beside the board's own, to show a step of a lesson."""

import re
from functools import cache
from pathlib import Path

_BROWSER = Path(__file__).parent / "browser"
_OTHER_FOLDER = re.compile(r'from "\.\./[./\w]*/')


@cache
def step_modules() -> dict[str, str]:
    return modules_beside_board(_BROWSER)


def step_style() -> str:
    return (_BROWSER / "step.css").read_text(encoding="utf-8")


def modules_beside_board(folder: Path) -> dict[str, str]:
    """A folder's ES modules by name. All modules are served from one folder, the board's."""
    return {
        path.name: _OTHER_FOLDER.sub('from "./', path.read_text(encoding="utf-8"))
        for path in sorted(folder.glob("*.js"))
    }
