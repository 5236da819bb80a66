"""The board's script, served once and cached, and the page that carries it out of the app."""

import re
from functools import cache
from hashlib import sha256
from importlib.resources import files
from pathlib import Path

import streamlit as st
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

BROWSER = Path(__file__).parent / "browser"

# Each comes after the modules that it imports.
_MODULES = (
    "dom",
    "theme",
    "layout",
    "heatmaps",
    "cells",
    "lettering",
    "relation",
    "highlights",
    "legend",
    "navigator",
    "exports",
    "toolbar",
    "board",
)


def read_source(name: str) -> str:
    return (BROWSER / name).read_text(encoding="utf-8")


@cache
def script() -> str:
    """plotly.js and our modules as one classic script, which an exported page can hold inline."""
    plotly = files("plotly").joinpath("package_data/plotly.min.js").read_text(encoding="utf-8")
    modules = "\n".join(read_source(f"{name}.js") for name in _MODULES)
    joined = re.sub(r"^import [^;]*;\n|^export ", "", modules, flags=re.MULTILINE)
    return f"{plotly};\nwindow.PadscopeBoard = (() => {{\n{joined}\nreturn Board;\n}})();"


@cache
def script_url() -> str:
    return f"board/script.js?v={sha256(script().encode()).hexdigest()[:12]}"


def _serve_script(request: Request) -> Response:
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(script(), media_type="text/javascript", headers=headers)


def _serve_page(request: Request) -> Response:
    page = read_source("page.html").replace("/* style */", read_source("board.css"))
    return HTMLResponse(page.replace("/* script */", script()))


_BASE = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")

ROUTES = [
    Route(f"{_BASE}/board/script.js", _serve_script),
    Route(f"{_BASE}/board/page.html", _serve_page),
]
