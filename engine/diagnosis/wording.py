"""Filling in a fault's words for one case.

A title, symptom or fix is a template. A field such as {row_and_column} reads as its name says in
2-D, and names the case's own axes at another rank.
"""

from typing import NamedTuple

from ..case import Case
from ..case.layouts import Pads, axis_names, is_symmetric, pad_pairs, pads_text, side_names
from ..case.words import size_text, with_and
from ..core.axis import axes_of, pads_of
from ..runtimes import runtime_named


class FaultWords(NamedTuple):
    title: str
    symptom: str
    fix: str  # with code in backticks

    def filled_for(self, case: Case) -> "FaultWords":
        fields = _axis_words(case.rank) | _option_words(case)
        return FaultWords(*(template.format(case=case, **fields) for template in self))


def _axis_words(rank: int) -> dict[str, str]:
    names, sides = axis_names(rank), side_names(rank)
    lines = [name.line for name in names]
    pairs = [f"{name.first_side}, {name.last_side}" for name in names]
    return {
        "are": "is" if rank == 1 else "are",
        "four": ("two", "four", "six")[rank - 1],
        "height_and_width": with_and([name.size for name in names]),
        "row": "row or plane" if rank == 3 else "row",
        "side_columns": "edges of each plane" if rank == 3 else "side columns",
        "the_column_as_well_as_the_row": " as well as ".join(
            [with_and([f"the {line}" for line in lines[:0:-1]]), f"the {lines[0]}"]
        ),
        "row_and_column": with_and(lines),
        "row_or_column": with_and(lines).replace(" and ", " or "),
        "rows_and_columns": with_and([f"{line}s" for line in lines]),
        "the_bottom_and_the_right": with_and([f"the {side}" for side in sides[rank:]]).capitalize(),
        "left_and_bottom": with_and(sides[1:-1]),
        "top_left_bottom_right": ", ".join(sides),
        "top_bottom_left_right": ", ".join(pairs),
        "left_right_top_bottom": ", ".join(reversed(pairs)),
    }


def _missing_or_surplus(pads: Pads, crops: bool) -> str:
    """What becomes of the output's last lines when each end pad copies the leading one."""
    grows = {(before > after) != crops for before, after in pad_pairs(pads) if before != after}
    return "missing or surplus" if len(grows) > 1 else "surplus" if any(grows) else "missing"


def _option_words(case: Case) -> dict[str, str]:
    """The case's options, written as its runtime writes them."""
    spelling, pads = runtime_named(case.runtime).spelling_at(case.rank), pads_of(axes_of(case))
    code = {
        "pads": spelling.padding(pads),
        "separate_pad": spelling.separate_pad(pads),
        "ceil_mode": spelling.ceil_mode[case.ceil_mode],
        "count_padding": spelling.count_padding[case.count_padding],
    }
    if case.transposed and not is_symmetric(pads):  # a pad operator cannot crop
        code["pads"] = pads_text(pads)
    dilations = zip(case.dilation, axis_names(case.rank), strict=True)
    # A runtime that lacks an option always behaves in one way, which is then said in words.
    always = {"ceil_mode": "the size rounded down", "count_padding": "the padding left uncounted"}
    return {name: f"`{text}`" for name, text in code.items()} | {
        **{
            key: words
            for key, words in always.items()
            if key in spelling.lacks and not getattr(case, key)
        },
        "fill": f"{case.real_zero if case.pad_value is None else case.pad_value:g}",
        "runtime": runtime_named(case.runtime).title,
        "missing": _missing_or_surplus(pads, case.transposed),
        "input_size": size_text(case.input_size),
        "dilation": with_and([f"{dilation} in {name.size}" for dilation, name in dilations]),
    }
