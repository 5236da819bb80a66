"""Using a board as a person does: by pointer and keyboard, reading only what is drawn."""

import re

from playwright.sync_api import expect

# Cells are found from the drawn panel's box, and count as lit where a highlight covers them.
_CELLS = """(root, key) => {
  const panel = root.querySelector(`[data-panel="${key}"]`);
  const axes = JSON.parse(panel.dataset.axes);
  const positions = axes.reduce(
    (heads, shown) => heads.flatMap((head) => shown.map((at) => [...head, at])), [[]]);
  const slices = [...panel.querySelectorAll(":scope > rect")].map((slice) => slice.getBBox());
  const [width, perSlice] = [axes.at(-1).length, positions.length / slices.length];
  const side = slices[0].width / width;
  const covers = (marks, x, y) => [...marks].filter((mark) => mark.isPointInFill({ x, y }));
  const lit = root.querySelectorAll(`[data-lit="${key}"] > path:first-child`);
  return positions.map((at, cell) => {
    const [box, row] = [slices[Math.floor(cell / perSlice)], Math.floor((cell % perSlice) / width)];
    const [x, y] = [box.x + ((cell % width) + 0.5) * side, box.y + (row + 0.5) * side];
    return {
      at, x, y,
      text: panel.querySelector(`[data-cell="${cell}"]`)?.textContent ?? "",
      roles: covers(lit, x, y).map((mark) => mark.parentNode.dataset.role),
      kind: covers(panel.querySelectorAll("[data-kind]"), x, y)[0]?.dataset.kind ?? "PIXEL",
    };
  });
}"""


class BoardDriver:
    """A position is in a panel's own coordinates, so padding starts below 0."""

    def __init__(self, page):
        self.page = page
        self.root = page.locator(".board[data-draws]")
        self.root.wait_for()
        self.stage = self.root.locator(".board-stage")
        self.status = self.root.locator(".board-line")

    def cells(self, panel):
        return {tuple(cell["at"]): cell for cell in self.root.evaluate(_CELLS, panel)}

    def hover(self, panel, *position):
        self.stage.hover(position=self._position(panel, position))

    def click(self, panel, *position):
        self.stage.click(position=self._position(panel, position))

    def lit(self, panel, role="read"):
        return {at for at, cell in self.cells(panel).items() if role in cell["roles"]}

    def fan(self, source, target, role="read"):
        """The coordinates at the two ends of each lit line between two strips."""
        lines = self.root.locator(f'[data-fan="{target}"] > [data-role="{role}"]')
        ends = re.findall(r"M([\d.]+) [^M]* ([\d.]+) [\d.]+(?=M|$)", lines.get_attribute("d"))
        taps, outputs = (
            {round(cell["x"], 1): at for (at,), cell in self.cells(panel).items()}
            for panel in (source, target)
        )
        return {(taps[float(start)], outputs[float(end)]) for start, end in ends}

    def of_kind(self, panel, kind):
        return {at for at, cell in self.cells(panel).items() if cell["kind"] == kind}

    def text(self, panel, *position):
        return self.cells(panel)[position]["text"]

    def expect_pin(self, panel, *position):
        expect(self.root).to_have_attribute("data-pin", ",".join(map(str, [panel, *position])))

    def expect_line(self, words):
        expect(self.status).to_contain_text(re.compile(re.escape(words)))

    def expect_whole_in_view(self):
        """The line sticks to the screen's end, so it must also be clear of the panels."""
        expect(self.status).to_be_in_viewport(ratio=1)
        stage = self.stage.bounding_box()
        assert stage["y"] + stage["height"] <= self.status.bounding_box()["y"]

    def export(self, name):
        """The path of the downloaded file."""
        with self.page.expect_download() as download:
            self.root.get_by_role("button", name=f"Export as {name}").click()
        return download.value.path()

    @property
    def line(self):
        return self.status.inner_text()

    @property
    def draws(self):
        return int(self.root.get_attribute("data-draws"))

    def _position(self, panel, position):
        cell = self.cells(panel)[position]
        return {"x": cell["x"], "y": cell["y"]}
