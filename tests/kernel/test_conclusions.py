"""Changing any one part of an accepted conclusion gets it rejected."""

from contextlib import suppress
from dataclasses import fields, replace
from fractions import Fraction
from operator import attrgetter

import pytest

from tests.kernel.forking import fork
from tests.kernel.worlds import attempt
from tndpq.api.proofs import summon
from tndpq.checker.session import Session
from tndpq.checker.setting import Setting
from tndpq.files import bundled
from tndpq.kernel.judgments import Change, Trait
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules import RULES
from tndpq.kernel.values import Value, Values
from tndpq.messages.explain.examples import EXAMPLES
from tndpq.syntax.parser import parse_text
from tndpq.syntax.statements import StepLine

PROOFS = bundled("proofs")
TEXTS = {
    rule: (EXAMPLES[rule], PROOFS.parent) for rule in RULES if rule not in ("assume", "suppose", "sorry")
}
TEXTS |= {path.name: (path.read_text("utf-8"), PROOFS) for path in sorted(PROOFS.glob("*.tndpq"))}
OTHER = Values.of(Value("other"))


def changes(part):
    """Each way to change one thing in this part of a judgment."""
    match part:
        case bool():
            yield not part
        case int():
            yield from (part + 1, part * 2 + 2)
        case Fraction():
            yield from (part + Fraction(1, 10**9), 1 - part if part != Fraction(1, 2) else Fraction(0))
        case "trust" | "untrust" | "excess":
            yield from {"trust", "untrust", "excess"} - {part}
        case Value():
            yield Value("other")
        case str() | None:
            yield "other"
        case Values():
            yield from (OTHER, ~part, part & ~OTHER if part.negated else part | OTHER)
        case Trait():
            yield part._replace(value=Value("other"))
        case (str(), Values() | frozenset()) | (Fraction(), Fraction()):
            yield from ((changed, part[1]) for changed in changes(part[0]))
            yield from ((part[0], changed) for changed in changes(part[1]))
        case Change():
            yield from (changed for _, changed in altered(part))
        case _:
            items = list(part)
            for at, item in enumerate(items):
                yield type(part)(items[:at] + items[at + 1 :])
                yield from (type(part)([*items[:at], changed, *items[at + 1 :]]) for changed in changes(item))


def altered(judgment):
    for name in (field.name for field in fields(judgment) if field.name not in ("nodes", "level")):
        part = getattr(judgment, name)
        found = list(changes(part))
        if name in ("context", "event", "condition", "other", "among"):
            found.append((*part, ("other", OTHER)))
        elif name in ("protected", "given"):
            found.append((*part, "other"))
        elif name == "via":
            found.append(part | {"other"})
        for changed in found:
            if name != "ends" or len(changed) == 2:
                yield name, replace(judgment, **{name: changed})


def is_another_instance(theorem, name, claim):
    """The few parts that a rule leaves to the claim, where a change can give another true theorem."""
    if theorem.rule == "weakening" and name == "context":
        same_variables = dict(claim.context).keys() == dict(theorem.judgment.context).keys()
        return same_variables and set(theorem.premises[0].judgment.context) <= set(claim.context)
    if theorem.rule == "action" and name == "context":  # Any value may be set.
        return dict(claim.context).keys() == dict(theorem.judgment.context).keys()
    if theorem.rule == "separation" and name == "among":  # Any value blocks the path.
        return dict(claim.among).keys() == dict(theorem.judgment.among).keys()
    if theorem.rule in ("separation", "exhaustion", "test", "average", "margin", "cutoffs", "mean"):
        fewer = name in ("given", "protected") and set(getattr(claim, name)) < set(
            getattr(theorem.judgment, name)
        )
        return fewer or (name == "tolerance" and theorem.rule != "test")
    if theorem.rule in ("widening", "containment", "matching"):  # Each is tried afresh on the classifiers.
        unused = name == "favourable" and not claim.ratio  # No file can give one without the other.
        return unused or name in ("tolerance", "at_least") or (name == "given" and "other" not in claim.given)
    if theorem.rule == "narrowing" and name == "change":  # It reads only which gaps are meant.
        parts = attrgetter("protected", "old", "new", "given", "among")
        return parts(claim.change) == parts(theorem.judgment.change)
    if theorem.rule in ("frechet", "covariance", "sweeps"):  # A nearby or weaker limit holds too.
        return name in ("tolerance", "ratio")
    if theorem.rule in ("transfer", "splits"):
        return name == "tolerance" and claim.tolerance > theorem.judgment.tolerance
    if theorem.rule == "ground" and getattr(theorem.judgment, "level", None) == 0:
        return name == "context"  # Another input of a model may reach the same leaves.
    if theorem.rule == "ratio":  # A nearby or weaker ratio holds too.
        return name == "ratio"
    if theorem.rule == "adjusted":  # The gap may pass a tolerance too, or remain with fewer controls.
        return name == "tolerance" or (name == "adjusting" and "other" not in claim.adjusting)
    if theorem.rule == "search":  # So may a narrower search, or a wider subgroup.
        return name in ("tolerance", "searching", "subgroup")
    return theorem.rule == "witness" and name == "tolerance" and claim.tolerance < theorem.evidence.bound


def is_another_line(theory, theorem, claim):
    with suppress(Refusal):
        return (
            theorem.rule == "ground" and theory.lines and theory.normal(claim) in theory.lines.lines.listing
        )


@pytest.mark.parametrize("example", TEXTS)
def test_any_one_change_is_rejected(example):
    text, folder = TEXTS[example]
    lines, _ = parse_text(text, example)
    session, tried = Session(Setting(lines, folder), summon), 0
    for step in (line.statement for line in lines if isinstance(line.statement, StepLine)):
        theorem = session.add(step).theorem
        assert attempt(session.proof, theorem.judgment, theorem.rule, theorem.premises, theorem.splits)
        for name, claim in altered(theorem.judgment) if theorem.rule not in ("assume", "suppose") else ():
            if not (
                is_another_instance(theorem, name, claim)
                or is_another_line(session.proof.theory, theorem, claim)
            ):
                tried += 1
                cited = theorem.premises, theorem.splits
                assert not attempt(fork(session.proof), claim, theorem.rule, *cited), (step, claim)
    assert tried > 3
