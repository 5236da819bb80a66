"""The user's models and dumps: their uploaders, and reading each file once."""

from collections.abc import Callable, Mapping
from functools import partial
from io import BytesIO
from itertools import starmap
from typing import Any
from zipfile import ZIP_STORED, BadZipFile, ZipFile

import streamlit as st

from engine.case import limits
from engine.case.errors import CaseError
from engine.case.words import counted
from engine.readers.models import read_model
from engine.readers.models.graph import Graph, clean_name
from pages.views.document import (
    Choose,
    Fail,
    File,
    Give,
    Given,
    Look,
    current,
    dispatch,
    remembered,
)
from pages.views.shell import button, plain, when_typed

_MEGABYTES = 500  # Streamlit would announce the engine's limit of 512 as "1GB"
_PRIVACY = "It is read, never run, and only those to whom you give this page's link can see it."
# These choices are about one model, so opening another drops them.
_OF_THE_MODEL = "layer", "slice", "size", "shapes", "halo", "axis", "output", "diff_size"


def given_file(name: str) -> File | None:
    given = current().given.get(name)
    return given.file if given else None


def has_expired(*names: str) -> bool:
    """The frame then asks for the file, and no example may pass for it."""
    return not current().expired.keys().isdisjoint(names)


def graph_of(file: File, name: str) -> Graph:
    def read() -> Graph:
        try:
            with st.spinner("Reading the model"):
                return read_model(_bytes_of(file))
        except CaseError as error:
            raise CaseError(f"{clean_name(file.name)}: {error}") from None

    return remembered(f"graph of the {name}", file.part, read)


def model_input(label: str, name: str = "model") -> None:
    """A file that cannot be read leaves the present one in its place."""

    def take(uploads: Mapping[str, bytes]) -> None:
        (file,) = starmap(File, uploads.items())
        try:
            graph_of(file, name)
        except CaseError as error:
            dispatch(Fail(str(error)))
        else:
            _give(name, file)

    _inbox(label, name, take, max_upload_size=_MEGABYTES, help=_PRIVACY)


def dumps_input() -> None:
    _inbox(
        "The tensors that its port wrote",
        "dumps",
        _add_dumps,
        accept_multiple_files=True,
        max_upload_size=limits.TENSOR_BYTES.most // 2**20,
        help="Choose all the files at once. Name each for its tensor, as in `conv3_out.npy`, or "
        "number them in the order of execution, as in `layer_07.bin`, and add `input.bin`. A "
        "later upload adds to them, and replaces those of the same name.",
    )


def _inbox(
    label: str, name: str, take: Callable[[Mapping[str, bytes]], None], **options: Any
) -> None:
    """An uploader that is emptied after each upload, so that the next one is a single action."""
    state, rounds = st.session_state, f"uploads of the {name}"
    key = f"{rounds}/{state.setdefault(rounds, 0)}"

    def report() -> None:
        if given := state.get(key):
            state[rounds] += 1
            uploads = given if isinstance(given, list) else [given]
            when_typed(partial(take, {one.name: one.getvalue() for one in uploads}))

    st.file_uploader(label, key=key, on_change=report, **options)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        if held := given_file(name):
            st.markdown(f"**{plain(clean_name(held.name))}**")
        if held or has_expired(name):
            button("Remove", partial(_give, name, None), key=f"remove/{name}", type="tertiary")


def dumps_in(file: File) -> dict[str, bytes]:
    """The document holds the dumps as one archive. A link may name any other file in its place."""
    data = _bytes_of(file)
    try:
        with ZipFile(BytesIO(data)) as archive:
            entries = archive.infolist()
            plainly_stored = all(one.compress_type == ZIP_STORED for one in entries)
            if plainly_stored and sum(one.compress_size for one in entries) <= len(data):
                return {one.filename: archive.read(one) for one in entries}
    except (BadZipFile, EOFError, RuntimeError, ValueError):
        pass
    raise CaseError("The dumps in this link are damaged. Remove them, and upload them again.")


def _add_dumps(uploads: Mapping[str, bytes]) -> None:
    try:
        held = given_file("dumps")
        dumps = (dumps_in(held) if held else {}) | dict(uploads)
        limits.ARRAYS.check(len(dumps), "The dumps")
        limits.MODEL_BYTES.check(sum(map(len, dumps.values())), "The dumps")
    except CaseError as error:
        dispatch(Fail(str(error)))
        return
    packed = BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, data in dumps.items():
            archive.writestr(name, data)
    _give("dumps", File(counted(len(dumps), "dump"), packed.getvalue()))


def _give(name: str, file: File | None) -> None:
    unset = dict.fromkeys(("difference", *(_OF_THE_MODEL if name == "model" else ())))
    dispatch(Give(name, Given(file) if file else None), Choose(**unset), Look())


def _bytes_of(file: File) -> bytes:
    return file.data.encode() if isinstance(file.data, str) else file.data
