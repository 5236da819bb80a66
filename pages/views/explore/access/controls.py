"""The sidebar of the access windows page."""

from functools import partial
from math import prod
from typing import Any

import streamlit as st

from engine.access.derive import derived_accesses, max_window, why_underivable
from engine.access.study import Study
from engine.board.pictures.access.board import MOST_TENSORS
from engine.board.pictures.access.words import pads, tensor_names
from engine.case import Case
from engine.case.access_case import AccessCase
from engine.case.errors import CaseError, Refused, Undefined
from engine.case.layouts import side_names
from engine.case.schema import Json
from engine.case.words import counted
from pages.views.document.draft import Place, spelled_out, value_at, with_value
from pages.views.editor import ACCESS_CASE, CASE, link_to_own_page
from pages.views.shell import bound, button, plain, required_number, section, two_columns

# Label, key and default of an access's controls along x, each beside its twin along y.
_ACCESS_CONTROLS = (
    (("Offset x", "x", 0), ("Offset y", "y", 0)),
    (("Access width", "width", 1), ("Access height", "height", 1)),
    (("Scale x", "scale_x", 1.0), ("Scale y", "scale_y", 1.0)),
)
_AXES_OF_KIND = {"rectangle": (0, 1), "horizontal": (0,), "vertical": (1,)}


def access_controls(draft: Json) -> None:
    _derive_button()
    accesses = draft["accesses"]
    names = tensor_names(len(accesses))
    counts = sorted({*range(1, MOST_TENSORS + 1), len(accesses)})
    options = {"options": counts, "required": True, "width": "stretch"}
    bound(st.segmented_control, "Tensors", "tensors", len(accesses), _set_count, **options)
    for index, name in enumerate(names):
        _lock_toggle(index, name)
    _window_controls()
    for index, name in enumerate(names):
        if box := section(name, "grid_on"):
            with box:
                _tensor_controls(index, accesses[index])
    if box := section("Border and filter", "border_outer"):
        with box:
            _border_controls(draft)


def offer_iterations(study: Study) -> None:
    """If locked tensors have shrunk the window to nothing, say what to change."""
    if not (study.configured and study.configured.emptied):
        return
    accesses, names = study.case.accesses, tensor_names(len(study.case.accesses))
    blamed = sorted({call.access for call in study.configured.adjustments})
    needs = {
        index: list(
            map(
                max, accesses[index].tensor.padding, study.configured.accesses[index].needed_padding
            )
        )
        for index in blamed
    }
    wanted = " and ".join(
        f"the {names[index].lower()} padding {pads(tuple(needs[index]))}" for index in needs
    )

    def set_for_each(key: str, values: dict[int, Any]) -> None:
        draft = ACCESS_CASE.draft
        for index, value in values.items():
            draft = with_value(draft, ("accesses", index, "tensor", key), value)
        ACCESS_CASE.update(accesses=draft["accesses"])

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(
            f"**No iteration is left**, so {counted(prod(accesses[-1].tensor.size), 'output')} "
            f"would never be written. Give {wanted}, unlock it, or take a smaller step."
        )
        button("Add the padding", partial(set_for_each, "padding", needs), type="primary")
        button("Unlock", partial(set_for_each, "resizable", dict.fromkeys(blamed, True)))


def _derive_button() -> None:
    def derive() -> None:
        if not isinstance(current := CASE.last_seen(), Case):
            return
        try:
            ACCESS_CASE.switch_to(derived_accesses(current))
        except (CaseError, Refused) as error:
            st.toast(f"No accesses follow from the current case: {plain(error)}")

    current = CASE.last_seen()
    obstacle = why_underivable(current) if isinstance(current, Case) else None
    button(
        "Derive from current case",
        icon=":material/move_down:",
        press=derive,
        disabled=current is None or obstacle is not None,
        width="stretch",
        help="The accesses of a 128-bit vector kernel for the convolution or pool that you last "
        "had open on another page.",
    )
    if obstacle and isinstance(current, Case):
        st.caption(obstacle)
        link_to_own_page(current)


def _set_count(count: int) -> None:
    ACCESS_CASE.update(tensors=count)


