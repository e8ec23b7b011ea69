"""Models as people have them: large, with many twins, in skops files, or of several classes."""

import io
import json
import zipfile

import lightgbm
import numpy as np
import pandas
import pytest
import skops.io
import xgboost
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer, OneHotEncoder
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import tndpq
from tndpq import limits

RANDOM = np.random.default_rng(0)
ROWS = pandas.DataFrame({"sex": RANDOM.integers(2, size=600), "x": RANDOM.normal(size=600).round(3)})
APPROVED = (ROWS.x + ROWS.sex > 0.5).astype(int)
GRADE = np.digitize(ROWS.x + ROWS.sex, [0, 1])


def audit(data, model, **keywords):
    return tndpq.verify(data, model=model, target="t", **{"protected": "sex", **keywords})


def test_a_large_model_that_rows_show_unfair_is_bounded_only_on_request(monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "CHEAP_NODES", 20)
    model = RandomForestClassifier(3, max_depth=3, random_state=0).fit(ROWS, APPROVED)
    quick = audit(ROWS, model, certificate=tmp_path / "c.tndpq")
    assert (quick.twins, quick.findings[0].everywhere["high"]) == ("unfair", None)
    assert "--effort" in quick.text(verbose=True) and quick.to_dict()["model"]["opaque"] is None
    assert tndpq.check(tmp_path / "c.tndpq", model=model).verdict == "unfair"
    assert audit(ROWS, model, effort=100).findings[0].everywhere["high"] < 1


def test_a_large_model_is_read_while_any_question_is_open(monkeypatch):
    monkeypatch.setattr(limits, "CHEAP_NODES", 2)
    model = DecisionTreeClassifier(max_depth=3).fit(ROWS.assign(race=0), APPROVED)
    result = audit(ROWS.assign(race=np.arange(600) % 2), model, protected="sex,race", twins_only=True)
    assert [finding.verdict for finding in result.findings] == ["unfair", "fair", "unfair"]
    assert result.to_dict()["model"]["proved"]


class TestTooManyTwins:
    rows = ROWS.assign(age=RANDOM.integers(18, 60, 600))[["age", "x"]]

    @pytest.fixture(autouse=True)
    def low_limits(self, monkeypatch):
        monkeypatch.setattr(limits, "CELLS", 5_000)
        monkeypatch.setattr(limits, "SAMPLED_ANSWERS", 1_000)

    def test_groups_still_have_every_row(self):
        model = LogisticRegression().fit(self.rows, self.rows.x + self.rows.age / 10 > 4)
        result = audit(self.rows, model, protected="age")
        assert (result.twins, result.groups.rows) == ("unfair", 600)
        assert "of the rows drawn" in result.headline
        decided = self.rows.assign(t=model.predict(self.rows)).groupby("age").t.mean()
        assert [group["rate"] for group in result.findings[0].groups] == pytest.approx(decided.tolist())

    def test_a_readable_model_can_pass(self):
        model = DecisionTreeClassifier(max_depth=2).fit(self.rows, self.rows.x > 0)
        assert audit(self.rows, model, protected="age").twins == "fair"

    @pytest.mark.parametrize(("tolerance", "verdict"), [(0, "unfair"), (0.1, "undecided")])
    def test_bias_against_one_row_that_was_not_drawn_is_no_pass(self, tolerance, verdict):
        rows = pandas.concat([self.rows, pandas.DataFrame({"age": [20, 50], "x": 9.0})], ignore_index=True)
        model = DecisionTreeClassifier().fit(rows, (rows.x > 0) & ((rows.x < 9) | (rows.age < 30)))
        result = audit(rows, model, protected="age", tolerance=tolerance, twins_only=True)
        assert result.verdict == verdict and "No row shows it" not in result.headline

    def test_an_opaque_model_cannot_pass_on_a_sample(self):
        model = KNeighborsClassifier(metric_params={"w": [0, 1]}).fit(self.rows, self.rows.x > 0)
        with pytest.raises(tndpq.TndpqError, match="more than the limit of 5,000 answers"):
            audit(self.rows, model, protected="age")


