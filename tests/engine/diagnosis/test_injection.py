"""Faults put into an independent kernel are found again. PADSCOPE_FUZZ=10 tries ten times more."""

from itertools import combinations, product
from zlib import crc32

import numpy as np
import pytest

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
DRAWN = sorted(FAULTS.keys() - NOT_DRAWN, key=lambda name: (FAULTS[name].phase, name))
SLIDING = [name for name in DRAWN if FAULTS[name].windows != "adaptive"]
ADAPTIVE = [name for name in DRAWN if FAULTS[name].windows != "sliding"]
NEED_TWO_AXES = {
    "row_pitch_ignored",
    "row_wraparound",
    "stale_indirection",
    "same_dilation_axes_swapped",
    "pad_axes_swapped",
    "pad_order_interleaved",
    "pad_order_last_axis_first",
}
RANKS = (1, 2, 3)


def faults_at(rank, adaptive):
    names = ADAPTIVE if adaptive else SLIDING
    return [name for name in names if rank > 1 or name not in NEED_TWO_AXES]


def same(first, second):
    if first.shape != second.shape:
        return False
    return np.allclose(first.astype(float), second, atol=1e-3, equal_nan=True)


def is_one_step(first, second):
    """One integer that is off by one could be noise, so it never gets a cause."""
    return first.shape == second.shape and np.abs(first.astype(int) - second).sum() == 1


def injection(random, faults, attempts, rank=2, adaptive=False):
    """A call and its faulty output, to which each of the faults adds something."""
    kinds = OPERATORS[2:] if adaptive else OPERATORS
    operators = [op for op in kinds if all(op in FAULTS[name].operators for name in faults)]
    for _ in range(attempts if operators else 0):
        case, right, plain = random_call(random, random.choice(operators), rank, adaptive)
        output = Kernel(case, faults).output()
        if output is None or same(output, right) or same(output, plain):
            continue
        if case.input.quantized and is_one_step(output, right):
            continue
        parts = (part for size in range(1, len(faults)) for part in combinations(faults, size))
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
    return causes


@pytest.mark.parametrize(
    ("fault", "rank", "adaptive"),
    [
        (fault, rank, adaptive)
        for rank, adaptive in product(RANKS, (False, True))
        for fault in faults_at(rank, adaptive)
    ],
)
def test_a_fault_is_found_again(fault, rank, adaptive):
    random = np.random.default_rng(crc32(fault.encode()))
    for _ in range((2 if rank == 2 else 1) * LENGTH):
        assert_found(*injection(random, [fault], 2000, rank, adaptive), [fault])


def seeds(at_rank_2, others):
    """Cases of (seed, rank, adaptive): most are 2-D and sliding, and each other kind has a few."""
    return [
        (seed, rank, adaptive)
        for rank, adaptive in product(RANKS, (False, True))
        for seed in range((at_rank_2 if rank == 2 and not adaptive else others) * LENGTH)
    ]


@pytest.mark.parametrize(("seed", "rank", "adaptive"), seeds(40, 4))
def test_a_pair_of_faults_is_found_again(seed, rank, adaptive):
    random, injected, names = np.random.default_rng(seed), None, faults_at(rank, adaptive)
    while not injected:
        pair = [names[n] for n in sorted(random.choice(len(names), 2, replace=False))]
        # Two faults that each send the same outside taps elsewhere have no one meaning together.
        if not all(FAULTS[name].phase == Phase.TAPS and FAULTS[name].border_only for name in pair):
            injected = injection(random, pair, 15, rank, adaptive)
    assert_found(*injected, pair)


@pytest.mark.parametrize(("seed", "rank", "adaptive"), seeds(24, 4))
def test_a_right_output_agrees_and_noise_is_never_explained(seed, rank, adaptive):
    random, output = np.random.default_rng(seed), np.zeros(0)
    while output.size < 12:
        op = OPERATORS[2 + seed % 2 if adaptive else seed % 4]
        case, output, plain = random_call(random, op, rank, adaptive)
    assert diagnosis_of(case, output).verdict == "agrees"
    if not case.input.quantized:  # the plain kernel rounds integers in its own way
        assert diagnosis_of(case, plain).verdict == "agrees"
    output, cells = output.copy(), random.choice(output.size, 4, replace=False)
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
    bundled = assert_found(case, output, pair)
    monkeypatch.setattr(Bundle, "of", lambda members: None)
    assert causes_of(case, output) == bundled
