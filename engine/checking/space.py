"""The cases that a partial case and a kernel's parameters leave open.

A draw holds one choice for each thing that may vary. It is small, so it is what gets shrunk.
"""

from collections.abc import Collection, Mapping
from contextlib import suppress
from math import gcd, prod, sqrt
from typing import Any

import numpy as np

from ..case import Case
from ..case.errors import CaseError
from ..case.layouts import Pads, layout_at, layouts_at, shape_in_layout
from ..case.operators import OPERATORS
from ..case.schema import Json
from ..case.tensor import is_quantized, stored_range
from ..case.weight_orders import OHWI, as_ohwi, weight_order
from ..core.geometry import geometry_of
from ..diagnosis.calling.data import with_random_data
from ..diagnosis.calling.kernel import TENSORS, CalledKernel
from .partial import PER_AXIS, normalized, rank_of

Draw = dict[str, Any]

_OPTIONS = {
    *PER_AXIS,
    *("padding", "pad_mode", "pad_value", "ceil_mode", "count_padding", "groups", "bias"),
    *("activation", "layout", "scale", "zero_point", "output"),
}
_OWN_DATA = {"values", "seed", "fill"}
_ACTIVATIONS = (None, (0, None), (0, 6), (-1, 1), (None, 2), (-3, 5))
_STEPS_PER_UNIT = 12  # of an activation's bounds, in a quantized case


