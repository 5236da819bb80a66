"""Options as each library writes them, above all the order of the four pads."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import isfinite
from typing import get_args

from ..case.case import SIDES, NamedPadding, PadMode, Pads
from ..core.taps import NUMPY_PAD_MODES


@dataclass(frozen=True)
class Spelling:
    """Templates over {top}, {left}, {bottom} and {right}; {filling} takes a pad's value or mode."""

    any_pads: str  # on the call itself, or in front of it where the call cannot take them
    pad_operator: str
    named_padding: Mapping[NamedPadding, str]
    pad_value: str = ""
    pad_modes: Mapping[PadMode, str] = field(default_factory=dict)
    symmetric_pads: str | None = None
    ceil_mode: tuple[str, str] = ("ceil_mode false", "ceil_mode true")
    count_padding: tuple[str, str] = ("count_padding false", "count_padding true")

    def padding(self, padding: Pads | NamedPadding) -> str:
        if isinstance(padding, str):
            return self.named_padding.get(padding, f'padding "{padding}"')
        symmetric = self.symmetric_pads if padding[:2] == padding[2:] else None
        return _filled(symmetric or self.any_pads, padding)

    def own_padding(self, pads: Pads) -> str:
        """Pads that the call itself accepts; where it takes no such numbers, they are SAME."""
        if self.any_pads != self.pad_operator or (self.symmetric_pads and pads[:2] == pads[2:]):
            return self.padding(pads if any(pads) else "valid")
        return self.padding("same_upper" if any(pads) else "valid")

    def separate_pad(self, pads: Pads, fill: float | PadMode = 0) -> str:
        if isinstance(fill, str):
            filling = self.pad_modes.get(fill, "")
        else:
            value = f"{fill:.8g}" if isfinite(fill) else f'float("{fill}")'
            filling = self.pad_value.format(value) if fill else ""
        return _filled(self.pad_operator, pads, filling and f", {filling}")


def _filled(template: str, pads: Pads, filling: str = "") -> str:
    return template.format(filling=filling, **dict(zip(SIDES, pads, strict=True)))


CASE_FORMAT = Spelling(
    "padding [{top}, {left}, {bottom}, {right}]",
    "np.pad(x, ((0, 0), ({top}, {bottom}), ({left}, {right}), (0, 0)){filling})",
    {},
    pad_value="constant_values={}",
    pad_modes={mode: f'mode="{NUMPY_PAD_MODES.get(mode, mode)}"' for mode in get_args(PadMode)},
)

_F_PAD = "F.pad(x, ({left}, {right}, {top}, {bottom}){filling})"
PYTORCH = Spelling(
    _F_PAD,
    _F_PAD,
    {"valid": "padding=0", "same_upper": 'padding="same"'},
    pad_value="value={}",
    pad_modes={mode: f'mode="{mode}"' for mode in ("reflect", "replicate", "circular")},
    symmetric_pads="padding=({top}, {left})",
    ceil_mode=("ceil_mode=False", "ceil_mode=True"),
    count_padding=("count_include_pad=False", "count_include_pad=True"),
)

ONNX = Spelling(
    "pads=[{top}, {left}, {bottom}, {right}]",
    "Pad(x, pads=[0, 0, {top}, {left}, 0, 0, {bottom}, {right}]{filling})",
    {
        "valid": 'auto_pad="VALID"',
        "same_upper": 'auto_pad="SAME_UPPER"',
        "same_lower": 'auto_pad="SAME_LOWER"',
    },
    pad_value="constant_value={}",
    pad_modes={"reflect": 'mode="reflect"', "replicate": 'mode="edge"', "circular": 'mode="wrap"'},
    ceil_mode=("ceil_mode=0", "ceil_mode=1"),
    count_padding=("count_include_pad=0", "count_include_pad=1"),
)

_TF_PAD = "tf.pad(x, [[0, 0], [{top}, {bottom}], [{left}, {right}], [0, 0]]{filling})"
TFLITE = Spelling(
    _TF_PAD,
    _TF_PAD,
    {"valid": 'padding="VALID"', "same_upper": 'padding="SAME"'},
    pad_value="constant_values={}",
    pad_modes={"reflect": 'mode="REFLECT"', "symmetric": 'mode="SYMMETRIC"'},
)

XNNPACK = Spelling(
    "input_padding_top={top}, _right={right}, _bottom={bottom}, _left={left}",
    "pre_paddings={{0, {top}, {left}, 0}}, post_paddings={{0, {bottom}, {right}, 0}}",
    {"valid": "padding 0", "same_upper": "XNN_FLAG_TENSORFLOW_SAME_PADDING"},
)

COMPUTE_LIBRARY = Spelling(
    "pad_left={left}, pad_right={right}, pad_top={top}, pad_bottom={bottom}",
    "PaddingList{{{{0, 0}}, {{{left}, {right}}}, {{{top}, {bottom}}}}}",
    {"valid": "padding 0"},
    ceil_mode=("DimensionRoundingType::FLOOR", "DimensionRoundingType::CEIL"),
    count_padding=("exclude_padding=true", "exclude_padding=false"),
)

ARM_NN = Spelling(
    "m_PadLeft={left}, m_PadRight={right}, m_PadTop={top}, m_PadBottom={bottom}",
    "m_PadList={{{{0, 0}}, {{{top}, {bottom}}}, {{{left}, {right}}}, {{0, 0}}}}",
    {"valid": "padding 0"},
    ceil_mode=("OutputShapeRounding::Floor", "OutputShapeRounding::Ceiling"),
    count_padding=("PaddingMethod::Exclude", "PaddingMethod::IgnoreValue"),
)
