"""`show` in a real JupyterLab, and the page that it saves."""

import json
import subprocess
import sys
from importlib.util import find_spec

import pytest
from playwright.sync_api import expect

import engine
from tests.browser.board import BoardDriver
from tests.browser.jupyter import Lab, board_in, command, environment
from tests.browser.serving import ROOT

needs_jupyter = pytest.mark.skipif(
    not find_spec("jupyterlab"), reason=".ci/run installs JupyterLab"
)

NAME = '</script><img src=x onerror="window.ran=1"> $x^2$'
SMALL = {"op": "avg_pool", "input": {"shape": [1, 4, 4, 1]}, "kernel": 3, "padding": 1}
CELLS = [
    f"from padscope import engine\nengine.show({SMALL | {'name': NAME}!r})",
    "import numpy as np\n"
    "pixels = np.arange(60 * 60 * 2, dtype=np.float32).reshape(1, 60, 60, 2)\n"
    "engine.show({'op': 'max_pool', 'input': pixels, 'kernel': 2, 'stride': 2})",
]


def use_the_small_board(board):
    board.hover("output", 0, 0)
    assert board.lit("input") >= {(0, 0), (0, 1), (1, 0), (1, 1)}
    board.click("output", 1, 1)
    board.stage.press("ArrowRight")
    board.expect_pin("output", 1, 2)
    board.root.get_by_role("button", name="Play").click()
    expect(board.root).not_to_have_attribute("data-pin", "output,1,2")
    board.root.get_by_role("button", name="Pause").click()
    expect(board.root.locator(".heatmaplayer image")).to_have_count(4)


@needs_jupyter
def test_a_notebook_with_its_kernel_and_then_without(tmp_path, new_page):
    page = new_page()
    with Lab(tmp_path) as lab:
        lab.run(page, "boards.ipynb", *CELLS)
        use_the_small_board(board_in(page, 0))
        expect(page.locator(".padscope-output b").first).to_have_text(NAME)
        assert page.evaluate("window.ran") is None

        large = board_in(page, 1)
        large.root.get_by_role("button", name="Go to the bottom right corner").click()
        large.expect_line("7198")
        large.root.locator("[name=channel]").fill("1")
        large.root.locator("[name=channel]").press("Enter")
        large.expect_line("7199")

        command(page, "docmanager:save")
        assert (tmp_path / "boards.ipynb").stat().st_size < 250_000
        page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
        large.root.get_by_role("button", name="Go to the centre").click()
        expect(page.get_by_text("need the kernel that ran this cell").last).to_be_visible()

        lab.open(page, "boards.ipynb")
        use_the_small_board(board_in(page, 0))
        assert board_in(page, 1).text("output", 0, 0) == "122"
        expect(page.get_by_text("need the kernel that ran this cell").last).to_be_visible()

        # JupyterLab runs no script of a notebook that it has not signed.
        foreign = (tmp_path / "boards.ipynb").read_text().replace("import numpy", "import  numpy")
        (tmp_path / "foreign.ipynb").write_text(foreign)
        lab.open(page, "foreign.ipynb")
        expect(page.get_by_role("table", name="Output").first).to_contain_text("3.5")


@needs_jupyter
@pytest.mark.skipif(not find_spec("torch"), reason=".ci/run installs PyTorch")
def test_the_example_goes_from_a_wrong_port_to_its_cause(tmp_path):
    options = ["--to", "notebook", "--execute", "--stdout"]
    call = [sys.executable, "-m", "nbconvert", *options, ROOT / "examples/wrong_port.ipynb"]
    cells = json.loads(subprocess.check_output(call, env=environment(tmp_path)))["cells"]
    outputs = [cell["outputs"][-1]["data"] for cell in cells if cell["cell_type"] == "code"]
    equal, cause, comparison, mended = ("".join(one["text/plain"]) for one in outputs)
    assert equal == "False"
    assert "padding" in cause.splitlines()[0].lower() and "text/html" in outputs[1]
    assert "F.pad(x, (0, 1, 0, 1))" in comparison
    assert mended.startswith("Agrees.")


def test_a_saved_board_works_alone_and_in_a_sandboxed_iframe(tmp_path, new_page):
    engine.show(SMALL | {"name": NAME}, pin=(3, 2)).save(tmp_path / "board.html")
    frame = '<iframe src="board.html" sandbox="allow-scripts" width="900" height="700"></iframe>'
    (tmp_path / "post.html").write_text(frame)
    page = new_page()
    for name, holder in (("board.html", page), ("post.html", page.frame_locator("iframe"))):
        page.goto((tmp_path / name).as_uri())
        board = BoardDriver(holder)
        board.expect_pin("output", 3, 2)
        expect(holder.locator("h1")).to_have_text(NAME)
        use_the_small_board(board)
