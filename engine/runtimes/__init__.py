"""One module per runtime: each turns the textbook plan into its own, or refuses."""

from difflib import get_close_matches

from ..case import Case
from ..case.errors import CaseError, NotMirrored, Refused, Undefined, refuse_if
from ..case.tensor import Tensor
from ..core.axis import axes_of, check_limits, pads_of
from ..core.pad import pad_separately
from ..core.plan import Plan
from .acl import ACL
from .acl_neon import ACL_NEON
from .common import Runtime, textbook_plan
from .ethosn import ETHOSN
from .generic import GENERIC
from .litert import LITERT
from .litert_reference import LITERT_REFERENCE
from .onnxruntime import ONNXRUNTIME
from .pytorch import PYTORCH
from .xnnpack import XNNPACK

TEXTBOOK = "generic"
RUNTIMES: dict[str, Runtime] = {
    TEXTBOOK: GENERIC,
    "xnnpack": XNNPACK,
    "acl": ACL,
    "acl_neon": ACL_NEON,
    "ethosn": ETHOSN,
    "pytorch": PYTORCH,
    "onnxruntime": ONNXRUNTIME,
    "litert": LITERT,
    "litert_reference": LITERT_REFERENCE,
}
# Those that models are usually ported between.
FRAMEWORKS = ("pytorch", "litert", "onnxruntime")


def runtime_named(name: str) -> Runtime:
    if name not in RUNTIMES:
        (nearest,) = get_close_matches(name, RUNTIMES, n=1, cutoff=0)
        raise CaseError(f"runtime: {name[:40]!r} is not known; did you mean {nearest!r}?")
    return RUNTIMES[name]


def plan(case: Case, runtime: str | None = None) -> Plan:
    """How a runtime, by default the case's own, carries out the call."""
    chosen = runtime_named(runtime or case.runtime)
    try:
        refuse_if(0 in case.kernel_size, "a kernel size of 0 has no taps")
        refuse_if(case.op not in chosen.operators, f"there is no {case.op}")
        if case.input.dtype in chosen.unmirrored_dtypes:
            raise NotMirrored(f"Padscope does not mirror its {case.input.dtype} kernels")
        refuse_if(
            case.input.dtype not in chosen.dtypes,
            f"the input must be {' or '.join(chosen.dtypes)}, not {case.input.dtype}",
        )
        if case.pad_value is None:
            planned = chosen.adapt(textbook_plan(case))
        else:
            planned = _after_separate_pad(case, case.pad_value, chosen)
    except (Refused, Undefined) as error:
        raise type(error)(f"{chosen.title}: {error}.") from None
    check_limits(case, *planned.axes)
    return planned.noting(
        "This kernel has no pointer buffer, so zero_buffer and redirects do not apply.",
        when=planned.buffer_layout is None and (case.redirects or case.zero_buffer is not None),
    )


def _after_separate_pad(case: Case, value: float, runtime: Runtime) -> Plan:
    """The runtime sees a larger input and no padding."""
    refuse_if(case.transposed, "conv_transpose crops its output, so pad_value has no meaning")
    y, x = axes_of(case)
    check_limits(case, y, x)
    pads = pads_of(y, x)
    padded = pad_separately(case.nhwc_input, pads, value)
    tensor = Tensor.parse(
        {"values": padded, "scale": case.input.scale, "zero_point": case.input.zero_point}
    )
    inner = case.replace(input=tensor, layout=None, padding=None, pad_value=None)
    return runtime.adapt(textbook_plan(inner)).but(case=case, separate_pad=pads)
