"""A booster's file numbers its classes from 0, whatever their names were."""

import lightgbm
import numpy as np
import pandas as pd
import pytest
import xgboost

import tndpq

pytestmark = pytest.mark.filterwarnings("ignore")
INPUTS = pd.DataFrame({"sex": np.arange(600) % 2, "income": np.arange(600) // 2 % 10})
FIRST = INPUTS["income"] + 4 * INPUTS["sex"] > 6
ROLES = {"target": "t", "protected": "sex"}


def fitted(tmp_path, first, second, **settings):
    """The table, the estimator and its file. Most people of sex 1 are in the first class."""
    rows = INPUTS.assign(risk=np.where(FIRST, first, second))
    model = lightgbm.LGBMClassifier(n_estimators=30, num_leaves=4, verbose=-1, n_jobs=1, **settings)
    model.fit(INPUTS, rows["risk"]).booster_.save_model(tmp_path / "m.txt")
    return rows, model, tmp_path / "m.txt"


@pytest.mark.parametrize(
    ("classes", "asked"),
    [
        ((1, 2), {"outcome": "risk: 1", "target": "t: 1"}),
        ((1, 2), {"outcome": "good", "let": "good = risk = 1", "target": "t: 1"}),
        ((1, 2), {"favourable": "1", "target": "t: 1"}),
        ((1, 2), {"target": "risk: 1"}),
        (("bad", "good"), {"outcome": "risk: bad", "target": "t: bad"}),
    ],
)
def test_metrics_needs_the_names_and_then_agrees_with_the_estimator(tmp_path, classes, asked):
    rows, model, path = fitted(tmp_path, *classes)
    for given in (path, model.booster_, model.booster_.predict):
        with pytest.raises(tndpq.TndpqError, match="only numbers its classes"):
            tndpq.metrics(rows, model=given, protected="sex", **asked)
    values = f"{asked['target'].partition(':')[0]} = {classes[0]}, {classes[1]}"
    named = tndpq.metrics(rows, model=path, protected="sex", values=values, **asked)
    own = tndpq.metrics(rows, model=model, protected="sex", **asked)
    assert str(named) == str(own)


@pytest.mark.parametrize("classes", [(0, 1), (-1, 1), ("no", "yes"), (False, True)])
def test_an_outcome_whose_second_value_is_positive_needs_no_names(tmp_path, classes):
    rows, _, path = fitted(tmp_path, *classes)
    asked = {"outcome": f"risk: {str(classes[1]).lower()}", "require": "separation", "tolerance": 0.2}
    assert tndpq.metrics(rows, model=path, favourable="1", **asked, **ROLES).verdict == "holds"


def test_a_ratio_of_whole_groups_needs_the_names_too(tmp_path):
    """The first class goes to 20% of one sex and 10% of the other. The file's 1 is the second class."""
    place = np.arange(8000)
    rows = pd.DataFrame({"sex": place % 2, "zone": (place // 2 % 10 <= place % 2) * 1})
    rows["risk"] = 2 - rows["zone"]
    model = lightgbm.LGBMClassifier(n_estimators=20, verbose=-1, n_jobs=1).fit(rows[["zone"]], rows["risk"])
    model.booster_.save_model(path := tmp_path / "m.txt")
    asked = {"model": path, "ratio": 0.8, "favourable": 1, **ROLES}
    with pytest.raises(tndpq.TndpqError, match="only numbers its classes"):
        tndpq.verify(rows, **asked)
    assert tndpq.verify(rows, values="t = 1, 2", **asked).verdict == "unfair"


def test_the_numbers_can_be_confirmed(tmp_path):
    rows = INPUTS.assign(risk=np.where(FIRST, 1, 2))
    xgboost.XGBClassifier(n_estimators=9, n_jobs=1).fit(INPUTS, FIRST).save_model(path := tmp_path / "m.json")
    asked = {"model": path, "outcome": "risk: 1", "require": "separation", "tolerance": 0.2, **ROLES}
    with pytest.raises(tndpq.TndpqError, match="--values 't = 0, 1'"):
        tndpq.metrics(rows, **asked)
    assert tndpq.metrics(rows, values="t = 0, 1", **asked).verdict == "holds"
    with pytest.raises(tndpq.TndpqError, match="2 classes, and is given 3 names"):
        tndpq.metrics(rows, values="t = a, b, c", **asked)


def test_a_function_that_returns_bare_probabilities(tmp_path):
    rows, model, _ = fitted(tmp_path, 1, 2)
    with pytest.raises(tndpq.TndpqError, match="a column named for each class"):
        tndpq.metrics(
            rows,
            model=lambda frame: model.predict_proba(frame),
            inputs=list(INPUTS),
            outcome="risk: 1",
            **ROLES,
        )


def test_a_file_is_compared_with_its_own_estimator(tmp_path):
    rows, model, path = fitted(tmp_path, 1, 2)
    asked = {"model": [model, path], "target": ["old", "new"], "protected": "sex", "tolerance": 0.1}
    with pytest.raises(tndpq.TndpqError, match="the other model answers 1 and 2"):
        tndpq.compare(rows, **asked)
    assert tndpq.compare(rows, values="new = 1, 2", **asked).verdict == "not-worse"


@pytest.mark.parametrize("opaque", [False, True])
def test_the_names_stand_in_the_verdict_and_the_certificate(tmp_path, opaque):
    rows, _, path = fitted(tmp_path, 1, 2, linear_tree=opaque)
    proof, asked = tmp_path / "a.tndpq", {"model": path, "target": "risk", "protected": "sex"}
    with pytest.raises(tndpq.TndpqError, match="--values 'risk = 1, 2'"):
        tndpq.verify(rows, **asked)
    witness = tndpq.verify(rows, values="risk = 1, 2", certificate=proof, **asked).findings[0].witness
    assert (witness["value"], witness["higher"]["group"], witness["lower"]["answer"]) == (
        "2",
        {"sex": "0"},
        "1",
    )
    assert tndpq.check(proof, model=path).ok
