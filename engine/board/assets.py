"""The files that a browser needs to draw a board. Nothing here knows Streamlit."""

import json
import re
from base64 import b64encode
from functools import cache
from graphlib import TopologicalSorter
from importlib.resources import files
from pathlib import Path

_BROWSER = Path(__file__).parent / "browser"
# The only two forms of import and export that the board's modules use.
_IMPORT = re.compile(r'^import (\{[^}]*\}) from "\.[./\w]*/(\w+)\.js";', re.MULTILINE)
_EXPORT = re.compile(r"^export (?=(?:const|class|function|async function) (\w+))", re.MULTILINE)


@cache
def board_js() -> str:
    """A module that exports `Board` and `Chart`."""
    return f"{bundled()}\nexport const {{ Board }} = modules.board, {{ Chart }} = modules.chart;"


def bundled(*folders: Path) -> str:
    """The board's modules and those of the folders as one script. Each keeps a scope of its own.

    Thirty requests take several times as long as one, and a page on disk may not import files.
    """
    paths = [path for folder in (_BROWSER, *folders) for path in sorted(folder.glob("*.js"))]
    sources = {path.stem: path.read_text(encoding="utf-8") for path in paths}
    assert len(sources) == len(paths), "Two modules have the same name."
    needs = {name: [one for _, one in _IMPORT.findall(text)] for name, text in sources.items()}
    parts = ["const modules = {};"]
    for name in TopologicalSorter(needs).static_order():
        body = _EXPORT.sub("", _IMPORT.sub(r"const \1 = modules.\2;", sources[name]))
        exported = ", ".join(_EXPORT.findall(sources[name]))
        parts.append(f"modules.{name} = (() => {{\n{body}return {{ {exported} }};\n}})();")
    return "\n".join(parts)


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
