"""The files that a browser needs to draw a board. Nothing here knows Streamlit."""

import json
from base64 import b64encode
from functools import cache
from importlib.resources import files
from pathlib import Path

_BROWSER = Path(__file__).parent / "browser"


@cache
def modules() -> dict[str, str]:
    """The source of each ES module, by its file name."""
    return {path.name: path.read_text(encoding="utf-8") for path in sorted(_BROWSER.glob("*.js"))}


@cache
def plotly_js() -> str:
    """A classic script. It defines the global `Plotly`, which the modules draw with."""
    return files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")


def style() -> str:
    return "".join(path.read_text(encoding="utf-8") for path in sorted(_BROWSER.glob("*.css")))


def standalone_page() -> str:
    """A page that needs no other file. Exporting a board fills in its data."""
    imports = {f"padscope/{name}": _data_url(source) for name, source in modules().items()}
    return (
        (_BROWSER / "page.html")
        .read_text(encoding="utf-8")
        .replace("/* style */", style())
        .replace("/* import map */", json.dumps({"imports": imports}))
        .replace("/* plotly.js */", plotly_js())
    )


def _data_url(source: str) -> str:
    # A module at a data: URL lies in no folder, so it finds the others through the import map.
    mapped = source.replace('from "./', 'from "padscope/')
    return f"data:text/javascript;base64,{b64encode(mapped.encode()).decode()}"
