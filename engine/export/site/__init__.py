"""The lessons and the gallery as plain files, for any static host or to open from disk."""

import json
from collections.abc import Mapping
from pathlib import Path

from ...board.assets import import_map, modules, plotly_js, style
from ...learn.assets import modules_beside_board, step_modules, step_style
from ...learn.lessons.lesson import Lesson
from .gallery import gallery_pages
from .lessons import lesson_pages

_HERE = Path(__file__).parent


def site_files(own: Mapping[str, Lesson]) -> dict[str, str]:
    """The text of each file, by its path in the site. `own` holds a teacher's lessons."""
    site_style = (_HERE / "site.css").read_text(encoding="utf-8")
    return {
        **lesson_pages(own),
        **gallery_pages(),
        "assets/site.css": style() + step_style() + site_style,
        "assets/modules.js": _modules_script(),
        "assets/plotly.js": plotly_js(),
    }


def _modules_script() -> str:
    """A page opened from disk may not import files, so one classic script brings every module."""
    sources = modules() | step_modules() | modules_beside_board(_HERE)
    element = json.dumps({"type": "importmap", "textContent": import_map(sources)})
    return (
        f'document.head.append(Object.assign(document.createElement("script"), {element}));\n'
        'import("padscope/site.js");\n'
    )
