"""Ordered targets, score bounds, `--on-average`, `--ratio` and `--search`, each with its certificate."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ks_2samp

import tndpq
from tndpq.api.proofs import check_text
from tndpq.errors import TndpqError

RATIO = {"ratio": 0.8, "favourable": 1}
AVERAGE = {"tolerance": 0.05, "on_average": True}


def counts(*strata):
    """For each stratum, each group's rows with each value of t."""
    cells = [
        (x, "ab"[a], t, n)
        for x, groups in enumerate(strata)
        for a, row in enumerate(groups)
        for t, n in enumerate(row)
    ]
    return pd.DataFrame(cells, columns=["x", "g", "t", "n"])


def with_blanks(frame, n):
    return pd.concat([frame, pd.DataFrame([{"x": 0, "g": "b", "t": None, "n": n}])])


TEN = counts([[1350] * 5 + [1000] * 5, [1000] * 5 + [1350] * 5])
EVEN = counts([[1000, 1000], [1000, 1000]])


@pytest.fixture
def audit(tmp_path):
    """The result, once its certificate has checked and made no more tests than it shares α over."""

    def run(frame, **options):
        options = {"target": "t", "protected": "g", "weight": "n", **options}
        result = tndpq.verify(frame, certificate=tmp_path / "c.tndpq", **options)
        checked = tndpq.check(tmp_path / "c.tndpq")
        assert checked.ok and "over only" not in repr(checked)
        return result

    return run


def test_a_tolerance_must_hold_at_every_cutoff(audit):
    (found,) = audit(TEN, tolerance=0.05).findings
    assert found.judgment == "unfair g beyond 0.05 at some cutoff"
    assert (found.cutoff["value"], found.cutoff["gap"]) == ("5 or more", pytest.approx(1750 / 11750))
    assert audit(TEN, tolerance=0.2).findings[0].judgment == "fair g within 0.2 at every cutoff"
    assert audit(TEN, **AVERAGE).verdict == "unfair"
    assert audit(TEN, tolerance=0.05, codes="t").verdict == "undecided"
    assert audit(TEN, tolerance=0.2, codes="t").findings[0].judgment == "fair g within 0.2"
    options = {"target": "t", "protected": "g", "weight": "n", "tolerance": 0.05}
    assert tndpq.metrics(TEN, **options).to_dict()["criteria"][0]["verdict"] == "fails"


def test_a_gap_in_one_value_counts_though_no_cutoff_shows_it(audit):
    frame = counts([[3000, 3000, 3000], [3400, 2200, 3400]])
    assert audit(frame, tolerance=0.06).findings[0].judgment == "unfair g beyond 0.06"


def test_a_continuous_target_is_ranked_and_refutes_a_graph(audit):
    random = np.random.default_rng(0)
    group = np.arange(1200) % 2
    frame = pd.DataFrame({"g": group, "t": random.normal(0.3 * group), "x": 0, "n": 1})
    (found,) = audit(frame, inputs="x", given="x").findings
    assert (found.verdict, found.rule) == ("unfair", "ranks")
    assert found.cutoff["gap"] == pytest.approx(ks_2samp(frame.t[::2], frame.t[1::2]).statistic)
    assert audit(frame.assign(t=random.normal(size=1200)), inputs="x", given="x").assumed


def test_fair_probabilities_say_that_it_is_of_means(audit):
    frame = pd.DataFrame({"g": [*"abb"], "p": [0.5, 0.1, 0.9], "n": [20_000, 10_000, 10_000]})
    result = audit(frame, probability="t: yes = p", tolerance=0.05)
    assert result.headline.startswith("Fair in its means")
    assert "widest gap at any cutoff is 50.0 points" in result.headline


def test_a_score_bound_reaches_fair_but_not_past_blanks(audit):
    assert audit(EVEN, tolerance=0.03).findings[0].rule == "margin"
    for options in ({"tolerance": 0.03}, AVERAGE, RATIO):
        assert audit(EVEN, **options).verdict == "fair"
        assert "without a target" in audit(with_blanks(EVEN, 600), **options).headline


def test_a_witness_after_the_test_takes_no_share(audit):
    result = audit(counts([[100, 300], [300, 100]], [[50, 50], [50, 50]]), given="x")
    assert result.findings[0].witness["proved"]
    assert result.to_dict()["basis"]["tests"] == 1


def test_on_average_gaps_do_not_cancel_and_lone_rows_count_in_full(audit):
    even, cancelling = [[500, 500], [500, 500]], [[[400, 600], [600, 400]], [[600, 400], [400, 600]]]
    assert audit(counts(*cancelling), given="x", **AVERAGE).verdict == "unfair"
    result = audit(counts(*[even] * 9, [[40, 60], [60, 40]]), given="x", **AVERAGE)
    assert result.headline.startswith("Fair on average") and "with x 9" in result.headline
    lone = counts(*[even] * 9, [[1000, 1000]])
    assert audit(lone, given="x", **AVERAGE).verdict == "undecided"
    assert audit(lone, given="x", exact=True, on_average=True, tolerance="2/11").verdict == "fair"
    assert audit(lone, given="x", exact=True, on_average=True, tolerance=0.181).verdict == "undecided"


