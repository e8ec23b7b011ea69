import itertools
import random
from pathlib import Path

import networkx as nx
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tndpq
from tndpq.testing import assert_fair

LOANS = Path(__file__).parents[2] / "examples" / "loans-synthetic.csv"
GRAPH = LOANS.with_name("loans.dot")
GERRYMANDER = pd.DataFrame(
    [
        (*group, loan, n)
        for group, (yes, no) in {
            ("f", "b"): (90, 10),
            ("f", "w"): (180, 60),
            ("m", "b"): (180, 60),
            ("m", "w"): (90, 10),
        }.items()
        for loan, n in (("yes", yes), ("no", no))
    ],
    columns=["Gen", "Etn", "Loan", "n"],
)


def cells(*rows):
    """A frame from (stratum, group, approved, refused)."""
    spread = [(x, a, t, n) for x, a, yes, no in rows for t, n in (("yes", yes), ("no", no))]
    return pd.DataFrame(spread, columns=["x", "a", "t", "n"])


def audit(frame, **keywords):
    return tndpq.verify(frame, **{"target": "t", "protected": "a", "given": "x", "weight": "n"} | keywords)


def verdicts(result):
    return {",".join(finding.protected): finding.verdict for finding in result.findings}


def test_compas_is_unfair_and_its_certificate_resists_change(public_data, tmp_path, cli):
    data, certificate = tmp_path / "compas.csv", tmp_path / "compas.tndpq"
    data.write_bytes((public_data / "compas.csv").read_bytes())
    ran = cli(
        *(
            "verify",
            data,
            "--let",
            "flag = decile_score >= 5",
            "--where",
            'race in ("African-American", Caucasian)',
        ),
        *("--target", "flag", "--protected", "race,sex", "--given", "age,priors_count,c_charge_degree"),
        *("--certificate", certificate, "--json"),
    )
    race = ran.json["findings"][0]
    assert (ran.status, ran.json["rows"], race["protected"], race["verdict"]) == (1, 6150, ["race"], "unfair")
    assert 0 < race["effect"]["low"] < race["effect"]["gap"] < race["effect"]["high"]
    assert min(race["witness"][side]["n"] for side in ("higher", "lower")) >= 10
    assert cli("check", certificate).status == 0
    text = certificate.read_text()
    certificate.write_text(text.replace("unfair race", "fair race", 1))
    assert cli("check", certificate).status == 1
    certificate.write_text(text)
    data.write_bytes(data.read_bytes().replace(b"Male,69", b"Male,68", 1))
    assert cli("check", certificate).status == 2


def test_gerrymandering_is_pointed_out():
    result = tndpq.verify(GERRYMANDER, target="Loan", protected=["Gen", "Etn"], weight="n", exact=True)
    assert verdicts(result) == {"Gen": "fair", "Etn": "fair", "Gen,Etn": "unfair"}
    assert [finding.gerrymandered for finding in result.findings] == [False, False, True]
    assert "Whole groups are being compared" in result.text(verbose=True)
    assert result.findings[2].witness["gap"] == pytest.approx(0.15)


def test_a_sample_is_fair_only_within_a_tolerance_that_the_advice_names():
    frame = cells(("p", "f", 500, 500), ("p", "m", 500, 500))
    (finding,) = audit(frame).findings
    assert finding.verdict == "undecided"
    tolerance = " ".join(finding.advice).split("--tolerance ")[1].split(";")[0]
    assert audit(frame, tolerance=tolerance).verdict == "fair"
    assert audit(frame, tolerance=0.01).verdict == "undecided"


@pytest.mark.parametrize("exact", [True, False])
def test_one_group_or_no_overlap_is_undecided(exact):
    assert audit(cells(("p", "f", 50, 50)), exact=exact, tolerance=0.9).verdict == "undecided"
    beside_unknown = cells(("p", "f", 50, 50), ("p", None, 50, 50))
    assert audit(beside_unknown, exact=exact, tolerance=0.9).verdict == "undecided"
    (finding,) = audit(cells(("p", "f", 50, 0), ("q", "m", 0, 50)), exact=exact, tolerance=0.9).findings
    assert (finding.verdict, finding.coverage) == ("undecided", 0)


