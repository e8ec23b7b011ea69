"""`remedy` as a user runs it. Each saved file is loaded by its own library, and its decisions recounted."""

import json
import sys

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier
from xgboost import XGBClassifier

import tndpq
from tests.repairs.lenders import INPUTS, applicants, audit_file, lender, predicted, save, typed
from tndpq.files import bundled

BLIND, SEEING = tuple(INPUTS), (*INPUTS, "sex")
FIT, ROWS = applicants(800, 1), applicants(1800, 2)


def scored(rows):
    score = lender("lightgbm", BLIND).predict_proba(typed(rows, BLIND))[:, 1].round(3)
    return rows[["sex", "race", "repaid"]].assign(score=score, approved=(score >= 0.5) * 1)


def assert_recounted(result, rows, decisions):
    found, rates = (
        result.to_dict(),
        rows.assign(d=decisions).groupby(list(result.to_dict()["protected"])).d.mean(),
    )
    assert sorted(group["repaired"] for group in found["groups"]) == pytest.approx(sorted(rates), abs=1e-12)
    assert found["accuracy"]["repaired"] == pytest.approx(np.mean(decisions == rows.repaid))
    return rates


@pytest.mark.parametrize(
    ("kind", "names", "method"),
    [
        ("lightgbm", SEEING, "leaves"),
        ("xgboost", BLIND, "leaves"),
        ("histogram", BLIND, "leaves"),
        ("logistic", SEEING, "leaves"),
        ("lightgbm", SEEING, "cutoffs"),
        ("xgboost", BLIND, "cutoffs"),
        ("logistic", BLIND, "cutoffs"),
    ],
    ids=lambda part: part if isinstance(part, str) else len(part),
)
def test_the_saved_file_gives_the_decisions_that_were_proved(kind, names, method, tmp_path):
    model = save(lender(kind, names), tmp_path)
    out, original = model.with_stem("repaired"), model.read_bytes()
    result = tndpq.remedy(audit_file(tmp_path), data=ROWS, fit=FIT, model=model, method=method, out=out)
    assert result and model.read_bytes() == original
    rates, twins = (
        assert_recounted(result, ROWS, predicted(out, ROWS)),
        ROWS.assign(sex=ROWS.sex[::-1].to_numpy()),
    )
    assert rates.min() / rates.max() > 0.8 > result.requirements[0]["original"]
    assert np.array_equal(predicted(out, ROWS), predicted(out, twins)) == (method == "leaves")
    assert ("proxies" if method == "leaves" else "treats twins differently") in " ".join(repr(result).split())


@pytest.mark.parametrize("kind", ["xgboost", "boosting"])
def test_twins_is_the_mean_of_the_scores_over_the_groups(kind, tmp_path):
    names, rows = (*SEEING, "race"), FIT[:400]
    model, file = lender(kind, names), audit_file(tmp_path, "twins = 0", '["sex", "race"]')
    result = tndpq.remedy(file, data=rows, model=model, method="twins", certificate=tmp_path / "c.tndpq")

    def odds(classifier, **group):
        frame = typed(rows, names)
        for name, value in group.items():
            frame.loc[:, name] = value
        return np.diff(np.log(classifier.predict_proba(frame)))[:, 0]

    shares = rows.value_counts(["sex", "race"], normalize=True)
    mean = sum(share * odds(model, sex=sex, race=race) for (sex, race), share in shares.items())
    assert odds(result.model) == pytest.approx(mean, abs=1e-4) and np.ptp(odds(model) - mean) > 0.1
    assert result.to_dict()["every_input"] and tndpq.check(tmp_path / "c.tndpq", expect="fair").ok


def test_cutoffs_on_a_score_meet_two_requirements_in_every_intersection(cli, tmp_path):
    rows, out = scored(applicants(9000, 3)), tmp_path / "cutoffs.csv"
    rows.to_csv(tmp_path / "rows.csv", index=False)
    scored(applicants(4000, 4)).to_csv(tmp_path / "fit.csv", index=False)
    more = 'data = "rows.csv"\nscore = "score"\n'
    file = audit_file(tmp_path, "impact_ratio = 0.7\nequal_fnr = 0.2", '["sex", "race"]', more)
    flags = (
        "--method",
        "cutoffs",
        "--fit",
        tmp_path / "fit.csv",
        "--out",
        out,
        "--certificate",
        tmp_path / "c.tndpq",
    )
    ran = cli("remedy", file, *flags, "--json")
    assert ran.status == 0 and cli("check", tmp_path / "c.tndpq", "--expect", "fair").status == 0
    joined = rows.merge(pd.read_csv(out))
    rates = joined.assign(d=joined.score >= joined.cutoff).groupby(["sex", "race"]).d.mean()
    assert len(rates) == 4 and ran.json["requirements"][0]["repaired"] == pytest.approx(
        rates.min() / rates.max()
    )
    reached = [point["step"] for point in ran.json["frontier"] if point["reached"]]
    assert ran.json["step"] == min(reached) > 0


