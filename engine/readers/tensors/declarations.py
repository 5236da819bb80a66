"""What the words around the numbers state: shape, type, quantization and who printed them."""

import re
from math import prod

import numpy as np

from ...case.errors import CaseError
from ...case.words import size_text
from .dump import Dump, Origin, checked_shape
from .numbers import read_numbers
from .request import EXTENTS, Request

_SIZE = r"(?:[0-9]{1,18}+|None|\?|-1)"
_SIZES = rf"{_SIZE}(?:(?: ?[,x×X*] ?| ){_SIZE}){{0,8}}+,?"
STATED_SHAPE = re.compile(
    rf"(?:(?<!re)shape|Shape|SHAPE|shape_signature|dims|sizes?(?= ?= ?[(\[])|torch\.Size"
    rf"|(?:CPU|CUDA|MPS)\w{{1,12}}Type)\b['\"]?"
    rf"[ \t]{{0,9}}(?:[:=]|is)?[ \t]{{0,9}}(?:torch\.Size|TensorShape|array)?[(\[{{]{{0,2}} ?"
    rf"({_SIZES})(?![.\w]) ?[)\]}}]{{0,2}}"
)
_BARE_SHAPE = re.compile(rf"(?:[^\n:=]{{0,80}}[:=] ?)?([(\[{{]?) ?({_SIZES}) ?[)\]}}]?")

_PYTHON_TYPE = re.compile(
    r"dtype ?[=:] ?(?:<dtype: )?['\"]?(?:\w+\.)?(?:q?(u?int\d+|b?float\d+)|[<>|]([fiu][1248]))"
)
_C_TYPES = {
    "uint8": r"uint8_t|unsigned char|u8|quint8",
    "int8": r"int8_t|signed char|q7_t|s8|i8|qint8",
    "float16": r"float16_t|__fp16|_Float16|half",
    "float32": r"float|float32_t|f32",
    "int32": r"int32_t|q31_t",
}
_DECLARATOR = re.compile(r"(\w++)\s*+((?:\[[^\[\]]*+\]\s*+)++)")


def stated_sizes(sizes: str) -> tuple[int, ...]:
    """An open size, such as Keras's None, is a batch of 1."""
    listed = re.findall(_SIZE, sizes)
    return checked_shape(tuple(int(size) if size.isdigit() else 1 for size in listed))


def stated_shape(words: str) -> tuple[int, ...] | None:
    stated = STATED_SHAPE.findall(words)
    return stated_sizes(stated[-1]) if stated else None


def bare_shape(text: str, request: Request) -> Dump | None:
    """A shape with no values: `torch.Size([1, 8, 4, 4])`, `1x4x4x8`, or a likely `(1, 4, 4, 8)`."""
    if len(text) > 300:
        return None
    text = text.strip()
    if (shape := stated_shape(text)) and not re.search(r"(?<![\w:])\d", STATED_SHAPE.sub("", text)):
        return Dump.of_shape(shape).but(origin=origin_of(text))
    if not (bare := _BARE_SHAPE.fullmatch(text)) or re.search(r"(?<!\d)0|-1(?!,)", bare[2]):
        return None
    sizes = [int(size) for size in re.findall(r"-?\d+", bare[2])]
    if re.search(r"[x×X*N?]", bare[2]):
        return Dump.of_shape(stated_sizes(bare[2]))
    likely: str | None = "whole"
    if len(sizes) == len(request.axes) and min(sizes) > 0:
        batch, channels = request.shape_in("OI" if request.role == "weights" else "NC")
        fits = sizes[0] == batch and channels in (sizes[1], sizes[-1])
        if request.count == len(sizes):
            likely = None if fits else "whole"
        elif fits or bare[1] == "(" or (bare[1] and sizes[0] == batch):
            # Three numbers in a list are as likely a short signal or filter.
            is_short_signal = len(sizes) == 3 and bare[1] != "(" and request.role != "observed"
            likely = None if is_short_signal else "shape"
    extent = request.choose("extent", EXTENTS, likely, "Are these numbers a shape, or values?")
    if extent != "shape":
        return None
    request.assume(f"The numbers were read as the shape {size_text(sizes)}.")
    return Dump.of_shape(stated_sizes(bare[2]))


def origin_of(words: str) -> Origin | None:
    if re.search(r"tf\.|TensorShape", words):
        return "channels_last"
    return "channels_first" if re.search(r"\btensor\(|torch\.|Type\{", words) else None


def declared_name(before: str) -> str:
    """The variable or the label that stands before an array."""
    if declarators := _DECLARATOR.findall(_last_statement(before)):
        return declarators[-1][0]
    before = re.sub(r"<?tf\.\w+.*|\[?(?:np\.)?\b(?:tensor|array)\(.*", "", before, flags=re.S)
    line = before.replace("Parameter containing", "").strip(" \t\n\\").rpartition("\n")[2]
    return " ".join(re.findall(r"[^\W\d]\w*", STATED_SHAPE.sub("", line))[-3:])


