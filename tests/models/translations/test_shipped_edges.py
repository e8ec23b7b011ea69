"""The kinds in `shipped`: when they pass, when they are opaque, and their damaged files."""

import json

import numpy as np
import onnx
import pandas as pd
import pytest
import statsmodels.api as sm
from catboost import CatBoostClassifier
from onnx import helper
from skl2onnx import to_onnx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.isotonic import IsotonicRegression
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.tree import DecisionTreeClassifier

import tndpq
from tests.models.translations import shipped, zoo

pytestmark = pytest.mark.filterwarnings("ignore")
ROWS, TARGETS = zoo.table(3)
ROWS, TWO = ROWS.fillna({"job": "none", "debt": 0}), TARGETS["two"]
NUMBERS = pd.DataFrame({"sex": (ROWS.sex == "m") * 1.0, "age": ROWS.age})
ASKED = {"target": "t", "protected": "sex"}


def bounds(result):
    return result.to_dict()["findings"][0]["everywhere"]


def catboost(**settings):
    quiet = {"verbose": 0, "allow_writing_files": False, "thread_count": 1}
    return CatBoostClassifier(6, depth=3, cat_features=zoo.TEXTS, **quiet, **settings)


def test_averaged_folds_pass_above_their_bound_and_their_plain_model_answers_alike(tmp_path):
    model = CalibratedClassifierCV(shipped.logistic(), cv=2, method="isotonic").fit(ROWS, TWO)
    gap, certificate = bounds(tndpq.verify(model=model, **ASKED)), tmp_path / "c.tndpq"
    assert tndpq.verify(model=model, tolerance=gap["low"] * 0.99, **ASKED).verdict == "unfair"
    assert tndpq.verify(model=model, tolerance=gap["high"] + 1e-4, certificate=certificate, **ASKED)
    assert tndpq.check(certificate, model=model, expect="fair").ok
    own, plain = (tndpq.verify(ROWS, model=one, **ASKED) for one in (model, tmp_path / "c.model.json"))
    assert own.findings[0].individuals == pytest.approx(plain.findings[0].individuals)


def test_a_step_that_rounding_could_cross_gives_no_proof():
    """The two scores lie just below the step, where the exact bound is next to nothing."""
    model = CalibratedClassifierCV(DecisionTreeClassifier(max_depth=1), method="isotonic", ensemble=False)
    fold = model.fit(NUMBERS[["sex"]], TWO).calibrated_classifiers_[0]
    top = fold.estimator.predict_proba(NUMBERS[["sex"]])[:, 1].max()
    fold.calibrators = [IsotonicRegression(out_of_bounds="clip").fit([0, top, top + 1e-13], [0, 0.01, 1])]
    result = tndpq.verify(NUMBERS, model=model, tolerance=0.1, everywhere=True, twins_only=True, **ASKED)
    assert result.verdict == "undecided" and "so steep" in result.to_dict()["model"]["opaque"]


def test_a_threshold_is_the_plain_models_cutoff():
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.2, pos_label=0).fit(NUMBERS, TWO)
    assert float(zoo.translated(model).plain.cutoff) == pytest.approx(0.8)


def test_a_tolerance_in_points(tmp_path):
    model, certificate = LogisticRegression().fit(NUMBERS, TWO), tmp_path / "c.tndpq"
    gap, asked = abs(model.coef_[0, 0]) * 20 / np.log(2), ASKED | {"model": model, "points": 20}
    assert tndpq.verify(NUMBERS, tolerance=gap - 0.01, **asked).verdict == "unfair"
    assert tndpq.verify(NUMBERS, tolerance=gap + 0.01, twins_only=True, certificate=certificate, **asked)
    assert tndpq.check(certificate, model=model, expect="fair").ok
    certificate.write_text(certificate.read_text().replace('points "20"', 'points "40"'))
    assert not tndpq.check(certificate, model=model).ok
    with pytest.raises(tndpq.TndpqError, match="log odds"):
        tndpq.verify(NUMBERS, **asked | {"model": DecisionTreeClassifier().fit(NUMBERS, TWO)})


def test_catboost_is_read_only_if_its_categories_can_be_named(tmp_path):
    model = catboost(one_hot_max_size=9).fit(ROWS.replace({"Cook": "cook"}), TWO)
    with pytest.raises(tndpq.TndpqError, match="only hashes"):
        tndpq.verify(model=model, **ASKED)
    values = ["sex = f, m", "job = cook, pilot, vet, 7, none"]
    assert tndpq.verify(model=model, values=values, **ASKED).verdict == "unfair"
    tndpq.verify(model=model, values=values, points=20, certificate=tmp_path / "c.tndpq", **ASKED)
    assert tndpq.check(tmp_path / "c.tndpq", model=model).verdict == "unfair"
    misspelt = tndpq.verify(ROWS.assign(sex=ROWS.sex.str.upper()), model=model, twins_only=True, **ASKED)
    assert misspelt.verdict != "fair"
    by_job = ROWS.job.isin(["cook", "vet"]) ^ (ROWS.sex == "m")
    assert "`job` through statistics" in zoo.why_opaque(catboost().fit(ROWS, by_job * 1)).replace(
        ", `sex`", ""
    )


