"""Kernels with one slip each, diagnosed from one small output. Noise must never be explained."""

import sys
import time
from collections import Counter

import numpy as np

from tests.engine.diagnosis.mutants.trials import KERNELS, NOISES, noise_verdicts, outcomes

from .timing import print_table

_OUTCOMES = ("explained", "unexplained", "false")


def main(count: int = 40, seed: int = 0) -> None:
    rows, total, start = [], Counter[str](), time.process_time()
    misjudged = []
    for kernel in KERNELS:
        tried = list(outcomes(kernel, count, seed))
        counts = Counter(outcome for _, outcome in tried)
        misjudged += [mutant for mutant, outcome in tried if outcome == "false"]
        rows.append([kernel, *(counts[outcome] for outcome in _OUTCOMES)])
        total += counts
    rows.append(["all", *(f"{total[outcome] / total.total():.1%}" for outcome in _OUTCOMES)])
    print_table(["kernel", *_OUTCOMES], rows)
    for mutant in misjudged:
        print(f"- a false cause: {mutant.kernel}, line {mutant.slip}")
    print(f"{(time.process_time() - start) / total.total():.2f} s a mutant, with its checks\n")
    random = np.random.default_rng(seed)
    verdicts = {noise: noise_verdicts(noise, count, random) for noise in NOISES}
    rows = [[noise, len(told), told.count("explained")] for noise, told in verdicts.items()]
    print_table(["noise in", "outputs", "explained"], rows)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
