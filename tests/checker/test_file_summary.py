"""A file cannot pass for more than it is."""

import json
from pathlib import Path

import pytest

import tndpq

RELEASED = Path(__file__).parent.parent / "released" / "daa78b4" / "test.tndpq"
HEAD = 'tndpq 2\ndata "t.csv" exact\nweight n\ntarget t\nprotected g\n'
SAMPLE = HEAD.replace(" exact", "")
# Groups fare alike as clerks, and at 90% against 10% as pilots. `y` is even throughout.
ROWS = {("a", "clerk"): (5, 5), ("b", "clerk"): (5, 5), ("a", "pilot"): (81, 9), ("b", "pilot"): (9, 81)}
FAIR = "1. fair g among job: clerk by exhaustion\n"


@pytest.fixture
def proof(tmp_path):
    cells = [(g, job, t, n) for (g, job), counts in ROWS.items() for t, n in zip("10", counts, strict=True)]
    rows = [f"{g},{job},{t},{y},{g}{job},{n}\n" for g, job, t, n in cells for y in "01"]
    (tmp_path / "t.csv").write_text("g,job,t,y,desk,n\n" + "".join(rows))

    def write(text, name="p.tndpq"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return str(tmp_path / name)

    return write


@pytest.mark.parametrize(
    ("text", "status", "said"),
    [
        (FAIR, 0, "only among job: clerk (10.0% of the rows)"),
        ("1. fair g on y by exhaustion\n", 0, "on y, not on the target t"),
        ("1. fair g within 1 by exhaustion\n", 3, "which every classifier meets"),
        ("1. fair g within 0.9 by exhaustion\n", 0, "up to 90.0 points"),
        ("where job = clerk\n1. fair g by exhaustion\n", 0, "only where job = clerk (40 of 400 rows used"),
        ("where t = 1\n1. fair g by exhaustion\n", 3, "[target t; on rows that were picked by t itself"),
        ("let c = t = 1\n1. fair g given c within 1 by exhaustion\n", 3, "[target t; given c, which shares"),
        ("missing clerk\n1. fair g on job by exhaustion\n", 3, "empty cells of job (10.0% of the rows)"),
        ("graph g -> desk -> t\n1. fair g given desk by separation\n", 3, "cause of t is desk (untested"),
        (FAIR + "2. unfair g by test\n3. |~ t: 1 @ ? by ground\n", 1, "step 2: unfair g"),
        (FAIR + "2. fair g by exhaustion\n", 1, "1 rejected"),
        (FAIR + "nonsense\n", 2, "invalid"),
        (FAIR + "open fair g\n", 3, "undecided: 1 question left open"),
        (FAIR + "open |~ t: 1 @ ?\n", 3, "(line 7), undecided: |~ t: 1 @ ?"),
        (FAIR + "# Undecided, so not claimed: independence, fair g\n", 3, "undecided: independence, fair g"),
        (FAIR + "protected y\n", 3, "no verdict on y"),
        (FAIR + "2. unfair g by sorry\n", 3, "has a hole"),
        ("1. fair g among job: clerk by sorry\n", 3, "proves no `fair`"),
        ("1. |~ t: 1 @ ? by ground\n", 3, "proves no `fair`"),
    ],
)
def test_expecting_fair(proof, cli, text, status, said):
    path = proof(HEAD + text)
    ran = cli("check", "--expect", "fair", path)
    assert ran.status == status and said in ran.out
    assert json.loads(cli("check", "--json", "--expect", "fair", path).out)["ok"] == (status == 0)
    if said != "invalid":
        assert bool(tndpq.check(path, expect="fair")) == (status == 0)


def test_each_file_must_meet_the_expectation(proof, cli):
    silent = proof("ground a: 1 |~ b: 1 @ 0.5\n1. a: 1 |~ b: 1 @ ? by ground\n", "q.tndpq")
    assert cli("check", "--expect", "fair", proof(HEAD + FAIR), silent).status == 3
    with pytest.raises(tndpq.TndpqError, match="expect"):
        tndpq.check(silent, expect="unfair")


def test_open_needs_version_2_and_stays_a_name(proof, cli):
    assert "needs format version 2" in cli("check", proof("tndpq 1\nopen a -> b\n1. a -> b by sorry\n")).out
    named = "tndpq 1\ngraph open -> b\nground open: open |~ b: 1 @ 1\nopen. open -> b by auto\n"
    assert tndpq.check(proof(named))


def test_a_released_certificate_is_valid_and_says_what_it_left_open():
    result = tndpq.check(RELEASED)
    assert result.ok and "undecided" in result.text(verbose=True).splitlines()[-1]
    assert [each["line"] for each in result.to_dict()["open"]] == [20]


@pytest.mark.parametrize("audit", [tndpq.verify, tndpq.metrics])
def test_an_undecided_audit_has_an_undecided_certificate(proof, tmp_path, audit):
    path = tmp_path / "c.tndpq"
    asked = {"target": "t", "protected": "g", "weight": "n", "where": "job = clerk"}
    audit(tmp_path / "t.csv", **asked, certificate=path)
    result = tndpq.check(path)
    assert result.ok and result.verdict == "undecided" and not tndpq.check(path, expect="fair")
    assert [each["question"] for each in result.to_dict()["open"]] == ["fair g"]
    assert "\ntndpq 2\n" in path.read_text("utf-8")


def test_tests_are_counted_against_those_declared(proof):
    steps = "1. unfair g by test\n2. unfair g by test\n3. unfair g given job by auto\n"
    over = tndpq.check(proof(SAMPLE + steps))
    assert over.to_dict()["files"][0]["tests"] == {"made": 2, "over": 1, "alpha": 0.05}
    assert (
        "over only 1, so the risk of a false result is up to 0.1" in over.text(verbose=True).splitlines()[-1]
    )
    assert "makes 2 tests, and shares" in repr(tndpq.check(proof(SAMPLE + "alpha 0.05 over 2\n" + steps)))


def test_every_form_says_what_a_result_means(proof, cli, tmp_path):
    text = SAMPLE + "graph g -> desk -> t\nopen fair g given job\n1. g: a |~ t: 1 @ ? by ground\n"
    path = proof(text + "theorem n. g: a |~ t: 0 @ ? by auto 1\ntheorem f. fair g given desk by separation\n")
    table = tmp_path / "t.csv"
    table.write_text(table.read_text() + "A,clerk,1,0,aclerk,1\nb,clerk,,0,bclerk,1\n")
    result = tndpq.check(path)
    forms = [cli("export", path, "--format", form).out for form in ("tree", "latex")]
    for shown in (*forms, result.text(verbose=True), result._repr_html_(), json.dumps(result.to_dict())):
        for said in (
            "estimate",
            "target t",
            "ASSUMED",
            "untested",
            "undecided",
            "spellings",
            "1 of 201 for b",
        ):
            assert said in " ".join(shown.split())
        assert "p = 1" not in " ".join(shown.split())
    assert [(step["estimated"], step["assumed"]) for step in result.steps[1:]] == [
        (True, False),
        (False, True),
    ]


@pytest.mark.parametrize("line", ["# a\u202eb", 'ground "x\u200b": 1 |~ b: 1 @ 1', 'latent "x\\u2066"'])
def test_invisible_characters_get_a_note_and_are_escaped(proof, cli, line):
    ran = cli("check", proof(f"graph a -> b\n{line}\n1.\u00a0a -> b\tby auto\n"), "--verbose")
    assert ran.status == 0 and "invisible characters on line 2" in ran.out
    assert ":2 holds" in ran.err and "U+20" in ran.err and ran.err.isascii()
