"""How often `tndpq.verify` says each verdict on seeded samples whose truth is known, at α = 0.05.

    python benchmarks/simulation.py [--runs 2000] [--only WORD]

Exits 1 if a rate misses its target.
"""

import argparse
import sys
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import tndpq

Random = np.random.Generator
Draw = Callable[[Random], pd.DataFrame]
"""One sample's rows: stratum x, group a, and the target t or its probability p."""

FALSE_ALARMS = (0.0, 0.065)
POWER = (0.9, 1.0)


@dataclass(frozen=True)
class Case:
    name: str
    draw: Draw
    target: tuple[float, float]
    """The least and the greatest share of the runs that may end in `verdict`."""
    verdict: str = "unfair"
    options: dict[str, Any] = field(default_factory=dict)

    def sample(self, run: int) -> pd.DataFrame:
        """The counts of one run, which depend on nothing but the case's name and the run's number."""
        rows = self.draw(np.random.default_rng([zlib.crc32(self.name.encode()), run]))
        return rows.value_counts(sort=False).reset_index(name="n")


def labels(
    strata: int,
    rows: int | tuple[int, int],
    rates: tuple[float, float] = (0.2, 0.7),
    shift: float = 0.0,
    alternate: bool = False,
) -> Draw:
    """Each stratum has its own rate and its own mix of two groups, so that the stratum confounds."""

    def draw(random: Random) -> pd.DataFrame:
        sizes = rows if isinstance(rows, int) else random.integers(*rows, strata, endpoint=True)
        x = np.repeat(np.arange(strata), sizes)
        place = random.random(strata)[x]
        a = random.random(len(x)) < 0.3 + 0.4 * place
        rate = rates[0] + (rates[1] - rates[0]) * place + shift * a * ((-1) ** x if alternate else 1)
        return pd.DataFrame({"x": x, "a": a.astype(int), "t": (random.random(len(x)) < rate).astype(int)})

    return draw


def six_groups(random: Random) -> pd.DataFrame:
    a = np.repeat(np.arange(6), (800, 600, 400, 190, 6, 4))
    x = random.integers(0, 10, len(a))
    return pd.DataFrame({"x": x, "a": a, "t": random.binomial(2, 0.15 + 0.05 * x)})


def groups_of_six(random: Random) -> pd.DataFrame:
    a = np.repeat(np.arange(5), (1782, 1200, 6, 6, 6))
    return pd.DataFrame({"x": 0, "a": a, "t": random.binomial(1, 0.01, len(a))})


def two_protected(random: Random) -> pd.DataFrame:
    rows = labels(20, 100)(random)
    return rows.assign(b=random.integers(0, 2, len(rows)))


def scores(strata: int, few: int, many: int, shift: float = 0.0, alternate: bool = False) -> Draw:
    """The smaller group's scores are spread out and skewed, and the larger group's lie close together."""

    def draw(random: Random) -> pd.DataFrame:
        x = np.repeat(np.arange(strata), few + many)
        a = np.tile(np.arange(few + many) < few, strata)
        mean = random.uniform(0.15, 0.4, strata)[x] + shift * a * ((-1) ** x if alternate else 1)
        tightness = np.where(a, 2, 100)
        p = random.beta(mean * tightness, (1 - mean) * tightness)
        return pd.DataFrame({"x": x, "a": a.astype(int), "p": p.round(3)})

    return draw


SCORES = {"probability": ["t: yes = p"]}
TOLERANCE = {"tolerance": 0.05}
CASES = (
    Case("no gap: 4 strata of 500", labels(4, 500), FALSE_ALARMS),
    Case("no gap: 1,000 strata of 2 to 6", labels(1000, (2, 6)), FALSE_ALARMS),
    Case("no gap: six groups, two tiny, three outcomes", six_groups, FALSE_ALARMS),
    Case("no gap: 2% target, 30 strata of 40", labels(30, 40, (0.02, 0.02)), FALSE_ALARMS),
    Case("no gap: 3,000 rows, 1% target, three groups of six", groups_of_six, FALSE_ALARMS),
    Case("no gap: three findings share α", two_protected, FALSE_ALARMS, options={"protected": ["a", "b"]}),
    Case("shift of 0.08: 600 strata of 8", labels(600, 8, shift=0.08), POWER),
    Case("shifts of ±0.15: 10 strata of 300", labels(10, 300, shift=0.15, alternate=True), POWER),
    Case("scores, no gap: 4 strata of 50 and 250", scores(4, 50, 250), FALSE_ALARMS, options=SCORES),
    Case("scores, no gap: 100 strata of 2 and 8", scores(100, 2, 8), FALSE_ALARMS, options=SCORES),
    Case("scores, shift of 0.1: 100 strata of 3 and 7", scores(100, 3, 7, 0.1), POWER, options=SCORES),
    Case(
        "scores, shifts of ±0.1: 10 strata of 50 and 100",
        scores(10, 50, 100, 0.1, True),
        POWER,
        options=SCORES,
    ),
    Case("gap = tolerance: 4 strata of 500", labels(4, 500, shift=0.05), FALSE_ALARMS, options=TOLERANCE),
    Case("gap = tolerance: 600 strata of 8", labels(600, 8, shift=0.05), FALSE_ALARMS, options=TOLERANCE),
    Case(
        "gap just past tolerance: 20,000 rows",
        labels(1, 20_000, shift=0.051),
        FALSE_ALARMS,
        "fair",
        TOLERANCE,
    ),
    Case("gap of 3 × tolerance: 600 strata of 8", labels(600, 8, shift=0.15), POWER, options=TOLERANCE),
    Case("no graph, no tolerance: 2 strata of 10,000", labels(2, 10_000), (0.0, 0.0), "fair"),
)


def verdict(case: Case, run: int) -> str:
    options = {"target": "t", "protected": ["a"], "given": ["x"], "weight": "n", **case.options}
    found: str = tndpq.verify(case.sample(run), **options).verdict
    return found


def verdicts(index: int, runs: int) -> list[str]:
    return [verdict(CASES[index], run) for run in range(runs)]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=2000, help="runs a case (default: 2000)")
    parser.add_argument("--only", default="", metavar="WORD", help="run the cases whose names hold this")
    parser.add_argument("--jobs", type=int, help="processes (default: one a core)")
    given = parser.parse_args()
    chosen = [index for index, case in enumerate(CASES) if given.only in case.name]
    if not chosen:
        parser.error(f"no case's name holds {given.only!r}")
    if given.runs < 1 or (given.jobs is not None and given.jobs < 1):
        parser.error("--runs and --jobs must be at least 1")

    print(f"| Case, {given.runs:,} runs | Verdict | Rate | Target | Met |\n|---|---|---|---|---|")
    missed = False
    with ProcessPoolExecutor(given.jobs) as pool:
        for index, found in zip(chosen, pool.map(partial(verdicts, runs=given.runs), chosen), strict=True):
            case = CASES[index]
            low, high = case.target
            rate = found.count(case.verdict) / given.runs
            baseless = "fair" in found and "tolerance" not in case.options
            met = "no: `fair` with no tolerance" if baseless else "yes" if low <= rate <= high else "no"
            target = f"at least {low:.0%}" if low else f"at most {high:.1%}"
            print(f"| {case.name} | {case.verdict} | {rate:.2%} | {target} | {met} |", flush=True)
            missed |= met != "yes"
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
