"""Proposes derivations for the `auto` steps of one proof, the best founded first."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from tndpq.kernel import judgments as j
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.proof import OtherConclusion
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory
from tndpq.prover import causal, classifier_comparison, fairness, queries
from tndpq.prover.facts import Cores, Shelf
from tndpq.prover.independences import independences
from tndpq.prover.search import Derivation, Miss, Proposal, Search
from tndpq.prover.shares import asking


class Prover:
    def __init__(self, theory: Theory) -> None:
        self.cores = Cores(theory)
        self.listed = Shelf(self.cores)
        self.listed.add_listed(theory)
        self._proved, self._assumed, self._holes = (Shelf(self.cores) for _ in range(3))

    def learn(self, theorem: Theorem) -> None:
        """Let later derivations cite this step."""
        assumed = theorem.rests("assume") or theorem.rests("possible")
        (self._holes if theorem.hole else self._assumed if assumed else self._proved).add(theorem)

    def proved(self, judgment: j.Judgment) -> Theorem | None:
        """An earlier step that says just this, and rests on no hole and no assumption."""
        return self._proved.theorems.get(judgment)

    def proposals(self, search: Search, claim: j.Judgment, cited: Sequence[Theorem]) -> Iterator[Proposal]:
        """Derivations of a claim in normal form. Raises `OutOfEffort`; `search` keeps what was refused."""
        for shelf in self._widening(search, cited):
            for found in self._candidates(search, claim, shelf):
                if j.agrees(claim, found.judgment):
                    yield _restated(search, found)
                else:
                    wrong = OtherConclusion(found.judgment)
                    search.misses.append(Miss(wrong, claim, found.rule))
        if isinstance(claim, j.Sequent) and claim.probability is None and not (search.data or claim.imposed):
            # Where only counts are known, the answer to a query is an interval.
            lacking = list(search.lacking)
            for found in queries.answers(search, j.Interval(claim.context, claim.event, None, None)):
                yield _restated(search, found)
            search.lacking = lacking

    def _widening(self, search: Search, cited: Sequence[Theorem]) -> Iterator[Shelf]:
        """Lets the search use more and more. Each round yields the steps that it adds."""
        first = Shelf(self.cores, cited)
        search.shelves, search.leaves = [first], False
        if cited:
            yield first
        search.shelves, search.leaves = [first, self.listed], True
        for shelf in (self._proved, self._assumed, self._holes):
            if shelf or shelf is self._proved:
                search.shelves, search.hopeless = [*search.shelves, shelf], set()
                search.lacking, search.lacking_parts = [], []
                search.supposing = shelf is not self._proved
                yield shelf

    def _candidates(self, search: Search, claim: j.Judgment, shelf: Shelf) -> Iterator[Derivation]:
        if isinstance(claim, j.Change | j.Copy):
            yield from classifier_comparison.direct(search, claim) if shelf is self._proved else ()
            return
        if isinstance(claim, j.Fairness):
            yield from classifier_comparison.transfers(search, claim)
        if isinstance(claim, j.Independence):
            yield from independences(search, claim, afresh=shelf is self._proved)
            return
        if isinstance(claim, j.FairnessClaim):
            yield from fairness.verdicts(search, claim, shelf, afresh=shelf is self._proved)
            return
        if isinstance(claim, j.Prediction):
            yield from filter(None, [search.leaves and search.attempt(replace(claim, value=None), "ground")])
            return
        if isinstance(claim, j.Sequent) and search.leaves and isinstance(search.theory.source, ModelSource):
            yield from filter(None, [search.attempt(replace(claim, probability=None), "ground")])
        if isinstance(claim, j.Query):
            yield from queries.answers(search, claim)
        elif shelf is self._proved and isinstance(claim, j.Cause):
            yield Proposal(claim, "edge")
        elif shelf is self._proved and not isinstance(claim, j.Cause):
            try:
                yield causal.label(search, claim)
            except Refusal as refusal:
                search.misses.append(Miss(refusal, claim, "auto"))
        if shelf is not self._proved:
            yield from (step for step in shelf.others.get(type(claim), ()) if j.agrees(claim, step.judgment))


def _restated(search: Search, found: Derivation) -> Proposal:
    """The last step once more, since no rule merely repeats a step. A hypothesis needs a detour."""
    said = found.judgment
    if isinstance(found, Theorem) and found.rule in ("assume", "sorry"):
        with suppress(Refusal):
            if isinstance(said, j.Sequent | j.Frequency) and len(said.event) == 1:
                ((variable, values),) = said.event
                rest = search.theory.values(variable, ~values)
                opposite = asking(said, said.context, Context.one(variable, rest))
                if detour := search.attempt(opposite, "negation", found):
                    return Proposal(said, "negation", (detour,))
        if isinstance(said, j.Sequent) and said.context:
            implication = j.Conditional(EVERYONE, said.context, said.event, said.p)
            return Proposal(said, "application", (Proposal(implication, "abstraction", (found,)),))
    return Proposal(said, found.rule, found.premises, found.splits)