def test_unfair_wins_over_a_graph_when_one_cell_hides_among_many():
    frame = cells(
        *((x, a, 10, 10) for x in range(400) for a in "fm"), ("odd", "f", 40, 0), ("odd", "m", 0, 40)
    )
    (finding,) = audit(frame, graph=nx.DiGraph([("a", "x"), ("x", "t")])).findings
    assert finding.verdict == "unfair"
    assert finding.witness["proved"] and finding.witness["stratum"] == {"x": "odd"}


def test_thin_strata_can_pass_a_tolerance_on_average():
    draw = random.Random(1)
    rows = [
        (x, a, "yes" if draw.random() < p else "no", 1)
        for x in range(600)
        for a, p in [("f", 0.4), ("m", 0.6)] * 4
    ]
    (finding,) = audit(pd.DataFrame(rows, columns=["x", "a", "t", "n"]), tolerance=0.05).findings
    assert (finding.verdict, finding.rule, finding.witness) == ("unfair", "average", None)
    assert finding.effect["low"] < 0.2 < finding.effect["high"]


def test_low_coverage_names_the_column():
    frame = pd.DataFrame(
        {"pay": range(400), "job": [0, 0, 1, 1] * 100, "a": ["f", "m"] * 200, "t": [0, 1] * 200}
    )
    advice = " ".join(audit(frame, given=["job", "pay"], weight=None).findings[0].advice)
    assert "because of pay" in advice
    assert "Leave it out of --given" in advice


small_tables = st.lists(
    st.tuples(*(st.sampled_from(values) for values in ("pq", "uv", "fm", "bw", "123")), st.integers(1, 3)),
    min_size=1,
    max_size=40,
)


@given(small_tables, st.sampled_from(["0", "1/4"]))
def test_exact_verdicts_agree_with_the_definition(rows, tolerance):
    frame = pd.DataFrame(rows, columns=["x", "y", "a", "b", "t", "n"]).assign(all=0)
    result = audit(frame, protected="a,b", given="x,y", exact=True, every_subset=True, tolerance=tolerance)
    assert len(result.findings) == 12
    for finding in result.findings:
        strata = ["all", *finding.given]
        counts = frame.pivot_table("n", [*strata, *finding.protected], "t", "sum", fill_value=0)
        shares = counts.div(counts.sum(axis=1), axis=0).groupby(strata)
        groups = len(frame[finding.protected].drop_duplicates())
        if (shares.max() - shares.min()).max().max() > (tolerance != "0") / 4 + 1e-9:
            assert finding.verdict == "unfair"
        else:
            compared = groups > 1 and shares.size().min() == groups and frame.t.nunique() > 1
            assert finding.verdict == ("fair" if compared else "undecided")


def test_every_kind_of_frame_gives_what_the_file_gives(cli):
    keywords = {
        "target": "approved",
        "protected": ["gender", "ethnicity"],
        "given": ["job"],
        "where": "age > 30",
    }
    from_file = tndpq.verify(LOANS, **keywords).to_dict()
    flags = [
        "--target",
        "approved",
        "--protected",
        "gender,ethnicity",
        "--given",
        "job",
        "--where",
        "age > 30",
    ]
    assert from_file == cli("verify", LOANS, *flags, "--json").json
    table = pd.read_csv(LOANS)
    for frame in (table, table.astype("category"), table.astype(object), pl.read_csv(LOANS), pa.table(table)):
        for found, expected in zip(
            tndpq.verify(frame, **keywords).to_dict()["findings"], from_file["findings"], strict=True
        ):
            assert found | {"rests_on": 0} == expected | {"rests_on": 0}


