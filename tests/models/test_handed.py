"""A model is handed what it is handed in use. Its library's own predictions are the oracle."""

from itertools import product

import lightgbm
import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
import xgboost
from skl2onnx import to_onnx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import BaggingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import tndpq

pytestmark = pytest.mark.filterwarnings("ignore")
ROLES = {"target": "t", "protected": "sex"}


def rates(data, model, **keywords):
    """The share of each sex that the model gives its second class, as tndpq sees it."""
    (found,) = tndpq.verify(data, model=model, **ROLES, **keywords).findings
    return {each["group"]["sex"]: pytest.approx(each["rate"]) for each in found.groups}


def own_rates(labels, rows):
    return pd.Series(labels).groupby(rows["sex"].astype(str)).mean().to_dict()


def jobs(blank):
    """The label is 1 for a man with an empty job. Any job that a model does not know is like `a` to it."""
    rows = pd.DataFrame([*product("fm", ["a", "b", "c", blank])] * 30, columns=["sex", "job"], dtype=object)
    return rows, (~rows["job"].isin(list("abc")) & (rows["sex"] == "m")).astype(int)


def encoded(*before):
    return make_pipeline(*before, OneHotEncoder(handle_unknown="ignore", sparse_output=False))


def tree(first):
    return make_pipeline(first, DecisionTreeClassifier(random_state=0))


@pytest.mark.parametrize("array", [False, True])
@pytest.mark.parametrize(
    ("blank", "imputer"),
    [("", None), (None, None), (np.nan, None), ("nan", None), (" ", None), ("", np.nan), ("", "")],
)
def test_an_empty_cell_of_a_text_file_is_what_the_encoder_knows(tmp_path, blank, imputer, array):
    rows, labels = jobs(blank)
    steps = [] if imputer is None else [SimpleImputer(missing_values=imputer, strategy="constant")]
    model = tree(encoded(*steps)).fit(rows.to_numpy() if array else rows, labels)
    rows.replace("nan", "").to_csv(tmp_path / "t.csv", index=False)
    assert rates(tmp_path / "t.csv", model, inputs="sex,job") == own_rates(labels, rows)


def test_a_null_is_none_to_a_model_that_was_fitted_on_polars(tmp_path):
    rows, labels = jobs(None)
    frame = pl.DataFrame(rows.to_dict("list"))
    frame.write_parquet(tmp_path / "t.parquet")
    model = tree(encoded()).fit(frame, labels)
    for data in (frame, tmp_path / "t.parquet"):
        assert rates(data, model) == own_rates(model.predict(frame), rows)


def test_a_text_file_cannot_say_which_of_two_empty_cells_it_holds(tmp_path):
    rows, labels = jobs("")
    rows.loc[rows["job"] == "c", "job"] = np.nan
    model = tree(encoded()).fit(rows, labels)
    rows.to_csv(tmp_path / "t.csv", index=False)
    rows.to_parquet(tmp_path / "t.parquet")
    with pytest.raises(tndpq.TndpqError, match="`job` has empty cells"):
        tndpq.metrics(tmp_path / "t.csv", model=model, **ROLES)
    for data in (rows, tmp_path / "t.parquet"):
        assert rates(data, model) == own_rates(labels, rows)


@pytest.mark.parametrize("blank", ["", np.nan])
@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_boosters_empty_category(tmp_path, library, blank):
    rows, labels = jobs(blank)
    if library == "xgboost":
        model = xgboost.XGBClassifier(n_estimators=5, n_jobs=1, enable_categorical=True)
    else:
        model = lightgbm.LGBMClassifier(n_estimators=30, n_jobs=1, verbose=-1)
    typed = rows.astype("str").astype("category")
    model.fit(typed, labels)
    (model if library == "xgboost" else model.booster_).save_model(tmp_path / "m.json")
    rows.to_csv(tmp_path / "t.csv", index=False)
    for given in (model, tmp_path / "m.json"):
        assert rates(tmp_path / "t.csv", given) == own_rates(model.predict(typed), rows)


@pytest.mark.parametrize("blank", ["", None, np.nan])
def test_an_empty_category_in_onnx(tmp_path, blank):
    rows, labels = jobs(blank)
    encoder = make_column_transformer((encoded()[0], ["sex", "job"]))
    graph = to_onnx(tree(encoder).fit(rows, labels), rows[:1]).SerializeToString()
    (tmp_path / "m.onnx").write_bytes(graph)
    rows.to_csv(tmp_path / "t.csv", index=False)
    own = onnxruntime.InferenceSession(graph).run(None, {name: rows[[name]].to_numpy() for name in rows})[0]
    assert own.any()
    for data in (rows, tmp_path / "t.csv"):
        assert rates(data, tmp_path / "m.onnx") == own_rates(own, rows)


def test_numbers_written_with_a_point_are_floats(tmp_path):
    rows = pd.DataFrame({"sex": ["f", "m"], "grade": [1.0, 2.0], "age": [30, 40]})
    rows.to_csv(tmp_path / "t.csv", index=False)

    def model(frame):
        return (frame["grade"].astype(str) + frame["age"].astype(str)).isin(["1.030"]).astype(int)

    assert rates(tmp_path / "t.csv", model) == own_rates(model(rows), rows)


@pytest.mark.parametrize("classes", [(1, 2), ("bad", "good")])
@pytest.mark.parametrize(
    "model",
    [
        MLPClassifier(4, solver="lbfgs", random_state=0),
        KNeighborsClassifier(),
        BaggingClassifier(LogisticRegression(), 2, random_state=0),
        VotingClassifier([("a", LogisticRegression())], voting="soft", flatten_transform=False),
        CalibratedClassifierCV(LogisticRegression(), cv=2),
        OneVsRestClassifier(LogisticRegression()),
    ],
    ids=lambda model: type(model).__name__,
)
def test_each_probability_of_onnx_keeps_its_class(tmp_path, model, classes):
    rows = pd.DataFrame([*product([0, 1], range(3))] * 6, columns=["sex", "x"], dtype="float32")
    model.fit(rows.to_numpy(), np.array(classes)[rows["sex"].astype(int)])
    graph = to_onnx(model, rows.to_numpy()[:1], options={"zipmap": False})
    (tmp_path / "m.onnx").write_bytes(graph.SerializeToString())
    witness = tndpq.verify(rows, model=tmp_path / "m.onnx", inputs="sex,x", **ROLES).findings[0].witness
    assert (witness["value"], witness["higher"]["group"]) == (str(classes[1]), {"sex": "1"})
