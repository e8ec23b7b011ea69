"""With no table, a classifier whose scores are not its answers gets a witness that its library confirms."""

import lightgbm
import numpy as np
import pandas
import pytest
import skops.io
import xgboost
from sklearn import ensemble, linear_model, neural_network, svm, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import tndpq

pytestmark = pytest.mark.filterwarnings("ignore")
RANDOM = np.random.default_rng(0)
NORMAL = RANDOM.normal(size=(3, 240))
# The numbers lie far from 0, where the answers are saturated.
ROWS = pandas.DataFrame({"sex": np.arange(240) % 2, "x": NORMAL[0] + 30, "z": NORMAL[1] * 9 + 90}).round(2)
GRADE = np.digitize(NORMAL[0] - NORMAL[1] + NORMAL[2] / 2 + 2 * ROWS.sex, [0, 2])
FEW = {"n_estimators": 2, "max_depth": 3, "random_state": 0}


def scaled(last):
    return make_pipeline(make_column_transformer((StandardScaler(), [0, 1, 2])), last)


def logistic():
    return scaled(linear_model.LogisticRegression())


def light():
    return lightgbm.LGBMClassifier(**FEW, learning_rate=0.5, verbose=-1, n_jobs=1)


def calibrated(model, method, **settings):
    return CalibratedClassifierCV(model, method=method, cv=2, **settings)


def cat(_):
    import catboost

    settings = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return catboost.CatBoostClassifier(2, 0.5, 3, **settings)


def multinomial(rows):
    from statsmodels.api import MNLogit

    formula = "y ~ x + z" + " + C(sex)" * bool(rows.sex.any())
    return MNLogit.from_formula(formula, rows.assign(y=GRADE)).fit(disp=0)


def as_skops(model, path):
    skops.io.dump(model, path)


def as_onnx(model, path):
    from skl2onnx import to_onnx

    path.write_bytes(to_onnx(model, ROWS[:1].astype("f4")).SerializeToString())


def as_own(model, path):
    getattr(model, "booster_", model).save_model(str(path))


KINDS = {
    "linear": (lambda _: logistic(), as_onnx),
    "labels alone": (lambda _: scaled(svm.LinearSVC()), None),
    "tree": (lambda _: tree.DecisionTreeClassifier(max_depth=3), None),
    "forest": (lambda _: scaled(ensemble.RandomForestClassifier(**FEW, max_features=None)), as_onnx),
    "boosting": (lambda _: ensemble.GradientBoostingClassifier(**FEW), None),
    "histogram": (lambda _: ensemble.HistGradientBoostingClassifier(max_iter=2, max_depth=3), None),
    "xgboost": (lambda _: xgboost.XGBClassifier(**FEW, n_jobs=1), as_own),
    "lightgbm": (lambda _: light(), as_own),
    "catboost": (cat, None),
    "sigmoid": (lambda _: calibrated(logistic(), "sigmoid"), as_skops),
    "isotonic": (lambda rows: calibrated(FrozenEstimator(light().fit(rows, GRADE)), "isotonic"), None),
    "multinomial": (multinomial, None),
}


def fitted(kind, rows, folder):
    """Return the model, and what is audited: its file, if the kind has one."""
    make, save = KINDS[kind]
    model = make(rows) if kind == "multinomial" else make(rows).fit(rows, GRADE)
    if save:
        save(model, folder / "model.ubj")
    return model, folder / "model.ubj" if save else model


def gaps(model, rows):
    """Return how far the library's own answers for each row's twins lie apart."""
    answer = getattr(model, "predict_proba", model.predict)
    one, other = (
        np.reshape(np.asarray(answer(rows.assign(sex=sex)), float), (len(rows), -1)) for sex in (0, 1)
    )
    return abs(one - other).max(axis=1).clip(0, 1)


def audit(model, data=None, **keywords):
    return tndpq.verify(
        data, model=model, **{"target": "t", "protected": "sex", "values": "sex = 0, 1", **keywords}
    )


def require_witness(model, given, folder):
    tolerance = round(0.8 * float(gaps(model, ROWS).max()), 3)
    result = audit(given, tolerance=tolerance, certificate=folder / "c.tndpq")
    assert (result.verdict, result.rows, result.findings[0].individuals) == ("unfair", 0, None)
    pair = result.findings[0].cells[0]
    row = pandas.DataFrame([{"sex": 0, **pair["stratum"]}]).replace("(empty)", np.nan).astype(float)
    assert gaps(model, row[list(ROWS)])[0] > tolerance and pair["row"] is None
    assert tndpq.check(folder / "c.tndpq", model=given).verdict == "unfair"