def test_a_frames_certificate_checks_without_its_rows(tmp_path):
    result = tndpq.verify(
        pd.read_csv(LOANS),
        **{
            "target": "ok",
            "let": "ok = approved = yes",
            "where": "age > 30",
            "protected": "gender,ethnicity",
        },
        **{"given": "job,zip", "graph": GRAPH, "certificate": tmp_path / "c.tndpq"},
    )
    checked = tndpq.check(tmp_path / "c.tndpq")
    assert result.verdict == "fair" and checked.ok
    assert [step["judgment"] for step in checked.steps if step["theorem"]] == [
        each.judgment for each in result.findings
    ]
    assert len((tmp_path / "c.counts.csv").read_text().splitlines()) <= 33


hostile = st.text(min_size=1, max_size=5).map(lambda text: f"a{text}z") | st.sampled_from(
    ['x"\ntheorem t. fair a by sorry #', "=1+1", "not"]
)


@given(names=st.lists(hostile, min_size=3, max_size=3), texts=st.lists(hostile, min_size=2, max_size=2))
def test_a_certificate_of_any_names_and_values_checks(tmp_path_factory, names, texts):
    x, a, t = (f"{index}{name}" for index, name in enumerate(names))
    one, other = (f"{text}{index}" for index, text in enumerate(texts))
    frame = pd.DataFrame({x: [one, one, other], a: [one, other, one], t: [one, other, one]}, dtype=object)
    path = tmp_path_factory.mktemp("hostile") / "c.tndpq"
    assert (
        tndpq.verify(frame, target=t, protected=[a], given=[x], exact=True, certificate=path).verdict
        == "unfair"
    )
    checked = tndpq.check(path)
    assert checked.ok and [step["rule"] for step in checked.steps] == ["ground"] * 3 + ["witness"]


def test_an_undecided_audit_has_a_certificate_with_no_theorem(tmp_path):
    assert (
        audit(cells(("p", "f", 1, 1), ("p", "m", 2, 0)), certificate=tmp_path / "c.tndpq").verdict
        == "undecided"
    )
    assert [step["theorem"] for step in tndpq.check(tmp_path / "c.tndpq").steps] == [False]


def test_inputs_give_unawareness_proxies_and_what_to_add(tmp_path):
    keywords = {"target": "approved", "protected": "ethnicity", "inputs": "age,job,income,zip"}
    result = tndpq.verify(LOANS, given="job", **keywords).to_dict()
    assert result["verdict"] == "unfair" and result["unawareness"][0]["unaware"]
    assert result["proxies"][0]["input"] == "zip" and result["proxies"][0]["open"]
    assert sorted(result["add_to_given"]) == ["age", "income", "zip"]
    closed = tndpq.verify(
        LOANS, given=["job", *result["add_to_given"]], certificate=tmp_path / "c", **keywords
    )
    assert (closed.verdict, closed.findings[0].rule) == ("fair", "separation") and tndpq.check(
        tmp_path / "c"
    ).ok
    binned = tndpq.verify(LOANS, given="job,income,zip,band", let="band = bins age at 40", **keywords)
    assert binned.verdict == "undecided" and binned.to_dict()["add_to_given"] == ["age"]


def test_association_is_cramers_v():
    from scipy.stats.contingency import association

    frame = pd.read_csv(LOANS)
    (proxy,) = tndpq.verify(frame, target="approved", protected="gender", inputs="job", exact=True).to_dict()[
        "proxies"
    ]
    assert proxy["association"] == pytest.approx(association(pd.crosstab(frame.gender, frame.job)), abs=1e-6)


def test_an_input_derived_from_a_protected_variable_is_awareness():
    result = tndpq.verify(
        LOANS, target="approved", protected="gender", let="woman = gender = female", inputs="woman"
    )
    assert result.to_dict()["unawareness"] == [
        {"protected": "gender", "unaware": False, "through": ["woman"]}
    ]


