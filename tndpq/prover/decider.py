"""The one decider of fairness. `verify`, `metrics`, model audits and `by auto` all ask it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from typing import cast

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context
from tndpq.kernel.judgments import (
    Adjusted,
    AtCutoffs,
    ByRatio,
    CausalClaim,
    Counterfactual,
    Fairness,
    FairnessClaim,
    Intervened,
    Judgment,
    Searched,
    Sequent,
    ValueFairness,
    recast,
)
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.model.source import ModelSource
from tndpq.kernel.proof import Proof
from tndpq.kernel.refusal import Refusal
from tndpq.kernel.rules.conditions import rows_of
from tndpq.kernel.step import Theorem
from tndpq.kernel.table.gap_reasons import TooManyPairs
from tndpq.kernel.table.source import Data
from tndpq.kernel.table.strata import FINE, Strata
from tndpq.kernel.trusted import Table
from tndpq.kernel.values import MISSING
from tndpq.progress import working
from tndpq.prover.contrasts import (
    FEWEST_ROWS,
    Contrast,
    kernel_limits,
    promising,
    ranked,
    rough_limits,
    telling_values,
)
from tndpq.prover.decision import Attempts, Decision
from tndpq.prover.everywhere import deciding
from tndpq.prover.search import NotFound
from tndpq.prover.strategies import causal

Witnesses = tuple[Sequent, Sequent]
Lead = Witnesses | deciding.ModelLead | None

_LAST_RANGES = ((True, "frechet"), (False, "covariance"), (True, "covariance"))
_NARROWED = 0.6
"""Rough limits so much narrower lie within the kernel's, so a pair that fails them is no witness."""


def claims_in(question: FairnessClaim, table: Table, ordered: str | None = None) -> int:
    """Return how many tests may reach a verdict on this question about a sample, and so must share α.

    `ordered` names what the question is about, if that has an order: `ranks` or `cutoffs` then takes a
    share. `witness` takes none where it only follows a pooled test. `fair` is free, since it can only be
    wrong where `unfair` cannot.
    """
    if not table.memberships.isdisjoint(question.protected):
        return 2  # One for each range.
    if not isinstance(question, Fairness | ValueFairness | AtCutoffs):
        return 2 if isinstance(question, CausalClaim) else 1
    of_values = 1 if _witness_follows(question, table) else 2
    return of_values if ordered is None else 1 + of_values * (len(table.count([ordered])) <= FINE)


def _witness_follows(question: FairnessClaim, table: Table) -> bool:
    """Return whether `witness` only follows a pooled test. It cannot where strata cancel in `average`."""
    return not question.tolerance or len(table.count(question.given)) == 1


