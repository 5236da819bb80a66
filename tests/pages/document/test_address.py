"""A document's way into an address and the store, and back."""

import json
from pathlib import Path

import numpy as np
import pytest

from pages.views.document import Choose, Edit, File, Give, Given, Look, Open, reduce
from pages.views.document.address import address_of, document_at, encoded
from pages.views.document.store import PartStore, folder_for, new_name
from tests.pages.document.test_actions import ANY, POOL, after

PHOTO = np.random.default_rng(0).random((1, 90, 90, 3), np.float32)
MODEL = Given(File("secret.onnx", b"\0\1\2"))


def with_photo(*actions):
    upload = Give("input", Given(File("photo.npy", b"raw")))
    values = Edit(ANY, {"input": {"shape": PHOTO.shape, "values": PHOTO}})
    return after(Open(POOL), upload, values, Edit(ANY, {"stride": 2}), *actions)


def resized(size):
    return Edit(ANY, {"input": {"shape": [1, size, size, 3]}})


def test_a_link_of_version_1_keeps_opening():
    document = document_at(
        "v=1&case=%7B%22op%22%3A%22max_pool%22%2C%22input%22%3A%7B%22shape%22%3A%5B1%2C4%2C4%2C1%5D"
        "%7D%2C%22kernel%22%3A2%7D&observed=%7B%22text%22%3A%221%202%22%7D&pin=output%2C1%2C1"
        "&runtime=A&runtime=B",
        PartStore(),
    )
    assert document.cases["case"].case.kernel == (2, 2)
    assert document.given == {"observed": Given(File("", "1 2"))}
    assert (document.view, document.listed("runtime")) == ({"pin": "output,1,1"}, ["A", "B"])


def test_everything_outlasts_a_restart_even_what_a_crop_hides(tmp_path):
    paste = Given(File("", "1 é " * 20_000), {"shape": "1x2"})
    more = Give("model", MODEL), Give("observed", paste), Choose(layer=2), Look({"channel": 2})
    before = with_photo(resized(4), *more)
    address = str(address_of(before, "pooling", PartStore(tmp_path)))
    document = document_at(address, PartStore(tmp_path))
    assert len(address) < 3000
    assert document.but(cases={}) == before.but(cases={})
    assert np.array_equal(reduce(document, resized(90)).cases["case"].case.input.array, PHOTO)


def test_a_link_holds_only_what_its_page_draws():
    store = PartStore()
    link = address_of(with_photo(Give("model", MODEL), Choose(search="x")), "pooling", store).link
    document = document_at(link, store)
    assert not document.given and not document.choices
    assert np.array_equal(document.cases["case"].case.input.array, PHOTO)
    passed_on = address_of(document, "pooling", store).link
    assert document_at(passed_on, PartStore()).expired == {"input": "photo.npy"}


def test_an_expired_part_is_asked_for_until_it_is_given_again():
    address = str(address_of(with_photo(Give("model", MODEL)), "pooling", PartStore()))
    document = reduce(document_at(address, PartStore()), resized(9))
    document = document_at(str(address_of(document, "pooling", PartStore())), PartStore())
    assert document.expired == {"input": "photo.npy", "model": "secret.onnx"}
    assert document.cases["case"].case.stride == (2, 2)
    assert not reduce(document, Edit(ANY, {"input": {"seed": 1}}), Give("model", MODEL)).expired


@pytest.mark.parametrize(
    "texts",
    [
        {"v": "2"},
        {"case": "[" * 5000},
        {"case": "7"},
        {"case": '{"part": 7}'},
        {"case": '{"op": "max_pool", "input": {"values": {"part": []}}}'},
        {"observed": '{"text": 1}'},
        {"model": "[]"},
        {"needs": '{"files": 1}'},
        {"search": "x" * 30_001},
        {"other": "x" * 10**6},
    ],
    ids=lambda texts: str(texts)[:30],
)
def test_a_malformed_link_gets_a_message(texts):
    document = document_at(encoded(texts), PartStore())
    assert document.problem and document.from_bad_link


def test_a_name_reaches_only_a_part_of_its_own_kind(tmp_path):
    store = PartStore(tmp_path / "parts")
    (tmp_path / "outside.file").write_text("private")
    store.put(upload := new_name("file"), b"{}")
    assert store.get(upload, "file") == b"{}" and store.get(upload, "draft") is None
    document = document_at(encoded({"model": json.dumps({"part": "../outside.file"})}), store)
    assert not document.given


@pytest.mark.parametrize("on_disk", [False, True])
def test_a_full_store_drops_what_was_used_longest_ago(tmp_path, on_disk):
    store = PartStore(tmp_path if on_disk else None, most_bytes=2**21)
    first, second, third = names = [new_name("file") for _ in range(3)]
    store.put(first, bytes(2**20))
    store.put(second, bytes(2**20))
    store.get(first, "file")
    store.put(third, bytes(2**20))
    assert [store.get(name, "file") is not None for name in names] == [True, False, True]
    assert len(list(tmp_path.iterdir())) == 2 * on_disk


def test_the_folder_is_private_and_only_for_loopback_unless_chosen(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    folder = folder_for("127.0.0.1", None)
    PartStore(folder).put(name := new_name("file"), b"1")
    assert folder.is_relative_to(tmp_path)
    assert [path.stat().st_mode & 0o777 for path in (folder, folder / name)] == [0o700, 0o600]
    assert folder_for("0.0.0.0", None) is folder_for(None, None) is None
    assert folder_for("0.0.0.0", "chosen") == Path("chosen/parts")
