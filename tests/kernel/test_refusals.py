import re
from fractions import Fraction
from pathlib import Path

import pytest

from tests.kernel.forking import fork
from tests.kernel.refusal_cases import CASES, TABLES, kernel_refusals
from tndpq.api.proofs import check_text
from tndpq.checker.setting import Setting
from tndpq.kernel.judgments import Sequent
from tndpq.kernel.proof import ForeignPremise, Proof
from tndpq.kernel.theory import NoEvent
from tndpq.kernel.values import Value, Values
from tndpq.messages import refusals

EDIT = re.compile("⟨(.*?)¦(.*?)⟩")
NOT_FROM_A_FILE = {"ForeignPremise", "NoEvent", "NoFit"}
IN_TEST_BETS = {"BadLog"}
IN_CONFORMANCE = {"HiddenValues"}
YES = (("Loan", Values.of(Value("yes"))),)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tables")
    for name, text in TABLES.items():
        (folder / name).write_text(text)
    return folder


@pytest.fixture
def reasons(monkeypatch):
    """The reasons that the kernel gives, in order."""
    given, diagnose = [], refusals.diagnose

    def recording(refusal, *arguments, **options):
        given.append(refusal)
        return diagnose(refusal, *arguments, **options)

    monkeypatch.setattr(refusals, "diagnose", recording)
    return given


@pytest.mark.parametrize(("reason", "case"), CASES, ids=[reason for reason, _ in CASES])
def test_one_edit_turns_a_proof_into_this_refusal(reason, case, tables, reasons):
    assert check_text(EDIT.sub(r"\1", case), folder=tables).errors == []
    (error,) = check_text(EDIT.sub(r"\2", case), folder=tables).errors
    assert (type(reasons[-1]).__name__, error.code) == (reason, reasons[-1].code)
    assert error.place.line == case.count("\n") + 1
    assert error.message and error.help


def test_every_reason_has_words_and_a_case():
    raised = kernel_refusals()
    assert all(kind.message for kind in raised)
    assert {kind.__name__ for kind in raised} == {
        reason for reason, _ in CASES
    } | NOT_FROM_A_FILE | IN_CONFORMANCE | IN_TEST_BETS


def test_a_theorem_counts_only_in_the_proof_that_accepted_it():
    proof = Proof(Setting([], Path()).theory)
    trial = fork(proof)
    supposed = trial.accept("1", Sequent((), YES, Fraction(1, 3)), "assume")
    opposite = Sequent((), (("Loan", ~YES[0][1]),), None)
    assert trial.accept("2", opposite, "negation", [supposed]).judgment.p == Fraction(2, 3)
    with pytest.raises(ForeignPremise):
        proof.accept("2", opposite, "negation", [supposed])


def test_a_sequent_needs_an_event():
    with pytest.raises(NoEvent):
        Proof(Setting([], Path()).theory).accept("1", Sequent(YES, (), Fraction(1)), "assume")
