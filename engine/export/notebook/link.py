"""The line from a notebook's boards to its kernel, for scrolling and changing channel.

It is one widget that is never displayed. A displayed one would leave an error in place of each
board when the notebook is opened without its kernel.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from uuid import uuid4

from anywidget import AnyWidget
from traitlets import Unicode

from ...case.errors import CaseError
from ...case.schema import Json

# Each holds its tensors, so a loop that displays boards must not keep them all.
_MOST_BOARDS = 100


class KernelLink(AnyWidget):  # type: ignore[misc]
    _esm = Path(__file__).with_name("link.js").read_text(encoding="utf-8")
    # Several notebooks share a page. The events of each one's boards bear this name.
    channel = Unicode().tag(sync=True)

    def __init__(self) -> None:
        super().__init__(channel=f"padscope-{uuid4().hex}")
        self._answers: dict[str, Callable[[Json], Json]] = {}
        self.on_msg(self._hear)

    def offer(self, answer: Callable[[Json], Json]) -> Json:
        """The address at which an output reaches `answer`."""
        if len(self._answers) >= _MOST_BOARDS:
            del self._answers[next(iter(self._answers))]
        self._answers[board := uuid4().hex] = answer
        return {"channel": self.channel, "board": board}

    def _hear(self, _widget: object, question: Json, _buffers: object) -> None:
        """A question without moves only asks whether the board is still known."""
        answer = self._answers.get(question["board"])
        reply = {"asker": question["asker"], "live": answer is not None}
        try:
            reply |= answer(question["moves"]) if answer and "moves" in question else {}
        except CaseError as error:
            reply["error"] = str(error)
        self.send(reply)


@cache
def kernel_link() -> KernelLink:
    return KernelLink()
