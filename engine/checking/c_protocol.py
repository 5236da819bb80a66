"""Both ends of a call to a C program: the header that it includes, and the bytes that pass."""

import zlib
from importlib.resources import files
from math import prod
from string import Template

import numpy as np

from ..case.errors import CaseError
from ..case.schema import Array
from ..case.words import counted
from ..core.plan import Plan
from ..diagnosis.calling.kernel import Declined, KernelFailed
from ..export.c_case import CField, c_type, case_fields, case_kind, case_struct

_GUARD = 2**14
# Four of these bytes make a float far above any data, and with the sign bit one far below.
_FILLS, _SIGN = range(0x73, 0x7F), 0x80


def check_header(plan: Plan, file: str) -> str:
    """It serves every call of this plan's rank and type."""
    value, wide = c_type(plan.dtype), "int32_t" if plan.quantized else "float"
    arrays = {"bias": wide, "weight_scales": "float", "multipliers": "int32_t", "shifts": "int32_t"}
    reads = []
    for name, field in case_fields(plan).items():
        if isinstance(field, int | float):
            reads.append(f"padscope_read(&c.{name}, sizeof c.{name});")
        else:
            kind = "char" if isinstance(field, str) else arrays.get(name, value)
            reads.append(f"c.{name} = (const {kind} *)padscope_array();")
    template = Template(files(__package__).joinpath("check.h.in").read_text("utf-8"))
    return template.substitute(
        op=plan.case.op,
        file=file,
        layout=plan.layout,
        struct=case_struct(plan),
        guard=_GUARD,
        version=_version(plan)[:-1].decode(),
        reads="\n".join(" " * 8 + read for read in reads),
    )


def _version(plan: Plan) -> bytes:
    """Another rank, type or struct gives another text of the same length."""
    fields = zlib.crc32(" ".join(case_fields(plan)).encode())
    return f"{case_kind(plan.case):<12}{fields:08x}\0".encode()


class Exchange:
    """One case. What lies around the arrays differs from case to case, as stray memory would."""

    def __init__(self, plan: Plan) -> None:
        self._plan, self._version = plan, _version(plan)
        self._dtype = np.dtype(plan.dtype if plan.quantized else np.float32)
        self._size = prod(plan.output_shape) * self._dtype.itemsize
        fields = case_fields(plan)
        if not plan.quantized:
            fields |= {
                key: float(plan.activation[at])
                for at, key in enumerate(("activation_min", "activation_max"))
            }
        body = _packed(self._size) + b"".join(map(_packed, fields.values()))
        fill = _FILLS[zlib.crc32(body) % len(_FILLS)]
        self._fills = fill, fill | _SIGN
        self.request = self._version + b"".join(bytes([one]) + body for one in self._fills)

    def check_header(self, reply: bytes) -> None:
        if not reply.startswith(self._version):
            raise CaseError(
                "The program was built with the header of another rank, type or release. Write "
                f"the one for {case_kind(self._plan.case)} with --header, and build it again."
            )

    def output(self, reply: bytes) -> Array:
        """Raises `Declined`, or `KernelFailed` if the kernel touched memory that it should not."""
        runs = np.frombuffer(reply, np.uint8, offset=len(self._version))
        if len(runs) != 2 * (1 + self._size + 2 * _GUARD):
            raise KernelFailed("exit", "The program ended before the kernel returned.")
        skipped, before, inside, after = np.split(runs.reshape(2, -1), [1, 1 + _GUARD, -_GUARD], 1)
        if skipped.any():
            raise Declined("it called padscope_skip")
        fills = np.array(self._fills, np.uint8)[:, None]
        cells = inside.reshape(2, -1, self._dtype.itemsize)
        first, second = inside.copy().view(self._dtype)
        output = first.reshape(self._plan.output_shape)
        for side, guard in {"before the start": before[:, ::-1], "past the end": after}.items():
            if len(touched := np.flatnonzero((guard != fills).any(axis=0))):
                reach = counted(touched[-1] // self._dtype.itemsize + 1, "cell")
                raise KernelFailed(
                    side, f"The kernel writes up to {reach} {side} of its output.", output
                )
        if (unwritten := (cells == fills[..., None]).all(axis=(0, 2))).any():
            sentence = f"The kernel never writes {self._named(unwritten)}."
            raise KernelFailed("unwritten", sentence, output)
        if (unsteady := ~((first == second) | (np.isnan(first) & np.isnan(second)))).any():
            sentence = (
                f"Other memory changes {self._named(unsteady)}: the kernel reads outside its "
                "arrays, or takes its output to be zeroed, or keeps something from its last call."
            )
            raise KernelFailed("stray read", sentence, output)
        return output

    def _named(self, cells: Array) -> str:
        return f"{counted(int(cells.sum()), 'cell')}, the first at output[{cells.argmax()}]"


def _packed(field: CField) -> bytes:
    """A number as it is. An array or a string follows its length, which is −1 for NULL."""
    if isinstance(field, int | float):
        return np.array(field, np.intc if isinstance(field, int) else np.float32).tobytes()
    if field is None:
        return _packed(-1)
    if isinstance(field, str):
        data = field.encode(errors="replace") + b"\0"
    else:
        data = field.astype(np.float32 if field.dtype.kind == "f" else field.dtype).tobytes()
    return _packed(len(data)) + data
