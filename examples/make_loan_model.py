"""Writes loans.model.json: boosted trees fitted on the synthetic loans, as the audit translates them."""

import shutil
import tempfile
from pathlib import Path

import pandas
from sklearn.ensemble import HistGradientBoostingClassifier

import tndpq

HERE = Path(__file__).parent
loans = pandas.read_csv(HERE / "loans-synthetic.csv")
inputs = loans[["gender", "age", "job", "income", "zip"]]
inputs = inputs.astype(dict.fromkeys(["gender", "job", "income", "zip"], "category"))
model = HistGradientBoostingClassifier(max_iter=40, max_depth=3).fit(inputs, loans["approved"])

with tempfile.TemporaryDirectory() as folder:
    tndpq.verify(model=model, target="approved", protected="gender", certificate=Path(folder, "loans.tndpq"))
    shutil.copy(Path(folder, "loans.model.json"), HERE)
