"""A script around one call of a real runtime, rewritten until it gives the case's own result."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from ... import runtimes
from ...case import Case
from ...case.errors import Refused
from ...comparison import Rewrite, find_rewrite, why_no_rewrite
from ...comparison.rewrite import NO_PADS
from ...core.axis import axes_of, pads_of
from . import frame
from .tensors import listed

# The lines of a call that take `x` to `y`, both NCHW arrays.
CallWriter = Callable[[Case], str]


def framework_script(case: Case, runtime: str, imports: str, write_call: CallWriter) -> str:
    own = frame.result_to_reproduce(case)
    # A rounding that differs in one output of thousands would escape a sample.
    rewrite = find_rewrite(case, runtime, case.runtime, every_output=case.input.quantized)
    # Spread weights are not the case's own, which is all that a script can rebuild.
    if rewrite is None or rewrite.plain_weights:
        raise Refused(why_no_rewrite(case, runtime, case.runtime))
    library, like = (runtimes.RUNTIMES[name].title for name in (runtime, case.runtime))
    remarks = list(dict.fromkeys(own.plan.notes + rewrite.plan.notes))
    if rewrite.steps:
        remarks.append(f"{library} needs the call rewritten for that. {' '.join(rewrite.steps)}")
    if not rewrite.exact:
        gap = "by 1" if case.input.quantized else "in the last digits"
        remarks.append(f"Not exact: {library} rounds unlike {like}, so outputs may differ {gap}.")
    return frame.script(case, library, imports, "NCHW", body(rewrite, write_call), remarks)


def body(rewrite: Rewrite, write_call: CallWriter) -> Iterator[str]:
    case = rewrite.case
    if case.pad_value is not None and "pad_value" not in rewrite.options:
        options = rewrite.options | {"padding": NO_PADS, "pad_value": None}
        rewrite = replace(
            rewrite, pad=pads_of(*axes_of(case)), fill=case.pad_value, options=options
        )
    yield "\n".join(frame.padding("x", rewrite.pad, rewrite.fill, "NCHW"))
    yield write_call(rewrite.call)
    after = list(frame.cropping("y", rewrite.crop, "NCHW"))
    if rewrite.rescaled:
        after += _rescaling(rewrite)
    if case.activation:
        after += frame.clamping(
            case.activation_range if rewrite.rescaled else frame.stored_bounds(rewrite.plan)
        )
        after.append("y = y.astype(x.dtype)")
    yield "\n".join(after)


def _rescaling(rewrite: Rewrite) -> Iterator[str]:
    """A divisor is a number of rows times a number of columns, and so is its correction."""
    factors = rewrite.factors
    row, column = np.unravel_index(factors.argmax(), factors.shape)
    yield f"rows = {listed(factors[:, column])}"
    yield f"columns = {listed(factors[row] / factors[row, column])}"
    yield "y = (y * np.outer(rows, columns)).astype(x.dtype)"


def filters(call: Case) -> str:
    """The weights in the order that PyTorch and ONNX share."""
    if not call.transposed:
        return "weights.transpose(0, 3, 1, 2)"
    if call.groups == 1:
        return "weights.transpose(3, 0, 1, 2)"
    return f"np.concatenate(np.split(weights.transpose(3, 0, 1, 2), {call.groups}, axis=1))"
