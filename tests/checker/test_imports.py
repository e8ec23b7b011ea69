import hashlib

import pytest

import tndpq
from tndpq import limits

TABLE = "g,d,t,n\nf,a,y,40\nf,a,n,10\nm,a,y,40\nm,a,n,10\nf,b,y,5\nf,b,n,45\nm,b,y,45\nm,b,n,5\n"
LEMMAS = (
    "graph a -> t, b\nground a: 1 |~ t: y @ 0.6\n"
    "1. a: 1 |~ t: y @ ? by ground\ntheorem wide. a: 1, b: 1 |~ t: y @ ? by weakening 1\n"
)
AUDIT = 'data "t.csv" exact\nweight n\nprotected g\ntarget t\n'
FAIR = AUDIT + "theorem even. fair g among d: a by exhaustion\n"


@pytest.fixture
def check(tmp_path, cli, monkeypatch):
    """Write `main.tndpq` and the other files, with `__` for a folder's slash, and check the first."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "lib").mkdir()
    (tmp_path / "days.csv").write_text("day,t\n2024-06-01,y\n2024-06-01T09:30,n\n")
    (tmp_path / "t.csv").write_text(TABLE)

    def run(main, *flags, **files):
        for name, text in (files | {"main": main}).items():
            (tmp_path / f"{name.replace('__', '/')}.tndpq").write_text(text, encoding="utf-8")
        return cli("check", "main.tndpq", *flags)

    return run


def errors(ran):
    return [(error["file"], error["line"], error["code"]) for error in ran.json["errors"]]


def test_theorems_are_cited_and_other_names_stay_private(check):
    ran = check('import "a.tndpq"\n1. a: 1, b: 1 |~ t: not y @ 0.4 by negation wide\n', a=LEMMAS)
    assert ran.status == 0 and "imported from line 4 of a.tndpq" in ran.out
    ran = check('import "a.tndpq"\n2. a: 1 |~ t: not y @ 0.4 by negation 1\n', a=LEMMAS)
    assert ran.status == 1 and "only theorems are imported" in ran.out


@pytest.mark.parametrize("added", ["graph b -> t", "ground a: 1, b: 1 |~ t: y @ 0.1"])
def test_a_theorem_is_not_carried_into_a_theory_where_it_fails(added, check):
    main = f'import "a.tndpq"\n{added}\n1. a: 1, b: 1 |~ t: not y @ 0.4 by negation wide\n'
    ran = check(main, "--json", a=LEMMAS)
    assert ran.status == 1 and ran.json["errors"][0]["file"] == "a.tndpq"
    assert ran.json["steps"][-1]["status"] == "blocked"


def test_a_filter_of_one_file_holds_for_all(check):
    lemma = AUDIT + "where d = a\ntheorem even. fair g by exhaustion\n"
    ran = check('import "a.tndpq"\n', "--expect", "fair", a=lemma)
    assert ran.status == 0 and "only where d = a" in ran.out


def test_paths_start_from_the_importing_file_and_a_diamond_is_read_once(check):
    base = FAIR.replace("t.csv", "../t.csv")
    main = 'import "lib/a.tndpq"\nimport "lib/b.tndpq"\n' + AUDIT
    ran = check(main, "--json", lib__a='import "base.tndpq"', lib__b='import "./base.tndpq"', lib__base=base)
    assert (ran.status, [step["file"] for step in ran.json["steps"]]) == (0, ["lib/base.tndpq"])


@pytest.mark.parametrize(
    ("extra", "status", "said"),
    [
        ("", 0, "FAIR as expected"),
        ("open fair g", 3, "open question (line 6 of a.tndpq)"),
        ("# Undecided: fair g", 3, "open question (line 6 of a.tndpq)"),
        ("9. |~ t: y @ 13/20 by sorry", 3, "has a hole"),
        ("9. unfair g among d: b by auto", 1, "UNFAIR"),
        ("# \u202e", 0, "invisible characters on line 6 of a.tndpq"),
    ],
)
def test_what_an_imported_file_leaves_counts(extra, status, said, check):
    ran = check('import "a.tndpq"\n', "--expect", "fair", a=FAIR + extra)
    assert ran.status == status and said in ran.out


def test_a_private_hypothesis_is_shown_and_prove_cites_nothing_private(check, cli):
    lemma = "assume h. |~ t: y @ 0.6\ntheorem no. |~ t: not y @ ? by negation h\n"
    ran = check('import "a.tndpq"\ntheorem x. |~ t: not y @ 0.4 by auto\n', a=lemma)
    assert ran.status == 0 and "the hypothesis `assume a.tndpq:h`: |~ t: y @ 0.6" in ran.out
    assert ran.out.count("the hypothesis") == 2
    spelt = cli("prove", "main.tndpq").out
    assert "auto" not in spelt and check(spelt).status == 0


def test_all_the_files_share_one_alpha(check):
    sample = AUDIT.replace(" exact", "")
    lemma = sample + "alpha 0.05 over 1\ntheorem one. unfair g by test\n"
    main = 'import "a.tndpq"\ntheorem two. unfair g given d by test\n'
    assert "makes 2 tests but shares α = 0.05 over only 1" in check(main, a=lemma).out
    ran = check(main + "alpha 0.05 over 2\n", "--json")
    assert ran.status == 0 and all("α = 0.025" in str(step["rests_on"]) for step in ran.json["steps"])
    assert errors(check(main + "alpha 0.1\n", "--json")) == [("main.tndpq", 3, "declaration")]


@pytest.mark.parametrize(
    ("base", "a", "b", "main", "shared"),
    [(1, 3, 3, 1, 6), (1, 3, 3, 3, 6), (1, 3, 2, 9, 9), (4, 1, 1, 4, 4), (2, 5, 1, 1, 5), (4, 3, 1, 1, 4)],
)
def test_files_that_know_nothing_of_each_other_add_their_tests(base, a, b, main, shared, check):
    sample = AUDIT.replace(" exact", "")
    ran = check(
        f'import "a.tndpq"\nimport "b.tndpq"\nalpha 0.05 over {main}\n',
        base=f"{sample}alpha 0.05 over {base}\n",
        a=f'import "base.tndpq"\nalpha 0.05 over {a}\ntheorem one. unfair g by test\n',
        b=f'import "base.tndpq"\nalpha 0.05 over {b}\ntheorem two. unfair g given d by test\n',
    )
    assert f"makes 2 tests, and shares α = 0.05 over {shared}\n" in ran.out


@pytest.mark.parametrize(
    ("main", "lemma", "error", "said"),
    [
        ('import "a.tndpq"', 'import "main.tndpq"', ("a.tndpq", 1, "import"), "a.tndpq -> main.tndpq"),
        ('import "main.tndpq"', "", ("main.tndpq", 1, "import"), "cycle"),
        ('import "aa.tndpq"\n1. |~ t: y @ ? by sum x, y', "", ("main.tndpq", 1, "file"), "`a.tndpq`"),
        ('import "lib"', "", ("main.tndpq", 1, "file"), "not a regular file"),
        ('import "a.tndpq" sha256 "00"', LEMMAS, ("main.tndpq", 1, "sha256"), "differs"),
        ('import "a.tndpq"\ntarget u', FAIR, ("main.tndpq", 2, "declaration"), "line 4 of a.tndpq"),
        ('import "a.tndpq"\nwide. a -> t by edge', LEMMAS, ("main.tndpq", 2, "declaration"), "of a.tndpq"),
        ('import "a.tndpq"', LEMMAS + "2. a:", ("a.tndpq", 5, "syntax"), "statement ends"),
        ('tndpq 1\nimport "a.tndpq"', LEMMAS, ("main.tndpq", 2, "declaration"), "version 2"),
        ('import "a.tndpq"', "tndpq 1\nopen fair a\n" + LEMMAS, ("a.tndpq", 2, "declaration"), "version 2"),
        ("tndpq 2\ntndpq 1\n" + LEMMAS, "", ("main.tndpq", 2, "declaration"), "second format version"),
        ('import "a.tndpq"', "tndpq 1\ntndpq 2\n" + LEMMAS, ("a.tndpq", 2, "declaration"), "second format"),
        (
            'import "a.tndpq"',
            'tndpq 1\nwhere day = "2024-06-01"\ndata "days.csv"',
            ("a.tndpq", 2, "declaration"),
            "date",
        ),
    ],
)
def test_a_fault_names_its_file(main, lemma, error, said, check):
    ran = check(main, "--json", a=lemma)
    assert (ran.status, errors(ran)) == (2, [error]) and said in ran.out


def test_a_pin_and_an_older_version_are_accepted(check):
    lemma = "tndpq 1\n" + LEMMAS
    digest = hashlib.sha256(lemma.encode()).hexdigest()
    assert check(f'tndpq 2\nimport "a.tndpq" sha256 "{digest.upper()}"', a=lemma).status == 0


def test_a_pin_that_only_the_line_ends_fail_says_so(check):
    digest = hashlib.sha256(LEMMAS.replace("\n", "\r\n").encode()).hexdigest()
    ran = check(f'tndpq 2\nimport "a.tndpq" sha256 "{digest}"', a=LEMMAS)
    assert ran.status == 2 and "line ends" in ran.out


def test_too_many_imports_are_refused(check, monkeypatch):
    monkeypatch.setattr(limits, "IMPORTS", 1)
    ran = check('import "a.tndpq"', "--json", a='import "b.tndpq"', b=LEMMAS)
    assert errors(ran) == [("a.tndpq", 1, "limit")]


def test_other_commands_see_imports_and_overwrite_none(check, cli):
    check('import "a.tndpq"', a='import "b.tndpq"', b=LEMMAS)
    assert "a -> t" in cli("graph", "paths", "main.tndpq", "a", "t").out
    for command in ("export", "prove"):
        assert "would overwrite" in cli(command, "main.tndpq", "-o", "b.tndpq").err


def test_a_broken_step_silences_no_other(check):
    ran = check(
        LEMMAS + "2. a: 1 |~\n3. |~ t: y @ ? by negation 2\n4. a: 1 |~ t: y @ 1 by ground\n", "--json"
    )
    assert (ran.status, errors(ran)) == (2, [("main.tndpq", 5, "syntax"), ("main.tndpq", 7, "mismatch")])
    with pytest.raises(tndpq.TndpqError, match="statement ends"):
        tndpq.check("main.tndpq")


@pytest.mark.parametrize(
    "broken",
    [
        "protected",
        "protectd b",
        "alpha 0.9",
        "ground a: 2 |~ t: y @ 2",
        "x y z",
        "9. a -> t by edge\n  graph b -> t",
    ],
)
def test_nothing_is_proved_without_a_broken_declaration(broken, check):
    ran = check(f"{LEMMAS}{broken}\n4. a: 1, t: n |~ b: 1 @ 1 by weakening\n", "--json")
    assert (ran.status, [line - broken.count("\n") for _, line, _ in errors(ran)]) == (2, [5, 6])
    assert [step["status"] for step in ran.json["steps"]] == ["blocked", "blocked", "rejected"]


def test_what_a_broken_declaration_may_cause_is_not_reported(check):
    assert errors(check(LEMMAS.replace("a -> t", "a ->"), "--json")) == [("main.tndpq", 1, "syntax")]


def test_a_file_behind_a_link_keeps_its_open_question(check, tmp_path):
    (tmp_path / "lib" / "deep").mkdir()
    (tmp_path / "link").symlink_to("lib/deep")
    (tmp_path / "lib" / "t.csv").write_text(TABLE)
    ran = check('import "link/../main.tndpq"\n', "--expect", "fair", lib__main=FAIR + "# Undecided: fair g\n")
    assert ran.status == 3 and "imported from line 5 of link/../main.tndpq" in ran.out


def test_the_same_values_in_another_order_are_one_declaration(tmp_path, cli):
    (tmp_path / "a.tndpq").write_text("values t = y, n\nground |~ t: y @ 0.6\n")
    (tmp_path / "b.tndpq").write_text('import "a.tndpq"\nvalues t = n, y\n1. |~ t: y @ 0.6 by ground\n')
    assert cli("check", str(tmp_path / "b.tndpq")).status == 0
