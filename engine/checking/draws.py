"""Random choices for a case: small at first, with the odd long row or deep stack of channels."""

from typing import Any

import numpy as np

from ..case.layouts import layouts_at
from ..diagnosis.calling.data import STYLES
from .space import CaseSpace, Draw

_PAD_MODES = ("reflect", "replicate", "circular", "symmetric")
# Just past the widths of common tiles and vectors, where a remainder loop first runs.
_LONG = (8, 9, 13, 16, 17, 19, 32, 33, 37, 65, 70)


class Drawer:
    def __init__(self, space: CaseSpace, seed: int) -> None:
        self._space, self._random = space, np.random.default_rng(seed)

    def fresh(self, grown: float) -> Draw:
        """`grown` rises from 0 to 1 in the course of a run."""
        space, pick, chance = self._space, self._pick, self._chance
        draw = space.settled(self._windows() | self._channels() | self._arithmetic())
        spans = [
            (kernel - 1) * dilation + 1
            for kernel, dilation in zip(
                self._of(draw, "kernel"), self._of(draw, "dilation"), strict=True
            )
        ]
        strides, most = self._of(draw, "stride"), 2 + round(grown * (9, 5, 2)[space.rank - 1])
        size = [
            self._between(1, most + 1)
            if space.operator.transposed
            else max(span + self._between(-2, most) * stride + self._between(0, stride - 1), 1)
            for span, stride in zip(spans, strides, strict=True)
        ]
        if chance(grown * 0.3):
            size = [min(one, span + 1) for one, span in zip(size, spans, strict=True)]
            size[pick(*range(space.rank))] = pick(*_LONG) + pick(0, *spans)
        elif chance(grown * 0.4):
            size = [min(one, span + 1) for one, span in zip(size, spans, strict=True)]
            draw[pick("group_inputs", "group_outputs", "groups")] = pick(*_LONG)
        draw["size"] = tuple(size)
        draw["padding"] = self._padding(spans)
        draw["output_padding"] = tuple(self._between(0, stride - 1) for stride in strides)
        is_adaptive = "kernel" not in space.options or chance(0.25)
        draw["output_size"] = tuple(self._between(1, n + 1) for n in size) if is_adaptive else None
        return space.settled(draw)

    def near(self, accepted: list[Draw], grown: float) -> Draw:
        """Much like one that the kernel took, for a kernel or runtime that declines most."""
        old, new = self._pick(*accepted), self.fresh(grown)
        renewed = {"seed", "style", "size"} | {key for key in new if self._chance(0.3)}
        return self._space.settled(old | {key: new[key] for key in new if key in renewed})

    def _windows(self) -> Draw:
        kernels = ((1, 2, 3, 3, 4, 5, 7, 9), (1, 2, 2, 3, 3, 3, 4, 5, 7), (1, 2, 2, 3, 3))
        return {
            "kernel": self._per_axis(*kernels[self._space.rank - 1]),
            "stride": self._per_axis(1, 1, 1, 2, 2, 3, 4)
            if self._chance(0.85)
            else self._per_axis(1),
            "dilation": self._per_axis(1, 2, 2, 3) if self._chance(0.35) else self._per_axis(1),
            "pad_mode": self._pick(*_PAD_MODES) if self._chance(0.25) else "zeros",
            "pad_value": self._pick(None, None, None, None, 3, 7),
            "ceil_mode": self._chance(0.4),
            "count_padding": self._chance(0.5),
            "layout": layouts_at(self._space.rank)[self._chance(0.3)],
        }

    def _channels(self) -> Draw:
        is_depthwise = "groups" in self._space.free and self._chance(0.35)
        return {
            "batch": self._pick(1, 1, 1, 2, 2, 3),
            "groups": self._between(2, 5) if is_depthwise else self._pick(1, 1, 1, 1, 2, 3),
            "group_inputs": 1 if is_depthwise else self._pick(1, 2, 2, 3, 3, 4, 5),
            "group_outputs": self._pick(1, 1, 2, 3) if is_depthwise else self._between(1, 5),
        }

    def _arithmetic(self) -> Draw:
        return {
            "bias": self._chance(0.8),
            "activation": self._between(1, 5) if self._chance(0.3) else 0,
            "scale": True,
            "zero_point": self._chance(0.9),
            "output": self._chance(0.9 if self._space.operator.weighted else 0.3),
            "style": self._pick("mixed", *STYLES),
            "seed": self._between(0, 2**30),
        }

    def _padding(self, spans: list[int]) -> tuple[int, ...] | str:
        if self._chance(0.3):
            return self._pick("same_upper", "same_upper", "same_upper", "same_lower", "valid")
        if self._chance(0.35):
            return tuple(self._between(0, span // 2) for span in spans) * 2
        beyond = self._space.operator.weighted and self._chance(0.2)
        return tuple(self._between(0, min(span - 1, 3) + beyond) for span in spans * 2)

    def _of(self, draw: Draw, key: str) -> tuple[int, ...]:
        return tuple(max(one, 1) for one in draw.get(key, (1,) * self._space.rank))

    def _per_axis(self, *options: int) -> tuple[int, ...]:
        if self._chance(0.3):
            return (self._pick(*options),) * self._space.rank
        return tuple(self._pick(*options) for _ in range(self._space.rank))

    def _pick(self, *options: Any) -> Any:
        return options[self._random.integers(len(options))]

    def _between(self, low: int, high: int) -> int:
        return int(self._random.integers(low, high, endpoint=True))

    def _chance(self, share: float) -> bool:
        return self._random.random() < share
