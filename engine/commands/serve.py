"""Start the web app."""

import os
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..case.errors import CaseError
from ..learn.lessons.library import FOLDER_SETTING

# Streamlit reads the theme and the settings from the `.streamlit` folder beside it.
_APP = Path(__file__).parents[2] / "app.py"
_EVERY_INTERFACE = ("0.0.0.0", "::")
_LAST_PORT = 2**16 - 1
STORE_SETTING = "PADSCOPE_STORE"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--port", type=int, help="default: the first free one from 8501")
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on; 0.0.0.0 lets others in (default: %(default)s)",
    )
    parser.add_argument("--lessons", type=Path, metavar="FOLDER", help="add the lessons in it")
    parser.add_argument(
        "--store",
        type=Path,
        metavar="FOLDER",
        help="keep uploads there, so that they outlast a restart "
        "(default: your cache on loopback, otherwise memory only)",
    )


def main(arguments: Namespace) -> int:
    if arguments.lessons:
        if not arguments.lessons.is_dir():
            raise CaseError(f"--lessons: {arguments.lessons} is not a folder.")
        os.environ[FOLDER_SETTING] = str(arguments.lessons.resolve())
    if arguments.store:
        if not (arguments.store.is_dir() and os.access(arguments.store, os.W_OK)):
            raise CaseError(f"--store: {arguments.store} is not a folder that can be written to.")
        os.environ[STORE_SETTING] = str(arguments.store.resolve())
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(_APP), *_settings(arguments)]
    # Where this cannot be printed, Streamlit's own greeting would end in a traceback.
    print("Starting Padscope. Press Ctrl+C to stop it.", flush=True)
    # A fresh interpreter: the pages import `engine`, which here may be `padscope.engine`.
    os.execv(sys.executable, command)


def _settings(arguments: Namespace) -> list[str]:
    settings = [f"--server.address={arguments.host}"]
    if arguments.port is not None:
        if not 0 <= arguments.port <= _LAST_PORT:
            raise CaseError(f"--port: {arguments.port} is not between 0 and {_LAST_PORT}.")
        settings.append(f"--server.port={arguments.port}")
    if arguments.host in _EVERY_INTERFACE:
        # Otherwise Streamlit asks an outside service for this machine's address, to print it.
        settings.append("--browser.serverAddress=localhost")
    return settings
