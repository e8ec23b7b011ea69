"""`verify` of large models on adult, beside loading each and predicting its twins. Whole processes.

TNDPQ_DATA names the folder that holds adult.csv.

Each time is one run after a warm-up, and the rows show each model unfair. A child's peak memory includes
what the benchmark held when it started it, so it is an upper limit.
"""

import json
import os
import sys
from pathlib import Path

import pandas

from benchmarks.speed import INPUTS, TNDPQ, agree, in_turn, show, slower

FOLDER = INPUTS / "large-models"
PREDICT = """
import sys, pandas, skops.io
rows = pandas.read_csv(sys.argv[1])
model = skops.io.load(sys.argv[2], trusted=skops.io.get_untrusted_types(file=sys.argv[2]))
print(sum(len(model.predict_proba(rows.assign(sex=sex))) for sex in ("Female", "Male")))
"""


def rows():
    import lightgbm
    import skops.io
    import xgboost
    from sklearn.compose import make_column_transformer
    from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    people = pandas.read_csv(Path(os.environ["TNDPQ_DATA"]) / "adult.csv", skipinitialspace=True)
    rich = people.pop("income").str.startswith(">").astype(int)
    people.to_csv(table := FOLDER / "adult.csv", index=False)
    texts = [name for name in people if people[name].dtype.kind != "i"]
    models = {
        "A default random forest": RandomForestClassifier(random_state=0),
        "1,000 trees of XGBoost": xgboost.XGBClassifier(n_estimators=1000),
        "1,000 trees of LightGBM": lightgbm.LGBMClassifier(n_estimators=1000, verbose=-1),
        "1,000 trees of GradientBoosting": GradientBoostingClassifier(n_estimators=1000, max_features=0.2),
    }
    for work, model in models.items():
        if not (file := FOLDER / f"{type(model).__name__}.skops").exists():
            encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
            encode = make_column_transformer((encoder, texts), remainder="passthrough")
            skops.io.dump(make_pipeline(encode, model).fit(people, rich), file)
        verify = [TNDPQ, "verify", table, "--model", file, "--target", "t", "--protected", "sex", "--json"]
        ours, theirs = in_turn(1, verify, [sys.executable, "-c", PREDICT, table, file])
        agree([json.loads(ours.output)["twins"] == "unfair"], [True], work)
        yield slower(work, ours, "loading it and predicting its twins", theirs, 3, 600)


if __name__ == "__main__":
    if "TNDPQ_DATA" in os.environ:
        FOLDER.mkdir(parents=True, exist_ok=True)
        show(rows())
    else:
        print("The large models are skipped: set TNDPQ_DATA to the folder that holds adult.csv.")
