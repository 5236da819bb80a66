"""A float32 layer that was computed in a narrower type."""

from collections.abc import Iterator
from functools import cache, partial

import numpy as np

from ..case.words import with_and
from ..core.plan import Plan
from .fault import Fault, Phase, Variant
from .narrowing import FRACTION_BITS, Narrow
from .wording import FaultWords

_SAMPLED = 2**14
_FIXES = {
    "bfloat16": "Ask for float32. OpenVINO picks bfloat16 by itself on some processors; "
    '`INFERENCE_PRECISION_HINT="f32"` stops that.',
    "float16": "Ask for float32. GPU and mobile backends often pick float16 by themselves.",
    "tf32": "Ask for float32. In PyTorch that is `torch.backends.cudnn.allow_tf32 = False`.",
}
# For each variant: the operands that are rounded, and whether the result is.
_VARIANTS = {
    "operands": (("input", "weights"), False),
    "operands and result": (("input", "weights"), True),
    "everything": (("input", "weights", "bias"), True),
    "operands and bias": (("input", "weights", "bias"), False),
    "weights": (("weights",), False),
    "weights and bias": (("weights", "bias"), False),
    "result": ((), True),
}


def precision_reach(plan: Plan) -> float:
    """About the most that the narrowest of these types can move a result."""
    some = np.nan_to_num(plan.input.ravel()[:: plan.input.size // _SAMPLED + 1], posinf=0, neginf=0)
    size = float(np.abs(some).max()) * (np.sqrt(plan.terms) if plan.operator.squares else 1)
    if plan.weights is not None:
        weights = np.nan_to_num(plan.weights, posinf=0, neginf=0).reshape(len(plan.weights), -1)
        size *= float(np.linalg.norm(weights.astype(np.float64), axis=1).max())
        size += 0 if plan.bias is None else float(np.abs(np.nan_to_num(plan.bias)).max())
    return min(size * 2.0 ** -(min(FRACTION_BITS.values()) - 1), 1e38)


def _computed_in(precision: str, plan: Plan) -> Iterator[Variant]:
    if plan.dtype != "float32":
        return
    narrow, done = Narrow(precision), set()
    rounded = cache(lambda key: narrow.of(getattr(plan, key)))
    for name, (operands, result) in _VARIANTS.items():
        present = tuple(key for key in operands if getattr(plan, key) is not None)
        # TF32 exists only inside a multiplier.
        is_possible = precision != "tf32" or (name == "operands" and plan.weights is not None)
        if is_possible and (present or result) and (present, result) not in done:
            done.add((present, result))
            edited = plan.but(**{key: rounded(key) for key in present})
            if result:
                edited = edited.but(finish=plan.finish.then(f"{{}}, in {precision}", narrow))
            parts = [f"the {key}" for key in (*present, *["result"] * result)]
            yield Variant(edited, f"It rounds {with_and(parts)} to that type.", name=name)


PRECISIONS = {
    name: Fault(
        f"precision:{name}",
        FaultWords(
            f"The kernel computes in {name.replace('tf', 'TF')}",
            f"Only about {(bits + 1) * 0.301:.0f} decimal digits are kept.",
            _FIXES[name],
        ),
        Phase.ROUNDING,
        partial(_computed_in, name),
    )
    for name, bits in FRACTION_BITS.items()
}