def _lock_toggle(index: int, name: str) -> None:
    place = ("accesses", index, "tensor", "resizable")
    bound(
        st.toggle,
        f"Lock {name.lower()}",
        f"locked.{index}",
        not value_at(ACCESS_CASE.draft, place, True),
        lambda locked: _write(place, not locked),
        help="A locked tensor is already allocated, so its padding cannot grow."
        if index == 0
        else None,
    )


def _window_controls() -> None:
    def cover() -> None:
        if not isinstance(current := ACCESS_CASE.current(), AccessCase):
            return
        try:
            ACCESS_CASE.update(window=spelled_out(max_window(current)))
        except (CaseError, Undefined) as error:
            st.toast(plain(error))

    with two_columns():
        for index, part in enumerate(("Start", "End", "Step")):
            for axis in "xy":
                _number(f"{part} {axis}", ("window", axis, index))
    current = ACCESS_CASE.current()
    button(
        "Fit window to output",
        press=cover,
        disabled=current is None,
        width="stretch",
        help="As `calculate_max_window`: whole steps from the corner until the output is covered.",
    )


def _tensor_controls(index: int, access: Json) -> None:
    here = ("accesses", index)

    def set_kind(kind: str) -> None:
        unused = {0, 1}.difference(_AXES_OF_KIND[kind])
        defaults = {pair[axis][1]: pair[axis][2] for pair in _ACCESS_CONTROLS for axis in unused}
        _write(here, ACCESS_CASE.draft["accesses"][index] | defaults | {"kind": kind})

    with two_columns():
        for label, axis in (("Width", 1), ("Height", 0)):
            _number(label, (*here, "tensor", "size", axis), least=1)
        for side, name in enumerate(side_names(2)):
            _number(f"Padding {name}", (*here, "tensor", "padding", side), least=0)
    kinds = {"options": list(_AXES_OF_KIND), "format_func": str.capitalize, "filter_mode": None}
    bound(st.selectbox, "Access", f"kind.{index}", access["kind"], set_kind, **kinds)
    with two_columns():
        for pair in _ACCESS_CONTROLS:
            for label, key, default in (pair[axis] for axis in _AXES_OF_KIND[access["kind"]]):
                if isinstance(default, float):
                    _number(label, (*here, key), step=0.5, format="%g")
                else:
                    _number(label, (*here, key))


def _border_controls(draft: Json) -> None:
    ACCESS_CASE.widget(
        st.toggle,
        "Border undefined",
        "border_undefined",
        help="The *border* is the padding that the filter's boxes reach. Unless it is undefined, "
        "it is filled with 0 first.",
    )
    with two_columns():
        for side, name in enumerate(side_names(2)):
            _number(f"Border {name}", ("border", side), least=0)
    _optional_key(
        "Set the filter's box", "kernel", [3, 3], "By default, all that the access allows."
    )
    if "kernel" in draft:
        with two_columns():
            _number("Box width", ("kernel", 1), least=1)
            _number("Box height", ("kernel", 0), least=1)
    whole = {"anchor": [0, 0], "size": draft["accesses"][0]["tensor"]["size"]}
    _optional_key("Set the input's valid region", "input_valid_region", whole, "By default, all.")
    if "input_valid_region" in draft:
        with two_columns():
            _number("Valid from x", ("input_valid_region", "anchor", 1))
            _number("Valid from y", ("input_valid_region", "anchor", 0))
            _number("Valid width", ("input_valid_region", "size", 1), least=0)
            _number("Valid height", ("input_valid_region", "size", 0), least=0)


def _optional_key(label: str, key: str, value: Any, otherwise: str) -> None:
    def switch(on: bool) -> None:
        ACCESS_CASE.update(**{key: value if on else None})

    bound(st.toggle, label, f"has.{key}", key in ACCESS_CASE.draft, switch, help=otherwise)


def _number(label: str, place: Place, least: int | None = None, **options: Any) -> None:
    ACCESS_CASE.widget(required_number, label, place, min_value=least, **{"step": 1} | options)


def _write(place: Place, value: Any) -> None:
    ACCESS_CASE.update(accesses=with_value(ACCESS_CASE.draft, place, value)["accesses"])
