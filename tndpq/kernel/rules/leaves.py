"""Rules without premises: what the classifier says, what was observed, and what is supposed."""

from tndpq.kernel.judgments import (
    Conditional,
    Expectation,
    Frequency,
    Interval,
    Judgment,
    Posterior,
    Sequent,
    Trust,
    exact,
)
from tndpq.kernel.refusal import Refusal, require
from tndpq.kernel.sources.data import Data
from tndpq.kernel.step import Step, Support
from tndpq.kernel.theory import Theory


def ground(step: Step, theory: Theory) -> Sequent:
    """σ |~ e @ p, as a `ground` line lists it, or as the share of the rows matching σ that have e."""
    step.takes(0)
    claim = step.claim_of(Sequent)
    step.rests_on.append(Support("ground"))
    if isinstance(theory.source, Data):
        tally = theory.source.tally(claim.context, claim.event)
        if tally is None:
            raise Refusal("not-ground/no-rows", context=claim.context)
        step.evidence["tally"] = tally
        return Sequent(claim.context, claim.event, tally.mean)
    probability = theory.source.probability(claim.context, claim.event)
    require(probability is not None, "not-ground/unlisted")
    return Sequent(claim.context, claim.event, probability)


def observation(step: Step, theory: Theory) -> Frequency:
    """σ |- e @ k of n, as an `observed` line lists it, or as counted in the data."""
    step.takes(0)
    claim = step.claim_of(Frequency)
    if not isinstance(theory.source, Data):
        require((claim.context, claim.event) in theory.observed.frequencies, "not-ground/unobserved")
        step.rests_on.append(Support("observed"))
        return theory.observed.frequencies[claim.context, claim.event]
    tally = theory.source.tally(claim.context, claim.event)
    if tally is None:
        raise Refusal("not-ground/no-rows", context=claim.context)
    require(tally.squares is None and tally.n % 1 == 0 == tally.total % 1, "not-ground/no-counts")
    step.rests_on.append(Support("ground"))
    return Frequency(claim.context, claim.event, int(tally.total), int(tally.n))


def assume(step: Step, theory: Theory) -> Judgment:
    """A sequent taken as a hypothesis, written `assume NAME. SEQUENT`. What cites it rests on it."""
    if not isinstance(step.claim, Conditional | Interval):
        step.claim_of(Sequent)
    step.rests_on.append(Support("assume", step.name))
    return _supposed(step, theory)


def sorry(step: Step, theory: Theory) -> Judgment:
    """Any judgment, unproved. It leaves a hole, and so does every step that cites it."""
    step.rests_on.append(Support("sorry", step.name))
    return _supposed(step, theory)


def _supposed(step: Step, theory: Theory) -> Judgment:
    step.takes(0)
    match claim := step.claim:
        case Sequent() | Conditional() | Trust() | Posterior():
            exact(claim.probability)
        case Interval():
            require(0 <= exact(claim.low) <= exact(claim.high) <= 1, "probability/interval")
        case Expectation():
            exact(claim.expected)
    if isinstance(theory.source, Data):
        # Under a misspelt name, a hypothesis would escape refutation by the data.
        for part in ("context", "condition", "other", "event"):
            for variable, _ in getattr(claim, part, ()):
                known = theory.source.table.has(variable) or (theory.graph and variable in theory.graph.nodes)
                require(known, "not-ground/column", variable=variable)
    return claim
