"""Unfair classifiers that `--membership` must not pass."""

import numpy as np
import pandas as pd
import pytest

import tndpq
from benchmarks import membership as simulation

ASKED = simulation.ASKED | {"ratio": 0.8}
EVEN = [(p, approved, 3000, "x") for p in (0.01, 0.99) for approved in ("yes", "no")]


def verdict(rows, **keywords):
    frame = pd.DataFrame(rows, columns=["p", "approved", "n", "job"])
    return tndpq.verify(frame, **ASKED | {"weight": "n", "independent": True} | keywords).verdict


@pytest.mark.parametrize("case", simulation.UNFAIR)
def test_a_vague_probability_passes_nothing(case):
    rows = simulation.sample(0, simulation.UNFAIR[case], 10_000).drop(columns="member")
    assert tndpq.verify(rows, **ASKED).verdict != "fair"


def test_the_doubtful_rows_may_all_mislead():
    rows = simulation.sample(0, simulation.least_favourable, sharp=0.04).drop(columns="member")
    assert tndpq.verify(rows, **ASKED).verdict == "undecided"


def test_the_even_table_passes():
    assert verdict(EVEN) == verdict(EVEN, where="job = x") == "fair"


@pytest.mark.parametrize(
    ("more", "keywords"),
    [
        ([(0.99, None, 4000, "x")], {}),
        ([(None, "no", 4000, "x")], {}),
        ([(0.99, "no", 4000, None)], {"where": "job = x"}),
        ([(None, "no", 4000, None)], {"where": "job = x"}),
        ([(0.99, "no", 4000, "x"), (0.99, "yes", 4000, "X")], {"where": "job = x"}),
        ([(0.99, "no", 6000, "x"), (0.99, "yes", 6000, "X"), (0.01, "no", 9, "X")], {"given": "job"}),
        ([(0.01, "yes", 500, "y")], {"given": "job"}),
        (
            [],
            {
                "let": "same = approved = yes",
                "given": "same",
                "ratio": None,
                "favourable": None,
                "tolerance": 0.1,
            },
        ),
    ],
    ids=[
        *("no target", "no probability", "unplaced", "unplaced and unknown", "kept by a spelling"),
        *("strata merged", "a group absent", "the target given"),
    ],
)
def test_rows_that_could_hide_a_gap(more, keywords):
    assert verdict(EVEN + more, **keywords, allow_untested=True) != "fair"


def test_a_filter_may_break_calibration_so_it_gives_no_pass(tmp_path):
    frame = pd.DataFrame([*EVEN, (0.01, "yes", 300_000, "y")], columns=["p", "approved", "n", "job"])
    frame.to_csv(tmp_path / "t.csv", index=False)
    asked = {**ASKED, "weight": "n", "independent": True, "where": "job = x"}
    for data in (frame, tmp_path / "t.csv"):
        result = tndpq.verify(data, **asked, certificate=tmp_path / "c.tndpq")
        assert (result.verdict, tndpq.check(tmp_path / "c.tndpq").verdict) == ("undecided", "undecided")
        assert "not calibrated" in str(result)
    trusted = tndpq.verify(frame, **asked, allow_untested=True)
    assert trusted.verdict == "fair" and "breaks" in trusted.headline


def test_a_filter_may_break_calibration_so_it_gives_no_unfair(tmp_path):
    # The job `x` keeps only people who are not of the group, so the rows kept hold no gap between groups.
    kept = [(0.01, "yes", 4500), (0.01, "no", 500), (0.99, "yes", 500), (0.99, "no", 4500)]
    rows = [*((*row, "x") for row in kept), (0.99, "yes", 495_000, "y"), (0.01, "no", 50, "y")]
    frame = pd.DataFrame(rows, columns=["p", "approved", "n", "job"]).assign(repaid="yes")
    asked = {**ASKED, "weight": "n", "independent": True, "where": "job = x"}
    result = tndpq.verify(frame, **asked, certificate=tmp_path / "c.tndpq")
    assert (result.verdict, tndpq.check(tmp_path / "c.tndpq").verdict) == ("undecided", "undecided")
    assert "not calibrated" in str(result)
    assert tndpq.metrics(frame, **asked, require="impact_ratio").verdict == "undecided"
    decided = {**asked, "target": "decision", "model": lambda own: own.approved, "inputs": "approved"}
    assert tndpq.verify(frame, **decided).verdict == "undecided"
    assert tndpq.verify(frame, **asked, allow_untested=True).verdict == "unfair"
    assert tndpq.verify(frame[frame.job == "x"], **asked).verdict == "unfair"


