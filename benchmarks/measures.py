"""Error rates and power of ordered targets, score bounds, `--on-average`, `--ratio` and `--search`.

    python -m benchmarks.measures [--runs 1000] [--only WORD]

Exits 1 if a rate misses its target.
"""

import argparse
import sys
from collections.abc import Sequence

import numpy as np
import pandas as pd

import tndpq
from benchmarks.simulation import FALSE_ALARMS, POWER, TOLERANCE, Case, Draw, Random, seeded

REACHED = (0.8, 1.0)
AVERAGE = {"tolerance": 0.05, "on_average": True}
RATIO = {"ratio": 0.8, "favourable": 1}
SEARCH = {"search": "job,age,site,grade,owner,degree", "given": None}


def drawn(chances: Sequence[Sequence[Sequence[float]]], rows: int) -> Draw:
    """Counts of so many rows, evenly over strata and two groups, from the chances of each value of t."""

    def draw(random: Random) -> pd.DataFrame:
        law = np.array(chances)
        counts = random.multinomial(rows, law.ravel() / law.sum()).reshape(law.shape)
        x, a, t = counts.nonzero()
        return pd.DataFrame({"x": x, "a": a, "t": t, "n": counts[x, a, t]})

    return draw


def rates(pairs: Sequence[tuple[float, float]], rows: int) -> Draw:
    return drawn([[(1 - p, p) for p in pair] for pair in pairs], rows)


def levels(shift: float) -> Draw:
    """A normal score in 40 levels."""

    def draw(random: Random) -> pd.DataFrame:
        a = random.integers(0, 2, 800)
        t = np.clip(np.floor(random.normal(shift * a) * 8 + 20), 0, 39).astype(int)
        return pd.DataFrame({"x": 0, "a": a, "t": t, "n": 1})

    return draw


def tilted(gap: float, rows: int) -> Draw:
    """Ten levels, of which the upper five have this much more of the second group."""
    return drawn([[[0.1] * 10, [0.1 - gap / 5] * 5 + [0.1 + gap / 5] * 5]], rows)


def hidden(gap: float) -> Draw:
    """The gap lies where job is a and age is 50 or more: in a sixteenth of the rows."""

    def draw(random: Random) -> pd.DataFrame:
        sizes = {"job": 4, "site": 4, "grade": 3, "owner": 2, "degree": 2}
        rows = pd.DataFrame({name: random.choice([*"abcd"[:n]], 5000) for name, n in sizes.items()})
        rows = rows.assign(age=random.choice([20, 30, 40, 50], 5000), a=random.integers(0, 2, 5000), n=1)
        inside = (rows.job == "a") & (rows.age >= 50)
        return rows.assign(t=(random.random(5000) < 0.5 - gap * rows.a * inside).astype(int))

    return draw


CANCELLING = [(0.4, 0.6), (0.6, 0.4)] * 5
BARELY = [(0.4, 0.451), (0.451, 0.4)] * 5
CASES = (
    Case("40 levels, a shift of 0.2 SD, 800 rows", levels(0.2), (0.6, 1.0)),
    Case("40 levels, no shift", levels(0), FALSE_ALARMS),
    Case("within 0.05: rates of 0.5, 4,000 rows", rates([(0.5, 0.5)], 4000), REACHED, "fair", TOLERANCE),
    Case("within 0.05: a gap of 0.051", rates([(0.5, 0.551)], 4000), FALSE_ALARMS, "fair", TOLERANCE),
    Case("within 0.05: 0 and 0.051, 300 rows", rates([(0, 0.051)], 300), FALSE_ALARMS, "fair", TOLERANCE),
    Case("every cutoff: a gap of 0.051", tilted(0.051, 20_000), FALSE_ALARMS, "fair", TOLERANCE),
    Case("on average: 10 strata, 10,000 rows", rates([(0.5, 0.5)] * 10, 10_000), REACHED, "fair", AVERAGE),
    Case("on average: gaps of ±0.051", rates(BARELY, 100_000), FALSE_ALARMS, "fair", AVERAGE),
    Case("on average: gaps of ±0.2", rates(CANCELLING, 10_000), FALSE_ALARMS, "fair", AVERAGE),
    Case("ratio 0.8: a ratio of 0.799", rates([(0.5, 0.3995)], 2000), FALSE_ALARMS, "fair", RATIO),
    Case("ratio 0.8: a ratio of 0.801", rates([(0.5, 0.4005)], 2000), FALSE_ALARMS, "unfair", RATIO),
    Case("search: 30 points in a sixteenth", hidden(0.3), POWER, "named", SEARCH),
    Case("search: no gap", hidden(0), FALSE_ALARMS, "unfair", SEARCH),
)


def ends_in(case: Case, run: int) -> bool:
    """A subgroup is `named` if the first that is reported has both of its conditions."""
    options = {"target": "t", "protected": "a", "given": "x", "weight": "n", **case.options}
    result = tndpq.verify(case.draw(seeded(case.name, run)), **options)
    if case.verdict != "named" or not (search := result.findings[0].search):
        return result.verdict == case.verdict
    first = {condition for each in search["subgroups"][:1] for condition in each["where"].split(" and ")}
    return first >= {"job = a", "age = 50"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000, help="runs a case (default: 1000)")
    parser.add_argument("--only", default="", metavar="WORD", help="run the cases whose names hold this")
    given, missed = parser.parse_args(), False
    print(f"| Case, {given.runs:,} runs | Verdict | Rate | Target | Met |\n|---|---|---|---|---|")
    for case in (case for case in CASES if given.only in case.name):
        (low, high), rate = case.target, sum(ends_in(case, run) for run in range(given.runs)) / given.runs
        target, met = f"at least {low:.0%}" if low else f"at most {high:.1%}", low <= rate <= high
        print(
            f"| {case.name} | {case.verdict} | {rate:.1%} | {target} | {'yes' if met else 'no'} |", flush=True
        )
        missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
