"""How often `--adjust`, `--unit` and `--looks` end in `unfair` where the truth is known, at α = 0.05.

    python -m benchmarks.adjusting [--runs 1000] [--only WORD]

Cases on public tables need TNDPQ_DATA. Exits 1 if a rate misses its target.
"""

import argparse
import os
import sys
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

import tndpq

Random = np.random.Generator
FALSE_ALARMS, POWER = (0.0, 0.065), (0.8, 1.0)
BOSTON = "hrat,obrat,loanprc,unem,male,married,dep,sch,cosign,chist,pubrec,mortlat1,mortlat2,vr"
DATA = Path(os.environ.get("TNDPQ_DATA", Path(__file__).parents[2] / "shared" / "data"))


def unfair(rows: pd.DataFrame, **options: object) -> bool:
    return tndpq.verify(rows, target="t", protected="g", **options).verdict == "unfair"


def adjusted(random: Random, group: Callable, target: Callable, rows: int = 2000) -> bool:
    """`group` and `target` give log-odds from three normal controls, and the target never reads the group."""
    x = random.normal(size=(3, rows))
    g, t = (random.random(rows) < expit(odds(*x)) for odds in (group, target))
    return unfair(pd.DataFrame({"x": x[0], "y": x[1], "z": x[2], "g": g, "t": t}), adjust="x,y,z")


def rare_groups(random: Random) -> bool:
    x, y = random.normal(size=(2, 2000))
    odds = np.stack([0 * x, x - 4.5, y - 4.5, -x - 4], axis=1)
    g, t = (odds + random.gumbel(size=odds.shape)).argmax(axis=1), random.random(2000) < expit(x + y - 2)
    return unfair(pd.DataFrame({"x": x, "y": y, "g": g, "t": t}), adjust="x,y")


@cache
def public(name: str) -> pd.DataFrame:
    return pd.read_csv(DATA / name)


@cache
def boston_odds() -> np.ndarray:
    """The log-odds of approval by a logistic regression on the controls alone."""
    from sklearn.linear_model import LogisticRegression

    table = public("boston-mortgages.csv")
    controls = table[BOSTON.split(",")].fillna(table[BOSTON.split(",")].median())
    fit = LogisticRegression(C=np.inf, solver="newton-cholesky").fit(controls, table.approve)
    return fit.decision_function(controls)


def boston(random: Random, bias: float) -> bool:
    table = public("boston-mortgages.csv")
    t = random.random(len(table)) < expit(boston_odds() - bias * (1 - table.white))
    return unfair(table[BOSTON.split(",")].assign(g=table.white, t=t), adjust=BOSTON)


def law_school(random: Random) -> bool:
    rows = public("law-school.csv").sample(2000, random_state=random)
    decided = rows.assign(g=rows.race == "White", t=(rows.LSAT >= 30) & (rows.UGPA >= 2.8))
    return unfair(decided, adjust="LSAT,UGPA")


def repeated(random: Random, gap: float = 0.0, **options: object) -> bool:
    person, g = np.repeat(np.arange(400), 12), random.random(400) < 0.5
    t = random.random(len(person)) < (0.8 * random.beta(0.5, 0.5, 400) + gap * g)[person]
    return unfair(pd.DataFrame({"person": person, "g": g[person], "t": t}), **options)


def weekly(random: Random) -> bool:
    """A log that grows by 200 rows, tested after each of 12 weeks."""
    weeks = random.multinomial(200, [0.25] * 4, 12).cumsum(axis=0)
    cells = pd.DataFrame({"g": [0, 0, 1, 1], "t": [0, 1, 0, 1]})
    return any(unfair(cells.assign(n=counts), weight="n", looks=12) for counts in weeks)


def null(group: Callable, target: Callable) -> tuple[Callable[[Random], bool], tuple[float, float]]:
    return partial(adjusted, group=group, target=target), FALSE_ALARMS


CASES = {
    "no bias: a sum of controls": null(lambda x, y, z: x + y - 1, lambda x, y, z: x + y + z),
    "no bias: cutoffs on two": null(
        lambda x, y, z: x + y - 1, lambda x, y, z: np.where((x > -0.5) & (y > -0.3), 3, -3)
    ),
    "no bias: a non-monotone rule": null(lambda x, y, z: x * x - 1.5, lambda x, y, z: 2 - 3 * abs(x)),
    "no bias: a product": null(lambda x, y, z: x * y, lambda x, y, z: 1.5 * x * y),
    "no bias: three rare groups": (rare_groups, FALSE_ALARMS),
    "no bias: law school, cutoffs on LSAT and UGPA": (law_school, FALSE_ALARMS),
    "no bias: Boston's 14 controls": (partial(boston, bias=0), FALSE_ALARMS),
    "a bias of 0.6 in log-odds: Boston's 14 controls": (partial(boston, bias=0.6), POWER),
    "`--unit`, 400 people with 12 rows each, no gap": (partial(repeated, unit="person"), FALSE_ALARMS),
    "`--unit`, the same with a gap of 20 points": (partial(repeated, gap=0.2, unit="person"), POWER),
    "`--looks 12`, no gap, any look": (weekly, FALSE_ALARMS),
}
NEEDS = {"Boston": "boston-mortgages.csv", "law school": "law-school.csv"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000, help="runs a case (default: 1000)")
    parser.add_argument("--only", default="", metavar="WORD", help="run the cases whose names hold this")
    given, missed = parser.parse_args(), False
    print(f"| Case, {given.runs:,} runs | `unfair` | Target | Met |\n|---|---|---|---|")
    for name, (case, (low, high)) in CASES.items():
        if given.only not in name:
            continue
        if any(word in name and not (DATA / file).exists() for word, file in NEEDS.items()):
            print(f"| {name} | skipped: set TNDPQ_DATA to the folder of public tables | | |")
            continue
        seeds = (np.random.default_rng([zlib.crc32(name.encode()), run]) for run in range(given.runs))
        rate = sum(map(case, seeds)) / given.runs
        target = f"at least {low:.0%}" if low else f"at most {high:.1%}"
        print(f"| {name} | {rate:.1%} | {target} | {'yes' if low <= rate <= high else 'no'} |", flush=True)
        missed |= not low <= rate <= high
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
