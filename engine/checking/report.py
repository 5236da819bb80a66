"""A failed check in words: the small case, its diagnosis, and links that open them."""

import json
from collections.abc import Iterator
from urllib.parse import quote

import numpy as np

from ..case import Case, limits
from ..case.schema import Array, Json, json_value
from ..case.words import counted, with_and
from ..core.execute import execute, in_case_layout
from ..diagnosis.calling.kernel import KernelFailed
from ..diagnosis.calling.probing import CalledDiagnosis, diagnose_by_calling
from ..diagnosis.calling.replies import Reply
from ..diagnosis.hypothesis import intent_of
from ..export.report import call_text
from ..export.text.diagnosis import readable_diagnosis
from .mismatch import Mismatch
from .space import CaseSpace

_APP = "http://localhost:8501"  # where `padscope serve` starts it
_MOST_SHOWN = 24
# A plain kernel that takes the whole case may simply lack these.
_OFTEN_LACKING = (
    *("layout", "output_size", "dilation", "groups", "pad_mode", "pad_value", "ceil_mode"),
    *("count_padding", "activation"),
)


def mismatch_of(
    space: CaseSpace,
    case: Case,
    output: Array | None,
    failure: KernelFailed | None,
    passed: int,
    larger: Iterator[Reply],
) -> Mismatch:
    """A tiny case may be too small to name a cause. The next of the `larger` is then asked too."""
    written, found = _written(space, case, output), CalledDiagnosis(0, failure=str(failure))
    if output is not None:
        found = diagnose_by_calling(case, space.kernel, Reply(case, output, failure))
    told = readable_diagnosis(found)
    lines = [f"The kernel fails, after {counted(passed, 'right case')}. The case shrinks to"]
    lines += [f"  {call_text(case)}, runtime {case.runtime}", *_tensors(written, case, output)]
    lines += [str(told), *_hint(space, written), *_links(written, told, case)]
    if len(found.named) != 1 and (reply := next(larger, None)):
        again = diagnose_by_calling(reply.case, space.kernel, reply)
        if again.named:
            written_again = _written(space, reply.case, reply.output)
            told_again = readable_diagnosis(again)
            told["larger"] = {"case": written_again, "diagnosis": told_again}
            lines += ["", "A larger case says more:", f"  {call_text(reply.case)}"]
            lines += [str(told_again), *_links(written_again, {}, reply.case)]
    return Mismatch("\n".join(lines), written, told)


def _written(space: CaseSpace, case: Case, output: Array | None) -> Json:
    written = space.kernel.case_json(case)
    if output is not None and output.ndim == len(case.layout):
        written["observed"] = {"shape": list(output.shape), "values": json_value(output)}
    return written


def _tensors(written: Json, case: Case, output: Array | None) -> Iterator[str]:
    plan = intent_of(case).plan
    shown: Json = {
        key: written[key]["values"] for key in ("input", "weights", "bias") if key in written
    }
    shown["expected"] = json_value(in_case_layout(plan, execute(plan)))
    shown |= {} if output is None else {"got": json_value(np.ravel(output))}
    for name, values in shown.items():
        more = " …" * (len(values) > _MOST_SHOWN)
        yield f"  {name:<8} {' '.join(map(str, values[:_MOST_SHOWN]))}{more}"


def _hint(space: CaseSpace, written: Json) -> Iterator[str]:
    unasked = set(space.free) & written.keys() - space.kernel.named
    if options := [f"`{key}`" for key in _OFTEN_LACKING if key in unasked]:
        yield (
            f"Note: The failure needs {with_and(options)}. If the kernel is not meant to cover "
            "that, fix the option, or let the kernel decline such cases."
        )


def _links(written: Json, told: Json, case: Case) -> Iterator[str]:
    links = {"Open it with `padscope serve` running": _link("diagnose", written)}
    if told.get("explanations"):
        faulty = written | {"observed": None, "as_if": told["explanations"][0]["as_if"]}
        if link := _link("compare", faulty):
            links["Its taps beside the right ones"] = f"{link}&against={intent_of(case).runtime}"
    yield from (
        f"{what}: {link or 'the case is too large for a link.'}" for what, link in links.items()
    )


def _link(page: str, case: Json) -> str | None:
    given = {key: value for key, value in case.items() if value is not None}
    text = quote(json.dumps(given, separators=(",", ":")), safe="")
    return f"{_APP}/{page}?case={text}" if len(text) <= limits.LINK_LENGTH.most else None
