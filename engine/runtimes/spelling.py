"""Options as each library writes them, above all the order of the pads."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import isfinite
from typing import get_args

import numpy as np

from ..case.case import NamedPadding, PadMode
from ..case.layouts import Pads, is_symmetric, pad_pairs, side_names
from ..core.pad import NUMPY_PAD_MODES


@dataclass(frozen=True)
class Spelling:
    """Its templates use the fields of `_filled`."""

    any_pads: str  # on the call itself, or in front of it where the call cannot take them
    pad_operator: str
    named_padding: Mapping[NamedPadding, str]
    pad_value: str = ""
    pad_modes: Mapping[PadMode, str] = field(default_factory=dict)
    symmetric_pads: str | None = None
    ceil_mode: tuple[str, str] = ("ceil_mode false", "ceil_mode true")
    count_padding: tuple[str, str] = ("count_padding false", "count_padding true")
    output_padding: str = "output_padding={one_an_axis}"
    lacks: tuple[str, ...] = ()  # keys of a case for which the library's calls have no option

    def padding(self, padding: Pads | NamedPadding) -> str:
        if isinstance(padding, str):
            return self.named_padding.get(padding, f'padding "{padding}"')
        symmetric = self.symmetric_pads if is_symmetric(padding) else None
        return _filled(symmetric or self.any_pads, padding)

    def own_padding(self, pads: Pads) -> str:
        """Pads that the call itself accepts; where it takes no such numbers, they are SAME."""
        if self.any_pads != self.pad_operator or (self.symmetric_pads and is_symmetric(pads)):
            return self.padding(pads if any(pads) else "valid")
        return self.padding("same_upper" if any(pads) else "valid")

    def own_output_padding(self, sizes: tuple[int, ...]) -> str:
        return _filled(self.output_padding, (*sizes, *sizes))

    def separate_pad(self, pads: Pads, fill: float | PadMode = 0) -> str:
        if isinstance(fill, str):
            filling = self.pad_modes.get(fill, "")
        else:
            filling = self.pad_value.format(_literal(fill)) if fill else ""
        return _filled(self.pad_operator, pads, filling and f", {filling}")


def _literal(value: float) -> str:
    """The shortest digits of a float32, unless they round past its range and would be refused."""
    if not isfinite(value):
        return f'float("{value}")'
    if float(value).is_integer() and abs(value) <= 2**31:
        return str(int(value))
    single = np.float32(value)
    return str(single) if abs(single) < np.finfo(np.float32).max else repr(float(single))


def _filled(template: str, pads: Pads, filling: str = "") -> str:
    """A template for one rank may name the sides, such as {top}. The other fields suit any rank."""

    def listed(items: Iterable[object]) -> str:
        return ", ".join(map(str, items))

    rank, pairs = len(pads) // 2, pad_pairs(pads)
    return template.format(
        **dict(zip(side_names(rank), pads, strict=True)),
        leading=listed(pads[:rank]),
        trailing=listed(pads[rank:]),
        pairs=listed(pairs),
        last_axis_first=listed(pad for pair in reversed(pairs) for pad in pair),
        one_an_axis=pads[:rank] if rank > 1 else pads[0],
        filling=filling,  # a pad's value or mode
    )


CASE_FORMAT = Spelling(
    "padding [{leading}, {trailing}]",
    "np.pad(x, ((0, 0), {pairs}, (0, 0)){filling})",
    {},
    pad_value="constant_values={}",
    pad_modes={mode: f'mode="{NUMPY_PAD_MODES.get(mode, mode)}"' for mode in get_args(PadMode)},
)

_F_PAD = "F.pad(x, ({last_axis_first}){filling})"
PYTORCH = Spelling(
    _F_PAD,
    _F_PAD,
    {"valid": "padding=0", "same_upper": 'padding="same"'},
    pad_value="value={}",
    pad_modes={mode: f'mode="{mode}"' for mode in ("reflect", "replicate", "circular")},
    symmetric_pads="padding={one_an_axis}",
    ceil_mode=("ceil_mode=False", "ceil_mode=True"),
    count_padding=("count_include_pad=False", "count_include_pad=True"),
)

ONNX = Spelling(
    "pads=[{leading}, {trailing}]",
    "Pad(x, pads=[0, 0, {leading}, 0, 0, {trailing}]{filling})",
    {
        "valid": 'auto_pad="VALID"',
        "same_upper": 'auto_pad="SAME_UPPER"',
        "same_lower": 'auto_pad="SAME_LOWER"',
    },
    pad_value="constant_value={}",
    pad_modes={"reflect": 'mode="reflect"', "replicate": 'mode="edge"', "circular": 'mode="wrap"'},
    ceil_mode=("ceil_mode=0", "ceil_mode=1"),
    count_padding=("count_include_pad=0", "count_include_pad=1"),
    output_padding="output_padding=[{leading}]",
)

_TF_PAD = "tf.pad(x, [[0, 0], [{top}, {bottom}], [{left}, {right}], [0, 0]]{filling})"
TFLITE = Spelling(
    _TF_PAD,
    _TF_PAD,
    {"valid": 'padding="VALID"', "same_upper": 'padding="SAME"'},
    pad_value="constant_values={}",
    pad_modes={"reflect": 'mode="REFLECT"', "symmetric": 'mode="SYMMETRIC"'},
    lacks=("ceil_mode", "count_padding", "output_padding"),
)

XNNPACK = Spelling(
    "input_padding_top={top}, _right={right}, _bottom={bottom}, _left={left}",
    "pre_paddings={{0, {top}, {left}, 0}}, post_paddings={{0, {bottom}, {right}, 0}}",
    {"valid": "padding 0", "same_upper": "XNN_FLAG_TENSORFLOW_SAME_PADDING"},
    output_padding="adjustment_height={top}, adjustment_width={left}",
    lacks=("ceil_mode", "count_padding"),
)

COMPUTE_LIBRARY = Spelling(
    "pad_left={left}, pad_right={right}, pad_top={top}, pad_bottom={bottom}",
    "PaddingList{{{{0, 0}}, {{{left}, {right}}}, {{{top}, {bottom}}}}}",
    {"valid": "padding 0"},
    ceil_mode=("DimensionRoundingType::FLOOR", "DimensionRoundingType::CEIL"),
    count_padding=("exclude_padding=true", "exclude_padding=false"),
    lacks=("output_padding",),
)

ARM_NN = Spelling(
    "m_PadLeft={left}, m_PadRight={right}, m_PadTop={top}, m_PadBottom={bottom}",
    "m_PadList={{{{0, 0}}, {{{top}, {bottom}}}, {{{left}, {right}}}, {{0, 0}}}}",
    {"valid": "padding 0"},
    ceil_mode=("OutputShapeRounding::Floor", "OutputShapeRounding::Ceiling"),
    count_padding=("PaddingMethod::Exclude", "PaddingMethod::IgnoreValue"),
    lacks=("output_padding",),
)
