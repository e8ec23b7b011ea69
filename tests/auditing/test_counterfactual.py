"""`verify --counterfactual`."""

from pathlib import Path

import networkx as nx
import pandas
import pytest

import tndpq
from tests.kernel.mechanisms import Mechanisms
from tests.kernel.test_causal_soundness import moves_nobody

TABLES = Path(__file__).parent.parent / "conformance" / "interventions"
LENDER = "Gen -> Job -> Loan, Age -> Card"


@pytest.fixture
def audit(tmp_path):
    def run(table, graph, **flags):
        (tmp_path / "g.tndpq").write_text(f"graph {graph}")
        flags = {"target": "Loan", "protected": "Gen", "weight": "n"} | flags
        data = TABLES / f"{table}.csv" if isinstance(table, str) else table
        certificate = tmp_path / "c.tndpq"
        result = tndpq.verify(
            data, graph=tmp_path / "g.tndpq", counterfactual=True, certificate=certificate, **flags
        )
        checked = tndpq.check(certificate)
        assert checked.ok
        judgments = {step["judgment"] for step in checked.steps}
        assert all(each.judgment in judgments for each in result.findings if each.verdict != "undecided")
        assert ("\nopen counterfactually fair" in certificate.read_text()) == any(
            each.judgment is None for each in result.findings
        )
        return result

    return run


def test_a_proxy_is_unfair_by_its_path_and_looks_assumed(audit, tmp_path):
    result = audit("proxy", LENDER, report=tmp_path / "r.html")
    (found,) = result.findings
    assert (found.judgment, found.counterfactual["path"]) == (
        "counterfactually unfair Gen",
        "Gen -> Job -> Loan",
    )
    assert result.assumed and found.assumed and found.witness["gap"] == pytest.approx(0.6)
    assert result.headline.startswith("Counterfactually unfair, assuming that the graph")
    assert "Verdict: counterfactually unfair, assuming" in result.text(verbose=True)
    assert "Gen → Job → Loan" in (tmp_path / "r.html").read_text("utf-8")


def test_what_no_chain_reaches_is_fair_on_the_graph(audit):
    result = audit("proxy", LENDER, target="Card")
    assert result and result.assumed and result.findings[0].rule == "action"
    assert "no chain of causes leads from Gen to Card" in result.headline


def test_inputs_replace_what_the_graph_says_of_the_target(audit):
    assert audit("proxy", "Gen -> Job, Age", target="Card", inputs="Age").verdict == "fair"
    assert audit("proxy", "Gen -> Job, Age", inputs="Job").verdict == "unfair"
    wrong = audit("proxy", "Gen -> Job, Age", inputs="Age")
    assert wrong.verdict == "undecided" and "refute" in wrong.findings[0].advice[0]


@pytest.mark.parametrize("as_frame", [False, True])
def test_a_gap_from_a_common_cause_is_not_an_effect(audit, as_frame):
    table = pandas.read_csv(TABLES / "regions.csv") if as_frame else "regions"
    result = audit(table, "Region -> Gen, Region -> Loan, Gen -> Loan", exact=True)
    (found,) = result.findings
    assert (found.verdict, found.counterfactual["adjustment"]) == ("undecided", ["Region"])
    assert "No table could settle it" in found.advice[0]
    fair = audit(table, "Region -> Gen, Region -> Loan")
    assert fair and not fair.findings[0].assumption["untested"]


def test_a_hidden_cause_that_nothing_blocks_is_undecided(audit):
    (found,) = audit("proxy", LENDER + ", Gen <-> Job").findings
    assert (found.verdict, found.counterfactual["back_door"]) == ("undecided", "Gen <-> Job -> Loan")


def test_a_filter_on_an_effect_is_undecided_and_one_on_the_group_is_not(audit):
    assert audit("proxy", LENDER, where="Gen in (f, m)").verdict == "unfair"
    (found,) = audit("proxy", LENDER, where="Job in (nurse, driver)").findings
    assert found.verdict == "undecided" and "descends" in found.advice[0]


def test_a_let_does_not_hide_the_paths_of_its_column(audit):
    assert audit("proxy", LENDER, let="woman = Gen = f", protected="woman").verdict == "undecided"


