"""`dependent`, `positive`, suppositions and split nodes in the REPL, the editor, `prove` and export."""

from tndpq.api.proofs import check_text, summon
from tndpq.checker.files import Checker
from tndpq.editor.actions import actions
from tndpq.editor.answers import CheckedDocument
from tndpq.editor.document import Document
from tndpq.files import bundled
from tndpq.observational.impossibilities import impossibilities
from tndpq.repl.commands import Commands
from tndpq.repl.prompt import TypedInput
from tndpq.repl.shell import Shell

THIRD = """\
tndpq 2
protected A
target R
assume base. unfair A on Y
assume s. fair A on Y given R
theorem t. unfair A by auto
"""


def typed(*lines):
    answers = []
    typist = TypedInput(Commands(Shell(answers.extend, answers.extend)))
    for line in lines:
        typist.enter(line)
    return "\n".join(answers)


def test_the_repl_names_a_supposition_and_asks_for_the_rest():
    answers = typed(
        "assume positive R, Y, Z", "positive Y, R", "suppose dependent R of Y", "dependent Y of R"
    )
    assert "step 2: positive R, Y\n  by subset" in answers
    assert "step 4: dependent Y of R\n  by symmetry\n  rests on the hypothesis `suppose 3`" in answers


def test_a_table_of_queries_tells_the_two_copies_apart():
    lines = "graph x -> y", "ground x: 0 |~ y: 1 @ 0.2", "ground x: 1 |~ y: 1 @ 0.7"
    rows = [row.split()[:3] for row in typed(*lines, "x: ?, do x: ? |~ y: 1 @ ?").splitlines()[:3]]
    assert rows == [["x", "do", "x"], ["0", "0", "0.2"], ["0", "1", "0.7"]]


def test_prove_and_the_editor_spell_out_the_same_contraposition(cli, tmp_path):
    (path := tmp_path / "p.tndpq").write_text(THIRD)
    spelt = cli("prove", str(path)).out
    assert spelt.startswith("tndpq 3") and "suppose t_1. fair A\n" in spelt and check_text(spelt).ok
    checker, document = Checker(summon), Document(THIRD, path)
    (action,) = actions(CheckedDocument(document, checker), 5, 5, checker)
    for edit in reversed(action.edits):
        document = document.edited(edit)
    assert action.title.endswith("`tndpq 3`") and document.text == spelt


def test_export_shows_what_is_supposed_and_discharged(cli, tmp_path):
    cli("export", str(bundled("proofs") / "independence-or-separation.tndpq"), "-o", str(tmp_path / "p.tex"))
    text = (tmp_path / "p.tex").read_text()
    assert all(
        part in text for part in (r"\textbf{supposed} both", "discharging both", r"\not\perp", r"two\_valued")
    )


def test_each_impossibility_of_a_flag_names_a_proof_that_is_there():
    named = [result.proof for result in impossibilities(differ=True, informative=True, fpr_inside=True)]
    assert [bool(proof and (bundled("proofs").parent / proof).exists()) for proof in named] == [1, 1, 1, 0]
