"""`--adjust`, and the same test put to a graph whose strata are thin."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

import tndpq
from tndpq.api.proofs import check_text
from tndpq.errors import TndpqError

ASKED = {"target": "t", "protected": "g", "adjust": "x,y,job"}


def people(rows=900, bias=1.2, seed=0):
    random = np.random.default_rng(seed)
    x, y = random.normal(size=(2, rows)).round(4)
    job, b = random.choice(["cook", "nurse", "pilot"], rows), random.random(rows) < 1 / (1 + np.exp(-x))
    p = 1 / (1 + np.exp(-(x + y + (job == "pilot") + bias * b)))
    frame = pd.DataFrame({"x": x, "y": y, "job": job, "g": np.where(b, "b", "a"), "p": p.round(3)})
    frame.loc[::17, "y"] = np.nan
    return frame.assign(t=(random.random(rows) < p).astype(int), site=random.integers(0, 2, rows))


def found(data, **keywords):
    return tndpq.verify(data, **ASKED | keywords).findings[0]


def test_a_gap_that_the_controls_explain_is_undecided():
    fair = people(bias=0)
    assert tndpq.verify(fair, target="t", protected="g").verdict == "unfair"
    finding = found(fair)
    assert finding.verdict == "undecided" and finding.effect["low"] < 0 < finding.effect["high"]


def test_the_interval_holds_the_true_gap_and_the_pairs_are_rows():
    random = np.random.default_rng(1)
    x = random.random(6000).round(5)
    b = random.random(6000) < x
    frame = pd.DataFrame({"x": x, "g": np.where(b, "b", "a"), "t": random.random(6000) < 0.6 * x + 0.2 * b})
    adjusted = found(frame, adjust="x").adjusted
    (gap,) = adjusted["gaps"]
    assert gap["higher"] == {"g": "b"} and gap["low"] < 0.2 < gap["high"] < gap["low"] + 0.08
    for pair in adjusted["matches"]["closest"]:
        for side, group, result in (("higher", "b", True), ("lower", "a", False)):
            assert (
                (frame.x == float(pair[side]["controls"]["x"])) & (frame.g == group) & (frame.t == result)
            ).any()


def test_people_who_are_exactly_alike_are_paired_blind_to_their_results():
    shares = {("a", 0): 98, ("a", 1): 2, ("b", 0): 2, ("b", 1): 98}
    rows = [(x, g, t, n) for x in range(100) for (g, t), n in shares.items()]
    matches = found(pd.DataFrame(rows, columns=[*"xgtn"]), adjust="x", weight="n").adjusted["matches"]
    assert matches["pairs"] == 100 and matches["along"] > 85


def test_every_form_of_the_rows_gives_one_result(tmp_path):
    frame = people().drop(columns="p")
    frame = pd.concat([frame, frame[:200]])
    frame.to_csv(tmp_path / "plain.csv", index=False)
    frame.to_csv(tmp_path / "german.csv", index=False, sep=";", decimal=",", na_rep="NA")
    frame.fillna(-999).to_csv(tmp_path / "coded.csv", index=False)
    single = frame.astype({"x": "float32", "job": "category"})
    single.to_parquet(tmp_path / "single.parquet")
    counts = frame.value_counts(dropna=False).reset_index(name="n")
    forms = [
        *(found(tmp_path / name) for name in ("plain.csv", "german.csv", "single.parquet")),
        found(tmp_path / "coded.csv", missing="-999"),
        found(frame.sample(frac=1, random_state=1)),
        found(single),
        found(pl.from_pandas(frame).lazy()),
        found(counts, weight="n"),
        found(pd.concat([frame, people(seed=5).assign(site=7)]), where="site < 7"),
    ]
    expected = found(frame).adjusted
    assert [each.adjusted for each in forms] == [expected] * len(forms)


@pytest.mark.parametrize("as_file", [True, False])
@pytest.mark.parametrize(
    "more",
    [
        {"given": "site"},
        {"tolerance": 0.02, "looks": 3},
        {"target": "s", "probability": "s: yes = p"},
        {"protected": "g,site", "let": "old = x > 0", "adjust": "old,y"},
    ],
)
def test_certificates_check(tmp_path, as_file, more):
    data, path = people(), tmp_path / "c.tndpq"
    if as_file:
        data.to_csv(data := tmp_path / "t.csv", index=False)
    result = tndpq.verify(data, **ASKED | more, certificate=path)
    text = path.read_text()
    assert result.verdict == "unfair" and "tndpq 2" in text and "by adjusted" in text
    assert check_text(text, folder=tmp_path).errors == []
    assert check_text(text.replace("by adjusted\n", "by auto\n"), folder=tmp_path).errors == []
    assert check_text(text.replace(". unfair", ". fair").replace("beyond", "within"), folder=tmp_path).errors


def test_several_groups_values_and_scores():
    frame = people(1500)
    frame.loc[(frame.g == "a") & (frame.site == 1), "g"] = "c"
    frame.loc[:3, "g"] = "rare"
    frame = frame.assign(band=np.where(frame.t == 1, "in", np.where(frame.site, "out", "wait")))
    assert found(frame).adjusted["passed_over"] == [{"g": "rare"}]
    assert len(found(frame, target="band").adjusted["gaps"]) == 2 * 3
    score = found(frame, target="p")
    assert (score.verdict, score.adjusted["gaps"][0]["value"]) == ("unfair", None)


@pytest.mark.parametrize(
    ("column", "cells", "words"),
    [
        ("one", lambda frame: 1, "has one value"),
        ("title", lambda frame: frame.g.map({"a": "Ms", "b": "Mr"}), "fixes the group"),
        ("height", lambda frame: (frame.g == "a") * 100 + frame.x, "fixes the group"),
    ],
)
def test_a_bad_control_is_named_and_gets_no_verdict(column, cells, words):
    frame = people().assign(**{column: cells})
    for audit in (tndpq.verify, tndpq.metrics):
        with pytest.raises(TndpqError, match=f"`{column}` {words}"):
            audit(frame, **ASKED | {"adjust": ["x", column]})


def test_a_lone_constant_control_and_stray_text_are_named():
    frame = people().assign(one=1, typed=lambda frame: frame.x.astype(str).where(frame.index > 0, "none"))
    for column, words in (("one", "has one value"), ("typed", "is a column of numbers")):
        with pytest.raises(TndpqError, match=f"`{column}` {words}"):
            found(frame, adjust=column)
    assert found(frame, adjust="typed", missing="none").verdict == "unfair"


def test_a_frames_counts_give_the_very_same_test(tmp_path):
    frame, path = people().assign(t=lambda frame: frame.t.where(frame.index % 40 > 0)), tmp_path / "c.tndpq"
    frame = frame.assign(job=frame.job.replace("cook", "=cook, 2nd"), x=frame.x * 1e-7)
    finding = found(frame, distinct="site", adjust="x,y,job,site", certificate=path)
    read = {"weight": "n", "escape": "percent", "distinct": "site", "adjust": "x,y,job,site"}
    assert found(tmp_path / "c.counts.csv", **read).adjusted == finding.adjusted


def test_a_control_that_is_constant_in_a_slice_leaves_only_that_undecided():
    frame = people().assign(extra=lambda frame: frame.site * (frame.index % 2))
    slices = tndpq.verify(frame, **ASKED | {"adjust": "x,extra"}, by="site").to_dict()["slices"]
    assert sorted(each["verdict"] for each in slices) == ["undecided", "unfair"]


def test_a_fit_that_does_not_converge_names_a_control(monkeypatch):
    monkeypatch.setattr("tndpq.stats.adjusting.logistic.STEPS", 1)
    with pytest.raises(TndpqError, match=r"does not converge.*`(x|y|job)`"):
        found(people())


@pytest.mark.parametrize(
    "more",
    [{"exact": True}, {"inputs": "x"}, {"given": "x"}, {"adjust": "g"}, {"adjust": "nope"}],
)
def test_what_does_not_combine_is_refused(more):
    with pytest.raises(TndpqError) as caught:
        found(people(60), **more)
    assert caught.value.code in ("usage", "unknown-column")


def test_thin_strata_put_a_graph_to_the_adjusted_test():
    asked = {"adjust": None, "inputs": "x,job", "given": "x,job", "allow_untested": True}
    refuted, upheld = found(people(), **asked), found(people(bias=0), **asked)
    assert refuted.verdict == "undecided" and "contradict --inputs" in refuted.summary
    assert "--adjust" in " ".join(refuted.advice)
    assert upheld.verdict == "fair" and "adjusted test does not contradict" in upheld.summary


def test_a_stray_text_does_not_spare_a_graph_in_silence():
    typed = people().astype({"x": str})
    typed.loc[5, "x"] = "unrecorded"
    asked = {"target": "t", "protected": "g", "inputs": "x,job", "given": "x,job", "allow_untested": True}
    headline = tndpq.verify(typed, **asked).headline
    assert "adjusted test could have contradicted it" in headline and "`unrecorded`" in headline


def test_a_certificate_of_any_version_meets_the_adjusted_test(tmp_path):
    proof = 'data "t.csv"\nprotected g\ntarget t\ngraph g -> x -> t\n1. fair g given x by separation'
    people(bias=0.45).to_csv(tmp_path / "t.csv", index=False)
    assert 0.001 < found(tmp_path / "t.csv", adjust="x").p_value < 0.05
    assert all(check_text(f"tndpq {n}\n{proof}", folder=tmp_path).errors for n in (1, 2))


@pytest.mark.parametrize("as_file", [True, False])
def test_metrics_adjusts_every_criterion(tmp_path, as_file):
    data, path = (
        people().assign(result=lambda frame: frame.t.map({1: "hired", 0: "no"})),
        tmp_path / "c.tndpq",
    )
    data["repaid"] = (data.x + data.site > 0.5).astype(int).where(data.index % 50 > 0)
    if as_file:
        data.to_csv(data := tmp_path / "t.csv", index=False)
    result = tndpq.metrics(data, **ASKED | {"target": "result: hired"}, outcome="repaid", certificate=path)
    criteria = {each["name"]: each for each in result.to_dict()["criteria"]}
    assert [criteria[name]["verdict"] for name in ("independence", "sufficiency")] == ["fails", "undecided"]
    assert all("adjusting" in each["judgment"] for each in criteria.values())
    assert criteria["independence"]["p_value"] == criteria["independence"]["adjusted"]["gaps"][0]["p_value"]
    assert check_text(path.read_text(), folder=tmp_path).errors == []


def test_the_reports_give_the_gap_and_the_assumption(tmp_path):
    for audit in (tndpq.verify, tndpq.metrics):
        audit(people(), **ASKED, report=tmp_path / "r.html")
        page = (tmp_path / "r.html").read_text()
        assert all(
            words in page for words in ("after adjusting", "Adjusted, the rate", "It assumes", "Pair:")
        )


def test_public_tables(public_data, tmp_path):
    boston, path = public_data / "boston-mortgages.csv", tmp_path / "c.tndpq"
    controls = "hrat,obrat,loanprc,unem,male,married,dep,sch,cosign,chist,pubrec,mortlat1,mortlat2,vr"
    asked = {"target": "approve", "protected": "white"}
    assert tndpq.verify(boston, **asked, adjust=controls, certificate=path).verdict == "unfair"
    assert check_text(path.read_text(), folder=tmp_path).errors == []
    five = "hrat,obrat,loanprc,chist,pubrec"
    assert tndpq.verify(boston, **asked, inputs=five, given=five).verdict == "undecided"
    law = {"target": "first_pf", "protected": "race", "adjust": "LSAT,UGPA,ZFYA,region_first"}
    assert tndpq.verify(public_data / "law-school.csv", **law).verdict == "undecided"


def town(rows, bias):
    """A boosted model reads place and income. The groups live in different neighbourhoods."""
    random = np.random.default_rng(7)
    centres, minority = random.random((25, 2)), random.beta(0.7, 1.4, 25)
    home = random.integers(0, 25, 2 * rows)
    lat, lon = (centres[home] + 0.04 * random.normal(size=(2 * rows, 2))).T
    b = random.random(2 * rows) < minority[home]
    inputs = pd.DataFrame({"lat": lat, "lon": lon, "income": random.normal(-0.4 * b)}).round(4)
    repaid = random.logistic(size=2 * rows) < 1.4 + inputs.income - 1.5 * minority[home]
    model = HistGradientBoostingClassifier(max_iter=40, early_stopping=False).fit(
        inputs[rows:], repaid[rows:]
    )
    return inputs.assign(g=b, t=model.predict_proba(inputs)[:, 1] > 0.65 + bias * b)[:rows]


def test_a_blind_boosted_model_on_geography_is_not_unfair():
    blind, controls = town(6000, bias=0), "lat,lon,income"
    finding = found(blind, adjust=controls)
    assert finding.verdict == "undecided" and finding.adjusted["gaps"][0]["cleared_by_trees"]
    assert finding.effect["low"] < 0 < finding.effect["high"] and "boosted trees" in finding.summary
    assert "contradict --inputs" not in found(blind, adjust=None, inputs=controls, given=controls).summary
    assert found(town(6000, bias=0.1), adjust=controls).verdict == "unfair"


def zip_codes(codes, bias, rows=5000):
    random = np.random.default_rng(codes)
    share, home, x = random.random(codes), random.integers(0, codes, rows), random.normal(size=rows).round(3)
    b = random.random(rows) < 0.05 + 0.9 * share[home]
    t = random.logistic(size=rows) < 2 - 4 * share[home] + x - bias * b
    return pd.DataFrame({"zip": 60601 + home, "x": x, "g": b, "t": t})


@pytest.mark.parametrize("codes", [60, 600, 2000])
def test_numbers_that_may_be_codes_explain_what_codes_would(codes):
    assert found(zip_codes(codes, bias=0), adjust="zip,x").verdict == "undecided"
    assert found(zip_codes(codes, bias=1.2), adjust="zip,x").verdict == "unfair"


def test_a_gap_that_is_small_beside_what_codes_explain_is_found():
    gap = found(zip_codes(60, bias=0.4), adjust="zip,x").adjusted["gaps"][0]
    assert gap["shown"] and gap["gap"] < 0.12


@pytest.mark.parametrize("command", [tndpq.verify, tndpq.metrics])
@pytest.mark.parametrize("as_file", [True, False])
def test_codes_make_a_control_a_category(command, as_file, tmp_path):
    data, path = zip_codes(30, bias=1.2, rows=1500), tmp_path / "c.tndpq"
    spelt = found(data.assign(zip="z" + data.zip.astype(str)), adjust="zip,x").effect
    if as_file:
        data.to_csv(data := tmp_path / "t.csv", index=False)
    asked = ASKED | {"adjust": "zip,x"}
    result = command(data, **asked, codes="zip", certificate=path).to_dict()
    (gap,) = (result.get("findings") or result["criteria"])[0]["adjusted"]["gaps"]
    assert gap["shown"] and gap["gap"] == pytest.approx(spelt["gap"], abs=1e-4)
    assert "distinct zip" in path.read_text() and tndpq.check(path).verdict == "unfair"
    with pytest.raises(TndpqError, match="neither a control"):
        command(data, **asked, codes="g")


def test_a_zip_code_is_a_strong_proxy_and_noise_is_none():
    random = np.random.default_rng(0)
    home, noise = random.integers(0, 200, (2, 4000))
    g = random.random(4000) < np.where(random.random(200) < 0.3, 0.9, 0.08)[home]
    frame = pd.DataFrame({"zip": 10001 + home, "noise": noise, "g": g, "t": home % 2})
    proxies = tndpq.verify(frame, target="t", protected="g", inputs="zip,noise").to_dict()["proxies"]
    strength = {each["input"]: each["association"] for each in proxies}
    assert strength["zip"] > 0.7 and strength["noise"] < 0.1


@pytest.mark.parametrize("form", ["csv", "parquet", "frame"])
def test_a_control_that_a_filter_reads_keeps_its_side_of_each_cut(form, tmp_path):
    """The oracle filters by itself. Rows lie on the cut, and in a text file a hair to either side."""
    frame = people().assign(x=lambda rows: rows.x.round(1))
    kept = frame[frame.x >= 0.3]
    if form == "csv":
        below = frame[frame.x == 0.3].assign(x="0.29999999999999999999")
        pd.concat([frame.astype({"x": str}), below]).to_csv(tmp_path / "t", index=False)
    elif form == "parquet":
        frame.astype({"x": "float32"}).to_parquet(tmp_path / "t")
    own = found(frame if form == "frame" else tmp_path / "t", adjust="x", where="x >= 0.3")
    assert own.effect["gap"] == pytest.approx(found(kept, adjust="x").effect["gap"], abs=1e-9)
