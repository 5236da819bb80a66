"""What every script has around its operator: a docstring, the tensors, pads, crops and clamps."""

import textwrap
from collections.abc import Iterable, Iterator

import numpy as np

from ... import runtimes
from ...case import Case
from ...case.case import Layout, PadMode, Pads
from ...case.errors import Refused, refuse_if
from ...case.tensor import stored_range
from ...comparison import outcome_of
from ...comparison.sample import Sample
from ...core.plan import Plan
from ...core.taps import NUMPY_PAD_MODES
from .tensors import number, tensor_source

_VARIABLES = {"input": "x", "weights": "weights", "bias": "bias"}


def result_to_reproduce(case: Case) -> Sample:
    refuse_if(case.op == "indirection", "A bare pointer buffer has no output to reproduce.")
    own = outcome_of(case, case.runtime)
    if own.sample is None:
        raise Refused(f"{own.title} has no result to reproduce: {own.reason}")
    return own.sample


def script(
    case: Case, library: str, imports: str, layout: Layout, body: Iterable[str], remarks: list[str]
) -> str:
    """`body` takes `x` to `y`, both in `layout`. The script leaves its result in `output`."""
    tensors = {key: tensor for key in _VARIABLES if (tensor := getattr(case, key))}
    sources = {key: tensor_source(key, tensor) for key, tensor in tensors.items()}
    remarks = [*remarks, *dict.fromkeys(source.remark for source in sources.values())]
    standard = sorted({name for source in sources.values() for name in source.imports})
    orders = {"input": case.layout, "weights": "out_channels, height, width, in_channels / groups"}
    definitions = [
        (f"# {orders[key]}\n" if key in orders else "") + f"{_VARIABLES[key]} = {source.expression}"
        for key, source in sources.items()
    ]
    blocks = [
        _docstring(case, library, remarks),
        # repr leaves no line break in a name, so it cannot get out of its comment.
        f"# Case: {case.name!r}" if case.name else "",
        "\n".join(f"import {name}" for name in standard),
        f"import numpy as np\n{imports}".strip(),
        *dict.fromkeys(f"\n{source.helper}\n" for source in sources.values() if source.helper),
        "\n".join(definitions),
        f"x = x{_transposing(case.layout, layout)}" if layout != case.layout else "",
        *body,
        f'output = y{_transposing(layout, case.layout)}\nprint(output.shape, output, sep="\\n")',
    ]
    text = "\n\n".join(block for block in blocks if block)
    return text.replace("\n" * 4, "\n" * 3) + "\n"


def _docstring(case: Case, library: str, remarks: list[str]) -> str:
    height, width = case.kernel_size
    title = runtimes.RUNTIMES[case.runtime].title
    whose = "" if title == library else f", by the rules of “{title}”"
    summary = f"{case.op} with a {height}×{width} kernel, in {library}{whose}. Written by Padscope."
    paragraphs = [textwrap.fill(text, 96) for text in (summary, *remarks) if text]
    text = "\n\n".join(paragraphs)
    return f'"""{text}\n"""' if "\n" in text else f'"""{text}"""'


def _transposing(source: Layout, target: Layout) -> str:
    order = ", ".join(str(source.index(axis)) for axis in target)
    return "" if source == target else f".transpose({order})  # to {target}"


def cropping(name: str, sides: Pads, layout: Layout) -> Iterator[str]:
    top, left, bottom, right = (max(side, 0) for side in sides)
    ranges = {"H": f"{top or ''}:{-bottom or ''}", "W": f"{left or ''}:{-right or ''}"}
    if max(sides) > 0:
        yield f"{name} = {name}[{', '.join(ranges.get(axis, ':') for axis in layout)}]"


def padding(name: str, pads: Pads, fill: float | PadMode, layout: Layout) -> Iterator[str]:
    """Negative sides are cut off."""
    yield from cropping(name, (-pads[0], -pads[1], -pads[2], -pads[3]), layout)
    top, left, bottom, right = (max(side, 0) for side in pads)
    widths = tuple({"H": (top, bottom), "W": (left, right)}.get(axis, (0, 0)) for axis in layout)
    if isinstance(fill, str):
        how = f', mode="{NUMPY_PAD_MODES.get(fill, fill)}"'
    else:
        how = f", constant_values={number(fill)}" if fill else ""
    if max(pads) > 0:
        yield f"{name} = np.pad({name}, {widths}{how})"


def stored_bounds(plan: Plan) -> tuple[float, float]:
    tensor = plan.case.input
    if not tensor.quantized:
        return plan.activation
    low, high = np.clip(plan.activation, *stored_range(tensor.dtype))
    return float(low), float(high)


def clamping(bounds: tuple[float, float]) -> Iterator[str]:
    if bounds != (-np.inf, np.inf):
        yield f"y = np.clip(y, {number(bounds[0])}, {number(bounds[1])})"


def keywords(options: dict[str, object]) -> str:
    return ", ".join(f"{key}={value}" for key, value in options.items())
