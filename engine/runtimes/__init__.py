"""One module per runtime: each turns the textbook's geometry and plan into its own, or refuses."""

from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import lru_cache

from ..case import Case
from ..case.case import Windows
from ..case.errors import CaseError, NotMirrored, Refused, Undefined, refuse_if
from ..core.geometry import Geometry, geometry_of
from ..core.pad import pad_separately
from ..core.plan import Plan, check_limits
from .acl import ACL
from .acl_neon import ACL_NEON
from .ethosn import ETHOSN
from .generic import GENERIC
from .litert import LITERT
from .litert_reference import LITERT_REFERENCE
from .onnxruntime import ONNXRUNTIME
from .pytorch import PYTORCH
from .runtime import Runtime
from .textbook import textbook_plan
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


def place(asked: Geometry, runtime: str) -> Geometry:
    """Where a runtime puts the windows that were asked for. This needs no tensor."""
    chosen, op, rank = runtime_named(runtime), asked.operator.name, asked.rank
    with _speaking_as(chosen):
        refuse_if(0 in asked.kernel_size, "a kernel size of 0 has no taps")
        refuse_if(op not in chosen.operators, f"there is no {op}")
        if chosen.unmirrored(asked):
            raise NotMirrored(f"Padscope does not mirror its {rank}-D {op} of {asked.dtype}")
        as_rows = "; give the layer a height of 1" * (rank == 1)
        refuse_if(rank not in chosen.ranks, f"there is no {rank}-D {op}{as_rows}")
        refuse_if(asked.adaptive and not chosen.adaptive, "there is no adaptive pooling")
        refuse_if(
            asked.dtype not in chosen.dtypes,
            f"the input must be {' or '.join(chosen.dtypes)}, not {asked.dtype}",
        )
        return chosen.place(asked)


def plan(case: Case, runtime: str | None = None) -> Plan:
    """How a runtime, by default the case's own, carries out the call."""
    return plan_before_nan_scan(case, runtime).after_nan_scan()


def plan_before_nan_scan(case: Case, runtime: str | None = None) -> Plan:
    """For a caller that computes every output, and so will see whether there is any NaN."""
    runtime = runtime or case.runtime
    if case.pad_value is None:
        planned = _adapted(textbook_plan(case, _placed(case.windows, runtime)), runtime)
    else:
        planned = _after_separate_pad(case, geometry_of(case), case.pad_value, runtime)
    return planned.noting(
        "This kernel has no pointer buffer, so zero_buffer and redirects do not apply.",
        when=planned.buffer_layout is None and (case.redirects or case.zero_buffer is not None),
    )


@lru_cache(maxsize=256)
def _placed(windows: Windows, runtime: str) -> Geometry:
    return place(geometry_of(windows), runtime)


def _adapted(textbook: Plan, runtime: str) -> Plan:
    with _speaking_as(RUNTIMES[runtime]):
        return RUNTIMES[runtime].adapt(textbook)


def _after_separate_pad(case: Case, asked: Geometry, value: float, runtime: str) -> Plan:
    """The runtime sees a larger input and no padding."""
    with _speaking_as(runtime_named(runtime)):
        refuse_if(asked.transposed, "conv_transpose crops its output, so pad_value has no meaning")
    check_limits(case, asked.axes)
    seen = asked.with_axes(a.but(size=a.before + a.size + a.after).padded(0, 0) for a in asked.axes)
    textbook = textbook_plan(case, place(seen.but(named_padding=None), runtime))
    padded = textbook.but(input=pad_separately(textbook.input, asked.pads, value))
    return _adapted(padded, runtime).but(separate_pad=asked.pads)


@contextmanager
def _speaking_as(runtime: Runtime) -> Iterator[None]:
    try:
        yield
    except (Refused, Undefined) as error:
        raise type(error)(f"{runtime.title}: {error}.") from None
