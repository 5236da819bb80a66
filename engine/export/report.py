"""A diagnosis in words: for a terminal, and as Markdown for a bug tracker."""

import json
import re
from collections.abc import Iterable, Iterator

import numpy as np

from .. import runtimes
from ..case import Case
from ..case.layouts import axis_names
from ..case.words import printable, size_text
from ..diagnosis.loop.listing import loop_text
from ..diagnosis.verdict import Diagnosis
from ..version import __version__

_HEADLINES = {
    "agrees": "The output is right",
    "unexplained": "No known cause gives this output",
    "incomplete": "Nothing was found wrong, but that proves too little",
}

_NAMED_IF_SET = {
    "dilation",
    "pad_mode",
    "pad_value",
    "ceil_mode",
    "count_padding",
    "groups",
    "output_padding",
    "activation",
}
_MOST_CELLS = 8
_MOST_VALUES = 2_000


def headline(diagnosis: Diagnosis) -> str:
    if diagnosis.explanations:
        return diagnosis.explanations[0].title
    if diagnosis.other_quantization:
        return "The quantization differs"
    if diagnosis.verdict == "agrees" and diagnosis.shape_only:
        return "The shape is right; only the shape was checked"
    if diagnosis.verdict == "agrees" and diagnosis.checked < diagnosis.cells:
        return f"{diagnosis.checked:,} of the {diagnosis.cells:,} cells are checked, and right"
    if diagnosis.verdict == "agrees" and diagnosis.intent.guessed:
        return "The output matches the textbook; the library's own rule was not checked"
    return _HEADLINES[diagnosis.verdict]


def call_text(case: Case) -> str:
    """The intended call on one line, such as `conv 3×3, stride 2×2, … on float32 1×6×8×1 NHWC`."""
    padding = case.padding if isinstance(case.padding, str) else list(case.padding)
    if case.output_size:
        options = [f"adaptive {case.op} to {size_text(case.output_size)}"]
    else:
        options = [f"{case.op} {size_text(case.kernel_size)}", f"stride {size_text(case.stride)}"]
        options.append(f"padding {padding}")
    for key in Case.model_fields:
        if key in _NAMED_IF_SET and not case.is_default(key):
            value = getattr(case, key)
            options.append(key if value is True else f"{key} {json.dumps(value)}")
    tensor = f"{case.input.dtype} {size_text(case.input.shape)} {case.layout}"
    return f"{', '.join(options)} on {tensor}"


def plain_lines(diagnosis: Diagnosis) -> Iterator[str]:
    yield f"{diagnosis.verdict.capitalize()}. {diagnosis.summary}"
    for number, explanation in enumerate(diagnosis.explanations, 1):
        yield f"{number}. {explanation.title} ({', '.join(explanation.causes)})"
        yield f"   {explanation.details}"
        yield f"   Fix: {explanation.fix}"
        if explanation.loop and number == 1:
            yield from (f"     {line}" for line in loop_text(explanation.loop).splitlines())
    yield from (f"- {finding}" for finding in diagnosis.findings)
    yield from (f"Note: {note}" for note in (diagnosis.doubt, *diagnosis.notes) if note)


def markdown(diagnosis: Diagnosis) -> str:
    case = diagnosis.case
    runtime = runtimes.runtime_named(case.runtime)
    parts = [f"## {headline(diagnosis)}"]
    if case.name:
        parts.append(f"Case: {verbatim(case.name)}")
    parts.append(f"Intended: `{call_text(case)}`, by {runtime.title}'s rules ({runtime.version}).")
    parts.append(diagnosis.summary)
    for number, explanation in enumerate(diagnosis.explanations, 1):
        causes = ", ".join(f"`{cause}`" for cause in explanation.causes)
        parts += [f"### {number}. {explanation.title} ({causes})", explanation.details]
        parts.append(f"**Fix.** {explanation.fix}")
        if explanation.loop:
            parts.append(f"```text\n{loop_text(explanation.loop)}\n```")
    parts.append("\n".join(f"- {finding}" for finding in diagnosis.findings))
    parts += [diagnosis.doubt or "", "\n".join(_first_wrong_cells(diagnosis)), _case_block(case)]
    parts.append(f"{' '.join(diagnosis.notes)} Diagnosed by Padscope {__version__}.")
    return "\n\n".join(filter(None, parts)) + "\n"


def _first_wrong_cells(diagnosis: Diagnosis) -> Iterator[str]:
    if diagnosis.standing is None or not diagnosis.wrong:
        return
    evidence, check = diagnosis.standing.evidence, diagnosis.standing.check
    plan = diagnosis.intent.plan
    lines = [name.line for name in axis_names(plan.rank)]
    columns = ["image", *lines, "channel", "expected", "observed"]
    yield _table_row(columns)
    yield _table_row(["---:"] * len(columns))
    first = np.unravel_index(np.flatnonzero(check.wrong)[:_MOST_CELLS], check.wrong.shape)
    for cell in zip(*first, strict=True):
        image, place, channel = cell
        position = plan.position(evidence.outputs[place])
        values = f"{check.computed[cell]:.7g}", f"{evidence.values[cell]:.7g}"
        yield _table_row([image, *position, evidence.channel_numbers[channel], *values])


def _table_row(cells: Iterable[object]) -> str:
    return f"| {' | '.join(map(str, cells))} |"


def _case_block(case: Case) -> str:
    tensors = (case.input, case.weights, case.bias, case.observed)
    if sum(one.values.size for one in tensors if one and one.values is not None) > _MOST_VALUES:
        return "The case is too large to quote here: attach its case file."
    # Without a backtick in it, no name can close the fence.
    text = json.dumps(case.replace(expect=None).to_json()).replace("`", "\\u0060")
    return f"To reproduce it, run `padscope diagnose` on this case:\n\n```json\n{text}\n```"


def verbatim(text: str) -> str:
    """A user's text as a code span, in which neither Markdown nor HTML takes effect."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(printable(text).split())} {fence}"
