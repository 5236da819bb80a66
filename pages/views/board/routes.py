"""Serves the board's scripts, and what carries a board out of the app: a page, and a GIF."""

import gzip
import json
from functools import cache
from hashlib import sha256

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response

from engine.board.animation import gif_of
from engine.board.assets import plotly_js, standalone_page
from engine.case.schema import Json
from engine.learn.assets import board_and_step_js
from pages.views.shell.routing import route

from .first_paint import note_paint

_MOST_FRAME_BYTES = 2**26


@cache
def script_addresses() -> Json:
    """An address changes with its content, so a browser may keep each script for good."""
    return {
        "plotly": f"board/{_version(plotly_js())}/plotly.js",
        "board": f"board/{_version(board_and_step_js())}/board.js",
        "page": "board/page.html",
        "animation": "board/animation.gif",
    }


def _version(source: str) -> str:
    return sha256(source.encode()).hexdigest()[:12]


def _serve_script(request: Request) -> Response:
    source = {"plotly.js": plotly_js(), "board.js": board_and_step_js()}.get(
        request.path_params["name"]
    )
    if source is None:
        return Response(status_code=404)
    headers = {"Cache-Control": "public, max-age=31536000, immutable", "Vary": "Accept-Encoding"}
    if "gzip" not in request.headers.get("Accept-Encoding", ""):
        return Response(source, media_type="text/javascript", headers=headers)
    headers["Content-Encoding"] = "gzip"
    return Response(_compressed(source), media_type="text/javascript", headers=headers)


@cache  # Otherwise plotly.js is compressed anew for each visitor, while every page waits.
def _compressed(source: str) -> bytes:
    return gzip.compress(source.encode(), compresslevel=6)


def _serve_page(request: Request) -> Response:
    return HTMLResponse(standalone_page())


async def _animate(request: Request) -> Response:
    """Answers a JSON list of frames with a GIF. Nothing is kept, so nothing can come twice."""
    # A page of another site cannot send this type unasked.
    if request.headers.get("Content-Type") != "application/json":
        return PlainTextResponse("The frames must be JSON.", 415)
    body = bytearray()
    async for part in request.stream():
        body += part
        if len(body) > _MOST_FRAME_BYTES:
            return PlainTextResponse("The sweep is too large for an animation.", 413)
    try:
        frames = json.loads(body)
        if not isinstance(frames, list):
            raise ValueError("The frames must be a list.")
        return Response(await run_in_threadpool(gif_of, frames), media_type="image/gif")
    except (ValueError, RecursionError) as error:
        return PlainTextResponse(str(error), 400)


ROUTES = [
    route("board/painted/{token}", note_paint, "POST"),
    route("board/{version}/{name}", _serve_script),
    route("board/page.html", _serve_page),
    route("board/animation.gif", _animate, "POST"),
]
