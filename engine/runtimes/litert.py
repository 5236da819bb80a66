"""LiteRT as it runs by default: XNNPACK where the delegate takes the call, else the reference."""

from dataclasses import replace

import numpy as np

from ..case.errors import refuse_if
from ..case.schema import Array
from ..core.geometry import Geometry
from ..core.plan import Caveat, Plan
from ..core.taps import Taps
from . import caveats, common, xnnpack
from . import litert_reference as reference


class OtherRounding(Caveat):
    reason = "At a stride above the kernel size, LiteRT itself may differ from this result by 1."
    steps = 1

    def covers(self, plan: Plan, image: int, taps: Taps) -> Array:
        return np.ones(1, bool)


def _delegate_takes(geometry: Geometry) -> bool:
    op = geometry.operator.name
    if geometry.operator.weighted:
        return not (op == "conv" and geometry.dtype == "uint8" and geometry.depthwise)
    has_kernel = op == "max_pool" or (op == "avg_pool" and not geometry.quantized)
    return has_kernel and not common.has_wide_stride(geometry)


def _place(geometry: Geometry) -> Geometry:
    geometry = reference.expressed_in_tflite(geometry)
    return xnnpack.sized(geometry) if _delegate_takes(geometry) else reference.sized(geometry)


def _adapt(plan: Plan) -> Plan:
    reference.refuse_what_tflite_lacks(plan)
    if not _delegate_takes(plan):
        return reference.kernels(plan)
    refuse_if(
        plan.operator.selects and plan.scales.requantizes,
        "the delegate's max_pool needs the same scale and zero point on input and output",
    )
    return caveats.on_infinite_weights(xnnpack.kernels(plan)).with_caveat(
        OtherRounding(), when=plan.transposed and plan.quantized and common.has_wide_stride(plan)
    )


LITERT = replace(
    reference.LITERT_REFERENCE,
    title="LiteRT",
    adapt=_adapt,
    place=_place,
    upstream=xnnpack.XNNPACK.upstream,
)
