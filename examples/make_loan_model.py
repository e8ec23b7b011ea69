"""Writes the two models: boosted trees fitted on the synthetic loans, as the audit translates them."""

import shutil
import tempfile
from pathlib import Path

import pandas
from sklearn.ensemble import HistGradientBoostingClassifier

import tndpq

HERE = Path(__file__).parent
loans = pandas.read_csv(HERE / "loans-synthetic.csv")
loans = loans.astype(dict.fromkeys(["gender", "job", "income", "zip"], "category"))
INPUTS = {"loans": ["gender", "age", "job", "income", "zip"], "loans-blind": ["job", "income", "zip", "age"]}

for name, inputs in INPUTS.items():
    model = HistGradientBoostingClassifier(max_iter=40, max_depth=3).fit(loans[inputs], loans["approved"])
    with tempfile.TemporaryDirectory() as folder:
        certificate = Path(folder, f"{name}.tndpq")
        tndpq.verify(model=model, target="approved", protected=inputs[0], certificate=certificate)
        shutil.copy(Path(folder, f"{name}.model.json"), HERE)
