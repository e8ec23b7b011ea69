"""What is read, what is opaque, and what a comparison catches."""

from dataclasses import replace
from fractions import Fraction
from math import inf, nextafter

import lightgbm
import numpy as np
import pandas as pd
import pytest
import skops.io
import xgboost
from sklearn.base import clone
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, TweedieRegressor
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, PolynomialFeatures, StandardScaler
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import tndpq
from tests.models.translations import zoo
from tests.models.translations.zoo import assert_same, translated, why_opaque
from tndpq.kernel.model.plain import CategoryInput, NumberInput
from tndpq.models.loading.load import load_model
from tndpq.models.loading.model import Reply
from tndpq.plain.reading import parse_model
from tndpq.plain.writing import model_bytes

pytestmark = pytest.mark.filterwarnings("ignore")
FRAME, TARGETS = zoo.table(2)
AGE, TWO = FRAME[["age"]], TARGETS["two"]


def reloaded(model, folder):
    skops.io.dump(model, folder / "model.skops")
    return folder / "model.skops"


@pytest.mark.parametrize(
    "fitted",
    [
        lambda: zoo.piped("forest", "infrequent", 0),
        lambda: zoo.piped("exponential", "ordinal", 0),
        lambda: zoo.native("histogram", 0),
        lambda: zoo.searched(0),
    ],
)
def test_a_skops_file_needs_no_trust_and_gives_the_same_bytes(fitted, tmp_path):
    model, frame = fitted()
    found = translated(reloaded(model, tmp_path))
    assert_same(found, frame, model.predict_proba(frame)[:, 1])
    assert found.plain.classes == tuple(map(str, model.classes_))
    assert model_bytes(found.plain) == model_bytes(translated(model).plain)
    assert parse_model(model_bytes(found.plain), "m") == found.plain


@pytest.mark.parametrize(
    ("field", "value", "said"),
    [
        ("left", 0, "cycle"),
        ("right", 999, "point outside"),
        ("feature_idx", 4, "not there"),
        ("bitset_idx", 99, "no categories"),
    ],
)
def test_a_damaged_histogram_booster_is_refused(field, value, said, tmp_path):
    model, _ = zoo.native("histogram", 0)
    model._predictors[-1][0].nodes[field] = value
    with pytest.raises(tndpq.TndpqError, match=said):
        load_model(reloaded(model, tmp_path))


def test_a_cyclic_tree_or_one_too_wide_for_its_booster_is_refused(tmp_path):
    model = DecisionTreeClassifier().fit(AGE, TWO)
    model.tree_.children_right[0] = 0
    with pytest.raises(tndpq.TndpqError, match="cycle"):
        load_model(reloaded(model, tmp_path))
    model = GradientBoostingRegressor(n_estimators=2).fit(AGE, TWO)
    model.estimators_[1, 0] = DecisionTreeRegressor().fit(np.c_[0 * TWO, TWO], TWO)
    with pytest.raises(tndpq.TndpqError, match="column which is not there"):
        load_model(reloaded(model, tmp_path))


@pytest.mark.parametrize(
    "last",
    [
        DecisionTreeRegressor(),
        xgboost.XGBRegressor(n_estimators=1, n_jobs=1),
        lightgbm.LGBMRegressor(n_estimators=1, verbose=-1, n_jobs=1),
    ],
)
def test_a_threshold_is_the_very_float_at_which_the_answer_changes(last):
    model = make_pipeline(StandardScaler(), clone(last)).fit(AGE / 7, AGE["age"] > 40)
    low, high = 31 / 7, 45 / 7
    least = model.predict(pd.DataFrame({"age": [low]}))[0]
    while nextafter(low, inf) < high:
        middle = (low + high) / 2
        low, high = (
            (middle, high) if model.predict(pd.DataFrame({"age": [middle]}))[0] == least else (low, middle)
        )
    root = translated(model).plain.trees[0][0]
    assert float(root.threshold) == (high if root.strict else low)


def test_the_inputs_say_what_the_library_refuses():
    strict, lenient = (translated(zoo.piped("logistic", name, 0)[0]).plain for name in ("strict", "twice"))
    assert strict.named["sex"] == CategoryInput("sex", ("f", "m"), other=False, missing=True)
    assert set(strict.listed["job"]) == {"cook", "Cook", "pilot", "vet", "7"}
    assert lenient.named["job"] == CategoryInput("job", ())
    assert translated(LogisticRegression().fit(AGE, TWO)).plain.inputs == (NumberInput("age", missing=False),)


def test_cells_that_the_model_tells_apart_stay_apart():
    model, frame = zoo.piped("logistic", "constant", 0)
    found = translated(model)
    rows = frame[:6].assign(job=pd.Series(["7", 7, None, np.nan, "none", "COOK"], dtype=object))
    assert [found.entry("job", cell) for cell in rows["job"]] == [
        "7",
        "7 (int)",
        "None",
        None,
        "none",
        "COOK",
    ]
    found.compare(rows)
    assert_same(found, rows, model.predict_proba(rows)[:, 1])


