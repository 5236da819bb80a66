"""Where the input and the weights get their values: a fill, a paste, a file or edited cells."""

from functools import partial
from typing import cast

import streamlit as st

from engine.case.schema import Json
from engine.readers.tensors import Choices, Reading, read_input, read_weights
from pages.views.document import Action
from pages.views.document.operator_draft import OperatorDraft
from pages.views.shell import bound, section

from .cells import cell_editor
from .slot import CASE
from .tensor_input import tensor_input

_FILLS: dict[str, Json] = {
    "Shuffled": {"seed": 1},
    "Ramp": {"fill": "ramp"},
    "Ones": {"fill": "ones"},
    "Impulse": {"fill": "impulse"},
}
_OWN = "Yours"
_FILL_HELP = (
    "Shuffled has both signs and no 0, so it reveals the most. Ramp counts 1, 2, 3 in memory "
    "order. Impulse is 0 everywhere but in the first element."
)
_FILE_HINTS = {
    "input": "Or a PNG, JPEG, .npy, CSV or raw file",
    "weights": "Or a .npy, safetensors, CSV or raw file",
}


def values_section(name: str, label: str, icon: str) -> None:
    if name in CASE.draft and (box := section(label, icon)):
        with box, st.container(gap="xsmall"):
            _fill_control(name)
            read, take = partial(_read, name), partial(_edits, name)
            tensor_input(f"Paste the {name}", name, read, take, _FILE_HINTS[name])
            if st.toggle("Edit cells", key=f"edit_{name}"):
                cell_editor(name)


def _fill_control(name: str) -> None:
    tensor, own = CASE.draft[name], cast(OperatorDraft, CASE.shown.draft).entered(name)
    fills = _FILLS | ({_OWN: own} if own else {})
    if "values" in tensor:
        present = _OWN
    else:
        present = "Shuffled" if "seed" in tensor else tensor.get("fill", "ramp").capitalize()
    bound(
        partial(st.pills, options=list(fills), required=True, size="small", help=_FILL_HELP),
        "Fill",
        f"{name} fill",
        present,
        lambda title: CASE.update(**{name: fills[title]}),
    )


def _read(name: str, data: bytes | str, file_name: str, choices: Choices) -> Reading:
    read = read_input if name == "input" else read_weights
    return read(data, file_name, CASE.draft[name], CASE.draft["layout"], choices)


def _edits(name: str, reading: Reading | None) -> list[Action]:
    """What cannot be read leaves the case as it is."""
    if reading is None:
        return []
    layout = {"layout": reading.layout} if name == "input" else {}
    return [CASE.edit(**{name: reading.tensor}, **layout)]
