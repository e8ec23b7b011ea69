"""Judgments with a context and an event: the last rule, over the sequents and counts that it needs."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, combinations, islice

from tndpq.kernel import judgments as j
from tndpq.kernel.context import EVERYONE, Context
from tndpq.kernel.step import Theorem
from tndpq.prover.effects.split_nodes import split_effects, splits_a_node
from tndpq.prover.effects.steps import effects
from tndpq.prover.facts import Share
from tndpq.prover.search import Search, fits
from tndpq.prover.shares import shares


def answers(search: Search, claim: j.Query) -> Iterator[Theorem]:
    """Yield theorems about the claim's query. Their numbers may not be the claimed ones."""
    if isinstance(claim, j.Sequent | j.Frequency):
        yield from _needed(search, claim)
        return
    unsaid = {part: None for part in ("probability", "expected", "low", "high") if hasattr(claim, part)}
    for rule, premises in _last_steps(search, claim):
        yield from filter(None, [search.attempt(replace(claim, **unsaid), rule, *premises)])  # type: ignore[arg-type]


def _needed(search: Search, query: Share) -> Iterator[Theorem]:
    """Yield the theorems for a premise, or note that it is lacking."""
    derived = False
    causal: Iterator[Theorem] = iter(())
    if isinstance(query, j.Sequent):
        causal = split_effects(search, query) if splits_a_node(query) else effects(search, query)
    for theorem in chain(shares(search, query), causal):
        derived = True
        yield theorem
    if not derived:
        search.lacking.append(query)


def _last_steps(search: Search, claim: j.Query) -> Iterator[tuple[str, tuple[Theorem, ...]]]:
    """Yield each rule that could conclude the claim, with its premises."""

    def counts(context: Context) -> Iterator[Theorem]:
        return _needed(search, j.Frequency(context, claim.event, None, None))

    match claim:
        case j.Conditional(context, condition, event, p):
            for sequent in _needed(search, j.Sequent(context.join(condition), event, p)):
                yield "abstraction", (sequent,)
        case j.Expectation(context, event):
            for sequent in _needed(search, j.Sequent(context, event, None)):
                yield "expectation", (sequent,)
        case j.Posterior(context):
            for count in counts(context):
                yield "posterior", (count,)
        case j.Versus(verdict, context, other):
            for first in counts(context):
                for second in counts(other):
                    yield verdict, (first, second)
        case j.Excess(context, other, event):
            for higher in _needed(search, j.Sequent(context, event, None)):
                for lower in islice(_needed(search, j.Sequent(other, event, None)), 1):
                    yield "excess", (higher, lower)
                if higher.estimated:  # So is every other number that the sample gives.
                    return
        case j.Trust(trusted, context):
            for count in counts(context):
                for model in _models(search, claim):
                    yield "trust" if trusted else "untrust", (model, count)
        case j.Interval(context, event):
            query = j.Interval(context, event, None, None)
            known = [step for step in search.earlier(j.Interval) if j.agrees(query, step.judgment)]
            for count in counts(context):
                yield "interval", (count,)
                known += filter(None, [search.attempt(query, "interval", count)])
            for pair in combinations(known, 2):
                yield "contraction", pair


def _models(search: Search, claim: j.Trust) -> Iterator[Theorem]:
    """Yield sequents that give the claimed probability, each about a part of the count's context."""
    stated = (fact.share.context for fact in search.facts_about(j.Sequent, claim.event.variables))
    parts = [Context(pair for pair in context if pair in claim.context) for context in stated]
    reads_classifier = search.reads_classifier
    for context in sorted(dict.fromkeys((*parts, claim.context, EVERYONE)), key=len, reverse=True):
        # Left to choose, `against ?` would hold a table's count against that same count.
        search.reads_classifier = reads_classifier and claim.probability is not None
        try:
            models = list(_first_fitting(search, j.Sequent(context, claim.event, claim.probability)))
        finally:
            search.reads_classifier = reads_classifier
        yield from models


def _first_fitting(search: Search, query: j.Sequent) -> Iterator[Theorem]:
    for model in shares(search, query):
        if isinstance(model.judgment, j.Sequent) and fits(query.probability, model.judgment.p):
            yield model
            return
