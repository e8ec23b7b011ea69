"""Rows that are not independent: `--unit` and `--looks`."""

import networkx
import numpy as np
import pandas as pd
import polars as pl
import pytest

import tndpq
from tndpq.api.proofs import check_text
from tndpq.errors import TndpqError

ASKED = {"target": "t", "protected": "g"}


def visits(people=300, each=6, gap=0.4, seed=0):
    random = np.random.default_rng(seed)
    person = np.repeat(np.arange(people), each)
    t = random.random(len(person)) < 0.3 + gap * (person % 2)
    month, x = np.tile(np.arange(each), people), random.normal(size=len(person)).round(4)
    return pd.DataFrame({"person": person, "g": person % 2, "month": month, "x": x, "t": t.astype(int)})


def copied():
    """60 people, each 12 times, whose rates of 60% and 40% may well be chance."""
    rows = [(n, "ab"[n % 2], int(n // 2 < (18, 12)[n % 2])) for n in range(60)]
    return pd.DataFrame(rows * 12, columns=["person", "g", "t"])


def test_copies_of_a_person_count_once():
    plain, once = tndpq.verify(copied(), **ASKED), tndpq.verify(copied(), **ASKED, unit="person")
    assert plain.verdict == "undecided" and "person looks like a repeated id" in plain.headline
    assert (once.verdict, once.rows) == ("undecided", 60)
    assert "over all 720 rows" in once.notes[0] and "20.0 points" in once.notes[0]
    assert once.findings[0].p_value == tndpq.verify(copied()[:60], **ASKED).findings[0].p_value
    rows = once.to_dict()["basis"]["rows"]
    assert (rows["read"], rows["repeated"]) == (720, 660)


def test_repeats_cannot_make_a_fair_either():
    even = copied().assign(t=lambda frame: frame.person // 2 % 2)
    assert tndpq.verify(even, **ASKED, tolerance=0.2).verdict == "undecided"
    assert tndpq.verify(even, **ASKED, tolerance=0.2, independent=True).verdict == "fair"
    assert tndpq.verify(even, **ASKED, tolerance=0.2, unit="person").verdict == "undecided"


def test_the_draw_is_even_over_a_persons_rows():
    rows = [(n, n % 2, t, weight) for n in range(2000) for t, weight in ((1, 3), (0, 1))]
    frame = pd.DataFrame(rows, columns=["person", "g", "t", "n"])
    groups = tndpq.metrics(frame, **ASKED, unit="person", weight="n").to_dict()["groups"]
    assert [each["n"] for each in groups] == [1000, 1000]
    assert all(abs(each["rates"]["selection"]["value"] - 0.75) < 0.04 for each in groups)


def test_the_draw_is_the_same_in_any_order_and_format(tmp_path):
    frame = visits()
    shuffled = frame.sample(frac=1, random_state=0).reset_index(drop=True)
    shuffled[frame.columns[::-1]].to_csv(tmp_path / "indexed.csv")
    shuffled.to_parquet(tmp_path / "t.parquet")
    forms = frame, shuffled, pl.from_pandas(shuffled).lazy(), tmp_path / "indexed.csv", tmp_path / "t.parquet"
    cells = [tndpq.verify(form, **ASKED, given="month", unit="person").findings[0].cells for form in forms]
    assert cells[0] and cells == [cells[0]] * len(forms)


def test_the_draw_is_among_the_rows_that_where_keeps():
    result = tndpq.verify(visits(), **ASKED, unit="person", where="month = 2")
    plain = tndpq.verify(visits(), **ASKED, where="month = 2")
    assert (result.rows, result.findings[0].cells, plain.notes) == (300, plain.findings[0].cells, [])


@pytest.mark.parametrize("as_file", [True, False])
@pytest.mark.parametrize(("audit", "more"), [("verify", {"adjust": "x"}), ("metrics", {"target": "t: 1"})])
def test_certificates_check(tmp_path, as_file, audit, more):
    data, path = visits(), tmp_path / "c.tndpq"
    if as_file:
        data.to_csv(data := tmp_path / "t.csv", index=False)
    getattr(tndpq, audit)(data, **ASKED | more, unit="person", looks=4, certificate=path)
    text = path.read_text()
    assert "unit person" in text and "\nlooks 4" in text and ". unfair g" in text
    assert check_text(text, folder=tmp_path).errors == []


def test_every_rule_of_a_proof_file_sees_the_drawn_rows(tmp_path):
    copied().to_csv(tmp_path / "t.csv", index=False)
    head = 'data "t.csv"\nprotected g\ntarget t\n'
    for step in ("1. unfair g by test", "1. g: a |- t: 1 @ 216 of 360 by observation"):
        assert not check_text(head + step, folder=tmp_path).errors
        assert check_text(f"{head}unit person\n{step}", folder=tmp_path).errors
    assert not check_text(
        f"{head}unit person\n1. g: a |- t: 1 @ 18 of 30 by observation", folder=tmp_path
    ).errors


@pytest.mark.parametrize(
    ("more", "words"),
    [
        ({"unit": "nobody"}, "no column `nobody`"),
        ({"unit": "g"}, "is the unit"),
        ({"unit": "gappy"}, "some rows have no `gappy`"),
        ({"unit": "person", "exact": True}, "for a sample"),
        ({"looks": 0}, "from 1 to"),
        ({"looks": "weekly"}, "whole number"),
        ({"looks": "1,5"}, "whole number"),
    ],
)
def test_bad_input(more, words):
    with pytest.raises(TndpqError, match=words):
        tndpq.verify(
            copied().assign(gappy=lambda frame: frame.person.where(frame.person > 0)), **ASKED | more
        )


def test_compare_and_causes_wait_for_word_on_the_weights():
    frame = visits(gap=0, each=1).assign(w=lambda rows: 5000 + rows.person * 37 % 9000, u=lambda rows: rows.t)
    compared = tndpq.compare(frame, target="t,u", protected="g", tolerance=0.01, weight="w")
    assert compared.verdict == "undecided" and "survey weights" in compared.headline
    asked = ASKED | {"graph": networkx.DiGraph([("g", "t")]), "weight": "w"}
    with pytest.raises(TndpqError, match="survey weights"):
        tndpq.causes(frame, **asked)
    assert "--unit" not in str(tndpq.causes(frame, **asked, independent=True))


def test_looks_share_alpha():
    counts = pd.DataFrame({"g": list("aabb"), "t": [1, 0, 1, 0], "n": [60, 40, 40, 60]})
    verdicts = [tndpq.verify(counts, **ASKED, weight="n", looks=looks).verdict for looks in (1, 6, 52)]
    assert verdicts == ["unfair", "unfair", "undecided"]  # Fisher's p is 0.0071.


def test_survey_weights_get_a_caution_and_counts_none():
    frame = visits(gap=0, each=1).assign(w=lambda frame: 5000 + frame.person * 37 % 9000)
    assert "w looks like survey weights" in tndpq.verify(frame, **ASKED, weight="w").headline
    assert "survey weights" in tndpq.metrics(frame, **ASKED, weight="w").to_dict()["cautions"][0]
    assert tndpq.verify(frame.groupby(["g", "t"]).w.sum().reset_index(), **ASKED, weight="w").notes == []


def reviewed():
    """40 people have 200 rows each, and one more under manual review, which only men pass."""
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(5000), np.where(np.arange(5000) < 40, 200, 1))
    manual = (person < 40) & np.r_[np.diff(person) > 0, True]
    t = np.where(manual, person % 2, random.random(len(person)) < 0.7)
    channel = np.where(manual, "manual", "auto")
    return pd.DataFrame({"person": person, "g": person % 2, "channel": channel, "t": t})


@pytest.mark.parametrize("as_file", [True, False])
@pytest.mark.parametrize(("audit", "more"), [("verify", {}), ("metrics", {"target": "t: 1"})])
def test_each_slice_has_a_draw_of_its_own(tmp_path, cli, as_file, audit, more):
    data, path = reviewed(), tmp_path / "c.tndpq"
    if as_file:
        data.to_csv(data := tmp_path / "t.csv", index=False)
    asked = ASKED | more | {"unit": "person", "tolerance": 0.05}
    result = getattr(tndpq, audit)(data, **asked, by="channel", certificate=path).to_dict()
    manual, auto = result["slices"]
    assert (manual["slice"], manual["rows"], auto["rows"], result["rows"]) == ("manual", 40, 5000, 5000)
    assert manual["verdict"] in ("unfair", "fails") and auto["verdict"] in ("fair", "holds")
    assert check_text(path.read_text(), folder=tmp_path).errors == []
    assert cli("check", path, "--json").json["verdict"] == "unfair"


def test_slices_that_were_drawn_apart_are_not_tested_together(tmp_path, cli):
    visits().to_csv(tmp_path / "t.csv", index=False)
    for claim, verdict in (("unfair g among month: 2", "unfair"), ("unfair g given month", "undecided")):
        text = f'data "t.csv"\nunit person by month\nprotected g\ntarget t\ntheorem a. {claim} by test'
        (tmp_path / "p.tndpq").write_text(text)
        assert cli("check", tmp_path / "p.tndpq").status == 0
        assert cli("check", tmp_path / "p.tndpq", "--json").json["verdict"] == verdict


def test_a_stratum_that_the_draw_loses_is_no_pass():
    frame = reviewed()
    few = frame[(frame.channel == "auto") | frame.person.isin([0, 1])]
    result = tndpq.verify(few, **ASKED, given="channel", unit="person", tolerance=0.05)
    assert result.verdict == "undecided" and "channel: manual" in result.headline


@pytest.mark.parametrize("gap", [0, 0.4])
def test_a_gap_among_people_with_many_rows_is_no_pass(tmp_path, cli, gap):
    random = np.random.default_rng(0)
    person = np.repeat(np.arange(8000), np.where(np.arange(8000) < 200, 40, 1))
    draws, hit = random.random(len(person)), (person < 200) & (person % 2 == 1)
    frame = pd.DataFrame(
        {"person": person, "g": person % 2, "old": draws < 0.8, "t": draws < 0.8 - gap * hit}
    )
    frame.to_csv(tmp_path / "t.csv", index=False)
    asked = {"protected": "g", "unit": "person", "tolerance": 0.05}
    results = (
        tndpq.verify(frame, target="t", **asked),
        tndpq.verify(frame, target="t", protected="g", unit="person", ratio=0.9, favourable=True),
        tndpq.compare(frame, target="old,t", **asked),
    )
    assert [each.verdict == "undecided" for each in results] == [bool(gap)] * 3
    (criterion,) = tndpq.metrics(frame, target="t", **asked).to_dict()["criteria"]
    assert criterion["verdict"] == ("undecided" if gap else "holds")
    rates = frame.groupby("g").t.mean()
    assert f"is {100 * abs(rates[0] - rates[1]):.1f} points" in (
        results[0].notes[0] if gap else results[0].headline
    )
    text = 'data "t.csv"\nunit person\nprotected g\ntarget t\ntheorem a. fair g within 0.05 by margin'
    (tmp_path / "p.tndpq").write_text(text)
    assert (cli("check", tmp_path / "p.tndpq", "--expect", "fair").status == 0) == (not gap)
