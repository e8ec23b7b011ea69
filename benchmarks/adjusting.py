"""How often `--adjust`, `--unit` and `--looks` end in `unfair` where the truth is known, at α = 0.05.

    python -m benchmarks.adjusting [--runs 1000] [--only WORD]

Cases on public tables need TNDPQ_DATA. Exits 1 if a rate misses its target.

A sample has 2,000 rows and normal controls unless its case says otherwise. Boston's cases keep its rows,
and draw each decision anew from a logistic regression on the controls. A geography is one of ten towns of
25 neighbourhoods, with a model of place, income and score.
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
FALSE_ALARMS, POWER = (0.0, 0.065), (0.75, 1.0)
BOSTON = "hrat,obrat,loanprc,unem,male,married,dep,sch,cosign,chist,pubrec,mortlat1,mortlat2,vr"
DATA = Path(os.environ.get("TNDPQ_DATA", Path(__file__).parents[2] / "shared" / "data"))


def unfair(rows: pd.DataFrame, **options: object) -> bool:
    return tndpq.verify(rows, target="t", protected="g", **options).verdict == "unfair"


def adjusted(random: Random, group: Callable, target: Callable, rows: int = 2000) -> bool:
    """`group` and `target` give log-odds from three normal controls, and the target never reads the group."""
    x = random.normal(size=(3, rows))
    g, t = (random.random(rows) < expit(odds(*x)) for odds in (group, target))
    return unfair(pd.DataFrame({"x": x[0], "y": x[1], "z": x[2], "g": g, "t": t}), adjust="x,y,z")


class Town:
    """25 neighbourhoods, each with its own share of the minority, and a model that reads place."""

    def __init__(self, seed: int) -> None:
        from sklearn.ensemble import HistGradientBoostingClassifier

        random = np.random.default_rng(seed)
        self.centres, self.minority = random.random((25, 2)), random.beta(0.7, 1.4, 25)
        inputs, _, repaid = self.people(random, 20_000)
        self.model = HistGradientBoostingClassifier(max_iter=60, early_stopping=False).fit(inputs, repaid)

    def people(self, random: Random, rows: int) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
        home = random.integers(0, 25, rows)
        lat, lon = (self.centres[home] + 0.04 * random.normal(size=(rows, 2))).T
        g = random.random(rows) < self.minority[home]
        x, y = random.multivariate_normal([0, 0], [[1, 0.5], [0.5, 1]], rows).T - 0.4 * g
        income, score = np.exp(10.9 + 0.6 * x).round(-1), (700 + 60 * y).round()
        inputs = pd.DataFrame({"lat": lat.round(4), "lon": lon.round(4), "income": income, "score": score})
        return inputs, g, random.logistic(size=rows) < 1.4 + 0.8 * y + 0.4 * x - 1.5 * self.minority[home]


town = cache(Town)


def geography(random: Random, rows: int, bias: float = 0.0) -> bool:
    """In one of ten towns. `bias` raises the minority's cutoff."""
    place = town(int(random.integers(10)))
    inputs, g, _ = place.people(random, rows)
    t = place.model.predict_proba(inputs)[:, 1] > 0.65 + bias * g
    return unfair(inputs.assign(g=g, t=t), adjust="lat,lon,income,score")


def zip_codes(random: Random, codes: int, bias: float = 0.0) -> bool:
    share, home, income = random.random(codes), random.integers(0, codes, 10_000), random.normal(size=10_000)
    g = random.random(10_000) < 0.1 + 0.7 * share[home]
    t = random.logistic(size=10_000) < 1.5 - 2.5 * share[home] + income / 2 - bias * g
    return unfair(pd.DataFrame({"zip": 60601 + home, "income": income, "g": g, "t": t}), adjust="zip,income")


def age_bands(random: Random, bias: float = 0.0) -> bool:
    g = random.random(4000) < 0.5
    age = random.normal(42 - 6 * g, 11).round(3)
    t = random.logistic(size=4000) < (age - 33) / 3 - bias * g
    return unfair(pd.DataFrame({"age": age, "g": g, "t": t}), let="band = bins age at 25, 45", given="band")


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