def test_effects_that_cancel_out_are_found_and_refute_a_graph_without_them(audit, tmp_path):
    rows = [f"{gen},{age},{gen ^ age},100" for gen in (0, 1) for age in (0, 1)]
    (table := tmp_path / "xor.csv").write_text("\n".join(["Gen,Age,Loan,n", *rows]))
    assert audit(table, "Gen -> Loan, Age -> Loan", exact=True).verdict == "unfair"
    assert audit(table, "Gen, Age -> Loan").verdict == "undecided"


def test_verdicts_are_true_of_random_models(audit, tmp_path):
    seen = set()
    for seed in range(12):
        model = Mechanisms(seed, zeros=False)
        graph = model.file(tmp_path).rpartition("graph ")[2]
        result = audit(
            tmp_path / "model.csv", graph, target="v3", protected="v1,v2", exact=True, allow_untested=True
        )
        for found in result.findings:
            seen.add(found.verdict)
            if found.verdict != "undecided":
                assert moves_nobody(model, found.protected, "v3") == (found.verdict == "fair")
    assert len(seen) == 3


@pytest.mark.parametrize(
    "flags", [{"given": "Job"}, {"tolerance": 0.1}, {"by": "Age"}, {"every_subset": True}]
)
def test_flags_that_ask_something_else_are_refused(audit, flags):
    with pytest.raises(tndpq.TndpqError, match="--counterfactual"):
        audit("proxy", LENDER, **flags)


def test_a_model_is_asked_about_the_real_rows(audit):
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import OneHotEncoder

    rows, world = pandas.read_csv(TABLES / "proxy.csv"), "Gen -> Job, Age"
    for column, label, verdict in (("Job", "Loan", "unfair"), ("Age", "Card", "fair")):
        model = make_pipeline(OneHotEncoder(), LogisticRegression()).fit(
            rows[[column]], rows[label], logisticregression__sample_weight=rows["n"]
        )
        result = audit("proxy", world, target="answer", model=model)
        assert result.verdict == verdict and "--inputs" not in result.headline
        assert "the causal graph; α" in " ".join(result.text(verbose=True).split())
    scored = audit("proxy", world, target="answer", inputs="Job", model=lambda frame: frame["Job"].str.len())
    assert scored.findings[0].counterfactual["path"] == "Gen -> Job -> answer"
    with pytest.raises(tndpq.TndpqError, match="not a node"):
        audit("proxy", "Gen -> Job", target="answer", model=model)


def test_it_needs_a_graph(cli):
    ran = cli("verify", TABLES / "proxy.csv", "--target", "Loan", "--protected", "Gen", "--counterfactual")
    assert ran.status == 2 and "needs --graph" in ran.err


def test_a_rule_that_reads_only_lsat_is_fair_given_lsat_and_counterfactually_unfair(
    cli, public_data, tmp_path
):
    common = "verify", public_data / "law-school.csv", "--let", "admit = LSAT >= 37", "--target", "admit"
    common += "--protected", "race", "--graph", public_data / "graphs" / "law-school.dot", "--json"
    for flags, status in ((("--given", "LSAT"), 0), (("--counterfactual",), 1)):
        ran = cli(*common, *flags, "--certificate", certificate := tmp_path / f"{status}.tndpq")
        assert ran.status == status and cli("check", certificate).status == 0
    assert ran.json["findings"][0]["counterfactual"]["path"] == "race -> LSAT -> admit"


@pytest.mark.parametrize("graph", ["Gen <-> Loan", "Loan -> Gen", "Job -> Gen, Job -> Loan"])
def test_a_gap_that_the_graph_explains_away_is_in_the_headline(graph, audit, tmp_path, cli):
    result = audit("proxy", graph, allow_untested=True)
    assert result.verdict == "fair" and "Loan does differ with Gen" in result.headline
    assert "the groups differ in Loan" in cli("check", tmp_path / "c.tndpq", "--expect", "fair").out
    assert "does differ" not in audit("proxy", "Gen <-> Card", target="Card").headline


def test_a_frame_s_certificate_keeps_the_edges_that_a_let_implies(tmp_path):
    rows = pandas.DataFrame({"a": [0, 0, 1, 1], "x": [0, 1, 0, 1], "n": [90, 10, 10, 90]})
    graph = nx.DiGraph(["ax"])
    graph.add_node("t")
    asked = {"let": "t = x >= 1", "target": "t", "protected": "a", "weight": "n", "counterfactual": True}
    assert tndpq.verify(rows, graph=graph, certificate=tmp_path / "c.tndpq", **asked).verdict == "unfair"
    assert tndpq.check(tmp_path / "c.tndpq").ok
