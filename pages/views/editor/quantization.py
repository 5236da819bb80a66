"""Scales and zero points. They are text, since a number field runs a pasted list together."""

from functools import partial

import streamlit as st

from engine.case.errors import CaseError
from engine.case.schema import Json
from engine.case.tensor import is_quantized
from engine.readers.tensors.channels import as_scale, as_zero_point, read_numbers_of
from engine.readers.tensors.header import PARTS
from pages.views.document import Action, File, Given, current, dispatch
from pages.views.shell import bound, button, plain, two_columns

from .folds import fold
from .slot import CASE
from .unread import Take, unread, waits_in

_SECTION = "Quantization"
_HELP = {
    "input_scale": "A stored value q stands for scale × (q − zero point).",
    "weights_scale": "One number, or a list with one for each filter, pasted in any form.",
}


def quantization_section() -> None:
    draft = CASE.draft
    if not (is_quantized(draft["input"]["dtype"]) or waits_in(current(), _SECTION)):
        return
    per_channel = isinstance(draft.get("weights", {}).get("scale"), list)
    if not (box := fold(_SECTION, "stairs", per_channel)):
        return
    owners = ["input", *["weights"] * ("weights" in draft), "output"]
    fields = [(owner, key) for owner in owners for key in ("scale", "zero_point")]
    with box, st.container(gap="xsmall"):
        with two_columns():
            for owner, key in fields:
                _field(owner, key)
        if per_channel:
            st.caption(f"The weights have {len(draft['weights']['scale'])} scales, one a filter.")
        for owner, key in fields:
            if f"{owner}_{key}" in unread(current()):
                _why_unread(owner, key)


def _field(owner: str, key: str) -> None:
    name, draft = f"{owner}_{key}", CASE.draft
    if name in unread(current()):
        text = str(current().given[name].file.data)
    else:
        value = (draft["input"] | draft.get(owner, {}))[key]
        numbers = value if isinstance(value, list) else [value]
        text = ", ".join(repr(number).removesuffix(".0") for number in numbers)
    bound(st.text_input, PARTS[name], name, text, partial(_write, owner, key), help=_HELP.get(name))


def _write(owner: str, key: str, text: str) -> None:
    """A text that cannot be used stays in its field, and the case stays as it is."""
    name = f"{owner}_{key}"
    actions: list[Action] = [Take(name, None)]
    try:
        if text.strip():
            actions.append(CASE.edit(**_changes(owner, key, text)))
    except CaseError:
        actions = [Take(name, Given(File("", text)), is_read=False)]
    dispatch(*actions)


def _changes(owner: str, key: str, text: str) -> Json:
    draft, numbers = CASE.draft, read_numbers_of(text)
    tensor = draft["weights" if owner == "weights" else "input"]
    value: object
    if key == "scale":
        value = as_scale(numbers, tensor["shape"][0] if owner == "weights" else None)
    else:
        value = as_zero_point(numbers, tensor["dtype"])
    return {owner: (draft.get("output", {}) if owner == "output" else {}) | {key: value}}


def _why_unread(owner: str, key: str) -> None:
    name = f"{owner}_{key}"
    text = str(current().given[name].file.data)
    try:
        _changes(owner, key, text)
    except CaseError as error:
        st.error(f"**{PARTS[name]}.** {plain(error)}", icon=":material/error:")
    else:
        label = f"The {PARTS[name].lower()} fits now: use it"
        button(label, partial(_write, owner, key, text), type="primary", width="stretch")
