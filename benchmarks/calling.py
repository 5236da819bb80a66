"""How `check` and a diagnosis by calling fare on a seeded sample of kernels with one slip."""

import sys
from collections import Counter
from statistics import median

import numpy as np

from tests.engine.checking.calling import MUTANTS, recovery, shrunk_size


def main(count: int = 200, seed: int = 0) -> None:
    chosen = [MUTANTS[at] for at in np.random.default_rng(seed).permutation(len(MUTANTS))[:count]]
    sizes = [shrunk_size(mutant) for mutant in chosen]
    caught = [size for size in sizes if size is not None]
    print(f"`check` catches {len(caught)} of {count} mutants.")
    print(f"A shrunk input has a median of {median(caught)} values, and at most {max(caught)}.")
    for mutant, size in zip(chosen, sizes, strict=True):
        if size is None:
            print(f"- passed: {mutant.kernel}, line {mutant.slip}")
    found = [recovery(mutant, np.random.default_rng([seed, n])) for n, mutant in enumerate(chosen)]
    outcomes, calls = zip(*filter(None, found), strict=True)
    print(f"\nOf {len(outcomes)} that show on a small layer: {dict(Counter(outcomes))}.")
    print(f"That takes a median of {median(calls)} calls, and at most {max(calls)}.")
    for mutant, one in zip(chosen, found, strict=True):
        if one and one[0] in ("unexplained", "false"):
            print(f"- {one[0]}: {mutant.kernel}, line {mutant.slip}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
