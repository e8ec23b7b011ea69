"""Looks for a pass on a planted gap, or a false alarm with none: `python -m tests.planted.search SECONDS`."""

import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path

import numpy as np

from tests.planted.cases import answers, is_wrong
from tests.planted.fitted import fitted
from tests.planted.networks import networks
from tests.planted.recorded import recorded
from tests.planted.shipped import shipped


def tried(make, seed, biased, folder, most=None, **chosen):
    """The case of this seed, and the answers to its questions, or to the `most` of them that are drawn."""
    chance = np.random.default_rng(seed)
    case = make(chance, biased, folder, **chosen)
    return case, list(answers(case, folder, chance.permutation([*case.questions])[:most].tolist()))


def search(seconds, first):
    end, seen, wrong = time.monotonic() + seconds, Counter(), 0
    for seed in count(first):
        make, biased = (recorded, fitted, recorded, shipped, networks)[seed % 5], seed % 6 < 4
        with tempfile.TemporaryDirectory() as folder:
            try:
                case, found = tried(make, seed, biased, Path(folder))
            except Exception as problem:
                print(f"seed {seed}: {problem!r}"[:1500], flush=True)
                wrong, found = wrong + 1, []
        for answer in found:
            if biased or answer.passable:
                seen["with a gap" if biased else "passable", answer.outcome] += 1
            if is_wrong(answer, biased):
                wrong += 1
                print(f"seed {seed}: {answer.outcome} for {answer.asked}; {case.story}", flush=True)
                print(f"  {' '.join(answer.said.split())[-400:]}")
        if time.monotonic() > end:
            print(f"{seed + 1 - first} populations, {wrong} wrong answers: {dict(sorted(seen.items()))}")
            return int(wrong > 0)


if __name__ == "__main__":
    sys.exit(search(float(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 0))