def null(group: Callable, target: Callable, rows: int = 2000) -> tuple[Callable, tuple[float, float]]:
    return partial(adjusted, group=group, target=target, rows=rows), FALSE_ALARMS


CASES = {
    "no bias: a sum of controls": null(lambda x, y, z: x + y - 1, lambda x, y, z: x + y + z),
    "no bias: cutoffs on two": null(
        lambda x, y, z: x + y - 1, lambda x, y, z: np.where((x > -0.5) & (y > -0.3), 3, -3)
    ),
    "no bias: a non-monotone rule": null(lambda x, y, z: x * x - 1.5, lambda x, y, z: 2 - 3 * abs(x)),
    "no bias: a product": null(lambda x, y, z: x * y, lambda x, y, z: 1.5 * x * y),
    "no bias: a product, 20,000 rows": null(lambda x, y, z: x * y, lambda x, y, z: 1.5 * x * y, 20_000),
    "no bias: a boosted model on geography, 10,000 rows": (partial(geography, rows=10_000), FALSE_ALARMS),
    "no bias: a boosted model on geography, 200,000 rows": (partial(geography, rows=200_000), FALSE_ALARMS),
    "a cutoff 0.03 higher: the same model, 10,000 rows": (partial(geography, rows=10_000, bias=0.03), POWER),
    "no bias: 60 zip codes as numbers, 10,000 rows": (partial(zip_codes, codes=60), FALSE_ALARMS),
    "no bias: 3,000 zip codes as numbers, 10,000 rows": (partial(zip_codes, codes=3000), FALSE_ALARMS),
    "a bias of 0.3 in log-odds: 60 zip codes": (partial(zip_codes, codes=60, bias=0.3), POWER),
    "no bias: `--given` bands of age, 4,000 rows": (age_bands, FALSE_ALARMS),
    "a bias of 0.5 in log-odds: `--given` bands of age": (partial(age_bands, bias=0.5), POWER),
    "no bias: three rare groups": (rare_groups, FALSE_ALARMS),
    "no bias: law school, cutoffs on LSAT and UGPA": (law_school, FALSE_ALARMS),
    "no bias: Boston's 14 controls": (partial(boston, bias=0), FALSE_ALARMS),
    "a bias of 0.6 in log-odds: Boston's 14 controls": (partial(boston, bias=0.6), POWER),
    "`--unit`, 400 people with 12 rows each, no gap": (partial(repeated, unit="person"), FALSE_ALARMS),
    "`--unit`, the same with a gap of 20 points": (partial(repeated, gap=0.2, unit="person"), POWER),
    "`--looks 12`, no gap, any look": (weekly, FALSE_ALARMS),
}
SLOW = {"200,000 rows": 20, "0,000 rows": 5, "zip codes": 5, "bands": 5}
"""Cases with these words get so many times fewer runs."""
NEEDS = {"Boston": "boston-mortgages.csv", "law school": "law-school.csv"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000, help="runs a case (default: 1000)")
    parser.add_argument("--only", default="", metavar="WORD", help="run the cases whose names hold this")
    given, missed = parser.parse_args(), False
    print("| Case | Runs | `unfair` | Target | Met |\n|---|---|---|---|---|")
    for name, (case, (low, high)) in CASES.items():
        if given.only not in name:
            continue
        if any(word in name and not (DATA / file).exists() for word, file in NEEDS.items()):
            print(f"| {name} | skipped: set TNDPQ_DATA to the folder of public tables | | | |")
            continue
        runs = -(-given.runs // next((times for word, times in SLOW.items() if word in name), 1))
        seeds = (np.random.default_rng([zlib.crc32(name.encode()), run]) for run in range(runs))
        rate = sum(map(case, seeds)) / runs
        target = f"at least {low:.0%}" if low else f"at most {high:.1%}"
        met = "yes" if low <= rate <= high else "no"
        print(f"| {name} | {runs:,} | {rate:.1%} | {target} | {met} |", flush=True)
        missed |= not low <= rate <= high
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
