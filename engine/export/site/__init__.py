"""The lessons and the gallery as plain files, for any static host or to open from disk."""

from collections.abc import Mapping
from pathlib import Path

from ...board.assets import packed_js, style
from ...learn.assets import STEP_MODULES, step_style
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
        # A page opened from disk may load only a classic script.
        "assets/site.js": packed_js(STEP_MODULES, _HERE) + 'load("site.js");\n',
    }