@pytest.mark.parametrize("exact", [False, True])
def test_on_average_a_large_group_does_not_drown_a_small_one(audit, exact):
    # 2,000 of the 2,900 rows of the small group meet a gap of 45 points, but only 3% of all rows do.
    drowned = counts([[25, 475], [1000, 1000]], *[[[500, 9500], [5, 95]]] * 9)
    result = audit(drowned, given="x", exact=exact, on_average=True, tolerance=0.1)
    average = result.to_dict()["findings"][0]["average"]
    assert result.verdict == "unfair" and average["gap"] == pytest.approx(0.45 * 2000 / 2900)
    assert "it is 31 points" in result.findings[0].summary.replace("31.0", "31")
    assert audit(drowned, given="x", exact=exact, on_average=True, tolerance=0.4).verdict == "fair"


@pytest.mark.parametrize(
    ("lower", "exact", "verdict"),
    [
        (480, False, "fair"),
        (400, False, "undecided"),
        (300, False, "unfair"),
        (400, True, "fair"),
        (399, True, "unfair"),
    ],
)
def test_the_four_fifths_rule_has_three_verdicts(audit, lower, exact, verdict):
    frame = counts([[500, 500], [1000 - lower, lower]])
    assert audit(frame, exact=exact, **RATIO).verdict == verdict
    found = tndpq.metrics(
        frame, target="t", protected="g", weight="n", exact=exact, favourable=1, require="impact_ratio"
    )
    assert found.verdict == {"fair": "holds", "unfair": "fails"}.get(verdict, verdict)


def test_a_ratio_is_judged_within_strata_and_pools_small_ones(audit):
    simpson = counts([[200, 1800], [100, 900]], [[500, 500], [2500, 2500]])
    assert (audit(simpson, **RATIO).verdict, audit(simpson, given="x", **RATIO).verdict) == ("unfair", "fair")
    assert audit(counts(*[[[2, 4], [4, 2]]] * 60), given="x", **RATIO).verdict == "unfair"


def planted():
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"job": random.choice([*"abcd"], 3200), "age": 20 + np.arange(3200) // 80, "n": 1})
    frame = frame.assign(g=random.integers(0, 2, 3200))
    chance = 0.7 - 0.5 * frame.g * (frame.job == "a") * (frame.age >= 50)
    return frame.assign(t=(random.random(3200) < chance).astype(int))


def test_a_search_names_the_subgroup_and_counts_every_candidate(audit):
    result = audit(planted(), search="job,age")
    search = result.findings[0].search
    assert [each["where"] for each in search["subgroups"]] == ["age >= 50 and job = a"]
    assert search["candidates"] == 1 + 4 + 6 + 4 * 6
    assert "where age >= 50 and job = a" in result.headline
    assert audit(planted(), search="job,age", tolerance=0.1).verdict == "unfair"
    assert audit(planted(), search="job,age", where="age < 50").verdict == "undecided"


def test_auto_finds_each_kind_and_a_proof_cannot_choose_its_cut(tmp_path):
    planted().to_csv(tmp_path / "t.csv", index=False)
    head = 'data "t.csv"\nprotected g\ntarget t\nordered age\n'
    claims = [
        "unfair g searching age, job",
        "fair g ratio 0.8 for 1",
        "fair g given job within 0.15 on average",
    ]
    claims += ["fair g on age within 0.1 at every cutoff"]
    steps = "".join(f"{at}. {claim} by auto\n" for at, claim in enumerate(claims))
    assert check_text(head + steps, folder=tmp_path).errors == []
    (error,) = check_text(
        f"{head}1. unfair g searching age where age >= 51 by search", folder=tmp_path
    ).errors
    assert "does not allow" in error.message


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"ratio": 0.8}, "--ratio needs --favourable"),
        ({"ratio": 0.8, "favourable": 7}, "7"),
        ({"ratio": 1.25, "favourable": 1}, "--ratio takes"),
        ({"tolerance": 0.05, **RATIO}, "different questions"),
        ({"on_average": True}, "needs --tolerance"),
        ({"search": "x"}, "`x` has 1"),
        ({"search": "g"}, "two roles"),
        ({"codes": "x"}, "--codes names `x`"),
    ],
)
def test_bad_input_is_named(options, said):
    with pytest.raises(TndpqError, match=said):
        tndpq.verify(EVEN, target="t", protected="g", weight="n", **options)


@pytest.mark.parametrize(
    ("frame", "options", "said"),
    [
        (TEN, {"tolerance": 0.05}, "5 or more"),
        (EVEN, RATIO, "ratio below 0.8"),
        (planted(), {"search": "job,age"}, "job = a"),
    ],
)
def test_the_report_says_what_was_measured(audit, tmp_path, frame, options, said):
    audit(frame, report=tmp_path / "r.html", **options)
    assert said in (tmp_path / "r.html").read_text(encoding="utf-8")
