"""No new road to `fair` escapes what the old ones ask of groups, blanks, spellings and `missing`."""

import pytest

from tests.kernel.marks import assert_as_marked
from tndpq.api.proofs import check_text
from tndpq.report.latex.document import latex_lines
from tndpq.syntax import printer
from tndpq.syntax.parser import parse_text

EVEN = "f,a,yes,50\nf,a,no,50\nm,a,yes,50\nm,a,no,50\nf,b,yes,50\nf,b,no,50\nm,b,yes,50\nm,b,no,50\n"
TABLES = {
    "one group": "f,a,yes,50\nf,a,no,50\nf,b,yes,50\nf,b,no,50\n",
    "one known group": EVEN.replace("m,", ","),
    "blanks": EVEN + "f,a,,400\nf,b,,400\n",
    "spellings": "".join(
        f"{gen},{etn},yes,{yes}\n{gen},{etn},no,{100 - yes}\n"
        for gen, yes in (("AA", 95), ("aa", 5), ("m", 50))
        for etn in "ab"
    ),
}
HEAD = 'data "t.csv" exact\nweight n\nprotected Gen, Etn\ntarget Loan\ngraph Gen, Etn, Loan\n'
ROADS = [
    "assume 1. independent Loan of Gen\nt. fair Gen by definition 1",
    "1. independent Gen of Loan by exhaustion\n2. independent Loan of Gen by symmetry 1\n"
    "t. fair Gen by definition 2",
    "1. independent Loan of Gen by separation\nt. fair Gen by definition 1",
    "assume 1. fair Gen, Etn\nt. fair Gen given Etn by union 1",
    "assume 1. fair Gen, Etn\nt. fair Gen by subset 1",
    "1. independent Loan of Gen, Etn by exhaustion\n2. fair Gen, Etn by definition 1\n"
    "t. fair Gen by subset 2",
    "1. fair Gen, Etn by exhaustion\nt. fair Gen given Etn by union 1",
    "1. fair Gen by separation\nt. fair do Gen by exchange 1",
    "t. fair do Gen by action",
    "t. counterfactually fair Gen by action",
    "t. counterfactually fair Gen by auto",
]


def checked(folder, rows, text):
    (folder / "t.csv").write_text("Gen,Etn,Loan,n\n" + rows)
    return check_text(text, folder=folder)


def apart(roads):
    """The roads as one file, each with names of its own."""
    lines = []
    for at, road in enumerate(roads):
        for line in road.splitlines():
            claim, by, cited = line.partition(" by ")
            lead, _, rest = claim.partition(". ")
            lines.append(f"{lead}_{at}. {rest}{by}{cited}{f'_{at}' * cited[-1:].isdigit()}")
    return HEAD + "\n".join(lines)


@pytest.mark.parametrize("fault", [None, *TABLES])
def test_each_road_is_open_only_on_a_sound_table(fault, tmp_path):
    steps = checked(tmp_path, TABLES.get(fault, EVEN), apart(ROADS)).steps
    assert [step.status == "ok" for step in steps if step.name[0] == "t"] == [fault is None] * len(ROADS)


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        (
            EVEN + "f,,yes,9\nm,,no,9\n",
            "graph Etn -> Gen, Etn -> Loan, Gen -> Loan\n"
            "assume 1. independent Loan of Gen given Etn  # rejected: refuted\n"
            "2. unfair Gen given Etn by test\n"
            "3. unfair do Gen given Etn by exchange 2  # rejected: condition-2\n"
            "4. fair Gen given Etn among Etn: not missing by exhaustion\n"
            "5. fair do Gen given Etn among Etn: not missing by exchange 4",
        ),
        (
            "f,a,yes,5\nf,a,no,5\nm,b,yes,5\nm,b,no,5\n",
            "graph Etn -> Loan, Gen -> Loan, Gen <-> Etn\n1. fair Gen, Etn by exhaustion\n"
            "2. fair do Gen, Etn by exchange 1  # rejected: no-evidence\n"
            "3. fair Gen given Etn by union 1  # rejected: no-evidence\n"
            "4. Gen: f, Etn: b |~ Loan: yes @ ? by auto  # rejected",
        ),
        (
            EVEN + "f,c,yes,9\nm,c,no,9\n",
            "1. fair Gen given Etn among Etn: not c by exhaustion\n"
            "2. fair Gen given Etn among Etn: not a by exhaustion  # rejected: no-evidence\n"
            "3. Gen: f, Etn: c |~ Loan: yes @ 1 by ground\n4. Gen: m, Etn: c |~ Loan: yes @ 0 by ground\n"
            "5. unfair Gen given Etn among Etn: not a by witness 3, 4\n"
            "6. unfair Gen given Etn among Etn: not c by witness 3, 4  # rejected: premise\n"
            "7. unfair Gen given Etn among Etn: b + c by auto\n"
            "8. independent Loan of Gen given Etn by definition 1  # rejected: premise",
        ),
        (
            EVEN,
            "graph Gen -> Loan, Gen <-> Loan\n"
            "assume 1. do Gen: f |~ Loan: yes @ 0.9\nassume 2. do Gen: m |~ Loan: yes @ 0.1\n"
            "3. unfair Gen by witness 1, 2  # rejected: not-ground\n"
            "4. do Gen: f |- Loan: yes @ ? by observation  # rejected: not-ground\n"
            "5. do Gen: f |~ Loan: yes @ [0, 1] by auto  # rejected: not-ground\n"
            "6. fair Etn among do Gen: f by exhaustion  # rejected: not-ground\n"
            "7. excess do Gen: f vs do Gen: m |~ Loan: yes by excess 1, 2\n"
            "8. |~ Gen: f => Loan: yes @ 0.9 by abstraction 1  # rejected: premise",
        ),
    ],
)
def test_steps_are_taken_as_marked(rows, text, tmp_path):
    text = HEAD.rpartition("graph")[0] + text
    assert_as_marked(text, checked(tmp_path, rows, text))


