"""Faults put into an independent kernel are found again. PADSCOPE_FUZZ=10 tries ten times more."""

from itertools import combinations
from zlib import crc32

import numpy as np
import pytest

import engine
from engine.diagnosis import FAULTS
from engine.diagnosis.bundle import Bundle
from engine.diagnosis.fault import Phase
from tests.engine.diagnosis.calls import causes_of, diagnosis_of, random_call
from tests.engine.diagnosis.faulty_kernel import Kernel
from tests.engine.random_cases import LENGTH

OPERATORS = ("conv", "conv_transpose", "max_pool", "avg_pool")
# These need a rare call, which test_causes.py gives each of them.
NOT_DRAWN = {"pad_taps_skipped", "empty_window_value", "old_float16_guard"}
NOT_ROUNDING = {name for name, fault in FAULTS.items() if fault.phase != Phase.ROUNDING}
INJECTED = sorted(FAULTS.keys() - NOT_DRAWN, key=lambda name: (FAULTS[name].phase, name))


def same(first, second):
    if first.shape != second.shape:
        return False
    return np.allclose(first.astype(float), second, atol=1e-3, equal_nan=True)


def injection(random, faults, attempts):
    """A call and its faulty output, to which each of the faults adds something."""
    operators = [op for op in OPERATORS if all(op in FAULTS[name].operators for name in faults)]
    for _ in range(attempts if operators else 0):
        case = random_call(random, random.choice(operators))
        output = Kernel(case, faults).output()
        if output is None or same(output, engine.run(case).output):
            continue
        parts = (part for size in range(len(faults)) for part in combinations(faults, size))
        fewer = (Kernel(case, part).output() for part in parts)
        if all(other is not None and not same(output, other) for other in fewer):
            return case, output
    return None


def assert_found(case, output, faults):
    """The plain kernel rounds in its own way, so a rounding rule may be named besides."""
    causes = causes_of(case, output)
    found = [{name for name in one if name in faults or name in NOT_ROUNDING} for one in causes]
    # Two faults can add up to a third, which is then the simpler explanation.
    simpler = any(len(one) < len(faults) for one in found)
    assert set(faults) in found or simpler, (faults, causes, case.to_json())


@pytest.mark.parametrize("fault", INJECTED)
def test_a_fault_is_found_again(fault):
    random = np.random.default_rng(crc32(fault.encode()))
    for _ in range(2 * LENGTH):
        assert_found(*injection(random, [fault], attempts=2000), [fault])


@pytest.mark.parametrize("seed", range(40 * LENGTH))
def test_a_pair_of_faults_is_found_again(seed):
    random, injected = np.random.default_rng(seed), None
    while not injected:
        pair = [INJECTED[n] for n in sorted(random.choice(len(INJECTED), 2, replace=False))]
        # Two faults that each send the same outside taps elsewhere have no one meaning together.
        if not all(FAULTS[name].phase == Phase.TAPS and FAULTS[name].border_only for name in pair):
            injected = injection(random, pair, attempts=15)
    assert_found(*injected, pair)


@pytest.mark.parametrize("seed", range(24 * LENGTH))
def test_a_right_output_agrees_and_noise_is_never_explained(seed):
    random, output = np.random.default_rng(seed), np.zeros(0)
    while output.size < 12:
        case = random_call(random, OPERATORS[seed % 4])
        output = engine.run(case).output.copy()
    assert diagnosis_of(case, output).verdict == "agrees"
    cells = random.choice(output.size, 4, replace=False)
    noise = random.permutation([5, 11, 17, 23]) + random.random(4) * (not case.input.quantized)
    towards_middle = np.where(output.flat[cells] > 100 * (output.dtype == np.uint8), -1, 1)
    output.flat[cells] = output.flat[cells] + noise * towards_middle
    assert diagnosis_of(case, output).verdict == "unexplained"


@pytest.mark.parametrize(
    "other",
    ["pad_axes_swapped", "stale_indirection", "kernel_flipped", "pad_raw_zero", "avg_truncates"],
)
def test_screening_all_row_pitches_in_one_run_loses_no_explanation(other, monkeypatch):
    random, pair = np.random.default_rng(crc32(other.encode())), ["row_pitch_ignored", other]
    case, output = injection(random, pair, attempts=2000)
    assert_found(case, output, pair)
    bundled = causes_of(case, output)
    monkeypatch.setattr(Bundle, "of", lambda members: None)
    assert causes_of(case, output) == bundled
