"""Reading a port's dumps, each as a tensor of the model."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from math import prod
from os import PathLike
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...case import Case, limits
from ...case.errors import CaseError
from ...case.layouts import RANKS, layouts_at
from ...case.observed import Observed
from ...case.schema import Array, Json
from ...case.tensor import BYTE_TYPES
from ...readers.files import read_file
from ...readers.models.graph import Quantized, Shape
from ...readers.tensors import Ambiguous, read_observed
from ...readers.tensors.formats import read_dump
from ...readers.tensors.request import Request
from ..layer import quantization_json
from ..rules.elementwise import quantization_at
from ..values import Value
from .tracing import Subject, Tracer
from .wires import Wire

Dumps = str | PathLike[str] | Mapping[str, bytes]  # a folder, or files by their names
Files = Mapping[str, Callable[[], bytes]]


def files_of(dumps: Dumps) -> Files:
    """A tensor's name may hold slashes, so a folder's own folders are searched too."""
    if isinstance(dumps, Mapping):
        files: dict[str, Callable[[], bytes]] = {
            name: partial(bytes, data) for name, data in dumps.items()
        }
    elif not Path(dumps).is_dir():
        raise CaseError(f"{dumps} is not a folder.")
    else:
        files = {}
        for path in Path(dumps).rglob("*"):
            name = path.relative_to(dumps)
            if path.is_file() and not any(part.startswith(".") for part in name.parts):
                files[name.as_posix()] = partial(read_file, path, limits.TENSOR_BYTES)
                limits.ARRAYS.check(len(files), "The folder")
    limits.ARRAYS.check(len(files), "The dumps")
    if not files:
        raise CaseError("There are no dumps: the folder is empty.")
    return dict(sorted(files.items()))


@dataclass(frozen=True, eq=False)
class Dumpable:
    """A tensor that a port may have written."""

    name: str
    shape: Shape
    channels_first: bool
    dtype: str
    # How integers in its place are read. For a float tensor, that is as the model quantizes it.
    integers: tuple[str, Quantized] | None

    @property
    def layout(self) -> str:
        return layouts_at(len(self.case_shape) - 2)[self.channels_first]

    @property
    def case_shape(self) -> Shape:
        if len(self.shape) - 2 in RANKS:
            return self.shape
        return 1, prod(self.shape[:-1]), prod(self.shape[-1:])


def dumpables(tracer: Tracer) -> dict[str, Dumpable]:
    """In the order in which the model makes them."""
    subject, found = tracer.subject, {}
    for name, wire in tracer.wires.items():
        value = subject.value(name)
        if value.shape is not None and prod(value.shape) > 0 and not wire.unscaled:
            integers = next(_quantizations(subject, name, wire), None)
            first = len(value.shape) - 2 in RANKS and _has_channels_first(subject, value, wire)
            found[name] = Dumpable(name, value.shape, first, value.dtype, integers)
    return found


def _has_channels_first(subject: Subject, value: Value, wire: Wire) -> bool:
    dims = [dim for dim in value.dims if dim is not None]
    if len(dims) == value.rank - 2:
        return 1 not in dims
    return wire.has_channels_first or not subject.graph.layout.endswith("C")


def _quantizations(subject: Subject, name: str, wire: Wire) -> Iterator[tuple[str, Quantized]]:
    value, readers = subject.value(name), subject.graph.readers
    held = value.stored or value
    if given := wire.encoding or held.quantization:
        yield held.dtype, given
    while len(readers[name]) == 1 and readers[name][0].kind in ("Relu", "Clip"):
        name = readers[name][0].outputs[0]
    for node in readers[name]:
        if node.kind in ("QuantizeLinear", "DequantizeLinear", "QLinearConv"):
            call = subject.walk.call(node)
            if (given := quantization_at(call, 1)) and given.scale.size == 1:
                yield call[2].dtype or "uint8", given


class Dumped(NamedTuple):
    observed: Observed  # as the reader gave it, in the tensor's layout
    real: Array | None  # in the tensor's shape, if the file has all of it
    quantization: tuple[str, Quantized] | None  # where the file holds integers

    @property
    def step(self) -> float:
        return self.quantization[1].scale.item() if self.quantization else 0.0

    @property
    def printing_error(self) -> float:
        return float(self.observed.rounding_error.max(initial=0))


def read_dumped(data: bytes, file: str, tensor: Dumpable, channels_first: bool | None) -> Dumped:
    """`channels_first` is the order to try for a file whose shape does not settle it."""
    given, choices = _stand_in(data, file, tensor)
    case = Case.parse({"op": "max_pool", "kernel": 1, "layout": tensor.layout, "input": given})
    observed = None
    if channels_first is not None and len(tensor.shape) - 2 in RANKS:
        asked = choices | {"layout": layouts_at(case.rank)[channels_first]}
        with suppress(CaseError):
            observed = Observed.parse(read_observed(data, file, case, asked).tensor)
    if not (observed and _is_whole(observed, tensor)):
        observed = Observed.parse(read_observed(data, file, case, choices).tensor)
    quantization = None
    if case.input.quantized and (tensor.integers or observed.scale):
        scale = observed.scale or case.input.scale
        zero_point = case.input.zero_point if observed.zero_point is None else observed.zero_point
        quantization = (
            observed.dtype or case.input.dtype,
            Quantized(np.array([scale]), np.array([zero_point])),
        )
    if observed.values is None or not _is_whole(observed, tensor):
        return Dumped(observed, None, quantization)
    values = observed.values.reshape(tensor.shape)
    real = quantization[1].dequantize(values) if quantization else values.astype(np.float32)
    return Dumped(observed, real, quantization)


def stated_shape(data: bytes, file: str, tensor: Dumpable) -> Shape:
    """It is empty if the file states none."""
    with suppress(CaseError):
        dump = read_dump(data, file, Request("observed", tensor.layout, None, "float32", {}))
        return () if dump.loose else dump.shape
    return ()


def _is_whole(observed: Observed, tensor: Dumpable) -> bool:
    if observed.values is None or observed.gaps or observed.values.size != prod(tensor.shape):
        return False
    return observed.fits(tensor.case_shape)


def _stand_in(data: bytes, file: str, tensor: Dumpable) -> tuple[Json, dict[str, str]]:
    """The tensor as the reader should expect it, which depends on whether the file has integers."""
    dtype, given = tensor.integers or (tensor.dtype, None)
    if given and dtype not in BYTE_TYPES:
        if "float" not in tensor.dtype:
            raise CaseError(f"It is a tensor of {dtype}, and only 8-bit integers are read.")
        given = None
    floats = "float16" if tensor.dtype == "float16" else "float32"
    usual = dtype if dtype in BYTE_TYPES and tensor.dtype == dtype else floats
    choices = {}
    try:
        request = Request("observed", tensor.layout, tensor.case_shape, usual, {})
        dump = read_dump(data, file, request)
    except Ambiguous as question:
        if question.key != "dtype":
            raise
        by_size = {1: dtype if dtype in BYTE_TYPES else "int8", 2: "float16", 4: "float32"}
        if not (stated := by_size.get(len(data) / prod(tensor.shape))):  # type: ignore[call-overload]
            raise
        choices["dtype"] = stated
        dump = read_dump(data, file, replace(request, choices=choices))
    values = np.zeros(0) if dump.values is None else dump.values
    whole = "float" not in (dump.dtype or "") and bool((values == np.rint(values)).all())
    if dump.scale is not None and dump.dtype in BYTE_TYPES:
        return {"shape": tensor.case_shape, "dtype": dump.dtype}, choices
    if whole and dtype in BYTE_TYPES:
        return {"shape": tensor.case_shape, "dtype": dtype, **quantization_json(given)}, choices
    if dump.dtype in BYTE_TYPES:
        raise CaseError("It holds 8-bit integers, but neither it nor the model gives their scale.")
    return {"shape": tensor.case_shape, "dtype": floats}, choices
