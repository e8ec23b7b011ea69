"""Writes the demo's table and its lender. The applicants are synthetic: no row describes a real person.

Repayment depends on job, income, debt and age, and not on gender. But gender goes with job, and job with
income. The lender is fitted on earlier applicants, since a remedy's proof needs rows that it has not seen.
"""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier

import tndpq

HERE = Path(__file__).parent
INPUTS = ["job", "income", "debt", "zip", "age"]


def applicants(count: int, seed: int) -> pandas.DataFrame:
    """`debt` is the percentage of income that goes on other loans."""
    draw = np.random.default_rng(seed)
    female, north = draw.random((2, count)) < 0.5
    engineer = draw.random(count) < np.where(female, 0.2, 0.6)
    high = draw.random(count) < np.where(engineer, 0.75, 0.25)
    age, debt = draw.integers(21, 66, count), draw.integers(0, 61, count)
    odds = 1.6 * engineer + 2 * high - 0.08 * debt + 0.02 * (age - 40) + 0.4
    columns = {
        "gender": np.where(female, "female", "male"),
        "age": age,
        "job": np.where(engineer, "engineer", "clerk"),
        "income": np.where(high, "high", "low"),
        "debt": debt,
        "zip": np.where(north, "north", "south"),
        "repaid": np.where(draw.random(count) < expit(odds), "yes", "no"),
    }
    return pandas.DataFrame(columns).astype(dict.fromkeys(["job", "income", "zip"], "category"))


applicants(4_000, seed=1).to_csv(HERE / "applicants-synthetic.csv", index=False, lineterminator="\n")
earlier = applicants(8_000, seed=0)
model = HistGradientBoostingClassifier(max_iter=40, max_depth=3).fit(earlier[INPUTS], earlier["repaid"])
with tempfile.TemporaryDirectory() as folder:
    tndpq.verify(model=model, target="granted", protected="job", certificate=Path(folder, "lender.tndpq"))
    shutil.copy(Path(folder, "lender.model.json"), HERE)
