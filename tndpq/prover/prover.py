"""Proposes derivations for the `auto` steps of one proof, the best founded first.

After the premises that `by auto` names, it prefers the classifier and proved steps, then steps that rest on
an `assume`, then on a `suppose` that is not yet discharged, and holes last. For each claim it tries:

- a causal label: every derivation from the graph;
- a sequent: every chain of `weakening` and `strengthening` that the graph admits, through no variable that
  neither of its ends has; then the compound rules, with `quotient` twice at most on a branch; last,
  Weakening by an independence, and `total`;
- `do`: sums over back doors, the steps of the formula for an effect that the graph fixes, and then other
  sums and quotients to a depth of four;
- a variable both observed and set: moves that take out one of its copies, two sums at most, and what the
  effect on everyone leaves for those with the other value;
- `independent`: `separation`, `exhaustion`, the semigraphoid rules, and then `intersection` and
  `two_valued`;
- `dependent`: `witness`, `contraposition` against each earlier `dependent` and `unfair`, and `test`;
- `fair`: `separation`, `exhaustion`, the rules of independence and `subset`; then `margin` on `observed`
  counts, and `exhaustion` on numbers derived for each cell;
- `unfair`: `test`, `average`, `witness` with the widest gap and `subset`; then the same on `observed`
  counts and derived numbers, and what serves `dependent`;
- a judgment about counts: its own rule, over the counts and sequents that it needs. It assumes no model.

In a sample, an exact number is also looked for among the estimates of other contexts, with single values
for up to 64 sets of further columns.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from tndpq.kernel import judgments as j
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.proof import OtherConclusion
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.positive import EmptyCombination
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory
from tndpq.prover import causal, classifier_comparison, fairness, queries
from tndpq.prover.denials import positives, relations
from tndpq.prover.facts import Cores, Tier
from tndpq.prover.independences import independences
from tndpq.prover.search import Derivation, Miss, NotFound, Proposal, Search
from tndpq.prover.shares import open_query


class Prover:
    def __init__(self, theory: Theory) -> None:
        self.cores = Cores(theory)
        self.listed = Tier(self.cores)
        self.listed.add_listed(theory)
        self._proved, self._assumed, self._holes = (Tier(self.cores) for _ in range(3))
        self._supposed = Tier(self.cores)
        """Steps under a supposition. Once that is discharged, they are cited only on request."""

    def learn(self, theorem: Theorem) -> None:
        """Let later derivations cite this step."""
        if discharged := theorem.basis.discharged:
            steps = self._supposed.theorems.values()
            self._supposed = Tier(self.cores, [step for step in steps if discharged not in step.rests_on])
        if theorem.rests("suppose"):
            return self._supposed.add(theorem)
        assumed = theorem.rests("assume") or theorem.rests("possible")
        (self._holes if theorem.hole else self._assumed if assumed else self._proved).add(theorem)

    def proved(self, judgment: j.Judgment) -> Theorem | None:
        """Return an earlier step that says just this, and rests on no hole and no assumption."""
        return self._proved.theorems.get(judgment)

    def proposals(self, search: Search, claim: j.Judgment, cited: Sequence[Theorem]) -> Iterator[Proposal]:
        """Yield derivations of a claim in normal form. Raises `OutOfEffort`; `search` keeps the refusals."""
        for tier in self._tiers(search, cited):
            for derivation in self._candidates(search, claim, tier):
                if j.agrees(claim, derivation.judgment):
                    yield _restated(search, derivation)
                else:
                    wrong = OtherConclusion(derivation.judgment)
                    search.misses.append(Miss(wrong, claim, derivation.rule))
        if isinstance(claim, j.Sequent) and claim.probability is None and not (search.data or claim.imposed):
            # Where only counts are known, the answer to a query is an interval.
            lacking = list(search.lacking)
            for derivation in queries.answers(search, j.Interval(claim.context, claim.event, None, None)):
                yield _restated(search, derivation)
            search.lacking = lacking

    def _tiers(self, search: Search, cited: Sequence[Theorem]) -> Iterator[Tier]:
        """Open the tiers to the search one by one, the best founded first, and yield each as it is added."""
        first = Tier(self.cores, cited)
        search.tiers, search.reads_classifier = [first], False
        if cited:
            yield first
        search.tiers, search.reads_classifier = [first, self.listed], True
        for tier in (self._proved, self._assumed, self._supposed, self._holes):
            if tier or tier is self._proved:
                search.tiers, search.underivable = [*search.tiers, tier], set()
                search.lacking, search.lacking_parts = [], []
                search.supposing = tier is not self._proved
                yield tier

    def _candidates(self, search: Search, claim: j.Judgment, tier: Tier) -> Iterator[Derivation]:
        """Yield the derivations that this tier adds. The classifier comes with the proved tier."""
        from_classifier = tier is self._proved
        match claim:
            case j.Change() | j.Copy() | j.Narrower():
                yield from classifier_comparison.direct(search, claim) if from_classifier else ()
                return
            case j.Independence():
                yield from independences(search, claim, from_classifier)
                yield from search.aside(partial(relations, claim=claim))
                return
            case j.Dependence():
                search.misses.append(Miss(NotFound("denial", claim), claim, "auto"))
                yield from search.aside(partial(relations, claim=claim))
                yield from [Proposal(claim, "test")] if from_classifier else ()
                return
            case j.Positive():
                yield from [Proposal(claim, "exhaustion")] if from_classifier else ()
                if not any(isinstance(miss.refusal, EmptyCombination) for miss in search.misses):
                    yield from search.aside(partial(positives, claim=claim))
                return
            case j.FairnessClaim():
                if isinstance(claim, j.Fairness):
                    yield from classifier_comparison.transfers(search, claim)
                yield from fairness.verdicts(search, claim, tier, from_classifier)
                return
            case j.Prediction():
                yield from filter(
                    None, [search.reads_classifier and search.attempt(replace(claim, value=None), "ground")]
                )
                return
            case j.Cause():
                yield from [Proposal(claim, "edge")] if from_classifier else ()
            case j.Mediate() | j.Path():
                try:
                    yield from [causal.label(search, claim)] if from_classifier else ()
                except Refusal as refusal:
                    search.misses.append(Miss(refusal, claim, "auto"))
            case _:
                if isinstance(claim, j.Sequent) and search.reads_classifier and search.theory.model:
                    yield from filter(None, [search.attempt(replace(claim, probability=None), "ground")])
                yield from queries.answers(search, claim)
        if not from_classifier:
            yield from (step for step in tier.others.get(type(claim), ()) if j.agrees(claim, step.judgment))


def _restated(search: Search, derivation: Derivation) -> Proposal:
    """Return the last step as a new proposal.

    No rule merely repeats a step, so a hypothesis needs a detour.
    """
    judgment = derivation.judgment
    if isinstance(derivation, Theorem) and derivation.rule in ("assume", "sorry"):
        with suppress(Refusal):
            if isinstance(judgment, j.Sequent | j.Frequency) and len(judgment.event) == 1:
                ((variable, values),) = judgment.event
                rest = search.theory.values(variable, ~values)
                opposite = open_query(judgment, judgment.context, Context.one(variable, rest))
                if detour := search.attempt(opposite, "negation", derivation):
                    return Proposal(judgment, "negation", (detour,))
        if isinstance(judgment, j.Sequent) and judgment.context:
            implication = j.Conditional(EVERYONE, judgment.context, judgment.event, judgment.p)
            return Proposal(judgment, "application", (Proposal(implication, "abstraction", (derivation,)),))
    return Proposal(judgment, derivation.rule, derivation.premises, derivation.splits)
