"""Diagnosing a real layer, as a multiple of running it once."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import numpy as np

import engine
from engine.case import Case
from engine.case.schema import Array, Json
from engine.core.execute import execute
from engine.diagnosis import diagnose, faulty_plan

from .timing import print_table, seconds

_SHAPE = (1, 112, 112, 64)
_NOISY_CELLS = 20
_FAULTS = {
    ("depthwise", "float32"): "pad_stray_constant",
    ("depthwise", "int8"): "pad_raw_zero",
    ("average pool", "float32"): "divisor_counts_padding",
    ("average pool", "int8"): "row_wraparound",
}


def _layer(kind: str, dtype: str, stride: int, random: np.random.Generator) -> Case:
    def tensor(shape: tuple[int, ...], **quantization: float) -> Json:
        if dtype == "float32":
            return {"values": random.standard_normal(shape, np.float32)}
        return {"values": random.integers(-127, 128, shape, np.int8), **quantization}

    call: Json = {"op": "avg_pool", "kernel": 3, "stride": stride, "padding": "same_upper"}
    if kind == "depthwise":
        call |= {"op": "conv", "groups": _SHAPE[3], "weights": tensor((64, 3, 3, 1), scale=0.003)}
    return Case.parse(call | {"runtime": "litert", "input": tensor(_SHAPE, zero_point=-9)})


def _outputs(case: Case, fault: str, random: np.random.Generator) -> Iterator[tuple[str, Array]]:
    faulty = faulty_plan(case, [fault])
    yield fault, execute(faulty).values.reshape(faulty.output_shape)
    for name, rows in (("noise", slice(None)), ("noise in the last row", slice(-1, None))):
        noisy = np.array(engine.run(case).output)
        noisy[:, rows].flat[random.choice(noisy[:, rows].size, _NOISY_CELLS)] += 5
        yield name, noisy


def main() -> None:
    random, rows = np.random.default_rng(0), []
    for ((kind, dtype), fault), stride in product(_FAULTS.items(), (1, 2)):
        case = _layer(kind, dtype, stride, random)
        for wrong, output in _outputs(case, fault, random):
            asked = case.replace(observed=output)
            found = [explanation.causes for explanation in diagnose(asked).explanations]
            assert found == ([(fault,)] if wrong == fault else []), found
            work = {"run": partial(engine.run, case), "diagnose": partial(diagnose, asked)}
            run, search = seconds(work, rounds=5).values()
            times = f"{run * 1e3:.1f}", f"{search * 1e3:.0f}", f"{search / run:.1f}×"
            rows.append((f"{kind} k3 s{stride}", dtype, wrong, *times))
    print_table(("1×112×112×64", "type", "wrong by", "run, ms", "diagnose, ms", "ratio"), rows)