def boosted():
    return xgboost.XGBClassifier(n_estimators=3, max_depth=2, n_jobs=1)


def light():
    return lightgbm.LGBMClassifier(n_estimators=3, num_leaves=4, verbose=-1, n_jobs=1)


@pytest.mark.parametrize(
    "make",
    [
        boosted,
        light,
        lambda: CalibratedClassifierCV(FrozenEstimator(light().fit(ROWS, APPROVED)), method="isotonic"),
        lambda: CalibratedClassifierCV(LogisticRegression(), method="temperature", cv=2),
        lambda: TunedThresholdClassifierCV(boosted(), cv=2),
        lambda: make_pipeline(KBinsDiscretizer(3, strategy="uniform"), LogisticRegression()),
    ],
)
def test_a_skops_file_of_data_needs_no_trust(make, tmp_path):
    skops.io.dump(make().fit(ROWS, APPROVED), tmp_path / "m.skops")
    result = audit(ROWS, tmp_path / "m.skops", twins_only=True)
    assert result.verdict == "unfair" and result.to_dict()["model"]["proved"]


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda node: node.update(__loader__="ConstructorFromReduceNode"), "not stored as its state"),
        (
            lambda node: (held := node["content"]["content"]["_handle"]).update(
                content=held["content"].replace("left_child=", "left_child=0 ")
            ),
            "holds",
        ),
    ],
)
def test_a_damaged_booster_in_a_skops_file_never_reaches_its_library(change, said, tmp_path):
    archive = zipfile.ZipFile(io.BytesIO(skops.io.dumps(light().fit(ROWS, APPROVED))))
    schema = json.loads(archive.read("schema.json"))
    change(schema["content"]["content"]["_Booster"])
    with zipfile.ZipFile(tmp_path / "m.skops", "w") as changed:
        for name in archive.namelist():
            changed.writestr(name, json.dumps(schema) if name == "schema.json" else archive.read(name))
    with pytest.raises(tndpq.TndpqError, match=said):
        audit(ROWS, tmp_path / "m.skops")


@pytest.mark.parametrize("kind", ["int8", "uint8", "int32"])
def test_xgboost_gets_its_categories_in_their_own_type(kind):
    rows = ROWS.assign(sex=(ROWS.sex * 126 + 1).astype(kind).astype("category"))
    model = boosted().set_params(enable_categorical=True).fit(rows, APPROVED)
    assert audit(rows, model, twins_only=True).verdict == "unfair"


def test_xgboost_that_was_told_its_types_takes_codes(tmp_path):
    model = boosted().set_params(enable_categorical=True, feature_types=["c", "q"]).fit(ROWS, APPROVED)
    assert audit(ROWS, model, twins_only=True).verdict == "unfair"
    model.save_model(file := tmp_path / "m.json")
    with pytest.raises(tndpq.TndpqError, match=r'(?s)does not record the categories.*categories="codes"'):
        audit(ROWS, file)
    model.get_booster().set_attr(categories="codes")
    model.save_model(file)
    assert audit(ROWS, file, twins_only=True).verdict == "unfair"


def test_a_witness_of_several_classes_obeys_where_and_needs_no_probabilities():
    rows = ROWS.assign(sex=ROWS.sex.map({0: "f", 1: "m"}))
    encoded = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    model = make_pipeline(encoded, LinearSVC()).fit(rows, GRADE)
    assert float(audit(None, model, where="x >= 0.2").findings[0].cells[0]["stratum"]["x"]) >= 0.2
    assert audit(None, model, where="x >= 50").verdict == "undecided"


def test_an_input_that_only_happens_to_follow_age_in_generated_rows_is_held():
    rows = pandas.DataFrame({"sex": ROWS.sex.map({0: "f", 1: "m"}), "age": np.arange(600) % 40})
    encoded = make_column_transformer((OneHotEncoder(), ["sex"]), remainder="passthrough")
    model = make_pipeline(encoded, LogisticRegression()).fit(rows, GRADE)
    result = audit(None, model, protected="age")
    assert result.to_dict()["model"]["coded"] == {} and "sex" in result.findings[0].cells[0]["stratum"]
