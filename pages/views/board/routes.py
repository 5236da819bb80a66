"""Serves the board's scripts, and the page that carries a board out of the app."""

from functools import cache
from hashlib import sha256

import streamlit as st
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Route

from engine.case.schema import Json

from .scripts import modules, plotly_js, standalone_page


@cache
def script_addresses() -> Json:
    """An address changes with its content, so a browser may keep each script for good."""
    return {
        "plotly": f"board/{_version(plotly_js())}/plotly.js",
        "folder": f"board/{_version(''.join(modules().values()))}/",
        "modules": list(modules()),
        "page": "board/page.html",
    }


def _version(source: str) -> str:
    return sha256(source.encode()).hexdigest()[:12]


def _serve_script(request: Request) -> Response:
    name = request.path_params["name"]
    source = plotly_js() if name == "plotly.js" else modules().get(name)
    if source is None:
        return Response(status_code=404)
    headers = {"Cache-Control": "public, max-age=31536000, immutable"}
    return Response(source, media_type="text/javascript", headers=headers)


def _serve_page(request: Request) -> Response:
    return HTMLResponse(standalone_page())


_BASE = f"/{st.get_option('server.baseUrlPath').strip('/')}".rstrip("/")

ROUTES = [
    Route(_BASE + "/board/{version}/{name}", _serve_script),
    Route(_BASE + "/board/page.html", _serve_page),
]
