"""A document as the text of an address, and back. The format is in docs/case-format.md."""

import json
from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any, NamedTuple
from urllib.parse import parse_qs, quote, urlencode

from pydantic import Field

from engine.case import limits
from engine.case.errors import CaseError
from engine.case.observed import Observed
from engine.case.schema import Json, Schema
from engine.case.tensor import Tensor
from engine.readers.files import load_json

from .actions import Look
from .document import CASES, CHOICES, GIVEN, SEPARATOR, Document, File, Given
from .parts import get_array, put_array, put_draft, with_draft
from .store import PartStore, new_name
from .work import AnyCase, Work

VERSION = "1"
_TENSORS = ("input", "weights", "bias", "observed")
_MOST_CHARACTERS = (len(CASES) + len(GIVEN) + 2) * limits.LINK_LENGTH.most
_LONGEST_NAME = 255
_Short = Annotated[str, Field(max_length=_LONGEST_NAME)]
_compact = partial(json.dumps, separators=(",", ":"))


class Address(NamedTuple):
    link: str  # what the address bar shows: the parts that the page draws
    rest: str  # the other parts, which only the tab's history holds

    def __str__(self) -> str:
        return f"{self.link}&{self.rest}"


class _Stored(Schema):
    """Stands for values, or a whole case, in the store."""

    part: _Short
    file: _Short = ""


class _WrittenGiven(Schema):
    text: str | None = None
    part: _Short | None = None
    file: _Short = ""
    answers: dict[_Short, str] = Field(default_factory=dict, max_length=32)


class _Needs(Schema):
    files: dict[_Short, _Short] = Field(max_length=16)


def address_of(document: Document, page: str, store: PartStore) -> Address:
    """Large parts are put in the store on the way."""
    link = {"v": VERSION}
    rest: dict[str, str] = {}
    files = dict(document.origins)
    files |= {name: given.file.name[:_LONGEST_NAME] for name, given in document.given.items()}
    for kind, work in document.cases.items():
        text = link_text(work.case) or _stored_case(work.case, files, store)
        (link if page in CASES[kind] else rest)[kind] = text
        if work.part:
            put_draft(store, work, text)
            rest[f"{kind}_draft"] = work.part
    for name, given in document.given.items():
        (link if page in GIVEN[name] else rest)[name] = _given_text(given, store)
    for name, text in document.choices.items():
        (link if page in CHOICES[name] else rest)[name] = text
    if document.expired:
        link["needs"] = _compact({"files": document.expired})
    return Address(encoded({**link, **document.view}), encoded(rest))


def document_at(address: str, store: PartStore) -> Document:
    """The text may be hostile. A part that cannot be used is left out, and the document says so."""
    if len(address) > _MOST_CHARACTERS:
        most, unit = limits.LINK_LENGTH
        return _bad_link(f"This link is far past the limit of {most:,} {unit}.")
    texts = {name: SEPARATOR.join(values) for name, values in parse_qs(address).items()}
    if texts.get("v", VERSION) != VERSION:
        return _bad_link("This link was made by a newer Padscope, which it needs to open.")
    reader = _Reader(texts, store)
    return Look(texts).after(reader.document())


def link_text(case: AnyCase) -> str | None:
    """The case as JSON, or None where that is too big for a link."""
    listed = sum(tensor.values.size for tensor in _with_values(case).values())
    if 2 * listed > limits.LINK_LENGTH.most:  # a digit and a comma each, so don't spell them out
        return None
    text = _compact(case.to_json())
    return text if _fits(text) else None


def encoded(texts: Mapping[str, str]) -> str:
    return urlencode(texts, quote_via=quote, errors="replace")


def _bad_link(problem: str) -> Document:
    return Document(problem=problem, from_bad_link=True)


def _fits(text: str) -> bool:
    most = limits.LINK_LENGTH.most
    return len(text) <= most and len(quote(text, safe="")) <= most


def _with_values(case: AnyCase) -> dict[str, Any]:
    tensors = {key: part for key, part in case if isinstance(part, Tensor | Observed)}
    return {key: tensor for key, tensor in tensors.items() if tensor.values is not None}


