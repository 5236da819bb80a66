"""From a move of the pointer to the frame that carries its highlight, in Chromium."""

from statistics import median, quantiles

from playwright.sync_api import Page, sync_playwright

from benchmarks.timing import print_table
from tests.browser.board import BoardDriver
from tests.browser.serving import Server, address, launch_chromium, settle

_MOVES = 120
_FRAME_MS = 1000 / 60
# A page, a rank, and the side of a large input. The small one has a side of 8.
_BOARDS = (
    ("convolution", 2, 224),
    ("indirection", 2, 224),
    ("zero-pointer", 2, 224),
    ("convolution", 1, 16000),
    ("convolution", 3, 48),
)

# The first task after the next frame runs once that frame has been painted.
_TIME_EACH_MOVE = """() => {
  window.latencies = [];
  document.querySelector(".board-stage").addEventListener("pointermove", ({ timeStamp }) =>
    requestAnimationFrame(() => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => latencies.push(performance.now() - timeStamp);
      port2.postMessage(null);
    }));
}"""


def _case(size: int, rank: int) -> dict[str, object]:
    return {
        "op": "conv",
        "runtime": "xnnpack" if rank == 2 else "pytorch",
        "input": {"shape": [1, *[size] * rank, 8], "seed": 1},
        "weights": {"shape": [8, *[3] * rank, 8], "seed": 2},
        "padding": 1,
    }


def _latencies(page: Page, url: str) -> list[float]:
    page.goto(url)
    board = BoardDriver(page)
    settle(page)
    box, cells = board.stage.bounding_box(), list(board.cells("output").values())
    page.evaluate(_TIME_EACH_MOVE)
    for move in range(_MOVES):
        cell = cells[move % len(cells)]
        page.mouse.move(box["x"] + cell["x"], box["y"] + cell["y"])
        page.wait_for_timeout(37)  # out of step with the frames
    return page.evaluate("latencies")


def main() -> None:
    rows = []
    with Server() as server, sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(viewport={"width": 1440, "height": 900})
        for path, rank, side in _BOARDS:
            small, large = (
                _latencies(page, address(server.url, path, _case(n, rank))) for n in (8, side)
            )
            slowest_tenth = quantiles(small + large, n=10)[-1]
            figures = median(small), median(large), median(large) / median(small)
            rows.append(
                [
                    f"/{path}, {rank}-D",
                    *(f"{one:.2f}" for one in (*figures, slowest_tenth / _FRAME_MS)),
                ]
            )
    print_table(["Page", "Small, ms", "Large, ms", "Ratio", "90th percentile, frames"], rows)
