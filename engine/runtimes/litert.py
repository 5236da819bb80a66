"""LiteRT as it runs by default: XNNPACK where the delegate takes the call, else the reference."""

from dataclasses import replace

from ..case import Case
from ..plan import Plan
from .litert_reference import LITERT_REFERENCE, expressed_in_tflite, reference_kernels
from .xnnpack import XNNPACK, delegated


def _adapt(plan: Plan) -> Plan:
    plan = expressed_in_tflite(plan)
    return delegated(plan) if _delegate_takes(plan) else reference_kernels(plan)


def _delegate_takes(plan: Plan) -> bool:
    case = plan.case
    if case.weights:
        return not (case.op == "conv" and case.input.dtype == "uint8" and _is_depthwise(case))
    has_kernel = case.op == "max_pool" or (case.op == "avg_pool" and not case.input.quantized)
    return has_kernel and all(axis.stride <= axis.kernel for axis in plan.axes)


def _is_depthwise(case: Case) -> bool:
    return case.groups == case.channels > 1


LITERT = replace(LITERT_REFERENCE, title="LiteRT", adapt=_adapt, upstream=XNNPACK.upstream)
