"""`verify --model` on models that can be read, and the certificates that bind them."""

import hashlib
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

import tndpq
from tndpq.checker.origins import seal
from tndpq.testing import assert_fair

ROLES = {"target": "t", "protected": "female", "twins_only": True}
EVERYONE = pd.DataFrame(product([0, 1], range(20, 70), range(4)), columns=["female", "age", "years"])
YOUNG = EVERYONE[EVERYONE["age"] < 50]
ACCEPTED = (EVERYONE["female"] == 0) | (EVERYONE["age"] < 50)


def flat(result):
    return " ".join(result.text(verbose=True).split())


@pytest.fixture(scope="module")
def tree():
    return DecisionTreeClassifier(random_state=0).fit(EVERYONE, ACCEPTED.astype(int))


@pytest.fixture(scope="module")
def boosted():
    chance = (EVERYONE["age"] - 20) / 80 + EVERYONE["female"] * (EVERYONE["age"] > 55) * EVERYONE["years"] / 9
    labels = np.random.default_rng(0).random(len(EVERYONE)) < chance
    return GradientBoostingClassifier(n_estimators=12, random_state=0).fit(EVERYONE, labels)


@pytest.fixture
def proof(tmp_path):
    return tmp_path / "audit.tndpq"


@pytest.mark.parametrize("rows", [YOUNG, None])
def test_a_pair_that_no_row_shows(tree, proof, rows):
    result = tndpq.verify(rows, model=tree, certificate=proof, **ROLES)
    (found,) = result.findings
    assert (found.verdict, found.everywhere) == ("unfair", {"low": 1, "high": 1})
    assert float(found.witness["stratum"]["age"]) >= 50 and found.witness["row"] is None
    if rows is not None:
        assert [(each["rule"], each["share"]) for each in found.where] == [("female 1 and age ≥ 50", 0)]
    assert tndpq.check(proof, model=tree).verdict == "unfair"


@pytest.mark.parametrize("rows", [YOUNG, None])
def test_where_and_values_narrow_every_input(tree, proof, rows):
    result = assert_fair(rows, model=tree, where="age <= 49", certificate=proof, **ROLES)
    assert result.headline.startswith("Fair between twins for every input with age <= 49")
    assert "age <= 49" in flat(tndpq.check(proof, expect="fair"))
    assert {path.name for path in proof.parent.iterdir()} == {"audit.tndpq", "audit.model.json"}
    assert "ground" not in proof.read_text()
    assert tndpq.verify(model=tree, values="age = 20, 30", **ROLES).verdict == "fair"
    with pytest.raises(tndpq.TndpqError, match="not a bound or a set"):
        tndpq.verify(rows, model=tree, where="age < 30 or years > 1", everywhere=True, **ROLES)