@pytest.mark.parametrize("kind", [bool, "Int64", "float32", "category"])
def test_categories_that_are_not_text(kind):
    frame = FRAME.assign(sex=(FRAME["sex"] == "f").astype(int).astype(kind))
    model = make_pipeline(zoo.FULL["one-hot"](), LogisticRegression()).fit(frame, TWO)
    found = translated(model)
    assert found.plain.named["sex"].values == (("false", "true") if kind is bool else ("0", "1"))
    found.compare(frame)
    assert_same(found, frame, model.predict_proba(frame)[:, 1])


def test_a_loss_that_skops_does_not_list(tmp_path):
    model = TweedieRegressor().fit(AGE, TWO)
    assert_same(translated(reloaded(model, tmp_path)), AGE, model.predict(AGE))


def test_single_precision_that_moves_a_row_over_a_threshold_is_named():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(len(TWO), 1)), columns=["x"], dtype="float32")
    model = make_pipeline(StandardScaler(), xgboost.XGBClassifier(n_estimators=9, n_jobs=1)).fit(rows, TWO)
    assert "these rows are in single" in why_opaque(model, rows=rows)


class Lenient(DecisionTreeClassifier):
    pass


class Scaler(StandardScaler):
    pass


def patched(model, part, method):
    setattr(part(model.fit(AGE, TWO)), method, getattr(part(model), method))
    return model


@pytest.mark.parametrize(
    ("model", "said"),
    [
        (lambda: Lenient().fit(AGE, TWO), "`Lenient` is a subclass of `DecisionTreeClassifier`"),
        (lambda: make_pipeline(Scaler(), LogisticRegression()).fit(AGE, TWO), "`Scaler` is a subclass"),
        (lambda: patched(LogisticRegression(), lambda m: m, "predict"), "`predict` replaced"),
        (
            lambda: patched(RandomForestClassifier(2), lambda m: m[1], "predict_proba"),
            "`predict_proba` replaced",
        ),
        (
            lambda: patched(make_pipeline(StandardScaler(), LinearRegression()), lambda m: m[0], "transform"),
            "replaced",
        ),
        (lambda: KNeighborsClassifier().fit(AGE, TWO), "uses `KNeighborsClassifier`"),
        (
            lambda: make_pipeline(PolynomialFeatures(), LinearRegression()).fit(AGE, TWO),
            "`PolynomialFeatures`",
        ),
        (
            lambda: make_pipeline(FunctionTransformer(np.log), LinearRegression()).fit(AGE, TWO),
            "curve of `age`",
        ),
        (lambda: make_pipeline(FunctionTransformer(np.sin), LinearRegression()).fit(AGE, TWO), "calls `sin`"),
        (lambda: make_pipeline(MinMaxScaler(clip=True), LinearRegression()).fit(AGE, TWO), "clips `age`"),
        (
            lambda: GradientBoostingRegressor(n_estimators=1, init=LinearRegression()).fit(AGE, TWO),
            "starts from",
        ),
        (lambda: LinearRegression().fit(AGE, np.c_[TWO, TWO]), "several targets"),
        (lambda: DecisionTreeClassifier().fit(AGE, 0 * TWO), "one class"),
        (lambda: LogisticRegression().fit(AGE, np.arange(len(TWO)) % 3), "more than two classes"),
        (lambda: LogisticRegression(), "not fitted"),
        (lambda: LogisticRegression().fit(AGE, TWO).predict, "function"),
    ],
)
def test_what_is_opaque(model, said):
    assert said in why_opaque(model())


def erring(model, wrong):
    """The library's answers, a little off on the rows that `wrong` marks."""
    loaded = load_model(model)

    def predict(frame, labelled):
        reply = loaded.ask(frame)
        return Reply(reply.output + 1e-6 * np.outer(wrong(frame), [-1, 1]), reply.labels, reply.classes)

    return replace(loaded, predict=predict)


def test_any_difference_from_the_library_makes_it_opaque():
    model = HistGradientBoostingClassifier(**zoo.HIST, categorical_features=zoo.TEXTS).fit(FRAME, TWO)
    for wrong in (
        lambda rows: rows["age"] == 38,
        lambda rows: rows["age"] == nextafter(38, inf),
        lambda rows: rows["age"].isna(),
        lambda rows: ~rows["sex"].isin(["f", "m", np.nan]),
    ):
        assert "its own answer is" in why_opaque(erring(model, wrong))
    rare = erring(model, lambda rows: rows["age"] == 33.25)
    assert "age 33.25" in why_opaque(rare, rows=FRAME.assign(age=33.25))
    found, point = translated(rare), {"sex": "f", "job": "unheard of", "debt": None}
    found.compare(FRAME, [point | {"age": Fraction(33)}])
    assert "age 33.25" in why_opaque(rare, witnesses=[point | {"age": Fraction(133, 4)}])
    between = [point | {"sex": sex, "age": 38 + Fraction(1, 10**30)} for sex in "fm"]
    assert "between" in why_opaque(rare, witnesses=between)
