import pytest

from tndpq import limits


def test_a_question_mark_for_a_value_gives_a_table_and_keeps_nothing(repl):
    ran = repl('data "t.csv" exact\ng: ?, job: a |~ t: ? @ ?\njob: ? |- t: y @ ?\n|~ t: y @ ?')
    rows = [line.split() for line in ran.out.splitlines()]
    assert ran.status == 0 and "step 1:" in ran.out
    assert [row[:3] for row in rows[1:6]] == [
        ["g", "t", "probability"],
        *([g, t, "0.5"] for g in "fm" for t in "ny"),
    ]
    assert ["a", "2", "of", "4"] in [row[:4] for row in rows]


def test_a_row_says_what_it_alone_lacks_or_rests_on(repl):
    ran = repl(
        "values a = 1, 2, 3\nground a: 1 |~ t: y @ 1/3\nassume a: 2 |~ t: y @ 0.5\na: ? |~ t: not y @ ?"
    )
    one, two, three = ran.out.splitlines()[-3:]
    assert "~0.667 (2/3)" in one and "hypothesis" not in one and "hypothesis" in two and "none" in three


@pytest.mark.parametrize(
    ("asked", "said"),
    [
        ("jbo: ? |~ t: y @ ?", "did you mean `job`"),
        ("job: ? |~ t: yy @ ?", "did you mean `y`"),
        ("job: ? |~ t: y @ 0.5", "leaves its numbers open"),
        ("x. job: ? |~ t: y @ ?", "has no name"),
        ("unfair g among job: ?", "only probabilities and counts"),
        ("g: ?, job: ? |~ t: y @ ?", "the limit is 3"),
    ],
)
def test_a_table_that_cannot_be_made(asked, said, repl, monkeypatch):
    monkeypatch.setattr(limits, "QUERY_ROWS", 3)
    ran = repl(f'data "t.csv"\n{asked}')
    assert ran.status == 2 and said in ran.out


def test_an_import_is_cited_saved_and_guarded(repl, cli, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "a.tndpq").write_text(
        'data "t.csv"\n1. |~ t: y @ ? by ground\ntheorem half. |~ t: not y @ ? by negation 1\nopen fair g\n'
    )
    ran = repl('import "a.tndpq"\n|~ t: y @ ? by negation half\n:save out/b.tndpq\n')
    assert ran.status == 0 and "theorem half:" in ran.out and "1 question left open" in ran.out
    assert cli("check", "out/b.tndpq").status == 0
    ran = repl('import "a.tndpq"\nhalf. |~ t: y @ ?\n:drop half\n:save! a.tndpq\n')
    assert ran.out.count("is imported") == 2 and "would overwrite" in ran.out


def test_a_step_that_the_stated_version_lacks_is_refused_as_check_would(repl, cli):
    ran = repl("tndpq 1\ngraph a -> b\na -> b\na ->* b via {a, b} by descent 1\n:save p.tndpq")
    assert ran.status == 2 and "needs format version 2" in ran.out
    assert cli("check", "p.tndpq").status == 0
