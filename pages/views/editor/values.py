"""Where a case's tensors get their values: a fill, a paste, a file, a header or edited cells."""

from functools import partial
from typing import cast

import streamlit as st

from engine.case.schema import Json
from engine.case.tensor import Tensor, is_quantized
from engine.readers.tensors import Choices, Reading, read_input, read_weights
from engine.readers.tensors.channels import read_bias
from engine.readers.tensors.header import read_header
from pages.views.document import Action, current, dispatch
from pages.views.document.operator_draft import OperatorDraft
from pages.views.shell import bound, button

from .cells import cell_editor
from .folds import fold
from .slot import CASE
from .tensor_input import tensor_input
from .unread import Take, unread

_FILLS: dict[str, Json] = {
    "Shuffled": {"seed": 1},
    "Ramp": {"fill": "ramp"},
    "Ones": {"fill": "ones"},
    "Impulse": {"fill": "impulse"},
}
_LISTED = 8  # values of a bias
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
    if name in CASE.draft and (box := fold(label, icon)):
        with box, st.container(gap="xsmall"):
            _fill_control(name)
            read, take = partial(_read, name), partial(_edits, name)
            in_view = ["layout"] * (name == "weights")
            tensor_input(f"Paste the {name}", name, read, take, _FILE_HINTS[name], in_view=in_view)
            if st.toggle("Edit cells", key=f"edit_{name}"):
                cell_editor(name)


def weight_sections() -> None:
    if "weights" not in CASE.draft:
        return
    values_section("weights", "Weights", "apps")
    if box := fold("Bias", "add"):
        with box, st.container(gap="xsmall"):
            _bias_controls()


def header_section() -> None:
    if "weights" in CASE.draft and (box := fold("From a C header", "code")):
        with box, st.container(gap="xsmall"):
            _header_controls()


def _bias_controls() -> None:
    def read(data: bytes | str, file_name: str, choices: Choices) -> Reading:
        filters, dtype = CASE.draft["weights"]["shape"][0], CASE.draft["input"]["dtype"]
        return read_bias(data, file_name, filters, dtype, choices)

    def edits(reading: Reading | None) -> list[Action]:
        return [CASE.edit(bias=reading.tensor)] if reading else []

    kind = "stored int32 value" if is_quantized(CASE.draft["input"]["dtype"]) else "number"
    hint = f"One {kind} for each filter"
    tensor_input("Paste the bias", "bias", read, edits, "Or its file", placeholder=hint)
    if "bias" in CASE.draft:
        values = Tensor.parse(CASE.draft["bias"]).array
        listed = ", ".join(map(str, values[:_LISTED])) + ", …" * (len(values) > _LISTED)
        st.caption(f"The bias is {listed}.")
        button("Remove the bias", lambda: dispatch(Take("bias", None), CASE.edit(bias=None)))


def _header_controls() -> None:
    tensor_input(
        "Paste the header",
        "header",
        lambda data, file_name, choices: read_header(data, file_name, CASE.draft, choices),
        lambda reading: [CASE.edit(**reading.tensor)] if reading else [],
        "Or the .h or .c file",
        placeholder="Its weights, bias, scales, zero points and input are found by their names.",
    )


def _fill_control(name: str) -> None:
    tensor, own = CASE.draft[name], cast(OperatorDraft, CASE.shown.draft).entered(name)
    fills = _FILLS | ({_OWN: own} if own else {})

    def write(title: str) -> None:
        """Choosing a fill gives up a paste that could not be read."""
        dropped = [Take(name, None)] * (name in unread(current()))
        dispatch(*dropped, CASE.edit(**{name: fills[title]}))

    if "values" in tensor:
        present = _OWN
    else:
        present = "Shuffled" if "seed" in tensor else tensor.get("fill", "ramp").capitalize()
    bound(
        partial(st.pills, options=list(fills), required=True, size="small", help=_FILL_HELP),
        "Fill",
        f"{name} fill",
        present,
        write,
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