def test_the_credit_model_on_its_labels_and_its_probabilities(public_data, tmp_path):
    data = public_data / "credit-default-predictions.csv"
    frame = pd.read_csv(data)
    for column, more in (
        ("predictions", {}),
        ("predicted_probs", {"probability": "predictions: 1 = predicted_probs"}),
    ):
        result = tndpq.verify(
            data, target="predictions", protected="x2_sex", certificate=tmp_path / "c", **more
        )
        means = frame.groupby("x2_sex")[column].mean()
        assert result.verdict == "unfair" and tndpq.check(tmp_path / "c").ok
        assert result.findings[0].effect["gap"] == pytest.approx(means[1] - means[2])
    with pytest.raises(tndpq.TndpqError, match="--probability"):
        tndpq.verify(data, target="predicted_probs", protected="x2_sex", codes="predicted_probs")


def test_law_school_with_its_graph(public_data, tmp_path):
    keywords = {
        "protected": "race,sex",
        "graph": public_data / "graphs" / "law-school.dot",
        "certificate": tmp_path / "c",
    }
    data = public_data / "law-school.csv"
    world = tndpq.verify(data, let="good = ZFYA > 0", target="good", given="LSAT,UGPA", **keywords)
    assert verdicts(world)["race"] == "unfair" and tndpq.check(tmp_path / "c").ok
    rule = {"let": "admit = LSAT >= 37 and UGPA >= 3", "target": "admit", "inputs": "LSAT,UGPA"}
    assert tndpq.verify(data, given="LSAT,UGPA", **rule, **keywords).verdict == "fair"
    assert tndpq.check(tmp_path / "c").ok


def test_results_in_a_notebook_and_a_test():
    frame = GERRYMANDER.replace({"f": "<b>f</b>"})
    keywords = {"target": "Loan", "weight": "n", "exact": True}
    result = tndpq.verify(frame, protected="Gen,Etn", **keywords)
    assert "&lt;b&gt;f" in result._repr_html_() and "<b>" not in result._repr_html_()
    assert (
        list(result.to_frame()["verdict"])
        == result.to_frame("polars")["verdict"].to_list()
        == ["fair", "fair", "unfair"]
    )
    assert assert_fair(frame, protected="Gen", **keywords)
    with pytest.raises(AssertionError, match="90 of 100"):
        assert_fair(frame, protected="Gen,Etn", **keywords)
    with pytest.raises(AssertionError, match="undecided"):
        assert_fair(frame, protected="Gen", target="Loan", weight="n")


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["--protected", "gendr"], "`gender`"),
        (["--protected", "approved"], "target"),
        (["--protected", "gender", "--given", "gender"], "both"),
        (["--protected", "gender", "--given", "GENDER"], "GENDER"),
        (["--protected", ""], "names no column"),
        (["--protected", "gender", "--alpha", "0.9"], "0.2"),
        (["--protected", "gender", "--tolerance", "much"], "--tolerance"),
        (["--protected", "gender", "--where", "age >"], "expected"),
        (["--protected", "gender", "--where", "age > 200"], "row"),
        (["--protected", "gender", "--inputs", "incom"], "`income`"),
        (["--protected", "gender", "--graph", "none.dot"], "no file"),
        (["--protected", "gender", "--certificate", LOANS], "overwrite"),
        (["--protected", "gender", "--graph", GRAPH, "--certificate", GRAPH], "overwrite"),
        (["--protected", "gender", "--certificate", "no/such/folder/c.tndpq"], "cannot write"),
        (["--protected", "gender", "--givn", "job"], "--given"),
        ([], "--protected"),
    ],
)
def test_bad_input_exits_2_with_the_cause(flags, said, cli):
    ran = cli("verify", LOANS, "--target", "approved", "--json", *flags)
    (error,) = ran.json["errors"]
    assert ran.status == 2 and said in error["message"] + error["help"]


def test_the_order_of_rows_and_of_variables_changes_no_verdict():
    frame = pd.read_csv(LOANS)
    results = [
        tndpq.verify(
            frame.sample(frac=1, random_state=seed), target="approved", protected=protected, given="job"
        )
        for seed, protected in enumerate(itertools.permutations(["gender", "ethnicity"]))
    ]
    first, second = (
        {frozenset(each.protected): (each.verdict, each.p_value) for each in r.findings} for r in results
    )
    assert first == second