@pytest.mark.parametrize("kind", KINDS)
def test_a_gap_nearly_as_wide_as_the_rows_show_is_found_without_them(kind, tmp_path):
    require_witness(*fitted(kind, ROWS, tmp_path), tmp_path)


@pytest.mark.parametrize(
    "make",
    [
        lambda: scaled(neural_network.MLPClassifier((2,), solver="lbfgs", max_iter=30, random_state=1)),
        lambda: scaled(svm.LinearSVC()),
    ],
)
def test_so_is_one_of_a_network_or_of_two_labels(make, tmp_path):
    model = make()
    model.fit(ROWS, GRADE > 0 if isinstance(model[-1], svm.LinearSVC) else GRADE)
    require_witness(model, model, tmp_path)


@pytest.mark.parametrize("kind", ["tree", "xgboost", "lightgbm"])
def test_trees_that_never_read_it_are_fair(kind, tmp_path):
    assert audit(fitted(kind, ROWS.assign(sex=0), tmp_path)[1]).verdict == "fair"


@pytest.mark.parametrize("kind", ["linear", "isotonic", "multinomial"])
def test_others_that_never_read_it_need_a_table(kind, tmp_path):
    with pytest.raises(tndpq.TndpqError, match=r"(?s)more than two classes.*give a table"):
        audit(fitted(kind, ROWS.assign(sex=0), tmp_path)[1])


def test_with_a_table_a_calibrated_model_is_asked_where_its_trees_read_it():
    rows = pandas.DataFrame({"sex": np.arange(300) % 2, "x": np.arange(300) // 2 % 15 * 1000.0})
    trained = rows.replace({"x": {5000: 7776.0, 6000: 7777.0, 7000: 7778.0}})
    grade = np.where((trained.x == 7777) & (trained.sex == 1), 2, np.digitize(trained.x, [2500, 12500]))
    inner = FrozenEstimator(tree.DecisionTreeClassifier(random_state=0).fit(trained, grade))
    model = calibrated(inner, "isotonic").fit(trained, grade)
    assert not gaps(model, rows).any() and audit(model, rows, twins_only=True).verdict == "unfair"


def test_inputs_at_which_the_library_overflows_are_left_out():
    model = multinomial(ROWS.assign(x=ROWS.x - 1000))
    assert np.isnan(model.predict(ROWS).to_numpy()).any()
    assert audit(model, tolerance=0.1).verdict == "unfair"


class TestAnUnreadVariable:
    rows, protected = ROWS.assign(race=0), ("sex", "race")
    model = tree.DecisionTreeClassifier(max_depth=3).fit(rows, GRADE)

    def test_the_input_that_picks_a_class_is_not_listed(self):
        with pytest.raises(tndpq.TndpqError) as refusal:
            audit(self.model, protected=("sex", "age"))
        result = audit(self.model).to_dict()
        assert refusal.value.diagnostic.notes == ("its inputs are sex, x, z, race",)
        assert result["given"] == result["findings"][0]["given"] == ["x", "z", "race"]

    def test_trees_are_fair_in_it(self):
        result = audit(self.model, protected=self.protected, tolerance=0.1)
        assert [finding.verdict for finding in result.findings] == ["unfair", "fair", "unfair"]

    def test_a_linear_model_needs_a_table_and_no_other_rows(self):
        model = linear_model.LogisticRegression().fit(self.rows, GRADE)
        finding = audit(model, protected=self.protected).findings[1]
        assert (finding.verdict, finding.advice) == ("undecided", ["Give a table, whose rows can decide it."])


class TestAColumnNamedClass:
    """The plain model has an input of that name, which picks a class's score."""

    rows = pandas.DataFrame({"sex": np.arange(40) % 2, "x": np.arange(40) // 4})
    model = tree.DecisionTreeClassifier().fit(rows, np.where(rows.x < 3, 0, 1 + rows.sex * (rows.x > 6)))

    def test_a_filter_on_it_leaves_no_class_out(self):
        rows = self.rows[self.rows.x < 6].assign(**{"class": 0})
        assert audit(self.model, rows, where="class = 0", twins_only=True).verdict == "unfair"

    def test_it_may_be_the_target(self, tmp_path):
        assert audit(self.model, target="class", certificate=tmp_path / "c.tndpq").verdict == "unfair"
        assert tndpq.check(tmp_path / "c.tndpq", model=self.model).verdict == "unfair"

    def test_a_proof_about_some_classes_is_not_about_the_model(self, tmp_path):
        file = tmp_path / "c.tndpq"
        assert audit(self.model, where="x <= 2", certificate=file).verdict == "fair"
        file.write_text(file.read_text().replace("\nwhere ", "\nwhere class = 0\nwhere ", 1))
        assert tndpq.check(file).ok and not tndpq.check(file, model=self.model).ok
