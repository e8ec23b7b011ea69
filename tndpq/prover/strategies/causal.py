"""`fair do` and `counterfactually fair`: a plain verdict behind closed back doors, or no path at all."""

from collections.abc import Iterator
from dataclasses import replace

from tndpq.kernel.context import Names
from tndpq.kernel.graph import reachable
from tndpq.kernel.judgments import CausalClaim, Counterfactual, Fairness, Intervened, recast
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.causal_fairness import AgainstGraph, require_closed_doors, require_meaningful
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.surgery import directed_path
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import Table
from tndpq.prover.decision import Attempts, Decision, Strategy
from tndpq.prover.effects.doors import closes, controls, open_door, smallest_sets
from tndpq.prover.effects.identification import is_fixed
from tndpq.prover.search import NotFound
from tndpq.syntax import printer


def _exchanged(attempts: Attempts, claim: Intervened, decision: Decision) -> Theorem | None:
    """The claim, from the plain verdict. What stands in its way is held against the decision's question."""
    asked, theory = replace(decision.question, fair=claim.fair), attempts.theory
    try:
        require_meaningful(Step("", claim, ()), theory, claim)
        require_closed_doors(theory, theory.scope(claim))
    except Refusal as refusal:
        attempts.missed(decision, asked, "exchange", refusal)
        return None
    plain = Decision(recast(replace(claim, fair=True), Fairness))
    before, moved = len(attempts.proved), Decision(claim)
    (attempts.seek_fair if claim.fair else attempts.seek_unfair)(plain)
    decision.basis = plain
    for premise in attempts.proved[before:]:
        if attempts.propose(moved, claim, "exchange", [premise]):
            return moved.theorem
    for rule, reason in (moved.refusals or plain.refusals).items():
        attempts.missed(decision, asked, rule, reason)
    return None


class OfShares(Strategy[Intervened]):
    def claims(self, question: Intervened, table: Table) -> int:
        return 2

    def seek_unfair(self, attempts: Attempts, question: Intervened, decision: Decision) -> None:
        decision.theorem = _exchanged(attempts, replace(question, fair=False), decision)

    def seek_fair(self, attempts: Attempts, question: Intervened, decision: Decision) -> None:
        if not attempts.attempt(decision, True, "action"):
            decision.theorem = _exchanged(attempts, question, decision)


class OfPeople(Strategy[Counterfactual]):
    def claims(self, question: Counterfactual, table: Table) -> int:
        return 2

    def seek_unfair(self, attempts: Attempts, question: Counterfactual, decision: Decision) -> None:
        theory, denial = attempts.theory, replace(question, fair=False)
        try:
            require_meaningful(Step("", question, ()), theory, question)
            path = directed_path(theory.bound_graph, question.protected, [theory.about(question)])
            require(path, AgainstGraph(denial))
            if not (sets := list(_adjustments(theory, question))):
                raise _unblocked(theory, question)
        except Refusal as refusal:
            attempts.missed(decision, denial, "exchange", refusal)
            return
        first = None
        for given in sets:
            claim = Intervened(False, question.protected, given, on=question.on)
            if premise := _exchanged(attempts, claim, decision):
                attempts.attempt(decision, False, "counterfactual", [premise])
                return
            first = first or decision.basis
        decision.basis = first

    def seek_fair(self, attempts: Attempts, question: Counterfactual, decision: Decision) -> None:
        attempts.attempt(decision, True, "action")


def _adjustments(theory: Theory, question: CausalClaim) -> Iterator[Names]:
    """A sample gets one set, which the graph picks, so there is no choice to pay for."""
    causes, right = question.protected, (theory.about(question),)
    sets = list(smallest_sets(theory, causes, right))
    if theory.source.sampled or not sets:
        yield from sets[:1]
        return
    # Effects in opposite directions cancel out, and show only between people who are alike in more.
    allowed, ancestors = set(controls(theory, causes, right)), reachable(theory.bound_graph.parents, right)
    sets.append(tuple(sorted(allowed.intersection((*ancestors, *sets[0])))))
    if isinstance(source := theory.source, Listed):
        shapes = (shape.difference(causes) for shape in source.lines.index.get(right[0], ()))
        sets += [tuple(sorted(shape)) for shape in shapes if shape <= allowed]
    yield from (given for given in dict.fromkeys(sets) if closes(theory, causes, right, given))


def _unblocked(theory: Theory, question: CausalClaim) -> NotFound:
    causes, right = question.protected, (theory.about(question),)
    door = open_door(theory, causes, right)
    path = door.text(printer.name) if door else ""
    return NotFound("unfixed" if is_fixed(theory, causes, right) is False else "door", path=path)
