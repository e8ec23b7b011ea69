"""An audit of a booster on a million rows, against the booster's own predictions for the twins.

Each side runs in a process of its own, and is timed in CPU seconds once its libraries are loaded.
The audit reads the table's file. The booster is handed a frame that is ready.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from time import process_time

import lightgbm
import numpy as np
import pandas

TARGET = 3
CATEGORIES = ["sex", "job", "region", "housing"]
AUDIT = """
data = "applications.csv"
model = "model.txt"
target = "approved"
favourable = 1
outcome = "repaid"
protected = ["sex"]

[require]
impact_ratio = 0.8
separation = 0.1
twins = 0.05
"""


def applications(rows: int, continuous: bool) -> pandas.DataFrame:
    draw = np.random.default_rng(0)
    male = draw.random(rows) < 0.5
    job = np.minimum(draw.integers(10, size=rows) + 2 * male, 11)
    frame = pandas.DataFrame(
        {
            "sex": np.where(male, "male", "female"),
            "job": np.array([f"job{n}" for n in range(12)])[job],
            "region": draw.choice([f"region{n}" for n in range(30)], rows),
            "housing": draw.choice(["own", "rent", "free"], rows),
            "age": draw.integers(18, 80, rows),
            "income": (100 * np.rint(draw.lognormal(5.6 + 0.04 * job, 0.5))).astype(int),
            "debt": draw.beta(2, 5, rows).round(3),
            "hours": draw.integers(10, 60, rows) + 4 * male,
            "accounts": draw.poisson(3, rows),
            "years": draw.integers(0, 40, rows),
        }
    )
    for name in ("income", "debt", "hours", "years") if continuous else ():
        frame[name] = frame[name] * (1 + draw.random(rows) / 100) + draw.random(rows) / 1000
    merit = (
        np.log(frame["income"] / 33_000) - 3 * frame["debt"] + 0.1 * job + 0.01 * frame["hours"] + 0.2 * male
    )
    return frame.assign(repaid=(merit + draw.logistic(size=rows) > 0).astype(int))


def prepare(folder: Path, rows: int, continuous: bool) -> None:
    frame = applications(rows, continuous)
    frame.to_csv(folder / "applications.csv", index=False)
    some = frame[:50_000].astype(dict.fromkeys(CATEGORIES, "category"))
    model = lightgbm.LGBMClassifier(verbose=-1).fit(some.drop(columns="repaid"), some["repaid"])
    model.booster_.save_model(folder / "model.txt")
    (folder / "audit.toml").write_text(AUDIT)


def predictions(folder: Path) -> float:
    booster = lightgbm.Booster(model_file=folder / "model.txt")
    frame = pandas.read_csv(folder / "applications.csv", dtype=dict.fromkeys(CATEGORIES, "category"))
    sexes = frame["sex"].dtype
    twins = [
        frame.drop(columns="repaid").assign(sex=pandas.Series(sex, frame.index, sexes))
        for sex in sexes.categories
    ]
    start = process_time()
    for rows in twins:
        booster.predict(rows)
    return process_time() - start


def audit(folder: Path) -> float:
    from tndpq import audit

    start = process_time()
    result = audit(folder / "audit.toml")
    assert result.drivers and len(result.requirements) == 3
    return process_time() - start


SIDES = {"audit": audit, "predictions": predictions}


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--side", choices=SIDES)
    parser.add_argument("--folder", type=Path)
    given = parser.parse_args()
    if given.side:
        return print(SIDES[given.side](given.folder))
    for continuous, inputs in {False: "10 inputs", True: "10 inputs, 4 of them distinct floats"}.items():
        with tempfile.TemporaryDirectory() as folder:
            prepare(Path(folder), given.rows, continuous)
            command = [sys.executable, "-m", "benchmarks.audit", "--folder", folder, "--side"]
            ours, bare = (float(subprocess.check_output([*command, side])) for side in SIDES)
        met = "yes" if ours <= TARGET * bare else "**no**"
        print(f"| {inputs} | {ours:.1f} s | {bare:.1f} s | {ours / bare:.2f}× | at most {TARGET}× | {met} |")


if __name__ == "__main__":
    main()
