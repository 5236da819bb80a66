"""What every script has around its operator: a docstring, the tensors, pads, crops and clamps."""

import textwrap
from collections.abc import Iterable, Iterator

import numpy as np

from ... import runtimes
from ...case import Case
from ...case.case import PadMode
from ...case.errors import Refused, refuse_if
from ...case.layouts import Pads, axis_letters, axis_names, pad_pairs
from ...case.tensor import stored_range
from ...case.words import size_text
from ...comparison import outcome_of
from ...comparison.sample import Sample
from ...core.pad import NUMPY_PAD_MODES
from ...core.plan import Plan
from .tensors import number, tensor_source

_VARIABLES = {"input": "x", "weights": "weights", "bias": "bias"}


def result_to_reproduce(case: Case) -> Sample:
    refuse_if(case.op == "indirection", "A bare pointer buffer has no output to reproduce.")
    own = outcome_of(case, case.runtime)
    if own.sample is None:
        raise Refused(f"{own.title} has no result to reproduce: {own.reason}")
    return own.sample


def script(
    case: Case, library: str, imports: str, layout: str, body: Iterable[str], remarks: list[str]
) -> str:
    """`body` takes `x` to `y`, both in `layout`. The script leaves its result in `output`."""
    tensors = {key: tensor for key in _VARIABLES if (tensor := getattr(case, key))}
    sources = {key: tensor_source(key, tensor) for key, tensor in tensors.items()}
    remarks = [*remarks, *dict.fromkeys(source.remark for source in sources.values())]
    standard = sorted({name for source in sources.values() for name in source.imports})
    kernel = ", ".join(name.size for name in axis_names(case.rank))
    orders = {"input": case.layout, "weights": f"out_channels, {kernel}, in_channels / groups"}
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
    title = runtimes.RUNTIMES[case.runtime].title
    whose = "" if title == library else f", by the rules of “{title}”"
    summary = f"{_layer(case)}, in {library}{whose}. Written by Padscope."
    paragraphs = [textwrap.fill(text, 96) for text in (summary, *remarks) if text]
    text = "\n\n".join(paragraphs)
    return f'"""{text}\n"""' if "\n" in text else f'"""{text}"""'


def _layer(case: Case) -> str:
    if case.output_size:
        return (
            f"Adaptive {case.op} from {size_text(case.input_size)} to {size_text(case.output_size)}"
        )
    if case.rank == 1:
        return f"1-D {case.op} with a kernel of {case.kernel_size[0]}"
    return f"{case.op} with a {size_text(case.kernel_size)} kernel"


def _transposing(source: str, target: str) -> str:
    order = ", ".join(str(source.index(axis)) for axis in target)
    return "" if source == target else f".transpose({order})  # to {target}"


def _widths(sides: Pads, layout: str) -> tuple[tuple[int, int], ...]:
    """For each axis of the layout, its two sides. A negative side counts as 0."""
    pairs = pad_pairs(tuple(max(side, 0) for side in sides))
    spatial = dict(zip(axis_letters(len(pairs)), pairs, strict=True))
    return tuple(spatial.get(axis, (0, 0)) for axis in layout)


def cropping(name: str, sides: Pads, layout: str) -> Iterator[str]:
    if any(side > 0 for side in sides):
        ranges = (f"{first or ''}:{-last or ''}" for first, last in _widths(sides, layout))
        yield f"{name} = {name}[{', '.join(ranges)}]"


def padding(name: str, pads: Pads, fill: float | PadMode, layout: str) -> Iterator[str]:
    """Negative sides are cut off."""
    yield from cropping(name, tuple(-side for side in pads), layout)
    if isinstance(fill, str):
        how = f', mode="{NUMPY_PAD_MODES.get(fill, fill)}"'
    else:
        how = f", constant_values={number(fill)}" if fill else ""
    if any(side > 0 for side in pads):
        yield f"{name} = np.pad({name}, {_widths(pads, layout)}{how})"


def stored_bounds(plan: Plan) -> tuple[float, float]:
    if not plan.quantized:
        return plan.activation
    low, high = np.clip(plan.activation, *stored_range(plan.dtype))
    return float(low), float(high)


def clamping(bounds: tuple[float, float]) -> Iterator[str]:
    if bounds != (-np.inf, np.inf):
        yield f"y = np.clip(y, {number(bounds[0])}, {number(bounds[1])})"


def keywords(options: dict[str, object]) -> str:
    return ", ".join(f"{key}={value}" for key, value in options.items())
