"""A board as the HTML of a cell's output.

Each output holds the board's scripts, compressed, so none depends on another cell or on a kernel.
None holds plotly.js. Where scripts do not run, the still tables inside the element remain.
"""

import gzip
import json
import re
import sys
from base64 import b64encode
from collections.abc import Callable, Iterable
from functools import cache
from hashlib import sha256
from html import escape
from pathlib import Path

from ...board.assets import packed_js, style
from ...board.model import Board
from ...case.schema import Json
from .still import still

_HERE = Path(__file__).parent

# MathJax passes over these classes, so dollar signs in a name stay text.
_CLASSES = "padscope-output tex2jax_ignore mathjax_ignore"


def cell_output(
    board: Board, remarks: Iterable[str], opening: Json, answer: Callable[[Json], Json]
) -> str:
    tag, script = _script()
    data = dict(opening)
    has_more = board.overview or board.depth > 1 or any(one.total > 1 for one in board.planes)
    if has_more and "ipykernel" in sys.modules:
        from .link import kernel_link

        data |= kernel_link().offer(answer)
    words = "".join(f"<p>{escape(remark)}</p>" for remark in remarks)
    words = re.sub("`([^`<]+)`", r"<code>\1</code>", words)
    return (
        f'<div class="{_CLASSES}"><p><b>{escape(board.title)}</b></p>{words}'
        f'<{tag} data-board="{_packed(data)}">{still(board)}</{tag}>'
        f'<script type="module">{script}</script></div>'
    )


@cache
def _script() -> tuple[str, str]:
    """The element's name, and the script that defines it.

    The name follows the scripts, so that outputs of two versions can share a page.
    """
    script = packed_js(_HERE / "browser") + 'export default await load("element.js");'
    packed = _packed({"script": script, "style": style() + _read("browser/notebook.css")})
    tag = f"padscope-board-{sha256(packed.encode()).hexdigest()[:12]}"
    return tag, f'{_read("loader.js")}\ndefineOnce("{tag}", "{packed}");'


def _read(name: str) -> str:
    return (_HERE / name).read_text(encoding="utf-8")


def _packed(data: Json) -> str:
    return b64encode(gzip.compress(json.dumps(data).encode(), mtime=0)).decode()
