"""A model is handed what it is handed in use. Its library's own predictions are the oracle."""

from itertools import product

import lightgbm
import numpy as np
import onnxruntime
import pandas as pd
import polars as pl
import pytest
import skops.io
import xgboost
from scipy import sparse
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
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder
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


def applicants():
    rng, n = np.random.default_rng(0), 600
    rows = pd.DataFrame({"income": rng.normal(50, 12, n).round(1), "sex": rng.integers(0, 2, n)})
    rows["debt"] = np.where(rng.random(n) < 0.3 + 0.4 * rows["sex"], 0, rng.gamma(2, 900, n).round())
    return rows, (rows["income"] + 20 * rows["sex"] - 20 * (rows["debt"] == 0) + rng.normal(0, 5, n) > 50) * 1


def boosted(**settings):
    return xgboost.XGBClassifier(n_estimators=10, max_depth=3, n_jobs=1, **settings)


def assert_refused_everywhere(rows, model, inputs, said):
    with pytest.raises(tndpq.TndpqError, match=said):
        tndpq.verify(rows, model=model, inputs=inputs, **ROLES)
    with pytest.raises(tndpq.TndpqError, match=said):
        tndpq.metrics(rows, model=model, inputs=inputs, require="independence", tolerance=0.1, **ROLES)
    with pytest.raises(tndpq.TndpqError, match=said):
        tndpq.compare(rows, model=[model, model], inputs=inputs, target=["a", "b"], protected="sex")


@pytest.mark.parametrize("method", ["hist", "exact"])
@pytest.mark.parametrize("inputs", [["income", "sex"], ["income", "debt"]])
def test_xgboost_that_was_fitted_on_a_sparse_matrix(tmp_path, method, inputs):
    rows, labels = applicants()
    matrix, path = sparse.csr_matrix(rows[inputs].to_numpy()), tmp_path / "m.ubj"
    model = boosted(tree_method=method).fit(matrix, labels)
    model.save_model(path)
    scaled = make_pipeline(MaxAbsScaler(), boosted(tree_method=method)).fit(matrix, labels)
    for given in (model, model.get_booster(), path, scaled):
        assert_refused_everywhere(rows, given, inputs, "may take 0 in")
    if "sex" in inputs:
        with pytest.raises(tndpq.TndpqError, match="may take 0 in `sex`"):
            tndpq.verify(model=path, inputs=inputs, values="sex = 0, 1", **ROLES)
    model.get_booster().set_attr(missing="0")
    model.save_model(path)
    for given in (model, model.get_booster(), path):
        assert rates(rows, given, inputs=inputs) == own_rates(model.predict(matrix), rows)


def test_a_wrapper_does_not_hear_what_its_booster_takes_for_missing():
    rows, labels = applicants()
    inputs = ["income", "sex"]
    matrix = sparse.csr_matrix(rows[inputs].to_numpy())
    model = CalibratedClassifierCV(boosted(), cv=2).fit(matrix, labels)
    for each in model.calibrated_classifiers_:
        each.estimator.get_booster().set_attr(missing="0")
    assert_refused_everywhere(rows, model, inputs, "audit a function")

    def in_use(frame):
        return model.predict(sparse.csr_matrix(frame.to_numpy()))

    assert rates(rows, in_use, inputs=inputs) == own_rates(model.predict(matrix), rows)


@pytest.mark.parametrize("marker", [0, -1, -999, 99999])
def test_an_xgboost_file_forgets_its_missing(tmp_path, marker):
    rows, labels = applicants()
    rows["debt"], path = rows["debt"].replace(0, marker), tmp_path / "m.json"
    model = boosted(missing=marker).fit(rows, labels)
    model.save_model(path)
    assert rates(rows, model) == own_rates(model.predict(rows), rows)
    assert_refused_everywhere(rows, path, None, f"may take {marker} in")
    model.get_booster().set_attr(missing=str(marker))
    model.save_model(path)
    assert rates(rows, path) == own_rates(model.predict(rows), rows)