class Decider(Attempts):
    """Chooses the steps for a question: the rules that its class names, and the searches that some need.

    A caller that has already searched gives `leads`: a question's witnesses or None, or a `ModelLead`.
    A `frugal` decider makes only the tests that `claims_in` counts.
    """

    def __init__(
        self,
        proof: Proof,
        leads: Mapping[FairnessClaim, Lead] | None = None,
        frugal: bool = False,
    ) -> None:
        super().__init__(proof)
        self._leads, self._frugal = leads or {}, frugal

    def decide(self, questions: Sequence[FairnessClaim]) -> list[Decision]:
        """Decide each claim `fair A given X`, in normal form. Unfairness is sought first, and wins."""
        decisions = [Decision(question) for question in questions]
        related: dict[FairnessClaim, list[Decision]] = {}
        for decision in sorted(decisions, key=lambda decision: len(decision.question.protected)):
            related.setdefault(replace(decision.question, protected=()), []).append(decision)
        ordered = [decision for alike in related.values() for decision in alike]
        with working("Deciding", 2 * len(ordered)) as task:
            for decision in ordered:
                self.seek_unfair(decision)
                self._inherit(decision, related[replace(decision.question, protected=())])
                task.done += 1
            strata = [decision for decision in ordered if decision.question.among]
            for decision in ordered:  # The test of the whole can miss a gap that lies in one stratum alone.
                self._inherit(decision, strata)
            for decision in ordered:
                if decision.theorem is None:
                    self.seek_fair(decision)
                task.done += 1
        return decisions

    def _by_probability(self, question: FairnessClaim) -> bool:
        return isinstance(self.source, Data) and not self.source.table.memberships.isdisjoint(
            question.protected
        )

    def seek_fair(self, decision: Decision) -> None:
        question = decision.question
        if self._by_probability(question):  # The narrower range speaks only where nothing firmer does.
            any(self.attempt(decision, *step) for step in _LAST_RANGES)
            return None
        if isinstance(self.source, ModelSource) and isinstance(question, Fairness | ValueFairness):
            return deciding.seek(self, self.source, decision, True, self._leads.get(question))
        rules = (rule for rule in question.fair_by if self.theory.graph or rule != "separation")
        if any(self.attempt(decision, True, rule) for rule in rules):
            return
        if isinstance(question, Intervened):
            decision.theorem = causal.by_exchange(self, self.seek_fair, question, decision)
        elif isinstance(question, Fairness) and self._score_bound_may_do(decision):
            self.attempt(decision, True, "margin")

    def _score_bound_may_do(self, decision: Decision) -> bool:
        wide = isinstance(decision.shortfall, no.WideGap) and self.source.sampled
        return wide and not self._strata(decision.question).by_probability

    def _strata(self, question: FairnessClaim) -> Strata:
        return rows_of(self.theory).strata(self.theory.scope(question))

    def seek_unfair(self, decision: Decision) -> None:
        question = decision.question
        if self._by_probability(question):
            self.attempt(decision, False, "frechet")
            return
        if any(self.attempt(decision, False, rule) for rule in question.unfair_by):
            return
        match question:
            case Fairness() | ValueFairness() if isinstance(self.source, ModelSource):
                deciding.seek(self, self.source, decision, False, self._leads.get(question))
            case Fairness() | ValueFairness():
                self._seek_gap(decision)
            case AtCutoffs() if isinstance(self.source, Data):  # A gap in one value settles it too.
                if len(self.source.values(self.theory.about(question))) <= FINE:
                    self._seek_gap(of_values := Decision(recast(question, Fairness)))
                    decision.theorem, decision.witness = of_values.theorem, of_values.witness
            case Intervened():
                denial = replace(question, fair=False)
                decision.theorem = causal.by_exchange(self, self.seek_unfair, denial, decision)
            case Counterfactual():
                causal.seek_counterexample(self, self.seek_unfair, question, decision)
            case Searched():
                from tndpq.prover.strategies import subgroups

                subgroups.seek_unfair(self, question, decision)

    def _seek_gap(self, decision: Decision) -> None:
        question = decision.question
        try:
            if question in self._leads:
                if lead := self._leads[question]:
                    self._witness(decision, cast(Witnesses, lead))
            elif isinstance(self.source, Listed):
                target = self.theory.about(question)
                pairs = (
                    pair
                    for implied in (False, True)
                    for pair in _listed_pairs(self.source, question, target, implied)
                )
                self._witness(decision, max(pairs, key=lambda pair: pair[0].p - pair[1].p, default=None))
            else:
                self._seek_in_rows(decision)
        except Refusal as refusal:
            self.missed(decision, replace(question, fair=False), "witness", refusal)

    def _seek_in_rows(self, decision: Decision) -> None:
        question, data = decision.question, cast(Data, self.source)
        about = self.theory.about(question)
        ordered = about in data.ordered and not question.tolerance
        if ordered and len(data.values(about)) > FINE:
            self.attempt(decision, False, "ranks")
        elif data.exact:
            self._seek_witness(decision)
        elif not question.tolerance:
            rejected = self.attempt(decision, False, "test")
            if ordered and not rejected:
                self.attempt(decision, False, "ranks")
            if rejected or not self._frugal:
                self._seek_witness(decision)
        elif not (self._frugal and _witness_follows(question, data.table)):
            self._seek_witness(decision)
        elif self.attempt(decision, False, "average"):
            pooled, decision.theorem = decision.theorem, None  # Two cells are easier to read.
            self._seek_witness(decision, pooled=False)
            decision.theorem = decision.theorem or pooled
        elif isinstance(decision.refusals["average"], TooManyPairs):
            self._seek_witness(decision, pooled=False)

    def _seek_witness(self, decision: Decision, pooled: bool = True) -> None:
        """Try the most telling two cells. If they fail, and it is `pooled`, try the strata together."""
        question, sampled = decision.question, self.source.sampled
        candidates = self._candidates(question)
        best = next((contrast for contrast in candidates if contrast.known), None)
        named = best is not None and (not sampled or best.rows >= FEWEST_ROWS)
        cells = self._cells(question, best) if best else None
        if (named or not decision.theorem) and self._witness(decision, cells):
            decision.witness = best if named else None
        if decision.theorem or not pooled:
            return
        # In exact data, what no witness shows can only lie in cells with a missing value.
        if question.tolerance and (sampled or any(pair.gap > question.tolerance for pair in candidates)):
            self.attempt(decision, False, "average")
        elif not question.tolerance and not sampled:
            self.attempt(decision, False, "test")

    def _candidates(self, question: FairnessClaim) -> list[Contrast]:
        """Return pairs of cells, ranked by the bound that `witness` would give them."""
        strata, target = self._strata(question), self.theory.about(question)
        values = telling_values(self.source, target)
        level = self.theory.level / max(1, strata.pairs * len(self.source.possible(target)))
        if self.source.sampled:
            strata = promising(strata, values, level, narrowed=_NARROWED, beyond=float(question.tolerance))
            rough = [pair for pair in ranked(strata, values, rough_limits(level, _NARROWED)) if pair.known]
            hopeful = [*rough[:3], *(pair for pair in rough if pair.score > question.tolerance)]
            keys = {pair.stratum for pair in hopeful}
            strata = strata.compared_where(keys.__contains__)
        return ranked(strata, values, kernel_limits(strata, level))

    def _cells(self, question: FairnessClaim, contrast: Contrast) -> Witnesses:
        scope = self.theory.scope(question)
        event = Context.of(scope.about, [contrast.value])
        higher, lower = (scope.cell(contrast.stratum, group) for group in (contrast.higher, contrast.lower))
        return Sequent(higher, event, None), Sequent(lower, event, None)

    def _witness(self, decision: Decision, cells: Witnesses | None) -> bool:
        if cells is None:
            self.missed(decision, replace(decision.question, fair=False), "witness", NotFound("witness"))
            return False
        premises = [self._answer(cell) for cell in cells]
        return self.attempt(decision, False, "witness", premises)

    def _answer(self, cell: Sequent) -> Theorem:
        """Return the cell's theorem: by `ground`, or as what the lines for all the other values leave."""
        ((target, values),), accept = cell.event, partial(self.proof.accept, "", trial=True)
        known = (
            self.source.lines.distribution(cell.context, target) if isinstance(self.source, Listed) else None
        )
        if known is None or values.single in known.listed:
            return accept(cell, "ground")
        first, *others = known.sequents
        rest, union = accept(first, "ground"), first.event[0][1]
        for line in others:
            union |= line.event[0][1]
            rest = accept(
                Sequent(cell.context, Context.one(target, union), None), "sum", [rest, accept(line, "ground")]
            )
        return accept(cell, "negation", [rest])

    def _inherit(self, decision: Decision, parts: Sequence[Decision]) -> None:
        asked = replace(decision.question, fair=False)
        claims = [asked]
        if isinstance(asked, AtCutoffs):  # A gap in one value settles it too.
            claims.append(recast(asked, Fairness))
        for part, claim in product(parts, claims):
            if not decision.theorem and part.theorem and passes_on(part.theorem.judgment, claim):
                self.propose(decision, claim, inheriting_rule(claim), [part.theorem])


