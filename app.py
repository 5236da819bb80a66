"""Padscope's web app. `./run` or `padscope serve` starts it."""

import streamlit as st

from pages.views.board.routes import ROUTES
from pages.views.shell.navigation import show_requested_page
from pages.views.shell.saving import SAVING_ROUTE


def main() -> None:
    # Inside a callable, a server's first visit cannot fall into Streamlit's legacy `pages/` mode.
    show_requested_page()


app = st.App(main, routes=[*ROUTES, SAVING_ROUTE])