def _stored_case(case: AnyCase, files: Mapping[str, str], store: PartStore) -> str:
    large = {key: tensor for key, tensor in _with_values(case).items() if tensor.values.size > 256}
    emptied = {key: tensor.model_copy(update={"values": None}) for key, tensor in large.items()}
    written = case.model_copy(update=emptied).to_json()
    for key, tensor in large.items():
        written[key]["values"] = {"part": put_array(store, tensor.values), "file": files.get(key)}
    if _fits(text := _compact(written)):
        return text
    store.put(part := new_name("case"), text.encode())
    return _compact({"part": part, "file": files.get("case_file")})


def _given_text(given: Given, store: PartStore) -> str:
    file, answers = given.file, {"answers": given.answers} if given.answers else {}
    short = isinstance(file.data, str) and len(file.data) <= limits.LINK_LENGTH.most
    if short and _fits(text := _compact({"text": file.data, **answers})):
        return text
    if not store.touch(file.part):
        data = file.data
        store.put(file.part, data.encode(errors="replace") if isinstance(data, str) else data)
    return _compact({"part": file.part, "file": file.name[:_LONGEST_NAME], **answers})


class _Reader:
    def __init__(self, texts: Mapping[str, str], store: PartStore) -> None:
        self._texts, self._store = texts, store
        self._cases: dict[str, Work] = {}
        self._given: dict[str, Given] = {}
        self._choices: dict[str, str] = {}
        self._expired: dict[str, str] = {}
        self._origins: dict[str, str] = {}

    def document(self) -> Document:
        readers: dict[str, Callable[[str, str], None]] = {"needs": self._read_needs}
        readers |= dict.fromkeys(CASES, self._read_case) | dict.fromkeys(GIVEN, self._read_given)
        readers |= dict.fromkeys(CHOICES, self._choices.__setitem__)
        problem = ""
        for name, read in readers.items():
            if text := self._texts.get(name):
                try:
                    limits.LINK_LENGTH.check(len(text), "It")
                    read(name, text)
                except CaseError as error:
                    problem = problem or f"The {name} in this link cannot be opened. {error}"
        return Document(
            cases=self._cases,
            given=self._given,
            choices=self._choices,
            expired=self._expired,
            origins=self._origins,
            problem=problem,
            from_bad_link=bool(problem),
        )

    def _read_needs(self, name: str, text: str) -> None:
        files = _Needs.parse(load_json(text)).files
        self._expired |= {key: files[key] for key in (*CASES, *GIVEN, *_TENSORS) if key in files}

    def _read_case(self, name: str, text: str) -> None:
        case = load_json(text)
        if isinstance(case, dict) and "part" in case:
            whole = _Stored.parse(case)
            if (data := self._store.get(whole.part, "case")) is None:
                self._expired[name] = whole.file
                return
            case = load_json(data.decode())
        work = Work.of(self._with_stored_values(case) if isinstance(case, dict) else case)
        draft = self._texts.get(f"{name}_draft")
        self._cases[work.kind] = with_draft(self._store, work, draft, text)

    def _with_stored_values(self, case: Json) -> Json:
        for key in _TENSORS:
            tensor = case.get(key)
            if isinstance(tensor, dict) and isinstance(tensor.get("values"), dict):
                stored = _Stored.parse(tensor["values"])
                self._origins[key] = stored.file
                tensor["values"] = get_array(self._store, stored.part)
                if tensor["values"] is None:
                    self._expired[key] = stored.file
                    if key == "observed":  # its shape alone would be diagnosed as if it were all
                        del case[key]
        return case

    def _read_given(self, name: str, text: str) -> None:
        written = _WrittenGiven.parse(load_json(text))
        if written.text is not None:
            pasted = written.text.encode(errors="replace").decode()
            self._given[name] = Given(File("", pasted), written.answers)
        elif written.part and (data := self._store.get(written.part, "file")) is not None:
            content = data if written.file else data.decode(errors="replace")
            self._given[name] = Given(File(written.file, content, written.part), written.answers)
        elif GIVEN[name]:  # the others have been read into the case, which no longer needs them
            self._expired[name] = written.file