def test_lines_bind_no_world_with_do_and_list_none():
    lines = "values A = 0, 1\nground A: 0 |~ T: 1 @ 0.2\nground A: 1 |~ T: 1 @ 0.3\nground |~ T: 1 @ 0.25\n"
    assert check_text(lines + "assume 1. do A: 1 |~ T: 1 @ 0.9").ok
    assert check_text("ground do A: 1 |~ T: 1 @ 0.9\n1. A: 1 |~ T: 1 @ 0.9 by ground").invalid


def test_a_result_rests_on_its_hypotheses_and_on_a_context_that_nothing_shows():
    text = (
        "ground X: 1 |~ T: 1 @ 0.6\nground X: 1, A: 0 |~ U: 1 @ 0.5\nassume h. independent T of A given X\n"
        "1. X: 1 |~ T: 1 @ 0.6 by ground\n2. X: 1, A: 0 |~ T: 1 @ 0.6 by weakening 1, h\n"
        "3. X: 1, A: 1 |~ T: 1 @ 0.6 by weakening 1, h\n4. X: 1, A: 1 |~ T: not 1 @ 0.4 by negation 3"
    )
    *_, listed, _, unlisted = (" ".join(step.rests_on) for step in check_text(text).steps)
    assert "independent T of A given X" in listed and "possible" not in listed
    assert "possible to have A: 1, X: 1" in unlisted


@pytest.mark.parametrize(
    ("claim", "version"),
    [
        ("do a: 1, b: 2 |~ t: 1 @ 0.5", 2),
        ("do do: do, independent: 2 |~ counterfactually: 1 @ 0.5", 2),
        ("do: 1 |~ t: 1 @ 0.5", 1),
        ("do -> independent", 1),
        ("fair do given independent", 1),
        ("fair do, a within 0.1", 1),
        ('unfair do "given", a on t given x among y: 1 beyond 0.1', 2),
        ("fair do do", 2),
        ("fair a given x among x: not 1", 2),
        ("counterfactually unfair a, b on t", 2),
        ("independent of, given of independent given a, b", 2),
        ("excess do a: 1 vs a: 1, b: 2 |~ t: 1", 2),
    ],
)
def test_the_notation_prints_as_written_and_its_words_stay_names(claim, version):
    (line,), errors = parse_text(text := f"1. {claim} by sorry", "")
    assert not errors and printer.statement(line.statement) == text
    assert check_text(f"tndpq 1\n{text}").invalid == (version == 2)


def test_export_shows_do_and_what_is_assumed():
    text = (
        "protected A\ntarget T\ngraph A -> T, B\nassume 1. A: 1 |~ T: 1 @ 0.5\n"
        "2. do A: 1 |~ T: 1 @ 0.5 by exchange 1\n3. independent A of B by separation\n"
        "4. counterfactually fair A on B by action"
    )
    document = "\n".join(latex_lines(check_text(text).steps, "proof"))
    for piece in (r"\textsf{do}(", r"\perp", r"\keyword{counterfactually fair}", "ASSUMED"):
        assert piece in document
