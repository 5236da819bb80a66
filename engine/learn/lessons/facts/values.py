"""Facts about the numbers that go into the pinned output, and come out of it."""

import numpy as np

from ....board.scenes.terms import PAD_CLOSE, PAD_OPEN
from ....board.scenes.working import workings
from ....case.errors import CaseError, Undefined
from ....case.words import position_text
from ....comparison.sample import Sample
from ....core.axis import NoPixel
from ....core.requantization import Multiplier
from ..example import Example
from .fact import Secret, facts, pick, pick_at


def _stages(example: Example) -> list[float]:
    """From the window's total to the value that is stored."""
    if reason := example.window.undefined[0]:
        raise Undefined(f"output {position_text(example.pin)} is undefined, as {reason}")
    return [step.value.item() for step in example.window.steps]


def _terms(example: Example) -> str:
    expression, _, _ = workings(example.window)[0].partition(" = ")
    return expression.replace(PAD_OPEN, "").replace(PAD_CLOSE, "")


def _input(example: Example, *position: int) -> float:
    return pick_at(example.plan.case.channels_last_input[0], position).item(0)


def _output(example: Example, *position: int) -> float:
    return pick_at(example.output[0], position).item(0)


def _weight(example: Example, *position: int) -> float:
    if example.plan.weights is None:
        raise CaseError("a pool has no weights")
    return pick_at(example.plan.weights[0], position).item(0)


def _divisor(example: Example) -> int:
    if not example.plan.operator.sums_pixels:
        raise CaseError(f"{example.plan.operator.name} has no divisor")
    return example.window.divisors.item()


def _padding_value(example: Example) -> float:
    value = example.plan.stand_ins.get(NoPixel.PADDING, example.plan.case.pad_value)
    if value is None:
        raise CaseError("this kernel reads no value for padding")
    return value


def _differing(example: Example) -> int:
    if example.original is None:
        raise CaseError("this compares a variant with the step's case: write variant.differing")
    own, original = example.output, example.original.output
    if own.shape != original.shape:
        raise CaseError(f"the outputs have shapes {list(original.shape)} and {list(own.shape)}")
    right = Sample.of(example.original.plan, every_output=True)
    return int(np.count_nonzero(right.judge(own.reshape(right.values.shape))))


FACTS = {
    **facts(
        Secret.VALUES,
        value=lambda example: _stages(example)[-1],
        total=lambda example: _stages(example)[0],
        stage=lambda example, index: pick(_stages(example), index=index),
        terms=_terms,
        divisor=_divisor,
        input=_input,
        output=_output,
        weight=_weight,
        differing=_differing,
        scale=lambda example: example.plan.case.input.scale,
        zero_point=lambda example: example.plan.case.input.zero_point,
        output_scale=lambda example: example.plan.case.output_quantization[0],
        output_zero_point=lambda example: example.plan.case.output_quantization[1],
        multiplier=lambda example: Multiplier().of(example.plan.scales).item(0),
    ),
    **facts(Secret.PADDING, padding_value=_padding_value),
}
