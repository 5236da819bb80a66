"""A script around one call of a real runtime, rewritten until it gives the case's own result."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ... import runtimes
from ...case import Case
from ...case.errors import Refused, refuse_if
from ...case.layouts import axis_names, layouts_at
from ...comparison import Rewrite, find_rewrite, why_no_rewrite
from ...core.axis import axes_of, pads_of
from . import frame
from .tensors import listed

# The lines of a call that take `x` to `y`, both arrays with their channels first.
CallWriter = Callable[[Case], str]


def framework_script(case: Case, runtime: str, imports: str, write_call: CallWriter) -> str:
    own = frame.result_to_reproduce(case)
    # A rounding that differs in one output of thousands would escape a sample.
    rewrite = find_rewrite(case, runtime, case.runtime, every_output=case.input.quantized)
    if rewrite is None:
        raise Refused(why_no_rewrite(case, runtime, case.runtime))
    library, like = (runtimes.RUNTIMES[name].title for name in (runtime, case.runtime))
    refuse_if(
        rewrite.plain_weights,
        f"{library} needs other weights for this, and a script holds only the case's own. "
        "The Compare page gives the steps.",
    )
    remarks = list(dict.fromkeys(own.plan.notes + rewrite.plan.notes))
    if rewrite.steps:
        remarks.append(f"{library} needs the call rewritten for that. {' '.join(rewrite.steps)}")
    if not rewrite.exact:
        gap = "by 1" if case.input.quantized else "in the last digits"
        remarks.append(f"Not exact: {library} rounds unlike {like}, so outputs may differ {gap}.")
    _, layout = layouts_at(case.rank)
    return frame.script(case, library, imports, layout, _body(rewrite, write_call, layout), remarks)


def _body(rewrite: Rewrite, write_call: CallWriter, layout: str) -> Iterator[str]:
    case = rewrite.case
    if case.pad_value is not None and "pad_value" not in rewrite.options:
        options = rewrite.options | {"padding": 0, "pad_value": None}
        rewrite = replace(rewrite, pad=pads_of(axes_of(case)), fill=case.pad_value, options=options)
    yield "\n".join(frame.padding("x", rewrite.pad, rewrite.fill, layout))
    yield write_call(rewrite.call)
    after = list(frame.cropping("y", rewrite.crop, layout))
    if rewrite.rescaled:
        after += _rescaling(rewrite)
    if case.activation:
        after += frame.clamping(
            case.activation_range if rewrite.rescaled else frame.stored_bounds(rewrite.plan)
        )
        after.append("y = y.astype(x.dtype)")
    yield "\n".join(after)


def _rescaling(rewrite: Rewrite) -> Iterator[str]:
    """A divisor is a product of one count for each axis, and so is its correction."""
    factors, names = rewrite.factors, axis_names(rewrite.case.rank)
    largest = tuple(map(int, np.unravel_index(factors.argmax(), factors.shape)))
    for index, name in enumerate(names):
        line = np.moveaxis(factors, index, -1)[largest[:index] + largest[index + 1 :]]
        # All the lines cross at the largest factor, which must count only once.
        yield f"{name.line}s = {listed(line / factors[largest] if index else line)}"
    letters, lines = [name.coordinate for name in names], ", ".join(f"{n.line}s" for n in names)
    yield f'factors = np.einsum("{",".join(letters)}->{"".join(letters)}", {lines})'
    yield "y = (y * factors).astype(x.dtype)"


def filters(call: Case) -> str:
    """The weights in the order that PyTorch and ONNX share."""
    inputs, kernel = call.rank + 1, range(1, call.rank + 1)
    if not call.transposed:
        return f"weights.transpose{(0, inputs, *kernel)}"
    swapped = f"weights.transpose{(inputs, 0, *kernel)}"
    if call.groups == 1:
        return swapped
    return f"np.concatenate(np.split({swapped}, {call.groups}, axis=1))"