@pytest.mark.parametrize(
    ("formula", "said"),
    [("sex * age", "interaction"), ("sex + np.log(age)", "not simply"), ("C(age > 40) + sex", "not simply")],
)
def test_a_formula_that_is_no_sum_of_columns_is_opaque(formula, said):
    results = sm.Logit.from_formula(f"y ~ {formula}", ROWS.assign(y=TWO)).fit(disp=0)
    result = tndpq.verify(ROWS, model=results, twins_only=True, **ASKED)
    assert result.verdict == "unfair" and said in result.to_dict()["model"]["opaque"]


@pytest.mark.parametrize("engine", ["patsy", "formulaic"])
def test_a_function_of_ones_own_is_not_taken_for_the_formulas(engine, monkeypatch):
    def center(age):
        return age + 400 * age.between(50, 55)

    monkeypatch.setattr("statsmodels.formula.options.formula_engine", engine)
    rows = ROWS.assign(y=TWO)
    for code, read in (("center(age)", False), ("scale(age)", True)):
        results = sm.Logit.from_formula(f"y ~ sex + {code}", rows).fit(disp=0)
        assert (
            tndpq.verify(ROWS, model=results, twins_only=True, **ASKED).to_dict()["model"]["proved"] == read
        )


def test_a_pass_with_no_table_says_that_labels_may_flip():
    model = FixedThresholdClassifier(LogisticRegression(), threshold=0.3).fit(NUMBERS, TWO)
    result = tndpq.verify(model=model, values="sex = 0, 1", tolerance=0.9, **ASKED)
    assert result.verdict == "fair" and "label may still flip" in result.headline


def test_statsmodels_is_refused_unfitted_or_with_an_offset_and_opaque_if_patched():
    for model, said in (
        (sm.Logit(TWO, NUMBERS), "not fitted"),
        (sm.GLM(TWO, NUMBERS, offset=TWO).fit(), "offset"),
    ):
        with pytest.raises(tndpq.TndpqError, match=said):
            tndpq.verify(NUMBERS, model=model, **ASKED)
    patched = sm.Logit(TWO, NUMBERS).fit(disp=0)
    patched.predict = patched.predict
    assert "replaced" in zoo.why_opaque(patched)


def graph_file(folder, nodes, outputs=("y",), **constants):
    def port(name, width):
        return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, [None, width])

    tensors = [onnx.numpy_helper.from_array(np.float32(value), name) for name, value in constants.items()]
    made = [helper.make_node(operator, inputs.split(), [output]) for operator, inputs, output in nodes]
    graph = helper.make_graph(
        made, "g", [port("sex", 1), port("age", 1)], [port(name, 1) for name in outputs], tensors
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), folder / "g.onnx"
    )
    return folder / "g.onnx"


def test_an_onnx_graph_is_read_whole_or_not_at_all(tmp_path):
    """The second graph reads sex only at an age that no probe has."""
    line = [("MatMul", "age w", "score")]
    blind = graph_file(tmp_path, [*line, ("Sigmoid", "score", "y")], w=[[0.02]])
    assert tndpq.verify(model=blind, **ASKED).verdict == "fair"
    hidden = [("Equal", "age rare", "at"), ("Where", "at sex score", "both"), ("Sigmoid", "both", "y")]
    assert "`Equal`" in zoo.why_opaque(graph_file(tmp_path, line + hidden, w=[[0.02]], rare=61.37))


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("nodes_truenodeids", 0, "cycle"),
        ("nodes_falsenodeids", 99, "outside"),
        ("nodes_featureids", -9, "column"),
    ],
)
def test_a_damaged_onnx_tree_is_refused(tmp_path, name, value, said):
    graph = to_onnx(DecisionTreeClassifier(max_depth=2).fit(NUMBERS, TWO), NUMBERS.to_numpy("f4"))
    next(own for own in graph.graph.node[0].attribute if own.name == name).ints[0] = value
    onnx.save(graph, tmp_path / "m.onnx")
    with pytest.raises(tndpq.TndpqError, match=said):
        tndpq.verify(NUMBERS, model=tmp_path / "m.onnx", inputs="sex,age", **ASKED)


def test_a_catboost_file_is_read_as_an_editor_saves_it(tmp_path):
    CatBoostClassifier(2, verbose=0, allow_writing_files=False).fit(NUMBERS, NUMBERS.sex).save_model(
        str(path := tmp_path / "m.json"), "json"
    )
    path.write_text("\n" + path.read_text(), "utf-8-sig", newline="\r\n")
    assert tndpq.verify(model=path, **ASKED).verdict == "unfair"


def test_a_damaged_or_huge_catboost_file_is_refused(tmp_path, monkeypatch):
    model, path = catboost().fit(ROWS, TWO), tmp_path / "m"
    model.save_model(str(path), "json")
    described = json.loads(path.read_text())
    described["oblivious_trees"][0]["splits"][0]["split_index"] = 10**6
    model.save_model(str(path))
    whole = path.read_bytes()
    damaged = {
        whole[:99]: "header",
        whole[:8] + b"\xff" * len(whole): "damaged",
        json.dumps(described).encode(): "not there",
    }
    for content, said in damaged.items():
        path.write_bytes(content)
        with pytest.raises(tndpq.TndpqError, match=said):
            tndpq.verify(ROWS, model=path, **ASKED)
    monkeypatch.setattr("tndpq.limits.MODEL_BYTES", 100)
    with pytest.raises(tndpq.TndpqError, match="limit"):
        tndpq.verify(ROWS, model=path, **ASKED)
