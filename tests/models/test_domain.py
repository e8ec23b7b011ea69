"""Twins of a readable model take every value that it has a rule for. The headline names any left out."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost
from sklearn.compose import make_column_transformer
from sklearn.ensemble import GradientBoostingClassifier, HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import tndpq

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS = pd.DataFrame({"group": np.arange(1200) % 4, "income": np.arange(1200) // 4 % 10})
STUMPS = {"n_estimators": 15, "max_depth": 1, "n_jobs": 1}
XGB, LGB = STUMPS | {"enable_categorical": True}, STUMPS | {"verbose": -1, "learning_rate": 0.3}


def worse_for(group):
    return (ROWS["income"] - 5 * (ROWS["group"] == group) > 2) * 1


def twins(tmp_path, model, data=None, **keywords):
    """The finding over every input, once its certificate is confirmed by the model."""
    proof = tmp_path / "a.tndpq"
    result = tndpq.verify(
        data, model=model, target="t", protected="group", everywhere=True, certificate=proof, **keywords
    )
    assert tndpq.check(proof, model=model).ok
    return result.findings[0]


def loser(found):
    assert found.verdict == "unfair"
    return found.witness["lower"]["group"]["group"]


@pytest.mark.parametrize("tolerance", [0, 0.1])
@pytest.mark.parametrize("group", [0, 3])
def test_a_code_that_no_split_lists(tmp_path, group, tolerance):
    model = xgboost.XGBClassifier(**XGB, feature_types=["c", "q"], max_cat_to_onehot=1)
    model.fit(ROWS.to_numpy(), 1 - worse_for(group))
    chances = model.predict_proba([[code, 5] for code in range(4)])[:, 1]
    for data in (None, ROWS[ROWS["group"] != group]):
        found = twins(tmp_path, model, data, inputs=list(ROWS), tolerance=tolerance)
        assert found.verdict == "unfair" and found.witness["higher"]["group"] == {"group": str(group)}
        assert found.everywhere["high"] >= np.ptp(chances) - 1e-6


@pytest.mark.parametrize("tolerance", [0, 0.1])
@pytest.mark.parametrize(
    "model",
    [
        HistGradientBoostingClassifier(max_iter=10, learning_rate=0.5, max_depth=1),
        DecisionTreeClassifier(),
        lightgbm.LGBMClassifier(**LGB),
        make_pipeline(SimpleImputer(add_indicator=True), LogisticRegression()),
        make_pipeline(OneHotEncoder(), LogisticRegression()),
        make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression()),
    ],
    ids=["histogram", "tree", "lightgbm", "indicator", "encoder", "lenient encoder"],
)
def test_a_missing_value_that_has_a_rule(tmp_path, model, tolerance):
    rows = ROWS.assign(group=ROWS["group"].replace(0, np.nan))
    found = twins(tmp_path, model.fit(rows, worse_for(0)), rows.dropna(), tolerance=tolerance)
    own = model.predict_proba(rows)[:, 1].reshape(-1, 4)
    assert found.verdict == "unfair" and found.everywhere["high"] >= np.ptp(own, axis=1).max() - 1e-6


@pytest.mark.parametrize("model", [xgboost.XGBClassifier(**XGB), lightgbm.LGBMClassifier(**LGB)])
def test_a_boosters_missing_category(tmp_path, model):
    rows = ROWS.assign(group=ROWS["group"].map({1: "a", 2: "b", 3: "c"}).astype("category"))
    assert twins(tmp_path, model.fit(rows, worse_for(0)), tolerance=0.1).verdict == "unfair"


def test_what_an_encoder_does_with_anything_new_is_left_out_and_said():
    first = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["group"]), remainder="passthrough"
    )
    model = make_pipeline(first, LogisticRegression(solver="liblinear")).fit(ROWS, worse_for(None))
    result = tndpq.verify(model=model, target="t", protected="group", tolerance=0.1)
    assert result.verdict == "fair" and "group neither missing nor unknown" in result.headline


@pytest.mark.parametrize(
    "model", [DecisionTreeClassifier(), LogisticRegression(), GradientBoostingClassifier(max_depth=1)]
)
@pytest.mark.parametrize("absent", ["a", "d"])
def test_a_group_of_dummies_that_the_table_lacks(tmp_path, model, absent):
    people = ROWS.assign(group=np.array(list("abcd"))[ROWS["group"]])
    inputs = pd.get_dummies(people, drop_first=True)
    model.fit(inputs, worse_for("abcd".index(absent)))
    table = inputs.assign(group=people["group"])[people["group"] != absent]
    assert loser(twins(tmp_path, model, table, tolerance=0.2)) == {"a": "(reference level)", "d": "d"}[absent]
    if absent == "a":
        with pytest.raises(tndpq.TndpqError, match="reference level"):
            twins(tmp_path, model, values="group = b, c, d", tolerance=0.2)
    assert loser(twins(tmp_path, model, values="group = a, b, c, d", tolerance=0.2)) == absent


@pytest.mark.parametrize("model", [DecisionTreeClassifier(), LogisticRegression()])
def test_a_full_set_of_dummies_has_no_reference_level(tmp_path, model):
    inputs = pd.get_dummies(ROWS.astype({"group": str}))
    model.fit(inputs, worse_for(None))
    assert twins(tmp_path, model, inputs.assign(group=ROWS["group"]), tolerance=0.05).verdict == "fair"
