"""How often `compare` is right, and how often the intervals of `causes` cover the truth, at α = 0.05.

    python -m benchmarks.changes [RUNS]

Exits 1 if a rate misses its target.

Unless a case says otherwise, `compare` has 5,000 rows in two equal groups, and the classifiers share 90% of
their decisions. For `causes`, the rate is that of the part whose interval covers the truth least often.
"""

import sys
from collections.abc import Iterator

import networkx as nx
import numpy as np
import pandas as pd

import tndpq

Row = tuple[str, float, float, float]
"""A case, its rate, and the least and the most that it may be."""
PARTS = ("total", "direct", "indirect", "spurious")


def decisions(random: np.random.Generator, rows: int, gap: float, growth: float) -> pd.DataFrame:
    """Two groups of equal size. In each, the two classifiers share 90% of their decisions."""
    cells = []
    for group, rate, rise in (("a", 0.4 + gap, growth / 2), ("b", 0.4, -growth / 2)):
        up, down = (0.1 + rise) / 2, (0.1 - rise) / 2
        shares = {(1, 1): rate - down, (1, 0): down, (0, 1): up, (0, 0): 1 - rate - up}
        cells += [(group, *pair, share / 2) for pair, share in shares.items()]
    table = pd.DataFrame(cells, columns=["g", "old", "new", "n"])
    return table.assign(n=random.multinomial(rows, table.n))


def comparisons(runs: int) -> Iterator[Row]:
    cases = (
        ("no change, a gap of 10 points", 5000, 0.1, 0, 0, "worse", 0, 0.065),
        ("no change, no gap", 5000, 0, 0, 0, "worse", 0, 0.065),
        ("no change, 200 rows", 200, 0.3, 0, 0, "worse", 0, 0.065),
        ("a gap of 2.5 points changes sides", 5000, -0.025, 0.05, 0, "worse", 0, 0.065),
        ("a gap grows from 10 points to 15", 5000, 0.1, 0.05, 0, "worse", 0.9, 1),
        ("a gap grows from 5 points to 10", 5000, 0.05, 0.05, 0, "worse", 0.9, 1),
        ("a gap grows from 0 points to 5", 5000, 0, 0.05, 0, "worse", 0, 1),
        ("growth just past a tolerance of 0.02", 5000, 0.1, 0.0201, 0.02, "not-worse", 0, 0.065),
        ("no change, a tolerance of 0.04", 5000, 0.1, 0, 0.04, "not-worse", 0.9, 1),
    )
    for seed, (name, rows, gap, growth, tolerance, verdict, low, high) in enumerate(cases):
        random, asked = np.random.default_rng(seed), {"target": "old,new", "protected": "g", "weight": "n"}
        tables = (decisions(random, rows, gap, growth) for _ in range(runs))
        found = [tndpq.compare(table, tolerance=tolerance, **asked).verdict for table in tables]
        yield f"`compare`, {name}: `{verdict}`", found.count(verdict) / runs, low, high


def coverage(runs: int) -> Iterator[Row]:
    graph = nx.DiGraph(["za", "zw", "zt", "aw", "at", "wt"])
    for rows, levels in ((300, 2), (5000, 2), (1000, 12)):
        random = np.random.default_rng(rows)
        shares = random.dirichlet(np.full(3 * levels, 2), 2).reshape(2, 3, levels)
        rates = random.uniform(0.05, 0.95, shares.shape)
        a0, a3 = (shares * rates).sum(axis=(1, 2))
        a1 = (shares[0] * rates[1]).sum()
        a2 = shares[0].sum(axis=1) @ ((shares[1] * rates[1]).sum(axis=1) / shares[1].sum(axis=1))
        truth = dict(zip(PARTS, (a3 - a0, a1 - a0, a2 - a1, a3 - a2), strict=True))
        chances = np.stack([shares * (1 - rates), shares * rates], axis=-1) / 2
        table, covered = pd.DataFrame(np.ndindex(chances.shape), columns=[*"azwt"]), dict.fromkeys(PARTS, 0)
        for _ in range(runs):
            sample = table.assign(n=random.multinomial(rows, chances.ravel()))
            asked = {"target": "t", "protected": "a", "baseline": "a: 0", "weight": "n"}
            (gap,) = tndpq.causes(sample, graph=graph, **asked).parts
            for part in PARTS:
                covered[part] += gap[part]["low"] <= truth[part] <= gap[part]["high"]
        yield (
            f"`causes`, {rows:,} rows in {3 * levels} cells: least coverage",
            min(covered.values()) / runs,
            0.93,
            1,
        )


def main(runs: int) -> int:
    print(f"| Case, {runs:,} runs | Rate | Target | Met |\n|---|---|---|---|")
    missed = False
    for cases in (comparisons, coverage):
        for name, rate, low, high in cases(runs):
            target = f"at least {low:.0%}" if low else f"at most {high:.1%}" if high < 1 else ""
            met = low <= rate <= high
            print(f"| {name} | {rate:.1%} | {target} | {target and ('yes' if met else 'no')} |", flush=True)
            missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(int(sys.argv[1]) if sys.argv[1:] else 1000))
