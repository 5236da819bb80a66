"""A board in a plain page, which the test answers as any host would: with the next board."""

from dataclasses import replace

from engine.board.assets import board_js, style
from engine.board.edits import edited
from engine.board.encoding import encode
from engine.board.pictures import board_for
from engine.board.view import View
from engine.case import Case
from tests.browser.board import BoardDriver

# Every request is answered by the test itself, so no server listens here.
_ADDRESS = "http://127.0.0.1/plain/"
_PAGE = """<!doctype html>
<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">
<style>
  body { --board-paper: #fff; --board-ink: #1b252b; --board-font: sans-serif; margin: 16px; }
  %s
</style>
<main></main>
<script type="module">
  import { Board } from "./board.js";
  const answer = async (kind, asked) => board.show(...(await window.answer(kind, asked)));
  const onEdit = location.hash ? undefined : (edit) => answer("edit", edit);
  const onView = (moves) => answer("view", moves);
  const board = new Board(document.querySelector("main"), { onEdit, onView });
  window.taps = [];
  addEventListener("board-tap", ({ detail }) => taps.push(detail));
  answer("open");
</script>"""


class PlainPage(BoardDriver):
    """`case` is the case as edited so far, and `heard` all that the board has sent."""

    def __init__(self, page, case, editable=True, **view):
        self.case, self.heard = Case.parse(case), []
        self._moves, self._view = {}, view
        page.expose_function("answer", self._answer)
        page.route(f"{_ADDRESS}**", self._serve)
        page.goto(_ADDRESS + ("" if editable else "#fixed"))
        super().__init__(page)

    def _serve(self, route):
        name = route.request.url.removeprefix(_ADDRESS)
        if not name:
            route.fulfill(body=_PAGE % style(), content_type="text/html")
        else:
            route.fulfill(body=board_js(), content_type="text/javascript")

    def _answer(self, kind, asked=None):
        self.heard += [(kind, asked)] * (kind != "open")
        if kind == "edit":
            self.case = edited(self.case, asked)
        elif kind == "view":
            self._moves = {key: str(value) for key, value in asked.items()}
        view = replace(View.from_moves(self._moves), **self._view)
        return encode(board_for(self.case, view)), view.pin and [view.pin.panel, *view.pin.position]
