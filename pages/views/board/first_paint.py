"""On a first visit, the rest of the page waits until the browser has painted the board.

Streamlit renders all that has arrived before a component may draw, and a cold browser takes several
times as long over the sidebar and the details as over the board.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from secrets import token_urlsafe
from threading import Event

from starlette.requests import Request
from starlette.responses import Response

_PATIENCE_SECONDS = 10
_AWAITED: dict[str, Event] = {}


@contextmanager
def awaited_paint() -> Iterator[str]:
    """Gives the address that the browser calls after painting, and then waits for that call."""
    token = token_urlsafe()
    _AWAITED[token] = Event()
    try:
        yield f"board/painted/{token}"
        _AWAITED[token].wait(_PATIENCE_SECONDS)
    finally:
        del _AWAITED[token]


async def note_paint(request: Request) -> Response:
    if painted := _AWAITED.get(request.path_params["token"]):
        painted.set()
    return Response(status_code=204)
