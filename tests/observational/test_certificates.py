import re

import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import tndpq


@pytest.fixture(scope="module")
def certificate(compas, tmp_path_factory):
    path = tmp_path_factory.mktemp("certificate") / "compas.tndpq"
    return path, compas(certificate=path, score="decile_score")


def test_it_states_every_verdict_and_no_other(certificate):
    path, result = certificate
    assert tndpq.check(path).ok
    theorems = dict(re.findall(r"^theorem (\w+)\. (.*) by ", path.read_text(), re.M))
    decided = [
        each for each in result["criteria"] + result["score"]["cutoffs"] if each["verdict"] != "undecided"
    ]
    assert theorems == {each["theorem"]: each["judgment"] for each in decided}
    assert theorems["sufficiency_race"] == "unfair race on two_year_recid given flag"


def test_it_states_rates(certificate):
    text = certificate[0].read_text()
    assert 'race: "African-American", two_year_recid: 0 |- flag: true @ 805 of 1795 by observation' in text


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("805 of 1795", "804 of 1795"),
        ("decile_score >= 5\n", "decile_score >= 6\n"),
        ("unfair race on two_year_recid given flag", "unfair race on two_year_recid among flag: true"),
        ("unfair race given two_year_recid by test", "fair race given two_year_recid by exhaustion"),
        ("alpha 0.05", "alpha 0.001"),
    ],
)
def test_it_fails_when_altered(certificate, cli, old, new):
    text, altered = certificate[0].read_text(), certificate[0].with_name("altered.tndpq")
    assert old in text
    altered.write_text(text.replace(old, new, 1))
    assert cli("check", altered).status == 1


def test_no_output_replaces_an_input_or_is_half_written(cli, tmp_path):
    (table := tmp_path / "t.csv").write_text("g,t\na,1\nb,0\n")
    arguments = ["metrics", table, "--target", "t", "--protected", "g", "--certificate"]
    assert cli(*arguments, table).status == 2
    assert cli(*arguments, tmp_path / "c.tndpq", "--report", tmp_path / "absent" / "r.html").status == 2
    assert (list(tmp_path.iterdir()), table.read_text()) == ([table], "g,t\na,1\nb,0\n")


def test_a_continuous_score(measure, tmp_path):
    rows = [("ab"[i % 2], (i * 37 % 1500 + 300 * (i % 2)) / 2000, i % 3 == 0) for i in range(3000)]
    frame = pandas.DataFrame([*rows, ("a", None, True)], columns=["g", "s", "y"]).assign(
        f=lambda f: f.s > 0.5
    )
    frame.to_csv(table := tmp_path / "t.csv", index=False)
    for data in (frame, table):
        result = measure(
            data, target="f", outcome="y", score="s", protected="g", certificate=tmp_path / "c.tndpq"
        )
        assert result.verdicts()["banded_score_separation"] == "fails"
        assert tndpq.check(tmp_path / "c.tndpq").ok


ROW = st.tuples(
    st.sampled_from(["a", "b", "not", ""]),
    st.sampled_from("xy"),
    st.sampled_from(["0", "1", "1", ""]),
    st.sampled_from(["no", "yes", "yes", ""]),
    st.sampled_from(["0", "0.25", "1", ""]),
    st.sampled_from(["1", "2", "300"]),
)
FLAGS = st.fixed_dictionaries(
    {"target": st.sampled_from(["t", "t: not 1", "c"]), "protected": st.just("g")},
    optional={
        "outcome": st.sampled_from(["y", "y: no"]),
        "score": st.just("s"),
        "given": st.just("x"),
        "exact": st.just(True),
        "tolerance": st.just(0.2),
        "favourable": st.booleans(),
    },
)


@settings(max_examples=40)
@given(st.lists(ROW, min_size=1, max_size=14), FLAGS, st.booleans())
def test_any_small_table_is_shown_and_certified(tmp_path_factory, rows, flags, as_frame):
    folder = tmp_path_factory.mktemp("any")
    frame = pandas.DataFrame(rows, columns=list("gxtysn"))
    frame.to_csv(folder / "t.csv", index=False)
    chance = "c: yes = s" if flags["target"] == "c" else None
    try:
        result = tndpq.metrics(
            frame if as_frame else folder / "t.csv",
            weight="n",
            probability=chance,
            certificate=folder / "c.tndpq",
            **flags,
        )
    except tndpq.TndpqError as problem:
        assert problem.code in ("no-rows", "unknown-value")
        return
    assert "<table>" in result._repr_html_() and str(result)
    assert sum(group["n"] for group in result.to_dict()["groups"]) == result.rows
    assert tndpq.check(folder / "c.tndpq").ok


def test_a_table_in_which_nobody_is_flagged(counted, tmp_path):
    counted(("a", 0, 3), certificate=tmp_path / "c.tndpq")
    assert "g: a |- flag: 0 @ 3 of 3" in (tmp_path / "c.tndpq").read_text()
    assert tndpq.check(tmp_path / "c.tndpq").ok


@pytest.mark.parametrize("as_frame", [False, True])
@pytest.mark.parametrize(("roles", "verdict"), [({}, "holds"), ({"target": "s: 20 + 21"}, "undecided")])
def test_what_holds_of_a_banded_score_with_blanks_is_certified(measure, tmp_path, roles, verdict, as_frame):
    rows = [(g, s, y, 1000) for g in "ab" for s in range(25) for y in (0, 1)]
    frame = pandas.DataFrame([*rows, ("a", None, 1, 3)], columns=["g", "s", "y", "n"], dtype=object)
    frame.to_csv(table := tmp_path / "t.csv", index=False)
    flags = {"score": "s", "outcome": "y", "protected": "g", "weight": "n", "tolerance": 0.3, "exact": True}
    result = measure(frame if as_frame else table, certificate=tmp_path / "c.tndpq", **flags, **roles)
    assert result.verdicts()["score_sufficiency"] == verdict
    assert tndpq.check(tmp_path / "c.tndpq").ok