@pytest.mark.parametrize("marker", [0, -999])
def test_missing_values_that_only_ever_went_the_default_way(tmp_path, marker):
    rows, _ = applicants()
    hidden = rows["debt"] == 0
    rows, labels = (
        rows[["sex"]].assign(income=rows["income"].mask(hidden, marker)),
        hidden | (rows["income"] > 55),
    )
    boosted(missing=marker).fit(rows, labels).save_model(tmp_path / "m.json")
    assert_refused_everywhere(rows, tmp_path / "m.json", None, f"may take {marker} in `income`")


@pytest.mark.parametrize("method", ["hist", "exact"])
@pytest.mark.parametrize("marker", [0, -1, -999, np.nan])
def test_an_ordinary_xgboost_file_is_not_in_doubt(tmp_path, method, marker):
    rows, labels = applicants()
    rows["debt"] = rows["debt"].replace(0, marker)
    rows.loc[:5, "debt"] = 0
    model = boosted(tree_method=method).fit(rows, labels)
    model.save_model(tmp_path / "m.json")
    for table in (rows, rows.dropna().reset_index(drop=True), rows[:12]):
        assert rates(table, tmp_path / "m.json") == own_rates(model.predict(table), table)


@pytest.mark.parametrize("library", ["xgboost", "lightgbm"])
def test_a_pipeline_keeps_its_sparse_output(library):
    rows, labels = applicants()
    first = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough", sparse_threshold=1)
    last = (
        boosted() if library == "xgboost" else lightgbm.LGBMClassifier(n_estimators=9, verbose=-1, n_jobs=1)
    )
    model = make_pipeline(first, last).fit(rows, labels)
    assert sparse.issparse(first.transform(rows))
    assert rates(rows, model) == own_rates(model.predict(rows), rows)


def test_lightgbm_keeps_zero_as_missing(tmp_path):
    rows, labels = applicants()
    matrix = sparse.csr_matrix(rows.to_numpy())
    model = lightgbm.LGBMClassifier(n_estimators=9, zero_as_missing=True, verbose=-1, n_jobs=1)
    model.fit(matrix, labels).booster_.save_model(tmp_path / "m.txt")
    assert rates(rows, tmp_path / "m.txt", inputs=list(rows)) == own_rates(model.predict(matrix), rows)


@pytest.mark.parametrize("kind", ["XGBRanker", "XGBRegressor", "XGBClassifier"])
def test_an_estimators_file_stops_where_the_estimator_does(tmp_path, kind):
    rows, labels = applicants()
    queries = np.arange(len(rows)) // 10
    ranks = {"qid": queries, "eval_qid": [queries]} if kind == "XGBRanker" else {}
    model = getattr(xgboost, kind)(n_estimators=20, max_depth=2, n_jobs=1, early_stopping_rounds=3)
    model.fit(rows, labels, eval_set=[(rows, 1 - labels)], verbose=False, **ranks)
    model.save_model(tmp_path / "m.json")
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    own = getattr(model, "predict_proba", model.predict)
    widest = abs(own(rows.assign(sex=1)) - own(rows.assign(sex=0))).max()
    (found,) = tndpq.verify(rows, model=tmp_path / "m.json", **ROLES).findings
    assert (found.individuals["largest"] or 0) == pytest.approx(widest, abs=1e-6)


@pytest.mark.parametrize("suffix", ["json", "ubj", "skops"])
def test_a_file_from_a_newer_xgboost_is_refused(tmp_path, monkeypatch, suffix):
    rows, labels = applicants()
    model, path = boosted().fit(rows, labels), tmp_path / f"m.{suffix}"
    skops.io.dump(model, path) if suffix == "skops" else model.save_model(path)
    trust = ["xgboost.core.Booster", "xgboost.sklearn.XGBClassifier"]
    assert tndpq.verify(rows, model=path, trust=trust, **ROLES).verdict == "unfair"
    monkeypatch.setattr(xgboost, "__version__", "1.7.6")
    with pytest.raises(tndpq.TndpqError, match=r"1\.7\.6 may misread"):
        tndpq.verify(rows, model=path, trust=trust, **ROLES)