def test_a_plain_model_is_repaired_on_a_split_table_and_passes_the_audit(cli, tmp_path):
    examples, out = bundled("examples"), tmp_path / "repaired.model.json"
    lines = f"data = '{examples}/applicants-synthetic.csv'\nmodel = '{examples}/lender.model.json'\n"
    lines += "target = 'decision'\n"
    file = tmp_path / "audit.toml"
    file.write_text(f"{lines}favourable = 'yes'\nprotected = ['gender']\n[require]\nimpact_ratio = 0.8\n")
    ran = cli("remedy", file, "--out", out)
    assert ran.status == 0 and "the table was split" in ran.out and len(ran.out.splitlines()) <= 25
    assert (
        json.loads(out.read_text())["format"] == "tndpq model"
        and cli("audit", file, "--model", out).status == 0
    )


def by_cutoffs(folder, rows, require="impact_ratio = 0.8", **keywords):
    keywords = {"fit": scored(FIT), "out": folder / "out.csv"} | keywords
    return tndpq.remedy(audit_file(folder, require), data=rows, score="score", method="cutoffs", **keywords)


def test_too_few_rows_give_the_nearest_miss_and_the_rows_that_would_do(tmp_path):
    rows = scored(ROWS[:400])
    result = by_cutoffs(tmp_path, rows, "independence = 0.05", certificate=tmp_path / "c.tndpq")
    needed = result.to_dict()["rows_needed"]
    assert not result and "nearest miss" in result.headline and not (tmp_path / "out.csv").exists()
    assert tndpq.check(tmp_path / "c.tndpq", expect="fair").verdict == "undecided"
    assert 1400 < needed < 4000  # 1.96 standard errors of the gap are 0.05 at about 1,500 rows.


def test_counts_are_split_by_person_and_a_low_score_may_be_the_good_one(tmp_path):
    rows = scored(applicants(9000, 3)).assign(score=lambda own: (10 * (1 - own.score)).round(1))
    counts = rows.value_counts().reset_index(name="n")
    found = by_cutoffs(tmp_path, counts, fit=None, weight="n", independent=True).to_dict()
    assert found["verdict"] == "fair", found["headline"]
    assert {cutoff["favourable_if"] for cutoff in found["cutoffs"]} == {"<="}
    assert found["proving_rows"] == found["basis"]["rows"]["used"] == 9000 - found["fitting_rows"]


def test_a_remedy_no_better_than_a_constant_is_refused(tmp_path):
    fit, rows = (
        scored(own).assign(repaid=np.random.default_rng(0).integers(2, size=len(own))) for own in (FIT, ROWS)
    )
    result = by_cutoffs(tmp_path, rows, fit=fit, certificate=tmp_path / "c.tndpq")
    assert result.to_dict()["shortfall"] == "constant" and not (tmp_path / "out.csv").exists()
    assert not tndpq.check(tmp_path / "c.tndpq", expect="fair").ok


def test_a_repair_that_ranks_well_but_is_less_accurate_than_a_constant_is_refused(tmp_path):
    """Most repay, so to grant every loan is more accurate than the original, and than its repair."""
    fit, rows = (scored(own).assign(repaid=own.repaid | (own.index % 3 > 0)) for own in (FIT, ROWS))
    result = by_cutoffs(tmp_path, rows, fit=fit)
    found = result.to_dict()
    assert found["auc"]["repaired"] > 0.65 and found["accuracy"]["constant"] == pytest.approx(
        rows.repaid.mean()
    )
    assert found["shortfall"] == "constant" and not (tmp_path / "out.csv").exists()
    assert "The original is no more accurate" in found["advice"]


