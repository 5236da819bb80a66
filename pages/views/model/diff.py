"""A model against its port, given as a second model or as dumps: the files, and comparing them."""

from collections.abc import Callable
from functools import cache

import streamlit as st

from engine.case.errors import CaseError
from engine.models.diff import ModelDiff, diff_dumps, diff_models
from engine.models.example import example_dumps, example_model, example_port
from engine.models.inputs import NeedsSize, parse_size
from engine.readers.models.graph import clean_name
from pages.views.document import Choose, Look, current, dispatch, remembered
from pages.views.shell import bound, button, explained, plain, progress_bar

from .differences import show_details, show_verdict
from .files import dumps_in, dumps_input, given_file, graph_of, has_expired, model_input
from .opened import example_graph

_example_dumps = cache(example_dumps)


def show_pair_diff() -> None:
    _show_sidebar(lambda: model_input("B: the converted model", "port"))
    _compare("port", "the converted model")


def show_dumps_diff() -> None:
    _show_sidebar(dumps_input)
    _compare("dumps", "the tensors that the port wrote")


def _show_sidebar(port_input: Callable[[], None]) -> None:
    with st.sidebar, st.container(gap="xsmall"):
        with st.container(gap="xsmall"):
            model_input("A: the original, as ONNX or TFLite")
        with st.container(gap="xsmall"):
            port_input()
        bound(
            st.text_input,
            "Input size",
            "diff size",
            current().choice("diff_size"),
            lambda text: dispatch(Choose(diff_size=text.strip(), difference=None), Look()),
            placeholder="As in the files",
            help="Such as 224x224.",
            max_chars=40,
        )


def _compare(part: str, wanted: str) -> None:
    """A verdict is shown only for the very files that the user last gave."""
    model, port, size_text = given_file("model"), given_file(part), current().choice("diff_size")
    if has_expired("model", part):
        return
    if current().problem:
        button("Go on without it", dispatch)
        return
    if (model is None) != (port is None):
        missing = wanted if model else "the original model"
        st.info(f"Now upload {missing} in the sidebar.", icon=":material/upload_file:")
        return

    def compared() -> ModelDiff:
        size = parse_size(size_text) if size_text else None
        graph = graph_of(model, "model") if model else example_graph(example_model)
        with progress_bar() as progress:
            if part == "port":
                other = graph_of(port, part) if port else example_graph(example_port)
                return diff_models(graph, other, size, progress)
            try:
                dumps = dumps_in(port) if port else _example_dumps()
                return diff_dumps(graph, dumps, size, progress)
            except NeedsSize as error:
                raise CaseError(f"{error}. Give it in the sidebar.") from None

    with st.container(gap="xxsmall"), explained():
        key = part, model and model.part, port and port.part, size_text
        with st.container():  # always there, so that what follows keeps its place
            if model and port:
                st.caption(plain(f"{clean_name(model.name)} against {clean_name(port.name)}"))
            else:
                st.caption("This is an example with one mistake. Upload your own in the sidebar.")
            found = remembered("diff", key, compared)
        show_verdict(found)
    show_details(found)
