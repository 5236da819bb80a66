"""The user's models and dumps: their uploaders, and reading each file once."""

from io import BytesIO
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
from pages.views.shell import file_input

_MOST_BYTES = 500 * 2**20  # Streamlit would announce the engine's limit of 512 MB as "1GB"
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

    def take(files: list[File]) -> None:
        try:
            for file in files:
                graph_of(file, name)
        except CaseError as error:
            dispatch(Fail(str(error)))
        else:
            _give(name, *files)

    file_input(label, name, take, _MOST_BYTES, help=_PRIVACY)


def dumps_input() -> None:
    file_input(
        "The tensors that its port wrote",
        "dumps",
        _add_dumps,
        limits.TENSOR_BYTES.most,
        accept_multiple_files=True,
        help="Choose all the files at once. Name each for its tensor, as in `conv3_out.npy`, or "
        "number them in the order of execution, as in `layer_07.bin`, and add `input.bin`. A "
        "later upload adds to them, and replaces those of the same name.",
    )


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


def _add_dumps(files: list[File]) -> None:
    if not files:
        _give("dumps")
        return
    try:
        held = given_file("dumps")
        dumps = (dumps_in(held) if held else {}) | {one.name: _bytes_of(one) for one in files}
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


def _give(name: str, file: File | None = None) -> None:
    unset = dict.fromkeys(("difference", *(_OF_THE_MODEL if name == "model" else ())))
    dispatch(Give(name, Given(file) if file else None), Choose(**unset), Look())


def _bytes_of(file: File) -> bytes:
    return file.data.encode() if isinstance(file.data, str) else file.data