def test_the_demos_lender_clearly_beats_a_constant_before_and_after(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.linear_model", None)  # `make demo` installs no scikit-learn.
    accuracy = tndpq.remedy(bundled("examples") / "audit.toml").to_dict()["accuracy"]
    assert min(accuracy["original"], accuracy["repaired"]) > accuracy["constant"] + 0.15


@pytest.mark.parametrize(
    "line", ["tolerance = 0.01", "ratio = 0.9", 'search = "race"', "everywhere = true", 'inputs = "score"']
)
def test_a_key_that_an_audit_refuses_is_refused_in_the_same_words(line, tmp_path):
    file, said = audit_file(tmp_path, more=line), []
    for command, keywords in ((tndpq.audit, {}), (tndpq.remedy, {"method": "cutoffs"})):
        with pytest.raises(tndpq.TndpqError, match="would change nothing") as refusal:
            command(file, data=scored(ROWS), score="score", **keywords)
        said.append(str(refusal.value).replace(f"this {command.__name__}", ""))
    assert said[0] == said[1]


def test_a_key_for_another_command_gets_a_note(tmp_path):
    (note,) = by_cutoffs(tmp_path, scored(ROWS), graph="loans.dot").to_dict()["notes"]
    assert "`graph`" in note and "plays no part" in note


def test_the_files_limit_on_queries_is_kept(tmp_path):
    with pytest.raises(tndpq.TndpqError, match="limit of 100 queries"):
        tndpq.remedy(audit_file(tmp_path), data=ROWS, model=lender("lightgbm", BLIND), max_queries=100)


def test_everywhere_takes_no_proof_about_the_rows_alone(tmp_path):
    from sklearn.compose import make_column_transformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import Normalizer

    rows = FIT[["income", "zip", "repaid"]].assign(sex=(FIT.sex == "m") * 1)[:200]
    columns = make_column_transformer((Normalizer(), ["income", "zip"]), remainder="passthrough")
    model = make_pipeline(columns, LogisticRegression())
    model.fit(rows[["income", "zip", "sex"]], rows.repaid)
    file, asked = audit_file(tmp_path, "twins = 0"), {"data": rows, "model": model, "method": "twins"}
    assert "in these rows" in tndpq.remedy(file, **asked).headline
    with pytest.raises(tndpq.TndpqError, match="Normalizer"):
        tndpq.remedy(file, everywhere=True, **asked)


@pytest.mark.parametrize(
    ("keywords", "said"),
    [
        (lambda: {"fit": scored(ROWS)[::-1]}, "1,800 rows in common"),
        (lambda: {"fit": scored(ROWS[:900])}, "rows in common"),
        (lambda: {"fit": scored(pd.concat([applicants(9000, 3), ROWS]))}, "rows in common"),
        (
            lambda: {
                "fit": scored(ROWS[-1:])
                .assign(id=1799)
                .pipe(lambda one: pd.concat([one, scored(FIT).assign(id=-1 - FIT.index)]))
            },
            "1 row in",
        ),
        (lambda: {"fit": scored(FIT).replace({"sex": {"f": "x"}})}, "only the rows to fit on have"),
        (lambda: {"require": "sufficiency = 0.1"}, "no remedy can prove"),
        (lambda: {"require": "twins = 0.1"}, "treats twins differently"),
        (lambda: {"require": "independence = 0"}, "exactly"),
        (lambda: {"where": "approved = 1"}, "reads the classifier's answer"),
        (lambda: {"let": "o = approved = 1 and repaid = 1", "outcome": "o"}, "`outcome` reads the class"),
    ],
)
def test_what_could_not_be_proved_is_an_error(keywords, said, tmp_path):
    with pytest.raises(tndpq.TndpqError, match=said):
        by_cutoffs(tmp_path, scored(ROWS).assign(id=ROWS.index), **keywords())


@pytest.mark.parametrize("key", ["given", "by"])
def test_strata_may_not_come_from_the_score_that_a_repair_changes(key, tmp_path):
    keys = {"model": lender("logistic", BLIND), "score": "p", "let": "band = p >= 0.2", key: "band"}
    with pytest.raises(tndpq.TndpqError, match=f"`{key}` reads the classifier's answer"):
        tndpq.remedy(audit_file(tmp_path), data=ROWS, method="cutoffs", **keys)


@pytest.mark.parametrize("seed", [0, 1, 42])
def test_the_split_does_not_follow_rows_that_were_made_from_a_common_seed(seed, tmp_path):
    result = by_cutoffs(tmp_path, scored(applicants(1800, seed)), fit=None)
    assert all(400 < group["n"] < 750 for group in result.to_dict()["groups"])


@pytest.mark.parametrize("keywords", [{}, {"unit": "id"}])
def test_the_split_leaves_no_group_out_of_the_proof(keywords, tmp_path):
    rows = scored(ROWS).assign(id=ROWS.index // 2)
    rows.loc[:7, "sex"] = list("abcdeghi")
    result = by_cutoffs(tmp_path, rows, fit=None, independent=True, **keywords)
    assert not result and len(result.to_dict()["groups"]) == 10
    assert "has only 1 of the rows" in result.to_dict()["advice"]


def test_the_split_does_not_hide_that_weights_are_a_surveys(tmp_path):
    rows = scored(ROWS).groupby(["sex", "repaid", "score", "approved"]).size().reset_index(name="n")
    assert by_cutoffs(tmp_path, rows, fit=None, weight="n")
    result = by_cutoffs(tmp_path, rows.rename(columns={"n": "fnlwgt"}), fit=None, weight="fnlwgt")
    assert not result and "fnlwgt looks like survey weights" in result.headline


def test_the_certificate_keeps_distinct_spellings_in_their_order(tmp_path):
    rows = scored(ROWS).replace({"sex": {"f": "M"}})
    assert by_cutoffs(tmp_path, rows, fit=None, distinct="sex", certificate=tmp_path / "c.tndpq")
    assert tndpq.check(tmp_path / "c.tndpq", expect="fair").ok


def test_the_bundle_of_groups_that_a_let_defines_is_fair_too(tmp_path):
    keys = {"model": lender("logistic", SEEING), "let": "man = sex = m", "bundle": tmp_path / "b.zip"}
    result = tndpq.remedy(audit_file(tmp_path, protected='["man"]'), data=ROWS, fit=FIT, **keys)
    assert result and tndpq.check(tmp_path / "b.zip", expect="fair").ok
    checked = tndpq.check(tmp_path / "b.zip", expect="fair", model=result.model)
    assert checked.ok and checked.to_dict()["files"][1]["model"]["confirmed"]
    wrong = tndpq.check(tmp_path / "b.zip", model=keys["model"])
    said = " ".join(wrong.text(verbose=True).split())
    assert not wrong.ok and "is not about" in said and "(give --model)" not in said


def test_the_original_is_never_overwritten(tmp_path):
    model = save(lender("lightgbm", BLIND), tmp_path)
    with pytest.raises(tndpq.TndpqError, match="would overwrite"):
        tndpq.remedy(audit_file(tmp_path), data=ROWS, model=model, out=tmp_path / "." / model.name)


@pytest.mark.parametrize("method", ["cutoffs", "twins"])
def test_scores_that_lie_on_the_cutoff_keep_their_decisions(method, tmp_path):
    from sklearn.tree import DecisionTreeClassifier

    past, names = applicants(2000, 0), ["income", "zip"]
    tree = DecisionTreeClassifier(min_samples_leaf=4, random_state=0).fit(past[names], past.repaid)
    assert np.mean(tree.predict_proba(ROWS[names])[:, 1] == 0.5) > 0.05
    file = audit_file(tmp_path, "impact_ratio = 0.3")
    result = tndpq.remedy(file, data=ROWS, fit=FIT, model=tree, method=method)
    assert result
    assert_recounted(result, ROWS, tree.predict(ROWS[names]))


def test_a_model_that_takes_zero_for_missing_still_does_once_saved(tmp_path):
    rows = FIT.assign(sex=(FIT.sex == "m") + 1, income=FIT.income.where(FIT.repaid == 0, FIT.income.round()))
    names = ["income", "zip", "sex"]
    model = XGBClassifier(n_estimators=4, max_depth=3, missing=0, n_jobs=1).fit(rows[names], rows.repaid)
    file = audit_file(tmp_path, "twins = 0")
    kept, saved = (
        tndpq.remedy(file, data=rows, model=model, method="twins", out=out).model
        for out in (None, tmp_path / "repaired")
    )
    assert saved.predict_proba(rows[names]) == pytest.approx(kept.predict_proba(rows[names]))


def test_monotone_constraints_may_be_an_array(tmp_path):
    model = HistGradientBoostingClassifier(max_iter=3, max_depth=3, monotonic_cst=np.array([1, 0]))
    model.fit(FIT[["income", "zip"]], FIT.repaid)
    result = tndpq.remedy(audit_file(tmp_path), data=ROWS, fit=FIT, model=model)
    assert "monotone constraints" in " ".join(result.to_dict()["notes"])


def test_shared_rows_are_seen_beside_cells_that_are_not_text(tmp_path):
    rows = scored(ROWS).assign(score=lambda own: own.score.round(1), note=[f"QQ{n}" for n in ROWS.index])
    for name, some in (("rows", rows), ("fit", rows[::9])):
        (tmp_path / name).write_bytes(some.to_csv(index=False).encode().replace(b"QQ", b"\x81\xff"))
    with pytest.raises(tndpq.TndpqError, match="200 rows in common"):
        by_cutoffs(tmp_path, tmp_path / "rows", fit=tmp_path / "fit")