def test_the_three_meanings_of_a_tolerance(boosted, proof):
    gaps = abs(np.subtract(*boosted.predict_proba(EVERYONE)[:, 1].reshape(2, -1)))
    on_rows, widest = gaps[: len(YOUNG) // 2].max(), gaps.max()
    between = round((on_rows + widest) / 2, 3)
    result = tndpq.verify(YOUNG, model=boosted, tolerance=between, certificate=proof, **ROLES)
    bounds = result.findings[0].everywhere
    assert result.verdict == "fair" and "does not hold beyond the rows" in result.headline
    assert on_rows < bounds["low"] and widest <= bounds["high"] + 1e-9
    assert tndpq.check(proof, model=boosted).ok
    for tolerance, verdict in ((between, "unfair"), (bounds["high"] + 0.01, "fair")):
        asked = {"tolerance": tolerance, "certificate": proof, **ROLES}
        assert tndpq.verify(YOUNG, model=boosted, everywhere=True, **asked).verdict == verdict
        assert tndpq.verify(model=boosted, **asked).verdict == verdict
        assert tndpq.check(proof, model=boosted).verdict == verdict


def test_a_search_that_is_cut_short_is_undecided(proof):
    labels = np.random.default_rng(0).random(len(EVERYONE)) < 0.5
    forest = RandomForestClassifier(8, max_depth=5, random_state=0).fit(EVERYONE, labels)
    whole, cut = (
        tndpq.verify(model=forest, effort=each, **ROLES).findings[0].everywhere for each in (None, 0)
    )
    assert cut["low"] <= whole["low"] == pytest.approx(whole["high"]) and whole["high"] < cut["high"]
    tolerance = round((whole["high"] + cut["high"]) / 2, 4)
    result = tndpq.verify(model=forest, effort=0, tolerance=tolerance, certificate=proof, **ROLES)
    assert result.verdict == "undecided" and "--effort 0" in flat(result)
    assert tndpq.check(proof, expect="fair").verdict == "undecided"


def test_a_regression_is_bounded_in_its_own_units():
    model = LinearRegression().fit(EVERYONE, 100 * EVERYONE["age"] - 250 * EVERYONE["female"])
    for tolerance, verdict in ((240, "unfair"), (260, "fair")):
        result = tndpq.verify(model=model, tolerance=tolerance, values="female = 0, 1", **ROLES)
        assert result.verdict == verdict
        assert result.findings[0].everywhere == pytest.approx({"low": 250, "high": 250})
    small = LinearRegression().fit(EVERYONE, EVERYONE["age"] - EVERYONE["female"] / 4)
    assert tndpq.verify(YOUNG, model=small, tolerance=0.3, everywhere=True, **ROLES).verdict == "fair"
    with pytest.raises(tndpq.TndpqError, match="--values"):
        tndpq.verify(model=model, tolerance=260, **ROLES)


@pytest.mark.parametrize("last", [LogisticRegression(), DecisionTreeClassifier(random_state=0)])
def test_dummies_are_replaced_by_their_variable(people, proof, last):
    inputs = pd.get_dummies(people[["age", "sex"]])
    model, roles = last.fit(inputs, people["hired"]), {"target": "t", "protected": "sex"}
    for rows, values in ((inputs.assign(sex=people["sex"]), None), (None, "sex = Male, Female")):
        assert tndpq.verify(rows, model=model, values=values, certificate=proof, **roles).verdict == "unfair"
        checked = tndpq.check(proof, model=model)
        assert checked.ok and "input sex_Male is handed sex" in flat(checked)
    with pytest.raises(tndpq.TndpqError, match="seems to code `sex`"):
        tndpq.verify(model=model, values="sex = m, f", **roles)


def test_scores_that_are_no_probabilities(proof):
    classes = np.where(ACCEPTED, EVERYONE["years"] % 2, 2)
    boosted = GradientBoostingClassifier(n_estimators=2, max_depth=4, random_state=0).fit(EVERYONE, classes)
    assert tndpq.verify(YOUNG, model=boosted, **ROLES).verdict == "unfair"
    result = tndpq.verify(YOUNG, model=boosted, where="age <= 49", certificate=proof, **ROLES)
    assert result.findings[0].rule == "splits" and tndpq.check(proof, model=boosted).verdict == "fair"
    assert tndpq.verify(model=boosted, certificate=proof, **ROLES).verdict == "unfair"
    assert tndpq.verify(model=boosted, tolerance=0.9, certificate=proof, **ROLES).verdict == "undecided"
    assert tndpq.check(proof).verdict == "undecided"
    margin = LinearSVC().fit(EVERYONE, ACCEPTED)
    assert tndpq.verify(YOUNG, model=margin, **ROLES).verdict == "unfair"
    margin.coef_[0, 0] = 1e-16  # As when two leaves that should be equal were rounded otherwise.
    result = tndpq.verify(YOUNG, model=margin, **ROLES)
    assert result.verdict == "undecided" and "by at most 1e-16" in flat(result)


def test_an_opaque_model_says_why_and_is_never_fair_everywhere():
    model = KNeighborsClassifier(1).fit(EVERYONE[["age"]], EVERYONE["age"] > 40)
    result = tndpq.verify(YOUNG, model=model, **ROLES)
    assert result.verdict == "fair" and "opaque, because" in flat(result) and "KNeighbors" in flat(result)
    assert tndpq.verify(YOUNG, model=model, everywhere=True, **ROLES).verdict == "undecided"
    with pytest.raises(tndpq.TndpqError, match="opaque"):
        tndpq.verify(model=model, **ROLES)


def test_a_plain_file_is_a_model(cli, boosted, proof, tmp_path):
    own = tndpq.verify(EVERYONE, model=boosted, certificate=proof, **ROLES).findings[0]
    plain = proof.with_name("audit.model.json")
    again = tndpq.verify(EVERYONE, model=plain, **ROLES).findings[0]
    assert again.everywhere == pytest.approx(own.everywhere) and again.groups == own.groups
    assert cli("check", proof, "--model", plain).status == 0
    page = tmp_path / "report.html"
    ran = cli("verify", "--model", plain, "--target", "t", "--protected", "female", "--report", page)
    assert ran.status == 1 and "worst pair" in page.read_text() and "<svg" in page.read_text()


@pytest.mark.parametrize("kind", [DecisionTreeClassifier, KNeighborsClassifier])
def test_a_certificate_binds_its_model(cli, proof, tmp_path, kind):
    files = [tmp_path / "fair.skops", tmp_path / "biased.skops"]
    for path, labels in zip(files, (EVERYONE["age"] < 50, ACCEPTED), strict=True):
        model = kind(1, algorithm="brute") if kind is KNeighborsClassifier else kind()
        skops.io.dump(model.fit(EVERYONE, labels), path)
    assert tndpq.verify(EVERYONE, model=files[0], certificate=proof, **ROLES).verdict == "fair"
    assert "NOT confirmed" in cli("check", proof, "--verbose").out.splitlines()[-1]
    ran = cli("check", proof, "--model", files[0], "--json")
    assert ran.status == 0 and ran.json["files"][0]["model"]["confirmed"]
    assert cli("check", proof, "--model", files[1]).status == 1

    own, other = (hashlib.sha256(path.read_bytes()).hexdigest() for path in files)
    proof.write_text(proof.read_text().replace(own, other))
    assert cli("check", proof).status == 2
    (source,) = (*tmp_path.glob("*.counts.csv"), *tmp_path.glob("*.model.json"))
    pinned = hashlib.sha256(source.read_bytes()).hexdigest()
    proof.write_text(proof.read_text().replace(seal(own, pinned), seal(other, pinned)))
    assert "NOT confirmed" in cli("check", proof).out
    ran = cli("check", proof, "--model", files[1], "--expect", "fair")
    assert ran.status == 1 and "is not about" in ran.out + ran.err


def test_a_model_s_pin_that_only_the_line_ends_fail_says_so(proof, tmp_path):
    path = tmp_path / "m.skops"
    skops.io.dump(KNeighborsClassifier(1, algorithm="brute").fit(YOUNG, YOUNG["age"] < 30), path)
    tndpq.verify(YOUNG, model=path, certificate=proof, **ROLES)
    raw, counts = path.read_bytes(), proof.with_name("audit.counts.csv").read_bytes()
    windows = raw.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")
    own, other, pinned = (hashlib.sha256(each).hexdigest() for each in (raw, windows, counts))
    proof.write_text(proof.read_text().replace(own, other).replace(seal(own, pinned), seal(other, pinned)))
    assert "line ends" in flat(tndpq.check(proof, model=path))


def test_check_shows_the_lines_behind_a_table_of_counts(proof):
    rows = EVERYONE.assign(t=ACCEPTED)
    tndpq.verify(
        rows,
        let="young = age < 50",
        where="young = true",
        exact=True,
        certificate=proof,
        target="t",
        protected="female",
    )
    checked = tndpq.check(proof, expect="fair")
    assert checked.to_dict()["files"][0]["counted_after"] == ["let young = age < 50", "where young = true"]
    assert "counted after `let young = age < 50` and `where young = true`" in flat(checked)


@pytest.mark.parametrize("separator", [",", ";"])
def test_metrics_of_a_model_are_those_of_its_decisions(people, fit, tmp_path, proof, separator):
    model, path = fit(people, ["sex", "job"]), tmp_path / "people.csv"
    people.to_csv(path, index=False, sep=separator, decimal=",."[separator == ","])
    asked = {"target": "t", "score": "p", "outcome": "hired", "protected": "sex", "where": "age > 25"}
    found = tndpq.metrics(path, model=model, certificate=proof, **asked).to_dict()
    scores = model.predict_proba(people)[:, 1].round(12)
    expected = tndpq.metrics(people.assign(t=model.predict(people), p=scores), **asked).to_dict()
    assert found["groups"] == expected["groups"] and found["basis"]["rows"] == expected["basis"]["rows"]
    assert found["score"]["highest"] == pytest.approx(expected["score"]["highest"])
    assert "NOT confirmed" in flat(tndpq.check(proof))


def test_metrics_names_values_that_the_model_does_not_know(people, fit):
    asked = {"model": fit(people, ["sex"]), "target": "t", "protected": "sex"}
    rows = people.assign(sex=people["sex"].str.lower())
    assert "does not know sex" in flat(tndpq.metrics(rows, **asked))
    asked |= {"exact": True, "tolerance": 0.9, "require": "independence"}
    assert tndpq.metrics(people, **asked).verdict == "holds"
    result = tndpq.metrics(rows, **asked)
    assert result.verdict == "undecided" and "Spell and code" in flat(result)


def test_a_linear_model_gives_less_to_a_whole_group_and_not_only_where_the_gap_is_widest():
    rows = pd.DataFrame({"female": [0, 1] * 40, "age": range(80)})
    model = LogisticRegression().fit(rows, rows["age"] - 20 * rows["female"] > 30)
    result = tndpq.verify(model=model, target="t", protected="female", values="female = 0, 1")
    assert [region["rule"] for region in result.findings[0].where] == ["female 1"]


def test_a_region_that_holds_unlisted_text_is_named_by_what_it_leaves_out():
    model = Path(__file__).parents[2] / "examples" / "loans.model.json"
    (found,) = tndpq.verify(model=model, target="approved", protected="gender", tolerance=0.06).findings
    assert "income not high" in found.where[0]["rule"]
