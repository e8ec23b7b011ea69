"""`fair do` and `counterfactually fair`: a plain verdict behind closed back doors, or no path at all."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from tndpq.kernel.context import Names
from tndpq.kernel.edges import reachable
from tndpq.kernel.judgments import CausalClaim, Counterfactual, Fairness, Intervened, recast
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.rules.causal_fairness import AgainstGraph, require_closed_doors, require_meaningful
from tndpq.kernel.step import Step, Theorem
from tndpq.kernel.surgery import directed_path
from tndpq.kernel.theory import Theory
from tndpq.prover.decision import Attempts, Decision
from tndpq.prover.effects.doors import closes, controls, open_door, smallest_sets
from tndpq.prover.effects.identification import is_identifiable
from tndpq.prover.search import NotFound

Seek = Callable[[Decision], None]
"""The decider's search for one side of a plain question."""


def by_exchange(attempts: Attempts, seek: Seek, claim: Intervened, decision: Decision) -> Theorem | None:
    """Return the claim's theorem, from the plain verdict. What stands in its way is noted in the decision."""
    asked, theory = replace(decision.question, fair=claim.fair), attempts.theory
    try:
        require_meaningful(Step("", claim, ()), theory, claim)
        require_closed_doors(theory, theory.scope(claim))
    except Refusal as refusal:
        attempts.missed(decision, asked, "exchange", refusal)
        return None
    plain = Decision(recast(replace(claim, fair=True), Fairness))
    before, moved = len(attempts.proved), Decision(claim)
    seek(plain)
    decision.basis = plain
    for premise in attempts.proved[before:]:
        if attempts.propose(moved, claim, "exchange", [premise]):
            return moved.theorem
    for rule, reason in (moved.refusals or plain.refusals).items():
        attempts.missed(decision, asked, rule, reason)
    return None


def seek_counterexample(attempts: Attempts, seek: Seek, question: Counterfactual, decision: Decision) -> None:
    """Prove `counterfactually unfair` from an `unfair do`, given some set that closes the back doors."""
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
        if premise := by_exchange(attempts, seek, claim, decision):
            attempts.attempt(decision, False, "counterfactual", [premise])
            return
        first = first or decision.basis
    decision.basis = first


def _adjustments(theory: Theory, question: CausalClaim) -> Iterator[Names]:
    """Yield the sets to try. A sample gets one, which the graph picks, so there is no choice to pay for."""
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
    path = open_door(theory, causes, right)
    return NotFound("unfixed" if is_identifiable(theory, causes, right) is False else "door", path=path)
