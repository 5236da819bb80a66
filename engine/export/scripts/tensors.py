"""Source code that rebuilds a case's tensors in as little text as they allow."""

import base64
import textwrap
import zlib
from math import prod
from typing import NamedTuple

import numpy as np

from ...case.schema import Array
from ...case.tensor import Tensor

_MOST_LITERALS = 2_000
_MOST_PACKED_BYTES = 500_000


class TensorSource(NamedTuple):
    expression: str
    helper: str = ""
    imports: tuple[str, ...] = ()
    remark: str = ""  # for the script's docstring


_SHUFFLED = '''\
def shuffled(seed, *shape):
    """1, -1, 2, -2, ... -50, in the order that SplitMix64 draws from the seed."""
    rank = np.arange(min(np.prod(shape), 65_521))
    key = (rank + 1).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) + np.uint64(seed)
    key = (key ^ key >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ key >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    cards = (rank // 2 % 50 + 1) * (1 - 2 * (rank % 2))
    return np.resize(cards[np.argsort(key ^ key >> np.uint64(31))], shape)'''

_IMPULSE = """\
def impulse(first, rest, *shape):
    values = np.full(shape, rest)
    values.flat[0] = first
    return values"""

_UNPACKED = """\
def unpacked(dtype, text):
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype)"""

_FROM_CASE_FILE = """\
def from_case_file(key):
    if len(sys.argv) != 2:
        sys.exit(f"usage: python {sys.argv[0]} CASE.json")
    with open(sys.argv[1], encoding="utf-8") as file:
        return np.array(json.load(file)[key]["values"], float)"""


def tensor_source(key: str, tensor: Tensor) -> TensorSource:
    sizes, typed = ", ".join(map(str, tensor.shape)), f".astype(np.{tensor.dtype})"
    if tensor.values is not None:
        given = _given(key, tensor.values)
        return given._replace(expression=f"{given.expression}.reshape({sizes}){typed}")
    if tensor.seed is not None:
        cards = f"shuffled({tensor.seed % 2**64}, {sizes})"
        return TensorSource(
            (f"({cards} + 128)" if tensor.dtype == "uint8" else cards) + typed, _SHUFFLED
        )
    if tensor.fill == "ones":
        return TensorSource(f"np.ones({tensor.shape}, np.{tensor.dtype})")
    if tensor.fill == "impulse":
        first, rest = tensor.array.flat[0], tensor.array.flat[-1]
        return TensorSource(f"impulse({first}, {rest}, {sizes}){typed}", _IMPULSE)
    return TensorSource(f"np.arange(1, {prod(tensor.shape) + 1}).reshape({sizes}){typed}")


def number(value: float | np.number) -> str:
    """The shortest digits that read back as the same value of its own type."""
    if not np.isfinite(value):
        return str(float(value)).replace("inf", "np.inf").replace("nan", "np.nan")
    if isinstance(value, np.float16):
        value = np.float32(value)
    return str(value).removesuffix(".0") if value or not np.signbit(value) else "-0.0"


def listed(values: Array) -> str:
    text = ", ".join(number(value) for value in values.flat)
    if len(text) <= 50:
        return f"[{text}]"
    lines = textwrap.wrap(text, 92, break_on_hyphens=False)
    return "[\n{}\n]".format("\n".join(f"    {line}" for line in lines))


def _given(key: str, values: Array) -> TensorSource:
    if values.size <= _MOST_LITERALS:
        return TensorSource(f"np.array({listed(values)})")
    with np.errstate(invalid="ignore"):
        as_bytes = values.astype(np.uint8)  # as a picture's values are
    stored = as_bytes if np.array_equal(as_bytes, values) else values
    # Compressing is slow, and measured data never shrinks to a quarter.
    if stored.nbytes <= 4 * _MOST_PACKED_BYTES:
        packed = zlib.compress(stored.tobytes())
        if len(packed) <= _MOST_PACKED_BYTES:
            text = base64.b64encode(packed).decode()
            return TensorSource(
                f'unpacked("{stored.dtype.str}", "{text}")', _UNPACKED, ("base64", "zlib")
            )
    return TensorSource(
        f'from_case_file("{key}")',
        _FROM_CASE_FILE,
        ("json", "sys"),
        "The values are too many to write out: download the case file too, and pass its path.",
    )