def inheriting_rule(claim: FairnessClaim) -> str:
    return "adjusted" if isinstance(claim, Adjusted) else "subset"


def passes_on(verdict: Judgment, claim: FairnessClaim) -> bool:
    """Return whether its `inheriting_rule` leads from the verdict to the claim."""
    if isinstance(verdict, Adjusted | AtCutoffs | ByRatio) and not verdict.fair:
        return (
            set(verdict.protected) <= set(claim.protected)
            and replace(verdict, protected=claim.protected) == claim
        )
    if not isinstance(verdict, Fairness):
        return False
    smaller, larger = (claim, verdict) if claim.fair else (verdict, claim)
    if not set(smaller.protected) <= set(larger.protected):
        return False
    alike = verdict if claim.fair else verdict.widened(claim.given)
    return replace(alike, protected=claim.protected) == claim


def _listed_pairs(listed: Listed, question: FairnessClaim, target: str, implied: bool) -> Iterator[Witnesses]:
    """Yield the highest line and the lowest, for each stratum and target value."""
    comparable: dict[object, list[Sequent]] = {}
    contexts = {} if question.among else listed.lines.contexts(target, question.protected + question.given)
    for context, known in contexts.items():
        shares = {value: line.p for value, line in known.listed.items()}
        if implied and known.declared and len(shares) == len(known.declared) - 1:
            shares = known.whole() or shares
        for value in sorted(shares.keys() - {MISSING}) if context.atomic == context else ():
            cell = Sequent(context, Context.of([target], [value]), shares[value])
            comparable.setdefault((context.only(question.given), value), []).append(cell)
    for sequents in comparable.values():
        if len(sequents) > 1:
            highest, *_, lowest = sorted(sequents, key=lambda sequent: -sequent.p)
            yield highest, lowest
