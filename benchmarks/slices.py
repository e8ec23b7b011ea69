"""How often equal groups raise an alarm: any slice of `verify --by`, and BRIO's hazard."""

import argparse
import sys

import numpy as np
import pandas as pd

import tndpq

ROLES = {"target": "t", "protected": "g", "weight": "n"}
MOST_FALSE_ALARMS = 0.065


def sample(run: int, slices: int, rows: int, rate: float) -> pd.DataFrame:
    chance, cells = np.random.default_rng([run, slices]), []
    for place in range(slices):
        for group in "ab":
            hits = int(chance.binomial(rows, rate))
            cells += [(place, group, 1, hits), (place, group, 0, rows - hits)]
    return pd.DataFrame(cells, columns=["s", "g", "t", "n"])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000, help="runs a case (default: 1000)")
    runs = range(parser.parse_args().runs)
    unfair = sum(tndpq.verify(sample(run, 12, 200, 0.3), by="s", **ROLES).verdict == "unfair" for run in runs)
    print(f"12 slices of 200 a group: unfair in {unfair} of {len(runs)} runs")
    risks = (tndpq.metrics(sample(run, 2, 100, 0.5), given="s", risk="group", **ROLES) for run in runs)
    raised = sum(each.to_dict()["risk"]["risk"] > 0 for each in risks)
    print(f"2 cells of 100 a group: BRIO's risk is above 0 in {raised} of {len(runs)} runs")
    return int(unfair > MOST_FALSE_ALARMS * len(runs))


if __name__ == "__main__":
    sys.exit(main())