class CaseSpace:
    def __init__(
        self, partial: Mapping[str, Any], kernel: CalledKernel, ignored: Collection[str] = ()
    ) -> None:
        """The `ignored` options keep their defaults, although the kernel is handed them."""
        self.given, self.kernel = normalized(partial), kernel
        op = str(self.given.get("op")).strip().lower()
        if op not in OPERATORS:
            raise CaseError(f"op: should be one of {', '.join(OPERATORS)}, not {op[:40]!r}")
        self.operator, self.rank = OPERATORS[op], rank_of(self.given)
        self.dtype = str(self._tensor("input").get("dtype", "float32")).strip().lower()
        self.quantized = is_quantized(self.dtype)
        self.order = weight_order(str(self.given.get("weights_layout") or OHWI), self.rank)
        self.options = self._options()
        self.free = [key for key in self.options if self._varies(key) and key not in ignored]
        self.fixed = self._fixed_sizes()
        if not {"kernel", "output_size"} & {*self.free, *self.fixed, *self.given}:
            raise CaseError("The kernel names no `kernel` or `weights`, and the case gives none.")

    def _tensor(self, key: str) -> Json:
        return self.given.get(key) or {}

    def _options(self) -> list[str]:
        """Those that this operator has."""
        operator = self.operator
        names = ["kernel", "stride", "dilation", "padding"]
        names += (
            ["output_padding"] if operator.transposed else ["pad_mode", "ceil_mode", "pad_value"]
        )
        names += ["count_padding"] * operator.divides + ["groups", "bias"] * operator.weighted
        names += ["output_size"] * operator.adaptive
        asked = self.kernel.named | {key for key, one in self.given.items() if one is not None}
        is_adaptive = operator.adaptive and "output_size" in asked and "kernel" not in asked
        if is_adaptive or self.given.get("output_size") is not None:
            names = ["output_size"]
        return [*names, "activation", "layout", *["scale", "zero_point", "output"] * self.quantized]

    def _varies(self, key: str) -> bool:
        kernel = self.kernel
        if key in ("scale", "zero_point"):
            return kernel.takes_all and key not in self._tensor("input")
        if key in self.given or (key == "kernel" and "shape" in self._tensor("weights")):
            return False
        if key == "layout" and "shape" in self._tensor("input"):
            return False
        return kernel.takes(key) or (
            key == "kernel" and self.operator.weighted and kernel.takes("weights")
        )

    def _fixed_sizes(self) -> Draw:
        """What the shapes and options that were given settle."""
        fixed: Draw = {}
        for key in (*PER_AXIS, "groups"):
            with suppress(TypeError, ValueError):  # the case's own validation will say why
                numbers = np.broadcast_to(np.array(self.given.get(key), int), self.rank).tolist()
                fixed[key] = max(numbers[0], 1) if key == "groups" else tuple(numbers)
        if shape := self._tensor("weights").get("shape"):
            outputs, *kernel, inputs = as_ohwi(np.broadcast_to(0, shape), self.order).shape
            fixed |= {"kernel": tuple(kernel), "outputs": outputs, "group_inputs": inputs}
        elif "1" in self.order:
            fixed["group_inputs"] = 1
        if shape := self._tensor("input").get("shape"):
            is_last = layout_at(self.rank, str(self.given.get("layout") or "NHWC")).endswith("C")
            batch, *size = shape
            fixed |= {"channels": size.pop(-1 if is_last else 0), "batch": batch}
            fixed["size"] = tuple(size)
        return fixed

    def settled(self, draw: Draw) -> Draw:
        """The draw without what may not vary, and with channel counts that fit the given shapes."""
        kept = {key: one for key, one in draw.items() if key in self.free or key not in _OPTIONS}
        draw = kept | self.fixed
        groups = draw.get("groups", 1)
        if "groups" in self.free:
            if "channels" in draw and (draw["group_inputs"] == 1 or "group_inputs" in self.fixed):
                groups = draw["channels"] // max(draw["group_inputs"], 1)
            groups = max(gcd(groups, draw.get("channels", 0), draw.get("outputs", 0)), 1)
        totals = {"group_inputs": "channels", "group_outputs": "outputs"}
        shares = {key: max(draw[of] // groups, 1) for key, of in totals.items() if of in draw}
        return draw | shares | {"groups": groups}

    def case(self, draw: Draw) -> Case:
        """The same draw gives the same data. Raises `CaseError` if there is no such case."""
        random = np.random.default_rng(draw["seed"])
        case = {key: draw[key] for key in self.free if key in Case.model_fields and key in draw}
        if case.get("output_size"):  # it settles the windows alone
            case = {key: case[key] for key in ("output_size", "layout") if key in case}
        if case.get("pad_mode", self.given.get("pad_mode", "zeros")) != "zeros":
            case.pop("pad_value", None)
        case |= self.given
        layout = layout_at(self.rank, str(case.get("layout") or layouts_at(self.rank)[0]))
        shape = draw["batch"], *draw["size"], draw["groups"] * draw["group_inputs"]
        case["input"] = {"shape": shape_in_layout(shape, layout)} | self._tensor("input")
        if self.operator.weighted:
            case |= self._weights_and_bias(draw)
        if self.quantized:
            self._quantize(case, draw, random)
        if "activation" in self.free:
            case["activation"] = self._activation(case, draw)
        keys = [key for key in TENSORS if not _OWN_DATA & self._tensor(key).keys()]
        return with_random_data(Case.parse(case), keys, draw["style"], random)

    def pads(self, draw: Draw) -> Pads:
        """The numbers that a named padding stands for."""
        return geometry_of(self.case(draw)).pads

    @property
    def fixed_channels(self) -> int:
        """The least product of input and output channels that a case can have."""
        fixed = self.fixed
        return fixed.get("outputs", fixed.get("groups", 1)) * fixed.get("group_inputs", 1)

    def _weights_and_bias(self, draw: Draw) -> Json:
        outputs = draw["groups"] * draw["group_outputs"]
        shape = outputs, *draw["kernel"], draw["group_inputs"]
        sizes = dict(zip(weight_order(OHWI, self.rank), shape, strict=True))
        own = {"shape": [sizes.get(axis, 1) for axis in self.order], "dtype": self.dtype}
        bias = {"shape": [outputs], "dtype": "int32" if self.quantized else self.dtype}
        has_bias = draw.get("bias") or self.given.get("bias") is not None
        return {
            "weights": own | self._tensor("weights"),
            "bias": bias | self._tensor("bias") if has_bias else None,
        }

    def _quantize(self, case: Json, draw: Draw, random: np.random.Generator) -> None:
        """Scales like a real layer's, for which most results lie within the type's range."""
        low, high = np.clip(stored_range(self.dtype), -128, 255).tolist()
        zeros = random.choice([low, *random.integers(low + 16, high - 16, 4)], 2).tolist()
        own = {"scale": _short(random.uniform(0.02, 0.2)), "zero_point": zeros[0]}
        case["input"] = {key: own[key] for key in own if draw.get(key)} | case["input"]
        ratio = random.uniform(0.6, 2)
        if self.operator.weighted:
            terms = prod(draw["kernel"]) * draw["group_inputs"]
            totals = {"high": terms * 127**2, "whole": 2 ** random.uniform(4.5, 11)}
            ratio *= totals.get(draw["style"], sqrt(terms) * 127**2 / 2) / 64
            if self.kernel.takes_all:
                count = draw["groups"] * draw["group_outputs"] if self.dtype == "int8" else 1
                scales = random.uniform(0.3, 1.5, count if random.random() < 0.8 else 1)
                shared = random.uniform(0.004, 0.02) if draw.get("output") else 1 / ratio
                own = (
                    {"scale": [_short(scale * shared) for scale in scales]}
                    if draw.get("scale", True)
                    else {}
                )
                if self.dtype == "uint8":
                    own["zero_point"] = int(random.integers(100, 156))
                case["weights"] = own | case["weights"]
            ratio *= float(np.median(np.array(case["weights"].get("scale", 1), float)))
        if "output" in self.free:
            scale = _short(ratio * float(case["input"].get("scale", 1)))
            case["output"] = {"scale": scale, "zero_point": zeros[1]} if draw["output"] else None

    def _activation(self, case: Json, draw: Draw) -> list[float | None] | None:
        """A quantized bound is a whole number of steps, so that no rounding rule bears on it."""
        if (bounds := _ACTIVATIONS[draw["activation"] % len(_ACTIVATIONS)]) is None:
            return None
        scale = (case.get("output") or {}).get("scale") or case["input"].get("scale", 1)
        unit = _STEPS_PER_UNIT * float(scale) if self.quantized else 1
        return [None if bound is None else round(bound * unit, 9) for bound in bounds]


def _short(number: float) -> float:
    return float(f"{number:.4g}")
