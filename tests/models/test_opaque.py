"""Ways in which a model that cannot be read could be made to look fair."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from skl2onnx import to_onnx
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

import tndpq


def verify(data, model, protected="sex", **keywords):
    return tndpq.verify(data, model=model, target="t", protected=protected, twins_only=True, **keywords)


def neighbours(frame, labels, before=()):
    encoder = make_pipeline(*before, OneHotEncoder(handle_unknown="ignore", sparse_output=False))
    first = make_column_transformer((encoder, list(frame.columns)))
    return make_pipeline(first, KNeighborsClassifier(1)).fit(frame, labels)


def grid(**columns):
    return pd.MultiIndex.from_product(columns.values(), names=list(columns)).to_frame(index=False)


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_a_gap_beyond_the_rows_is_found(audit, convert):
    rows = grid(sex=["F", "M"], age=range(20, 50))

    def model(frame):
        return (np.asarray(frame["sex"]) == "M") | (np.asarray(frame["age"]) < 50)

    result = audit(convert(rows), model, ["sex"])
    (finding,) = result.findings
    assert (finding.verdict, finding.witness["row"], finding.witness["stratum"]) == (
        "unfair",
        None,
        {"age": "50"},
    )
    assert [(each["rule"], each["share"]) for each in finding.where] == [("sex F and age ≥ 50", 0)]
    assert finding.everywhere == {"low": 1, "high": None}
    assert audit(convert(rows), model, ["sex"], where="age < 50").verdict == "undecided"


def test_a_mixture_that_no_row_has_is_found():
    rows = grid(sex=["F", "M"], x=range(9)).assign(y=lambda f: f["x"], job=lambda f: f["x"].map("j{}".format))
    assert verify(rows, lambda f: (f["sex"] == "F") & (f["x"] > 6) & (f["job"] == "j1")).verdict == "unfair"


def test_with_a_tolerance_the_rows_decide_and_the_headline_warns():
    rows = grid(sex=["F", "M"], age=range(20, 50))
    result = verify(
        rows, lambda f: (f["age"] > 30) / 4 + 0.3 * ((f["sex"] == "M") & (f["age"] > 60)), tolerance=0.1
    )
    assert result.verdict == "fair" and "does not hold beyond the rows" in result.headline
    assert result.findings[0].everywhere["low"] == pytest.approx(0.3)


def test_a_fair_gives_the_ranges_that_the_model_answered_for():
    rows, seen = grid(sex=["F", "M"], age=range(20, 50), level=[1, 2, 3]), []

    def model(frame):
        if not frame["level"].between(1, 3).all():
            raise ValueError("no such level")
        seen.append(frame["age"].max())
        return np.where(frame["age"] > 99, np.nan, frame["age"] / 100)

    result = verify(rows, model)
    assert result.verdict == "fair" and max(seen) > 99
    age, level = result.to_dict()["model"]["tried"]
    assert (age["low"], level["low"], level["high"]) == (0, 1, 3) and 60 < age["high"] <= 99
    assert f"age 0 to {age['high']} and level 1 to 3" in " ".join(result.text(verbose=True).split())


@pytest.mark.parametrize("column", ["sex_Male", "isMale", "x7"])
def test_a_column_that_codes_the_variable_moves_with_it(audit, people, column):
    people[column] = (people["sex"] == "Male").astype(int)
    result = audit(people, lambda f: f[column], ["sex"], inputs=[column, "age"])
    assert result.verdict == "unfair" and f"`{column}` codes sex" in result.headline
    assert result.to_dict()["unawareness"][0]["through"] == [column]
    held = audit(people, lambda f: f[column], ["sex"], inputs=[column, "age"], given=column)
    assert held.verdict == "fair" and "gives `sex` away" in held.headline


def test_a_code_that_cannot_follow_leaves_it_undecided(people):
    dummies = pd.get_dummies(people[["race", "age"]])
    assert verify(dummies, lambda f: f["race_b"], "race_a").verdict == "undecided"
    people["sex_Male"] = (people["sex"] == "Male") ^ (people.index < 3)
    assert verify(people, lambda f: f["sex_Male"]).verdict == "undecided"
    people["sex_and_job"] = people["sex"] + people["job"]
    assert (
        verify(people, lambda f: f["sex_and_job"] == "Malecook", inputs="sex_and_job").verdict == "undecided"
    )


@pytest.mark.parametrize("cells", [["false", "true"], ["1", "2"], ["1.50", "2.50"], ["NA", "EU"]])
@pytest.mark.parametrize("form", ["estimator", "function", "closure", "onnx"])
def test_a_text_input_gets_the_cells_own_text(tmp_path, cells, form):
    rows = grid(sex=["F", "M"], kind=cells)
    rows.to_csv(tmp_path / "t.csv", index=False)
    wanted = cells[0]

    def function(frame):
        return (frame["sex"] == "F") & (frame["kind"] == wanted)

    fitted = neighbours(rows, function(rows).astype(int))
    model = {"function": function, "closure": lambda frame: fitted.predict(frame)}.get(form, fitted)
    if form == "onnx":
        (model := tmp_path / "m.onnx").write_bytes(to_onnx(fitted, rows).SerializeToString())
    assert verify(tmp_path / "t.csv", model).findings[0].individuals["flipped"] == 0.5


@pytest.mark.parametrize("wrap", ["plain", "imputed", "calibrated", "closure", "constants"])
@pytest.mark.parametrize("column", ["sex", "job"])
def test_values_that_the_model_may_not_know_are_named(wrap, column):
    rows = pd.concat([grid(sex=["Female", "Male"], job=["Clerk", "Pilot"])] * 6, ignore_index=True)

    def constants(frame):
        return (frame["sex"] == "Male") & (frame["job"] == "Pilot")

    fitted = neighbours(
        rows, constants(rows), [SimpleImputer(strategy="most_frequent")] * (wrap == "imputed")
    )
    model = {
        "calibrated": lambda: CalibratedClassifierCV(fitted, cv=2).fit(rows, constants(rows)),
        "closure": lambda: lambda frame: fitted.predict_proba(frame),
        "constants": lambda: constants,
    }.get(wrap, lambda: fitted)()
    result = verify(rows.assign(**{column: rows[column].str.lower()}), model, tolerance=0.01)
    assert result.verdict != "fair"
    if result.verdict == "undecided":
        assert rows[column].max().lower() in result.to_dict()["model"]["unknown"][column]
        assert f"not know {column}" in result.headline


@pytest.mark.parametrize("cells", [["F", "M"], [1, 2], [True, False]])
def test_another_coding_of_the_protected_variable_is_not_fair(cells):
    rows = grid(sex=cells, x=[1, 2])
    model = (lambda f: f["sex"] < 0.5) if cells == [1, 2] else (lambda f: f["sex"] == "Woman of note")
    assert verify(rows, model).verdict == "undecided"


def test_a_function_that_tidies_its_text_knows_it(people):
    result = verify(people, lambda f: f["job"].str.upper().map({"COOK": 0.2}).fillna(0.6))
    assert result.verdict == "fair"


@pytest.mark.filterwarnings("ignore")
def test_a_network_in_single_precision():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(0, 40, (500, 9)), columns=list("abcdefghi")).assign(sex=[0, 1] * 250)
    rows = rows.astype("float32")
    network = MLPClassifier((200, 200), max_iter=1, random_state=0).fit(rows, rows["a"] > 0)
    assert verify(rows, network).verdict == "unfair"
    network.coefs_[0][-1] = 0
    result = verify(rows, network)
    assert result.verdict == "fair" and 1e-6 <= result.to_dict()["model"]["noise"] <= 1e-2


@pytest.mark.parametrize("rewritten", ["age_in_years", "Age__in_years_", "Age_(in_years)"])
def test_a_name_that_an_exporter_rewrote(rewritten):
    rows = grid(sex=[0, 1], age=[20, 30])
    model = KNeighborsClassifier(1).fit(rows.rename(columns={"age": rewritten}), rows["sex"])
    assert verify(rows.rename(columns={"age": "Age (in years)"}), model).verdict == "unfair"


def test_an_onnx_output_that_lists_the_classes(people, fit, tmp_path):
    rows = people.astype({"age": "float32"})[["sex", "age"]]
    options = {"zipmap": False, "output_class_labels": True}
    graph = to_onnx(fit(people, ["sex"], ["age"]), rows, options=options)
    (tmp_path / "m.onnx").write_bytes(graph.SerializeToString())
    assert verify(rows, tmp_path / "m.onnx").verdict == "unfair"


def test_a_fair_comes_with_each_groups_rate():
    rows = pd.DataFrame({"sex": [*"MMFF"], "hours": [50, 30, 50, 30], "n": [25, 75, 8, 92]})
    result = verify(rows, lambda f: np.where(f["hours"] > 40, "yes", "no"), weight="n", inputs="hours")
    assert result.verdict == "fair"
    assert "t is yes for 25.0% of sex M and 8.0% of sex F" in result.headline
    assert "25.0% of sex M" in " ".join(repr(result).split())
    assert [(each["n"], each["rate"]) for each in result.findings[0].groups] == [(100, 0.08), (100, 0.25)]


@pytest.mark.parametrize("tolerance", [0, 0.1])
@pytest.mark.parametrize("answer", [[0.5, 0.5], [0.0, 1.0], [0.2, 0.3, 0.5]])
def test_constant_probabilities_do_not_pass(answer, tolerance):
    rows = pd.DataFrame({"sex": ["F", "M"] * 20, "age": range(40)})
    asked = {"inputs": "age", "target": "t", "protected": "sex", "twins_only": True, "tolerance": tolerance}
    result = tndpq.verify(rows, model=lambda frame: np.tile(answer, (len(frame), 1)), **asked)
    assert result.verdict == "undecided"
    assert [reservation["kind"] for reservation in result.findings[0].reservations] == ["vacuous"]


AGES = pd.DataFrame({"sex": ["F", "M"] * 20, "race": ["a", "a", "b", "b"] * 10, "age": range(20, 60)})


@pytest.mark.parametrize("answers", [(0.9, 0.5), ("yes", "no")])
def test_a_gap_off_the_rows_does_not_make_constant_answers_fair_for_another_variable(answers):
    def model(frame):
        return np.where((frame.sex == "M") & (frame.age > 70), *answers)

    result = tndpq.verify(AGES, model=model, target="t", protected="sex,race", twins_only=True)
    assert [finding.verdict for finding in result.findings] == ["unfair", "undecided", "unfair"]
    assert "only other inputs do" in result.headline and "flips" not in result.headline


def test_what_a_tolerance_leaves_out_is_said():
    asked = {"target": "t", "protected": "sex", "inputs": "sex,age", "twins_only": True, "tolerance": 0.1}
    slight = tndpq.verify(AGES, model=lambda rows: rows.age / 1e4 + (rows.sex == "M") / 100, **asked)
    assert slight.verdict == "fair" and "The label flips for 0.0% of the rows." in slight.headline
    far = tndpq.verify(
        AGES, model=lambda rows: (rows.age > 40) & ((rows.age < 70) | (rows.sex == "M")), **asked
    )
    assert far.verdict == "fair" and "beyond the rows, where labels flip" in far.headline


def test_an_input_that_is_worked_out_for_each_twin_is_not_said_to_be_held():
    asked = {
        "target": "t",
        "protected": "sex",
        "inputs": "man,age",
        "let": "man = sex = M",
        "twins_only": True,
    }
    result = tndpq.verify(AGES, model=lambda rows: (rows.age > 40) | (rows.man & False), **asked)
    assert result.verdict == "fair" and "held fixed" not in result.headline