def with_declarations(dump: Dump, before: str, after: str, text: str, request: Request) -> Dump:
    """Add what stands before an array, and its keyword arguments `after` it."""
    words = before + after
    shape = stated_shape(after) or _c_shape(before, text) or stated_shape(before)
    dump = dump.but(dtype=_dtype(before, after), origin=dump.origin or origin_of(words))
    if shape:
        dump = _with_stated_shape(dump, shape, request)
    return _stored_integers(dump, after, request) if "quantization_scheme" in after else dump


def _with_stated_shape(dump: Dump, shape: tuple[int, ...], request: Request) -> Dump:
    if dump.gaps:
        fits = len(shape) == len(dump.shown) and all(
            shown == size if gap is None else shown < size
            for shown, size, gap in zip(dump.shown, shape, dump.gaps, strict=True)
        )
        return dump.but(full_shape=shape) if fits else dump
    if dump.count == prod(shape):
        return dump if len(shape) == 1 or dump.origin == "column_major" else dump.reshaped(shape)
    if len(shape) == 1 or (len(dump.shown) > 1 and not dump.loose):
        return dump  # a buffer's capacity, or the shape of the tensor that this is a slice of
    may_be_first = dump.partial or request.choices.get("extent") == "first"
    if dump.count < prod(shape) == request.count and not may_be_first:
        return dump.flat()
    return dump.with_stated_shape(shape, may_be_first)


def _last_statement(before: str) -> str:
    return before.rpartition(";")[2] if before.rstrip().endswith("=") else ""


def _c_shape(before: str, text: str) -> tuple[int, ...] | None:
    """`x[1][4][4][3]`, also with macros. A product, as in `x[4 * 4 * 3]`, tells no order."""
    if not (declarators := _DECLARATOR.findall(_last_statement(before))):
        return None
    macros = dict(re.findall(r"#define[ \t]+(\w+)[ \t]+\(?([0-9]+)\)?[ \t]*$", text[:20_000], re.M))
    sizes = [macros.get(size, size) for size in re.findall(r"\[\s*(.*?)\s*\]", declarators[-1][1])]
    known = all(re.fullmatch("[0-9]{1,18}", size) for size in sizes)
    return checked_shape(tuple(map(int, sizes))) if known else None


def _dtype(before: str, after: str) -> str | None:
    if stated := _PYTHON_TYPE.findall(after) or _PYTHON_TYPE.findall(before)[-1:]:
        name, code = stated[0]
        return name or (np.dtype(code).name if code != "f1" else None)
    statement = _last_statement(before)
    for dtype, names in _C_TYPES.items():
        if re.search(rf"\b(?:{names})\b", statement):
            return dtype
    return None


def _stored_integers(dump: Dump, arguments: str, request: Request) -> Dump:
    """PyTorch prints a quantized tensor's real values, from which the stored ones follow."""
    scales, zero_points = (_argument(name, arguments) for name in ("scale", "zero_point"))
    per_channel = len(scales) > 1
    if len(set(zero_points)) != 1 or not abs(zero_points[0]) < 2**31:
        raise CaseError("A quantized tensor here has one zero point.")
    if per_channel and (len(scales) != len(dump.values) or "axis=0" not in arguments):
        raise CaseError("Scales per channel need axis=0, and one for each output channel.")
    printed = 0.0 if dump.decimals is None else 10.0**-dump.decimals
    # Scales per channel are printed with few digits too, and 255 steps multiply their error.
    if not printed < min(scales) <= max(scales) < np.inf or (per_channel and min(scales) < 0.0128):
        raise CaseError(
            f"Too few digits are printed to recover the stored integers at a scale of "
            f"{min(scales):g}. Print x.int_repr() instead."
        )
    steps = np.reshape(scales, (-1,) + (1,) * (dump.values.ndim - 1))
    request.assume("The print shows real values; its scale and zero point gave the stored ones.")
    return dump.but(
        values=np.rint(dump.values / steps) + zero_points[0],
        scale=tuple(scales) if per_channel else scales[0],
        zero_point=int(zero_points[0]),
        decimals=None,
        digits=None,
    )


def _argument(name: str, arguments: str) -> list[float]:
    given = re.search(rf"\b{name}=(?:tensor\(\[([^\]]*)\]|([^,)]+))", arguments)
    values = read_numbers((given[1] or given[2] or "").replace(",", " ")).values if given else None
    if values is None or not values.size:
        raise CaseError(f"The quantized print is cut short: its {name} is missing.")
    return values.tolist()
