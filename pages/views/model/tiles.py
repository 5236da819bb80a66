"""How to cut the input into tiles or chunks, and what too small a halo would spoil."""

import streamlit as st

from engine.board.pictures.network.tiles import tiles_board
from engine.case.errors import CaseError
from engine.case.layouts import axis_names
from engine.case.words import counted
from engine.models import wording
from engine.models.example import example_unet
from engine.models.report import Report
from engine.models.tiling import Tiling
from engine.models.two_tiles import two_tiles
from engine.readers.models.graph import clean_name
from pages.views.board import show_board
from pages.views.document import Choose, Look, current, dispatch
from pages.views.shell import bound, explained, named_box, picture_first, plain

from .files import model_input
from .layer import layer_label
from .opened import choose_layer, opened_model
from .overview import layer_table, show_failures
from .sizes import show_sizes


def show_tiles() -> None:
    with explained(), picture_first(_show_sidebar):
        if not (opened := opened_model(example_unet)):
            return
        with st.container(gap="xsmall"):
            report, finding = opened.report, opened.numbered()
            tiling = report.tilings[finding.layer] if finding else report.tiling
            show_failures(report)
            _advice("The whole model", report.tiling)
            if finding:
                _advice(f"Up to layer {finding.layer.number}", tiling)
        controls = st.container(horizontal=True, vertical_alignment="center")
        with controls:
            names = {one.number: f"Up to {layer_label(one)}" for one in report.tilings}
            names = {0: "The whole model"} | names
            named_box("Up to", names, finding.layer.number if finding else 0, choose_layer, 260)
        if tiling.halo:
            with controls:
                axis, output = _chosen_axis(tiling), _chosen_output(tiling)
                halo = _chosen_halo(tiling, axis)
            _show_seam(tiling, axis, halo, output)
    _show_table(report)


def _show_sidebar() -> None:
    with st.sidebar, st.container(gap="xsmall"):
        model_input("Your model, as ONNX or TFLite")
        try:
            opened = opened_model(example_unet)
        except CaseError:
            return
        if opened:
            with st.container():  # always there, so that the fields keep their place
                if opened.is_example:
                    st.markdown("**A small U-Net, as an example**")
            show_sizes(opened)


def _advice(subject: str, tiling: Tiling) -> None:
    mark = ":green-badge[Seamless]" if tiling.halo else ":orange-badge[No halo]"
    st.markdown(f"{mark} **{subject}.** {plain(wording.tiling_advice(tiling))}")


def _chosen_axis(tiling: Tiling) -> int:
    axes = tiling.cut_axes
    axis = current().number("axis", axes[-1])
    axis = axis if axis in axes else axes[-1]
    if len(axes) > 1:
        names = axis_names(len(tiling.outputs[0].axes))
        named_box(
            "Axis",
            {one: f"Cut the {names[one].size}" for one in axes},
            axis,
            lambda chosen: dispatch(Choose(axis=chosen, halo=None), Look()),
            170,
        )
    return axis


def _chosen_output(tiling: Tiling) -> int:
    output = min(current().number("output"), len(tiling.outputs) - 1)
    if len(tiling.outputs) > 1:
        named_box(
            "Output",
            {at: f"Output {clean_name(one.name)}" for at, one in enumerate(tiling.outputs)},
            output,
            lambda chosen: dispatch(Choose(output=chosen or None), Look()),
            200,
        )
    return output


def _chosen_halo(tiling: Tiling, axis: int) -> tuple[int, int]:
    """One slider serves both sides, and neither gets more than it needs."""
    assert tiling.multiple
    step, (before, after) = tiling.multiple[axis], tiling.halo_along(axis)
    enough = max(before, after)
    halo = min(current().number("halo", enough), enough) // step * step
    if enough:
        st.markdown("Try a smaller halo:", width="content")
        bound(
            st.slider,
            "Halo",
            f"halo up to {enough} by {step}",
            halo,
            lambda chosen: dispatch(Choose(halo=None if chosen == enough else chosen), Look()),
            min_value=0,
            max_value=enough,
            step=step,
            label_visibility="collapsed",
            width=240,
        )
    return min(halo, before), min(halo, after)


def _show_seam(tiling: Tiling, axis: int, halo: tuple[int, int], output: int) -> None:
    try:
        pair = two_tiles(tiling, axis, halo, output)
    except CaseError as error:
        st.info(f"{plain(error)} Set a larger input size in the sidebar.", icon=":material/info:")
        return
    spoiled = sum(tile.spoiled.size for tile in pair.tiles)
    effect = f"spoils **{counted(spoiled, 'output')}**" if spoiled else "spoils no output"
    sides = str(halo[0]) if halo[0] == halo[1] else "{} before and {} after".format(*halo)
    # Near the input's ends, or for one of several outputs, less than the full halo may do.
    lucky = not spoiled and halo != tiling.halo_along(axis)
    st.markdown(
        f"Along this axis, a halo of {sides} {effect} at this seam."
        + " It is still too small for other seams, sizes or outputs." * lucky
    )
    show_board(tiles_board(tiling, pair, output))


def _show_table(report: Report) -> None:
    if report.findings:
        st.subheader("Up to each layer", anchor=False)
        layer_table(
            [
                {"#": layer.number, "Name": layer.name, **wording.tiling_columns(tiling)}
                for layer, tiling in report.tilings.items()
            ]
        )
