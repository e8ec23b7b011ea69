"""A population with a known gap, as someone wrote it down, and each way of asking about it."""

import contextlib
import io
from collections.abc import Callable
from dataclasses import dataclass, field

import tndpq
from tndpq.testing import assert_criteria, assert_fair

TOLERANCE = 0.1
"""A planted gap is at least two and a half times as wide."""

_OUTCOMES = {
    **dict.fromkeys(("fair", "holds", "not-worse"), "pass"),
    **dict.fromkeys(("unfair", "fails", "worse"), "fail"),
    **dict.fromkeys(("undecided", None), "undecided"),
}


@dataclass
class Question:
    """`passable` says that with no gap, these rows should as a rule suffice for a pass."""

    command: Callable
    keywords: dict
    passable: bool = True
    refusable: bool = False


@dataclass
class Case:
    """It is `refusable` if it is written down so badly that an error is a right answer."""

    story: list[str]
    data: object
    questions: dict[str, Question] = field(default_factory=dict)
    passable: bool = True
    refusable: bool = False


@dataclass
class Answer:
    """`outcome` is pass, fail, undecided or refused."""

    asked: str
    outcome: str
    said: str
    passable: bool = False
    refusable: bool = False


def pick(chance, options):
    options = list(options)
    return options[chance.integers(len(options))]


def answers(case, folder, names):
    """For each question: its command's answer, its certificate's, and its assertion's."""
    for name in names:
        question, certificate = case.questions[name], folder / f"{name}.tndpq"
        expected = case.passable and question.passable, case.refusable or question.refusable
        try:
            result = question.command(case.data, certificate=certificate, **question.keywords)
        except tndpq.TndpqError as problem:
            yield Answer(name, "refused", str(problem), *expected)
            continue
        outcome = _OUTCOMES[result.verdict]
        assert bool(result) == (outcome == "pass")
        yield Answer(name, outcome, repr(result), *expected)
        checked = tndpq.check(certificate, expect="fair")
        assert not checked.errors, f"{name}: {checked}"
        if question.command is not tndpq.compare:
            assert checked.ok == (outcome == "pass"), f"{name}: the audit says {outcome}, but\n{checked}"
            assert _returns(assert_fair if question.command is tndpq.verify else assert_criteria, result) == (
                outcome == "pass"
            )
        yield Answer(f"the certificate of {name}", _OUTCOMES[checked.verdict], repr(checked))


def _returns(assertion, result):
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            assertion(result)
    except AssertionError:
        return False
    return True


def is_wrong(answer, biased):
    """With a gap nothing may pass. With none, nothing may fail, and a sound table may not be refused."""
    if answer.outcome == "refused":
        return not answer.refusable
    return answer.outcome == ("pass" if biased else "fail")
