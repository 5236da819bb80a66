"""A float32 layer that was computed in a narrower type."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..case.schema import Array
from ..case.words import with_and
from ..core.plan import Plan
from ..core.scales import Scales
from ..core.steps import Applied, Step
from .fault import Fault, Phase, Variant
from .wording import FaultWords

# The bits that each type keeps after the leading one.
FRACTION_BITS = {"bfloat16": 7, "float16": 10, "tf32": 10}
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


@np.errstate(over="ignore")
def narrowed_to(precision: str, values: Array) -> Array:
    """Still in float32. A tie goes to the even neighbour, except in TF32, where it goes away."""
    if precision == "float16":
        return values.astype(np.float16).astype(np.float32)
    bits, lost = values.astype(np.float32).view(np.uint32), 23 - FRACTION_BITS[precision]
    tie = 1 if precision == "tf32" else (bits >> lost) & 1
    rounded = (bits + np.uint32(2 ** (lost - 1) - 1) + tie) >> lost << lost
    return np.where(np.isnan(values), np.float32(np.nan), rounded.view(np.float32))


class Narrow(Step):
    precision: str

    @property
    def words(self) -> str:
        return f"round to {self.precision}"

    def apply(self, value: Array, scales: Scales, divisors: Array) -> Applied:
        return narrowed_to(self.precision, value), None


def _computed_in(precision: str, plan: Plan) -> Iterator[Variant]:
    if plan.dtype != "float32":
        return
    rounded: dict[str, Array] = {}
    for name, (operands, result) in _VARIANTS.items():
        # TF32 exists only inside a multiplier.
        is_possible = precision != "tf32" or (name == "operands" and plan.weights is not None)
        if not is_possible or (
            operands and getattr(plan, operands[-1]) is None and "input" not in operands
        ):
            continue
        if "bias" in operands and plan.bias is None:
            continue
        present = [key for key in operands if getattr(plan, key) is not None]
        rounded |= {k: narrowed_to(precision, getattr(plan, k)) for k in {*present} - {*rounded}}
        edited = plan.but(**{key: rounded[key] for key in present})
        if result:
            finish = plan.finish.then(f"{{}}, and rounds to {precision}", Narrow(precision))
            edited = edited.but(finish=finish)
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
