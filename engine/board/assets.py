"""The files that a browser needs to draw a board. Nothing here knows Streamlit."""

import json
from functools import cache
from importlib.resources import files
from pathlib import Path

from ..case.schema import Json

_BROWSER = Path(__file__).parent / "browser"


@cache
def modules(*folders: Path) -> dict[str, str]:
    """The source of each of the board's ES modules, and of those in the folders, by file name."""
    paths = [path for folder in (_BROWSER, *folders) for path in sorted(folder.glob("*.js"))]
    sources = {path.name: path.read_text(encoding="utf-8") for path in paths}
    assert len(sources) == len(paths), "Two modules have the same name."
    return sources


def script_safe(source: str) -> str:
    """Escapes JSON, so that no text in it can end the `<script>` element that holds it."""
    return source.replace("<", "\\u003c")


def packed_js(*folders: Path) -> str:
    """A script that carries those modules, and defines `load(name)` to import one."""
    importer = Path(__file__).with_name("importer.js").read_text(encoding="utf-8")
    return f"{importer}\nconst load = importerOf({script_safe(json.dumps(modules(*folders)))});\n"


@cache
def board_js() -> str:
    """A module that exports `Board`."""
    return packed_js() + 'export const { Board } = await load("board.js");'


@cache
def plotly_js() -> str:
    """A classic script. It defines the global `Plotly`, which the modules draw with."""
    return files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")


def style() -> str:
    return "".join(path.read_text(encoding="utf-8") for path in sorted(_BROWSER.glob("*.css")))


def standalone_page(exported: Json | None = None) -> str:
    """A page that needs no other file. Without `exported`, the browser fills in its own board."""
    page = (_BROWSER / "page.html").read_text(encoding="utf-8")
    page = page.replace("/* style */", style()).replace("/* script */", board_js())
    slot = 'id="exported">'
    return page.replace(slot, slot + script_safe(json.dumps(exported)), 1) if exported else page
