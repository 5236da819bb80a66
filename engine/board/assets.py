"""The files that a browser needs to draw a board. Nothing here knows Streamlit."""

import json
from base64 import b64encode
from functools import cache
from importlib.resources import files
from pathlib import Path

_BROWSER = Path(__file__).parent / "browser"


@cache
def modules(*folders: Path) -> dict[str, str]:
    """The source of each of the board's ES modules, and of those in the folders, by file name."""
    paths = [path for folder in (_BROWSER, *folders) for path in sorted(folder.glob("*.js"))]
    sources = {path.name: path.read_text(encoding="utf-8") for path in paths}
    assert len(sources) == len(paths), "Two modules have the same name."
    return sources


def importer_js() -> str:
    return Path(__file__).with_name("importer.js").read_text(encoding="utf-8")


def packed_js(*folders: Path) -> str:
    """A script that carries those modules, and defines `load(name)` to import one."""
    return f"{importer_js()}\nconst load = importerOf({json.dumps(modules(*folders))});\n"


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


def standalone_page() -> str:
    """A page that needs no other file. Exporting a board fills in its data."""
    script = b64encode(board_js().encode()).decode()
    imports = {"padscope/board.js": f"data:text/javascript;base64,{script}"}
    return (
        (_BROWSER / "page.html")
        .read_text(encoding="utf-8")
        .replace("/* style */", style())
        .replace("/* import map */", json.dumps({"imports": imports}))
        .replace("/* plotly.js */", plotly_js())
    )
