"""`by auto`: has the kernel replay what the prover proposes, under names of their own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from tndpq.checker.model_sources import stating
from tndpq.checker.session import Found, Session
from tndpq.errors import Diagnostic
from tndpq.kernel import judgments as j
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Theorem
from tndpq.progress import working
from tndpq.prover.auto.failures import failure
from tndpq.prover.facts import OutOfEffort
from tndpq.prover.prover import Prover
from tndpq.prover.search import Derivation, Miss, Proposal, Search
from tndpq.syntax import printer
from tndpq.syntax.statements import Line, Passage, StepLine


class Auto:
    """The prover as a session calls it."""

    def __init__(self, session: Session) -> None:
        self._session, self._proof, self._prover = session, session.proof, Prover(session.proof.theory)
        self._citable: set[Theorem] = set()
        self._helpers: set[str] = set()

    def learn(self, theorem: Theorem) -> None:
        self._citable.add(theorem)
        self._prover.learn(theorem)

    @working("Searching for steps")
    def prove(self, step: StepLine, source: Passage | None, cited: Sequence[Theorem]) -> Found | Diagnostic:
        """Return the theorem and the explicit steps, the last of which is `step`; or why there are none."""
        claim = self._proof.theory.normal(step.claim)
        search, exhausted = Search(self._proof, self._prover.cores), False
        try:
            for proposal in self._prover.proposals(search, claim, cited):
                if theorems := self._replay(proposal, step, claim, search):
                    *helpers, last = theorems
                    for helper in helpers:
                        self._helpers.add(helper.name)
                        self.learn(helper)
                    lines = [_line(helper, _claimed(helper.judgment)) for helper in helpers]
                    return last, (*lines, replace(_line(last, step.claim), theorem=step.theorem))
        except OutOfEffort:
            exhausted = True
        return failure(search, claim, Line(step, source), self._session.setting, exhausted)

    def _replay(self, last: Proposal, step: StepLine, claim: j.Judgment, search: Search) -> list[Theorem]:
        """Return the new steps, premises first, or none if the kernel refuses one."""
        names = self._fresh_names(step.name)
        done: dict[Derivation, Theorem] = {}
        made: dict[object, Theorem] = {}
        waiting: list[Derivation] = [last]
        while waiting:
            node = waiting[-1]
            if node in done or (node is not last and self._earlier(node, done)):
                waiting.pop()
            elif missing := [premise for premise in node.premises if premise not in done]:
                waiting += reversed(missing)
            else:
                premises = tuple(done[premise] for premise in node.premises)
                if (key := (node.judgment, node.rule, premises)) not in made:
                    name, judgment = (step.name, claim) if node is last else (next(names), node.judgment)
                    try:
                        made[key] = self._proof.accept(
                            name, judgment, node.rule, premises, splits=node.splits
                        )
                    except Refusal as refusal:
                        search.misses.append(Miss(refusal, judgment, node.rule, premises))
                        return []
                done[node] = made[key]
        return list(made.values())

    def _earlier(self, node: Derivation, done: dict[Derivation, Theorem]) -> bool:
        """Cite an earlier step in place of this one, if there is one that rests on no more."""
        if isinstance(node, Theorem) and node in self._citable:
            done[node] = node
        elif (same := self._prover.proved(node.judgment)) and (
            same.rests_on <= node.rests_on if isinstance(node, Theorem) else same.rule == node.rule
        ):
            done[node] = same
        return node in done

    def _fresh_names(self, stem: str) -> Iterator[str]:
        names = (f"{stem}_{number}" for number in count(1))
        taken = (self._helpers, self._session.names, self._session.steps)
        return (name for name in names if not any(name in used for used in taken))


def _line(theorem: Theorem, claim: j.Claim) -> StepLine:
    premises = tuple(premise.name for premise in theorem.premises)
    splits = stating(theorem.splits)[0] if theorem.splits else None
    return StepLine(theorem.name, claim, theorem.rule, premises, splits=splits)


def _claimed(judgment: j.Judgment) -> j.Judgment:
    """Return a derived judgment as a file can state it."""
    match judgment:
        case j.Path():
            return replace(judgment, nodes=None)
        case j.Interval() if sequent := printer.irrational(judgment):
            return sequent
        case j.Interval(context, event, low, high):
            return j.Interval(context, event, printer.rounded(j.exact(low)), printer.rounded(j.exact(high)))
    return judgment
