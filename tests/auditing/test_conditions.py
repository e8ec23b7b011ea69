"""Rows that a condition cannot settle, and tests that match no row."""

import numpy as np
import pandas as pd
import pytest

import tndpq
from tndpq.errors import TndpqError

ASKED = {"target": "t", "protected": "g", "tolerance": 0.05}
HEAD = 'data "t.csv"\nprotected g\ntarget t\n'


def table(share=0.3, odd=None, rows=12_000):
    """A fair classifier. A share of one group has no size or outcome, and an `odd` note."""
    random = np.random.default_rng(0)
    g, t = np.arange(rows) % 2, np.arange(rows) // 2 % 10 < 7
    gappy = (g == 1) & (random.random(rows) < share)
    frame = pd.DataFrame({"g": np.array(["a", "b"])[g], "t": t * 1, "old": t * 1})
    frame["note"] = np.where(gappy, odd, random.choice(["seen", "gone"], rows, p=[0.95, 0.05]))
    frame["size"] = np.where(gappy, np.nan, random.integers(0, 100, rows))
    return frame.assign(y=np.where(gappy, np.nan, np.arange(rows) // 20 % 2))


def verdicts(data, **more):
    asked = ASKED | more
    found = (
        tndpq.verify(data, **asked).verdict,
        tndpq.metrics(data, **asked | {"target": "t: 1"}).to_dict()["criteria"][0]["verdict"],
        tndpq.compare(data, **asked | {"target": "old,t"}).verdict,
    )
    return {"passes" if each in ("fair", "holds", "not-worse") else each for each in found}


@pytest.mark.parametrize(
    "asked",
    [
        {"where": "note != gone"},
        {"where": "note in (seen)"},
        {"where": "not (size < 3)"},
        {"where": "size >= 3 or note = seen"},
        {"where": "big = true", "let": "big = size > 2 and note != gone"},
    ],
)
def test_rows_dropped_for_an_empty_cell_count_at_their_worst(asked):
    assert verdicts(table(), **asked) == {"undecided"}
    assert verdicts(table(0.005), **asked) == {"passes"}


@pytest.mark.parametrize(
    "where", ["note not in (gone, missing)", "note != gone or note = missing", "size > 2 and size != missing"]
)
def test_a_condition_may_name_them(where):
    assert verdicts(table(), where=where) == {"passes"}


@pytest.mark.parametrize("more", [{"on_average": True}, {"tolerance": None, "ratio": 0.9, "favourable": 1}])
def test_other_measures(more):
    found = [tndpq.verify(table(share), **ASKED | more, where="note != gone") for share in (0.3, 0.005)]
    assert [each.verdict for each in found] == ["undecided", "fair"]
    assert "--where 'note != missing'" in found[0].headline


def test_a_row_whose_group_is_empty_may_be_of_any():
    for every, verdict in ((400, "fair"), (7, "undecided")):
        frame = table(0).assign(g=lambda rows, every=every: rows.g.where(rows.index % every > 0))
        assert tndpq.verify(frame, **ASKED, where="g in (a, b)").verdict == verdict


@pytest.mark.parametrize(("odd", "where"), [("GONE", "note != gone"), ("Seen", "note = seen")])
def test_rows_of_a_merged_spelling_count_at_their_worst(odd, where):
    assert verdicts(table(odd=odd), where=where) == {"undecided"}
    assert verdicts(table(0.005, odd), where=where) == {"passes"}
    assert verdicts(table(odd=odd), where=where, distinct="note") == {"passes"}
    assert verdicts(table(odd=odd), where="note in (seen, Seen)") == {"passes"}


def test_under_unit_a_dropped_row_counts_only_as_often_as_it_would_be_drawn(tmp_path):
    frame = pd.concat([table(0).assign(who=lambda rows: rows.index)] * 10, ignore_index=True)
    frame.loc[::199, "note"] = None
    frame.to_csv(tmp_path / "t.csv", index=False)
    for data in (frame, tmp_path / "t.csv"):
        assert tndpq.verify(data, **ASKED, unit="who", where="note != gone").verdict == "fair"


@pytest.mark.parametrize("as_file", [True, False])
@pytest.mark.parametrize("odd", [None, "Seen"])
@pytest.mark.parametrize("share", [0.3, 0.005])
def test_a_certificate_keeps_them(tmp_path, cli, as_file, odd, share):
    data, path = table(share, odd), tmp_path / "c.tndpq"
    if as_file:
        data.to_csv(data := tmp_path / "t.csv", index=False)
    tndpq.verify(data, **ASKED, where="note = seen", certificate=path)
    text = path.read_text()
    assert ("\nopen fair" in text) == (share == 0.3)
    path.write_text(text.replace("open fair g within 0.05", "theorem mine. fair g within 0.05 by margin"))
    assert cli("check", path).status == 0
    assert (cli("check", path, "--expect", "fair").status == 0) == (share == 0.005)


@pytest.mark.parametrize(
    "lines",
    [
        "theorem a. fair g among y: 0 within 0.05 by margin",
        "let known = y != missing\ntheorem a. fair g given y among known: true within 0.05 by margin",
    ],
)
def test_a_file_meets_the_guard_on_outcomes(tmp_path, cli, lines):
    for share, more, passes in ((0.1, "", False), (0.002, "", True), (0.1, "where y != missing\n", True)):
        table(share, rows=20_000).to_csv(tmp_path / "t.csv", index=False)
        (path := tmp_path / "p.tndpq").write_text(HEAD + more + lines)
        assert cli("check", path).status == 0
        assert (cli("check", path, "--expect", "fair").status == 0) == passes


def test_compare_meets_the_guard_on_outcomes():
    asked = ASKED | {"target": "old,t", "outcome": "y"}
    result = tndpq.compare(table(), **asked)
    assert result.verdict == "undecided" and "--where 'y != missing'" in result.headline
    assert tndpq.compare(table(0.005), **asked).verdict == "not-worse"


def test_empty_cells_that_have_their_own_slice_are_not_left_out(tmp_path, cli):
    frame = table(0, rows=20_000).assign(place=lambda rows: np.where(rows.index < 10_000, "north", None))
    assert tndpq.verify(frame, **ASKED, by="place", certificate=tmp_path / "c.tndpq").verdict == "fair"
    assert cli("check", tmp_path / "c.tndpq", "--expect", "fair").status == 0


@pytest.mark.parametrize(
    ("let", "shown"),
    [
        ("ok = note = approved", "`gone`"),
        ("ok = note != approved", "`seen`"),
        ("ok = note in (seen, accepted)", "`accepted`"),
        ("ok = note = missing", "`seen`"),
        ("ok = size >= 500", "`99`"),
        ("ok = size > -1", "`0`"),
        ("ok = size > 500 or note = seen", "`99`"),
        ("ok = bins size at 100, 200", "`99`"),
    ],
)
def test_a_test_that_matches_no_row_is_an_error(let, shown):
    frame, lets = table(0, rows=200), [let, "same = ok != missing"]
    for audit, more in (
        (tndpq.verify, {"target": "ok"}),
        (tndpq.verify, {"target": "same"}),
        (tndpq.metrics, {"outcome": "ok"}),
        (tndpq.compare, {"target": "old,ok"}),
    ):
        with pytest.raises(TndpqError, match="decides nothing") as raised:
            audit(frame, **ASKED | more, let=lets)
        assert shown in str(raised.value)


def test_tests_that_may_match_no_row(tmp_path, cli):
    frame, asked = table(0), ASKED | {"target": "ok"}
    assert tndpq.verify(frame, **asked, let="ok = t in (1, 2)", values="t = 0, 1, 2").verdict == "fair"
    assert tndpq.verify(frame, **asked, let="ok = t = 1 and size >= 0").verdict == "fair"
    frame.to_csv(tmp_path / "t.csv", index=False)
    text = 'data "t.csv"\nlet ok = t = 2\nprotected g\ntarget ok\ntheorem a. fair g within 0.05 by exhaustion'
    (path := tmp_path / "p.tndpq").write_text(text)
    assert cli("check", path).status == 0 != cli("check", path, "--expect", "fair").status


def test_a_model_is_asked_about_the_twins_of_such_rows():
    def model(harsh):
        def decide(rows):
            refused = rows["note"].isna() & (rows["g"] == "b") & harsh
            return ((rows["x"] > 2) & rows["g"].isin(["a", "b"]) & ~refused) * 1

        return decide

    frame = table(0.004, rows=3000).assign(x=lambda rows: rows.index // 2 % 10)[["g", "note", "x"]]
    asked = {"target": "t", "protected": "g", "inputs": "g,note,x", "where": "note != gone"}
    assert tndpq.verify(frame, **asked, model=model(False)).verdict == "fair"
    result = tndpq.verify(frame, **asked, model=model(True))
    assert result.verdict == "undecided" and "--where 'note != missing'" in result.headline


def test_a_models_groups_meet_the_worst_case_too():
    asked = {"target": "t", "protected": "g", "inputs": "x", "where": "note != gone"}
    for share, verdict in ((0.4, "undecided"), (0.005, "fair")):
        frame = table(share).assign(x=lambda rows: rows.index // 2 % 10)[["g", "note", "x"]]
        assert tndpq.verify(frame, **asked, model=lambda rows: (rows["x"] > 2) * 1).verdict == verdict
