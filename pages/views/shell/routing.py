"""The app's own addresses, beside Streamlit's."""

from collections.abc import Callable
from typing import Any

import streamlit as st
from starlette.routing import Route


def route(path: str, endpoint: Callable[..., Any], method: str = "GET") -> Route:
    """It lies under the server's base path, as the pages do."""
    base = st.get_option("server.baseUrlPath").strip("/")
    return Route(f"/{base}/{path}" if base else f"/{path}", endpoint, methods=[method])
