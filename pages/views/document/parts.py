"""Arrays and drafts on their way into the store, and back."""

import json
from io import BytesIO
from typing import Any
from weakref import finalize

import numpy as np

from engine.case.schema import Array, Json
from engine.case.tensor import npy_bytes

from .store import PartStore, new_name
from .work import Work

_MOST_LISTED = 256  # values that a stored draft spells out
# No array of a case is ever written to, so one that lies in the same memory is the same part.
_names: dict[str, str] = {}


class _Expired(Exception):
    pass


def put_array(store: PartStore, array: Array) -> str:
    name = _name_of(array, new_name("npy"))
    if not store.touch(name):
        store.put(name, npy_bytes(array))
    return name


def get_array(store: PartStore, name: Any) -> Array | None:
    if (data := store.get(name, "npy")) is None:
        return None
    array = np.load(BytesIO(data), allow_pickle=False)
    _name_of(array, name)
    return array


def put_draft(store: PartStore, work: Work, case_text: str) -> None:
    """A draft remembers what its case no longer shows, such as the rest of a cropped upload."""

    def listed(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value.item()
        if value.size > _MOST_LISTED:
            return {"$array": put_array(store, value)}
        return {"$array": value.ravel().tolist(), "shape": value.shape, "dtype": value.dtype.name}

    assert work.part
    # Made even if the draft is stored already, since this keeps its arrays from expiring.
    text = json.dumps([case_text, work.fault, vars(work.draft)], default=listed)
    if not store.touch(work.part):
        store.put(work.part, text.encode())


def with_draft(store: PartStore, work: Work, name: str | None, case_text: str) -> Work:
    """Without its draft a case is still whole, so one that is gone or does not match is ignored."""

    def array(part: Json) -> Any:
        if "$array" not in part:
            return part
        if "dtype" in part:
            return np.array(part["$array"], part["dtype"]).reshape(part["shape"])
        if (values := get_array(store, part["$array"])) is None:
            raise _Expired
        return values

    if (data := store.get(name, "draft")) is None:
        return work
    try:
        made_for, fault, state = json.loads(data, object_hook=array)
    except (_Expired, KeyError, TypeError, ValueError):  # a case's free keys may hold "$array"
        return work
    if made_for != case_text or state.keys() != vars(work.draft).keys():
        return work
    draft = work.draft.copy()
    vars(draft).update(state)
    return Work(draft, work.case, fault, name)


def _name_of(array: Array, otherwise: str) -> str:
    owner = array
    while isinstance(owner.base, np.ndarray):
        owner = owner.base
    memory = repr((id(owner), array.ctypes.data, array.shape, array.strides, array.dtype))
    if memory not in _names:
        _names[memory] = otherwise
        finalize(owner, _names.pop, memory, None)
    return _names[memory]
