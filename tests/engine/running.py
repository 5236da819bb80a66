"""Running generated source, and holding what comes out against the engine."""

import numpy as np

import engine
from engine.comparison import Agreement


def output_of(source):
    names = {"print": lambda *values, **options: None}
    with np.errstate(all="ignore"):
        exec(source, names)
    return names["output"]


def agreement_with_engine(case, output, left_out=None):
    """Judged by bounds of the tests' own, so that a looser product cannot make a test pass."""
    ours = engine.run(case).output
    if output.shape != ours.shape or output.dtype != ours.dtype:
        return Agreement.DIFFERENT
    if left_out is not None:
        output = np.where(left_out, ours, output)
    for agreement, (relative, absolute) in zip(Agreement, _bounds(case), strict=False):
        if np.allclose(output.astype(float), ours.astype(float), relative, absolute, True):
            return agreement
    return Agreement.DIFFERENT


def _bounds(case):
    """For `EQUAL`, then for `ROUNDING`. They suit the small layers that the tests draw."""
    if case.input.quantized or case.operator.selects:
        return (0, 0), (0, int(case.input.quantized))
    term = max(_largest(case.input), abs(case.pad_value or 0)) * _largest(case.weights)
    if case.rank == 3:  # each plane of the kernel adds as many terms as a 2-D layer has
        term *= case.kernel_size[0]
    if case.input.dtype == "float32":
        return (2e-6, 4e-6 * term), (2e-4, 4e-6 * term)
    return (1e-3, 1e-3 * term), (1e-2, 1e-2 * term)


def _largest(tensor):
    values = np.ones(1) if tensor is None else np.abs(tensor.array.astype(float))
    return values[np.isfinite(values)].max(initial=0)
