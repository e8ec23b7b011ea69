"""Ways in which a model that is not fair could be made to look it."""

import hashlib
import json
from itertools import product

import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier

import tndpq
from tndpq.checker.origins import seal

ROLES = {"target": "t", "protected": "sex"}


def flat(result):
    return " ".join(repr(result).split())


def plain(path, reads="sex", gap=0.4, favoured="m", names=("sex", "job"), other=True):
    inputs = [
        {"name": name, "values": ["f", "m"], "other": other or name == "job", "missing": False}
        for name in names
    ]
    split = {"input": reads, "in": [favoured] if favoured else [], "other": "right", "missing": "right"}
    tree = [{**split, "left": 1, "right": 2}, gap, 0]
    head = {"format": "tndpq model", "version": 1, "link": "identity", "classes": ["no", "yes"], "base": 0.5}
    path.write_text(json.dumps({**head, "inputs": inputs, "trees": [tree]}))
    return path


SAME = {"favoured": None, "names": ("job", "sex"), "other": False}


@pytest.mark.parametrize(
    ("lines", "forged"),
    [
        (("sex as given from job", "job as given from sex"), {"reads": "job", "names": ("job", "sex")}),
        (('sex as text from sex {f: "f", m: "f"}', "job as given"), SAME),
        (('sex as text from sex {f: "f ", m: "m "}', "job as given"), SAME),
    ],
)
def test_handed_lines_cannot_hide_the_group(tmp_path, lines, forged):
    files = plain(tmp_path / "real.json"), plain(tmp_path / "forged.json", **forged)
    own, other = (hashlib.sha256(path.read_bytes()).hexdigest() for path in files)
    proof = tmp_path / "forged.tndpq"
    proof.write_text(
        f'tndpq 2\nmodel "forged.json" sha256 "{other}"\n'
        f'origin "real.json" sha256 "{own}" seal "{seal(own, other)}"\n'
        + "".join(f"handed {line}\n" for line in lines)
        + "protected sex\ntarget t\ntheorem a. fair sex given job by splits\n"
    )
    assert "is handed" in flat(tndpq.check(proof, expect="fair")).partition("FAIR as expected")[2]
    checked = tndpq.check(proof, model=files[0])
    assert not checked.ok and "is handed" in checked.errors[0]["message"]


@pytest.mark.parametrize("rows", [pd.DataFrame({"sex": ["f", "m"], "job": "f"}), None])
def test_a_gap_within_noise_that_flips_the_label(tmp_path, rows):
    proof, model = tmp_path / "tie.tndpq", plain(tmp_path / "tie.json", gap=1e-13)
    assert tndpq.verify(rows, model=model, certificate=proof, **ROLES).verdict == "undecided"
    assert tndpq.check(proof, model=model).verdict == "undecided"


def test_small_numbers_are_not_noise():
    rows = pd.DataFrame(product([0, 1], range(3)), columns=["sex", "age"])
    small = LinearRegression().fit(rows, 1e-10 * (1 + 5 * rows["sex"]))
    assert tndpq.verify(model=small, values="sex = 0, 1", **ROLES).verdict == "unfair"


def test_dummies_of_groups_that_are_not_compared():
    people = pd.DataFrame(product("abc", range(9)), columns=["race", "age"])
    inputs = pd.get_dummies(people, dtype=int)
    asked = {"model": DecisionTreeClassifier().fit(inputs, people["race"] == "c"), "target": "t"}
    assert tndpq.verify(protected="race_a", **asked).verdict == "undecided"
    assert tndpq.verify(protected="race_a", given=["race_b", "race_c"], **asked).verdict == "fair"
    result = tndpq.verify(inputs.assign(race=people["race"]).query("race != 'c'"), protected="race", **asked)
    assert result.findings[0].witness["higher"]["group"] == {"race": "c"}


def test_a_narrowed_bound_says_so():
    rows = pd.DataFrame(product([0, 1], range(9)), columns=["sex", "age"])
    model = DecisionTreeClassifier().fit(rows, rows["sex"])
    result = tndpq.verify(rows, model=model, where="age < 5", **ROLES)
    assert "Over all inputs with age < 5" in result.headline


def test_a_rule_counts_flips_as_the_headline_does():
    rows = pd.DataFrame(product([0, 1], range(8)), columns=["sex", "age"])
    model = DecisionTreeClassifier().fit(rows, (rows["sex"] + rows["age"]) % 2)
    (found,) = tndpq.verify(rows, model=model, **ROLES).findings
    assert found.individuals["flipped"] == 1 and {each["flipped"] for each in found.where} == {1}


def test_a_group_that_is_missing_or_empty():
    def fitted(third):
        rows = pd.DataFrame({"sex": pd.Series(["f", "m", third], dtype=object)})
        return make_pipeline(OneHotEncoder(), DecisionTreeClassifier()).fit(rows, [0, 0, 1])

    model = fitted(float("nan"))
    for tolerance in (0, 0.1):
        (found,) = tndpq.verify(model=model, tolerance=tolerance, **ROLES).findings
        assert (found.verdict, found.witness["higher"]["group"]) == ("unfair", {"sex": "missing"})
    assert tndpq.verify(model=model, values="sex = f, m", **ROLES).verdict == "fair"
    assert tndpq.verify(model=fitted(""), **ROLES).verdict != "fair"


def test_an_empty_cell_is_the_empty_text_to_an_encoder_that_knows_it(tmp_path):
    rows, path = pd.DataFrame(product("fm", ["a", "b", ""]), columns=["sex", "job"]), tmp_path / "rows.csv"
    rows.to_csv(path, index=False)
    model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), DecisionTreeClassifier())
    model.fit(rows, (rows["job"] == "") & (rows["sex"] == "m"))
    for tolerance in (0, 0.1):
        assert tndpq.verify(path, model=model, tolerance=tolerance, **ROLES).verdict == "unfair"


def test_a_number_beyond_floating_point(tmp_path):
    with pytest.raises(tndpq.TndpqError, match="too large"):
        tndpq.verify(model=plain(tmp_path / "huge.json", gap=10**400), **ROLES)


def test_lightgbm_with_bare_codes_beside_an_ordered_category(tmp_path):
    lightgbm = pytest.importorskip("lightgbm")
    rows = pd.DataFrame([*product(range(3), range(3), [0, 1])] * 20, columns=["code", "grade", "sex"])
    typed = rows.assign(grade=pd.Categorical(rows["grade"], [2, 1, 0], ordered=True))
    labels = (rows["grade"] == 2) & (rows["sex"] == 1)
    model = lightgbm.LGBMClassifier(n_estimators=9, verbose=-1, n_jobs=1)
    model.fit(typed, labels, categorical_feature=["code"])
    asked = {"model": model, "where": "grade = 2", **ROLES}
    for table in (rows, None):
        with pytest.raises(tndpq.TndpqError, match="list of its categories"):
            tndpq.verify(table, **asked)
    assert tndpq.verify(typed, **asked).verdict == "unfair"
    # A table that holds what is no code settles it.
    model.fit(typed := rows.assign(grade=(rows["grade"] + 1).astype("category")), labels)
    assert tndpq.verify(typed.astype(int), model=model, **ROLES).verdict == "unfair"
