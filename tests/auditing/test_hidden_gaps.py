"""Gaps that a `fair` at cutoffs, on average or by a ratio must not hide."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import tndpq
from tndpq.errors import TndpqError

ASKED = {"target": "t", "protected": "g", "weight": "n"}


def table(*rows):
    return pd.DataFrame(rows, columns=["g", "x", "t", "n"])


def levels(names):
    """Each value differs by 3.5 points, and the upper half by 17.5."""
    return [(g, 0, t, 5875 if (at < 5) == (g == "a") else 4125) for g in "ab" for at, t in enumerate(names)]


def checked(folder, frame, *lines):
    frame.to_csv(folder / "t.csv", index=False)
    head = ["tndpq 2", 'data "t.csv"', "weight n", "protected g", "target t"]
    (folder / "p.tndpq").write_text("\n".join([*head, *lines]))
    return tndpq.check(folder / "p.tndpq", expect="fair")


@pytest.mark.parametrize("claim", ["within 0.05 at every cutoff", "within 0.05 on average at every cutoff"])
@pytest.mark.parametrize("shift", [0, 1])
def test_a_claim_about_cutoffs_meets_the_rank_test_undeclared(tmp_path, claim, shift):
    scores = np.random.default_rng(0).normal(size=100)
    frame = table(*((g, 0, t + (shift if g == "a" else 1e-6), 1) for g in "ab" for t in scores))
    result = checked(tmp_path, frame, "graph x -> t, g", f"1. fair g {claim} by separation")
    assert [error["code"] for error in result.errors] == ["refuted"] * shift


@pytest.mark.parametrize("claim", ["within 0.05 at every cutoff", "ratio 0.8 for hired"])
def test_a_graph_gives_no_fair_that_means_nothing(tmp_path, claim):
    frame = table(*((g, 0, t, 50) for g in "ab" for t in ("yes", "no")))
    result = checked(tmp_path, frame, "graph x -> t, g", f"1. fair g {claim} by separation")
    assert [step["status"] for step in result.steps] == ["rejected"]


def test_a_stray_text_does_not_hide_a_cutoff(tmp_path):
    frame = table(*levels("0123456789"), ("a", 0, "pending", 1))
    for command, options in ((tndpq.verify, {}), (tndpq.verify, {"on_average": True}), (tndpq.metrics, {})):
        with pytest.raises(TndpqError, match="`pending` among its numbers"):
            command(frame, **ASKED, tolerance=0.05, **options)
    assert tndpq.verify(frame, **ASKED, tolerance=0.05, missing="pending").verdict == "unfair"
    assert tndpq.verify(frame, **ASKED, tolerance=0.05, codes="t").verdict == "undecided"
    assert "pending is no number" in repr(checked(tmp_path, frame, "1. fair g within 0.05 by margin"))


def test_grades_that_add_up_are_no_pass():
    frame, said = table(*levels("ABCDEFGHIJ")), "A, B, C, D and E together the rows have a gap of 17.5"
    assert said in tndpq.verify(frame, **ASKED, tolerance=0.05).headline
    gate = tndpq.metrics(frame, **ASKED, tolerance=0.05, require="independence").to_dict()["required"]
    assert gate["verdict"] == "undecided" and said in gate["summary"]
    assert "together" not in tndpq.verify(frame, **ASKED, tolerance=0.2).headline


def test_an_average_counts_a_small_group_s_lone_rows_in_full():
    frame = table(("a", 0, "yes", 50_000), ("b", 0, "yes", 200), ("b", 1, "no", 1000))
    result = tndpq.verify(frame, **ASKED, given="x", tolerance=0.05, on_average=True)
    assert result.verdict == "undecided"


def test_an_assumed_ratio_shows_the_rates_that_miss_it():
    frame = table(("a", 0, "no", 190), ("b", 0, "no", 197), ("a", 0, "yes", 10), ("b", 0, "yes", 3))
    result = tndpq.verify(frame, **ASKED, ratio=0.8, favourable="yes", given="x", inputs="x")
    assert result.verdict == "undecided" and "a ratio of 0.3," in result.headline


def test_a_search_says_when_only_the_unknown_group_differs():
    rates = {"a": 500, "b": 500, None: 100}
    rows = [(g, x, t, k if t else 1000 - k) for g, k in rates.items() for x in (0, 1) for t in (0, 1)]
    result = tndpq.verify(table(*rows), **ASKED, search="x")
    assert result.findings[0].only_unknown == ["g"]
    assert result.headline.startswith("Unfair: t differs only for the group whose g is unknown.")


def test_a_ratio_of_a_score_alone_is_not_passed_over():
    with pytest.raises(TndpqError, match="a score alone"):
        tndpq.metrics(table(*levels(range(10))), score="t", protected="g", ratio=0.8, favourable="high")


def test_an_adjusted_event_on_a_frame_with_merged_spellings_has_a_certificate(tmp_path):
    rows = [(g, x, (x + t + (g == "b")) % 3, 2 + t) for g in "aAb" for x in range(15) for t in range(3)]
    options = ASKED | {"target": "t: 1 + 2", "adjust": "x"}
    tndpq.metrics(table(*rows), **options, certificate=tmp_path / "c.tndpq")
    assert tndpq.check(tmp_path / "c.tndpq").ok


@pytest.mark.parametrize(("bias", "verdict"), [(0, "undecided"), (2, "unfair")])
def test_no_fit_overrules_exact_strata(bias, verdict):
    """Group and target both follow the parity of three controls, which no feature captures."""
    rows = []
    for g, t, *controls in product((0, 1), repeat=5):
        odd = sum(controls) % 2
        rows.append((g, t, *controls, (80 if g == odd else 20) * ((8 if t == odd else 2) + bias * g * t)))
    frame = pd.DataFrame(rows, columns=[*"gtabc", "n"])
    assert tndpq.verify(frame, **ASKED, adjust="a,b,c").verdict == verdict
