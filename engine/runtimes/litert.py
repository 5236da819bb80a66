"""LiteRT as it runs by default: XNNPACK where the delegate takes the call, else the reference."""

from dataclasses import replace

from ..case import Case
from ..case.errors import refuse_if
from ..core.plan import Caveat, Plan
from . import caveats
from .common import requantizes
from .litert_reference import LITERT_REFERENCE, expressed_in_tflite, reference_kernels
from .xnnpack import XNNPACK, delegated

_OTHER_ROUNDING = Caveat(
    "At a stride above the kernel size, LiteRT itself may differ from this result by 1.",
    caveats.every_cell,
    steps=1,
)


def _adapt(plan: Plan) -> Plan:
    plan = expressed_in_tflite(plan)
    if not _delegate_takes(plan):
        return reference_kernels(plan)
    case = plan.case
    refuse_if(
        case.op == "max_pool" and requantizes(case),
        "the delegate's max_pool needs the same scale and zero point on input and output",
    )
    wide_stride = any(axis.stride > axis.kernel for axis in plan.axes)
    plan = caveats.on_infinite_weights(delegated(plan))
    return plan.with_caveat(
        _OTHER_ROUNDING, when=case.transposed and case.input.quantized and wide_stride
    )


def _delegate_takes(plan: Plan) -> bool:
    case = plan.case
    if case.weights:
        return not (case.op == "conv" and case.input.dtype == "uint8" and _is_depthwise(case))
    has_kernel = case.op == "max_pool" or (case.op == "avg_pool" and not case.input.quantized)
    return has_kernel and all(axis.stride <= axis.kernel for axis in plan.axes)


def _is_depthwise(case: Case) -> bool:
    return case.groups == case.channels > 1


LITERT = replace(LITERT_REFERENCE, title="LiteRT", adapt=_adapt, upstream=XNNPACK.upstream)
