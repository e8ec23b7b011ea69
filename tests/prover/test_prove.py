import codecs

import pytest

from tndpq import limits

BEFORE = """\
# By auto, é.
graph Age -> MS, Age -> Loan
ground Age: 27 |~ Loan: yes @ 0.60

h.   Age: 27 |~ Loan: yes @ 3/5\tby  auto   # by auto
# Above.
theorem t. Age: 27, MS: "by auto"   # inside
# between
    |~ Loan: not yes @ ~0.4 by auto h,  # a hint
    h # after"""
AFTER = """\
# By auto, é.
graph Age -> MS, Age -> Loan
ground Age: 27 |~ Loan: yes @ 0.60

h.   Age: 27 |~ Loan: yes @ 3/5\tby  ground   # by auto
# Above.
t_1. Age: 27, MS: "by auto" |~ Loan: yes @ 0.6 by weakening h
theorem t. Age: 27, MS: "by auto"   # inside
# between
    |~ Loan: not yes @ ~0.4 by negation t_1  # a hint
     # after"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"), [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be")]
)
def test_only_the_autos_change(line_end, mark, encoding, cli, tmp_path):
    (tmp_path / "p.tndpq").write_bytes(mark + BEFORE.replace("\n", line_end).encode(encoding))
    assert cli("prove", tmp_path / "p.tndpq", "-o", tmp_path / "q.tndpq").status == 0
    assert (tmp_path / "q.tndpq").read_bytes() == mark + AFTER.replace("\n", line_end).encode(encoding)
    assert cli("check", tmp_path / "q.tndpq").status == 0


def test_a_failed_auto_stays_and_is_reported(cli, tmp_path):
    (path := tmp_path / "p.tndpq").write_text(
        "  1. a <> c via {b} by auto\ngraph a -> b -> c\n2. c -> a by auto\n"
    )
    ran = cli("prove", path)
    assert ran.status == 1
    assert ran.out.endswith("\n1. a <> c via {b} by chain 1_1, 1_2\ngraph a -> b -> c\n2. c -> a by auto\n")
    assert "error[wrong-graph]" in ran.err


def test_an_invalid_file_gives_no_output(cli, tmp_path):
    (path := tmp_path / "p.tndpq").write_text("1. a |~ by auto\n")
    ran = cli("prove", path, "-o", tmp_path / "q.tndpq")
    assert (ran.status, ran.out, (tmp_path / "q.tndpq").exists()) == (2, "", False)


def test_no_input_is_overwritten_and_a_moved_copy_is_warned_of(cli, tmp_path):
    (table := tmp_path / "t.csv").write_text("a,t\nx,y\n")
    (path := tmp_path / "p.tndpq").write_text('data "t.csv"\n1. |~ t: y @ ? by auto\n')
    assert [cli("prove", path, "-o", out).status for out in (table, path)] == [2, 2]
    assert table.read_text() == "a,t\nx,y\n"
    (tmp_path / "sub").mkdir()
    assert "looks for `t.csv`" in cli("prove", path, "-o", tmp_path / "sub" / "q.tndpq").err


TOTAL = """\
ground |~ z: a @ 1/2
ground |~ z: b @ 1/2
ground z: a |~ t: y @ 1/5
ground z: b |~ t: y @ 2/5
1. |~ t: y @ ? by auto
"""
CHAIN = [f"n{at}" for at in range(40)]
DESCENT = f"graph {' -> '.join(CHAIN)}\n1. n0 ->* n39 via {{{', '.join(CHAIN)}}} by auto\n"


@pytest.mark.parametrize(("body", "rule"), [(BEFORE, "negation"), (TOTAL, "total"), (DESCENT, "descent")])
def test_the_version_is_raised_only_for_steps_that_need_it(body, rule, cli, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SEARCH", 40 if body is DESCENT else limits.SEARCH)
    path, out = tmp_path / "p.tndpq", tmp_path / "q.tndpq"
    path.write_bytes(f"tndpq  1 # 1\n{body}".replace("\n", "\r\n").encode())
    assert cli("prove", path, "-o", out).status == 0 == cli("check", out).status
    text = out.read_bytes().decode()
    assert text.startswith(f"tndpq  {1 if body is BEFORE else 2} # 1\r\n") and f"by {rule}" in text


def test_the_version_stays_where_a_date_would_then_match_other_rows(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SEARCH", 40)
    rows = [["d", *CHAIN], ["2024-06-01", *"x" * 40], ["2024-06-01 12:00", *"y" * 40]]
    (tmp_path / "t.csv").write_text("".join(",".join(row) + "\n" for row in rows))
    text = f'tndpq 1\ndata "t.csv"\nwhere d = "2024-06-01"\n{DESCENT}2. n0 -> n1 by auto\n'
    (path := tmp_path / "p.tndpq").write_text(text)
    ran = cli("prove", path)
    assert (ran.status, ran.out) == (0, text.replace("n1 by auto", "n1 by edge"))
    assert "step 1 stays `by auto`" in ran.err