def test_a_small_remainder_in_every_row_is_a_group():
    rows = [(a, 0.99 - a, approved, 10**6) for a in (0, 0.99) for approved in ("yes", "no")]
    asked = ASKED | {"membership": ["race: a = a", "race: b = b"], "weight": "n", "independent": True}
    assert tndpq.verify(pd.DataFrame(rows, columns=["a", "b", "approved", "n"]), **asked).verdict != "fair"


def test_nobody_is_approved():
    assert (
        verdict([row for row in EVEN if row[1] == "no"], ratio=None, favourable=None, tolerance=0.1) != "fair"
    )


def test_a_few_people_are_not_calibrated_exactly():
    assert verdict([(p, approved, 10, job) for p, approved, _, job in EVEN], exact=True) == "undecided"


def test_outcomes_that_one_group_lacks():
    rows = [(p, a, n, repaid) for p, a, n, _ in EVEN for repaid in ("yes", "no")]
    asked = {"target": "approved", "protected": "race", "membership": "race: black = p", "outcome": "repaid"}
    asked |= {"weight": "n", "independent": True, "tolerance": 0.1, "require": "separation"}
    for more, expected in (([], "holds"), ([(0.99, "no", 5000, None)], "undecided")):
        frame = pd.DataFrame(rows + more, columns=["p", "approved", "n", "repaid"])
        assert tndpq.metrics(frame, **asked, allow_untested=True).verdict == expected


def test_people_who_have_many_rows():
    once = [(f"{p}{a}{n}", p, a) for p, a, _, _ in EVEN for n in range(1500)]
    again = [(person, p, a) for person, p, a in once if (p, a) == (0.99, "no")] * 3
    frame = pd.DataFrame(once + again, columns=["person_id", "p", "approved"])
    assert tndpq.verify(frame[: len(once)], **ASKED, unit="person_id").verdict == "fair"
    assert {tndpq.verify(frame, **ASKED, unit=unit).verdict for unit in ("person_id", None)} == {"undecided"}


@pytest.mark.parametrize("people", [600, 1500])
def test_people_who_each_have_their_own_probability(people):
    chance = np.random.default_rng(0)
    p = abs(np.arange(people) % 2 - chance.random(people) / 100)
    frame = pd.DataFrame({"ref": range(people), "p": p, "approved": chance.choice(["yes", "no"], people)})
    frame = frame.loc[frame.index.repeat(8)]
    assert "ref looks like a repeated id" in tndpq.verify(frame, **ASKED).headline
    unrelated = frame.assign(ref=chance.permutation(frame.ref))
    assert "repeated id" not in tndpq.verify(unrelated, **ASKED).headline


def test_a_blind_model_is_not_passed_on_bands_of_the_probability():
    rows = simulation.sample(0, simulation.UNFAIR["Both"], 500).assign(x=lambda own: own.index % 2)
    asked = {"model": lambda frame: frame.x, "inputs": "x", "target": "decision"}
    with pytest.raises(tndpq.TndpqError, match="--membership"):
        tndpq.verify(rows, **asked, protected="p")
    with pytest.raises(tndpq.TndpqError, match="--membership"):
        tndpq.verify(rows.assign(p=rows.p.where(rows.index > 9, -1)), **asked, protected="p")
    result = tndpq.verify(rows, **asked, protected="race", membership="race: black = p", tolerance=0.1)
    assert result.verdict == "undecided" and result.findings[0].membership
