"""A real JupyterLab on a loopback port, whose kernels import Padscope as `padscope`."""

import json
import os
import secrets
import subprocess
import sys
import time
from pathlib import Path

from tests.browser.board import BoardDriver
from tests.browser.serving import ROOT, free_port

# Otherwise JupyterLab asks other hosts for news and updates.
_SETTINGS = "lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings"
_NO_NEWS = {"fetchNews": "false", "checkForUpdates": False}
# JupyterLab drops a cell that is run while its kernel is still starting.
_KERNEL_IS_IDLE = """() =>
  window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === "idle"
"""
_READY = """async () => {
  const { sessionContext, revealed } = jupyterapp.shell.currentWidget;
  await Promise.all([jupyterapp.restored, revealed, sessionContext.ready]);
  await sessionContext.session.kernel.requestExecute({ code: "", silent: true }).done;
}"""


def environment(folder, installed=None):
    """Jupyter keeps all its files in `folder`. Kernels use the checkout, or an installation."""
    (folder / "path").mkdir()
    if not installed:
        (folder / "path/padscope").symlink_to(ROOT)
    python = str(Path(installed, "bin/python")) if installed else sys.executable
    kernel = {
        "argv": [python, "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        "env": {"PYTHONPATH": str(folder / "path")},
    }
    _write(folder / "data/kernels/python3/kernel.json", kernel | {"display_name": "Python 3"})
    _write(folder / "config" / _SETTINGS, _NO_NEWS)
    places = {"JUPYTER_PATH": "data", "JUPYTER_DATA_DIR": "data", "JUPYTER_CONFIG_DIR": "config"}
    places |= {"JUPYTER_RUNTIME_DIR": "runtime", "IPYTHONDIR": "ipython"}
    return os.environ | {name: str(folder / place) for name, place in places.items()}


def _write(path, data):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(data))


class Lab:
    def __init__(self, folder, installed=None):
        self.folder, self._port, self._token = folder, free_port(), secrets.token_hex()
        options = [f"--port={self._port}", "--ip=127.0.0.1", "--no-browser", "--allow-root"]
        options += ["--expose-app-in-browser", "--LabApp.extension_manager=readonly"]
        env = environment(folder, installed) | {"JUPYTER_TOKEN": self._token}
        command = [sys.executable, "-m", "jupyterlab", *options]
        self._process = subprocess.Popen(command, cwd=folder, env=env, stderr=subprocess.DEVNULL)

    def __enter__(self):
        deadline = time.monotonic() + 120
        while not list(self.folder.glob("runtime/jpserver-*.json")):
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.__exit__()
                raise RuntimeError("JupyterLab did not start.")
            time.sleep(0.1)
        return self

    def __exit__(self, *_):
        self._process.terminate()  # which also stops its kernels
        self._process.wait()

    def run(self, page, name, *sources):
        """Open a new notebook with these cells, and run them."""
        blank = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
        cells = [blank | {"id": f"cell-{n}", "source": text} for n, text in enumerate(sources)]
        kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
        notebook = {"cells": cells, "metadata": kernel, "nbformat": 4, "nbformat_minor": 5}
        _write(self.folder / name, notebook)
        self.open(page, name)
        command(page, "notebook:run-all-cells")

    def open(self, page, name):
        page.goto(f"http://127.0.0.1:{self._port}/lab/tree/{name}?reset&token={self._token}")
        page.wait_for_function(_KERNEL_IS_IDLE)
        page.evaluate(_READY)


def command(page, name, **arguments):
    page.evaluate(
        "async (call) => void await jupyterapp.commands.execute(...call)", [name, arguments]
    )


def board_in(page, number):
    return BoardDriver(page.locator(".padscope-output").nth(number))
