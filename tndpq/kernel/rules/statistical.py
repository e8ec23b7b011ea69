"""TPTND's judgments about observed frequencies: pooling, trust, intervals and posteriors."""

from dataclasses import replace
from fractions import Fraction
from math import lcm

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context
from tndpq.kernel.evidence import Evidence
from tndpq.kernel.judgments import Expectation, Frequency, Interval, Posterior, Sequent, Trust, Versus, exact
from tndpq.kernel.refusal import BITS, MORE_ROWS, RUNS, Refusal, TooManyDigits, bounded, require, total
from tndpq.kernel.step import Step
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import Tally, rejects
from tndpq.kernel.values import Values


class ImproperPrior(Refusal, code="probability"):
    message = "this prior is not a distribution over rates that includes the one asked about"
    help = "list each rate once, from 0 to 1, with weights that sum to 1"


class ImpossibleCount(Refusal, code="probability"):
    message = "no rate of this prior could give this count"
    help = "widen the prior"


class Rejected(Refusal, code="no-evidence"):
    message = "the test rejects that these rates are equal"
    note = "{evidence}"
    help = "try `untrust`"
    evidence: Evidence


class Unrejected(Refusal, code="no-evidence"):
    message = "the test does not show this difference"
    note = "{evidence}"
    help = MORE_ROWS
    evidence: Evidence


class LevelSpent(Refusal, code="no-evidence", at="premises"):
    message = "the levels add up to {level}, so this says nothing"
    help = "intersect fewer"
    level: Fraction


def _tally(frequency: Frequency) -> Tally:
    hits, runs = frequency.counts
    require(runs <= RUNS, no.TooManyRuns())
    return Tally(runs, hits)


def _disjoint_union(variable: str, sets: list[Values]) -> Values:
    """Return the union of disjoint sets, by halves so that thousands of runs pool quickly."""
    if not (half := len(sets) // 2):
        return sets[0]
    one, other = _disjoint_union(variable, sets[:half]), _disjoint_union(variable, sets[half:])
    require(not one & other, no.NotDisjoint(variable, one & other))
    return one | other


def update(step: Step, theory: Theory) -> Frequency:
    """Pool two or more frequencies of one event, whose contexts are disjoint in one variable and
    equal in the rest. Both k and n add up, so no run can be counted twice.

    If they cover that variable's declared `values`, the conclusion may leave it out."""
    premises = step.premises_of(Frequency, max(2, len(step.premises)))
    first = premises[0]
    require(all(premise.event == first.event for premise in premises), no.PremiseShape("about one event"))
    differing = {name for premise in premises for name, _ in set(premise.context) ^ set(first.context)}
    same_variables = all(premise.context.variables == first.context.variables for premise in premises)
    require(
        same_variables and len(differing) == 1,
        no.PremiseShape("counts whose contexts differ in one variable"),
    )
    (variable,) = differing
    pooled = _disjoint_union(variable, [dict(premise.context)[variable] for premise in premises])
    context = first.context.without([variable])
    left = (~pooled).within(theory.ranges[variable]) if variable in theory.ranges else ~pooled
    if left or variable in step.claim_of(Frequency).context.variables:
        context = context.join(Context.one(variable, pooled))
    hits, runs = map(sum, zip(*(premise.counts for premise in premises), strict=True))
    return Frequency(context, first.event, hits, runs)


def expectation(step: Step, theory: Theory) -> Expectation:
    """From σ |~ e @ a conclude expect σ |- e @ a·n of n, for any n > 0. It is not an observation."""
    (premise,) = step.premises_of(Sequent, 1)
    runs = step.claim_of(Expectation).runs
    return Expectation(premise.context, premise.event, bounded(premise.p * runs), runs)


def _against_model(step: Step, theory: Theory, trusted: bool) -> Trust:
    step.takes(2)
    model, frequency = step.premise(0, Sequent), step.premise(1, Frequency)
    require(model.event == frequency.event, no.PremiseShape("about one event"))
    require(
        set(model.context) <= set(frequency.context), no.PremiseShape("a model, then a count in its context")
    )
    tally, level = _tally(frequency), theory.alpha if trusted else theory.level
    low, high = theory.statistics.interval(tally, level)
    p_value = theory.statistics.binomial(tally, model.p)
    step.evidence = Evidence((tally,), ((low, high),), p_value=p_value, level=level)
    step.tested(level, shared=not trusted)
    refusal = Rejected if trusted else Unrejected
    require((low <= model.p <= high) == trusted, refusal(step.evidence))
    return Trust(trusted, frequency.context, frequency.event, model.p)


def _between_groups(step: Step, theory: Theory, verdict: str) -> Versus:
    first, second = step.premises_of(Frequency, 2)
    claim = step.claim_of(Versus)
    require(claim.verdict == verdict, no.OtherVerdict(verdict))
    if verdict != "excess" and claim.context == second.context:
        first, second = second, first
    require(first.event == second.event, no.PremiseShape("about one event"))
    other = dict(second.context)
    exclusive = any(name in other and not values & other[name] for name, values in first.context)
    require(exclusive, no.PremiseShape("counts whose contexts share no run"))
    tallies, level = (_tally(first), _tally(second)), theory.alpha if verdict == "trust" else theory.level
    p_value = theory.statistics.fisher(tallies[0], tallies[1], verdict == "excess")
    intervals = tuple(theory.statistics.interval(tally, level) for tally in tallies)
    step.evidence = Evidence(tallies, intervals, p_value=p_value, level=level)
    step.tested(level, shared=verdict != "trust")
    refusal = Rejected if verdict == "trust" else Unrejected
    require(rejects(p_value, level) != (verdict == "trust"), refusal(step.evidence))
    return Versus(claim.verdict, first.context, second.context, first.event)


def trust(step: Step, theory: Theory) -> Trust | Versus:
    """Not rejected at α. No rule leads from this to `fair`.

    From τ |~ e @ a and σ |- e @ k of n, with each assignment of τ in σ, conclude
    trust σ |- e against a, if a lies in the Clopper–Pearson interval.

    From two frequencies of e with exclusive contexts conclude trust σ1 vs σ2 |- e, unless Fisher's
    two-sided exact test rejects.
    """
    if isinstance(step.claim, Versus):
        return _between_groups(step, theory, "trust")
    return _against_model(step, theory, trusted=True)


def untrust(step: Step, theory: Theory) -> Trust | Versus:
    """From the premises of `trust`, where a lies outside the interval or Fisher's test rejects."""
    if isinstance(step.claim, Versus):
        return _between_groups(step, theory, "untrust")
    return _against_model(step, theory, trusted=False)


def excess(step: Step, theory: Theory) -> Versus:
    """From frequencies of e in exclusive contexts σ1 and σ2 conclude excess σ1 vs σ2 |- e, if Fisher's
    one-sided exact test finds the first rate higher."""
    return _between_groups(step, theory, "excess")


def interval(step: Step, theory: Theory) -> Interval:
    """From σ |- e @ k of n, or from trust or untrust against a model, conclude σ |~ e @ [low, high]:
    the Clopper–Pearson interval."""
    step.takes(1)
    cited = step.premises[0]
    if isinstance(cited.judgment, Trust) and cited.premises:
        cited = cited.premises[1]
    frequency = replace(step, premises=(cited,)).premise(0, Frequency)
    low, high = theory.statistics.interval(_tally(frequency), theory.level)
    step.evidence = Evidence((_tally(frequency),), level=theory.level)
    step.tested(theory.level)
    return Interval(frequency.context, frequency.event, low, high, theory.level)


def contraction(step: Step, theory: Theory) -> Interval:
    """From two intervals for one query conclude their intersection, if it is not empty. The levels add."""
    first, second = step.premises_of(Interval, 2)
    require(
        (first.context, first.event) == (second.context, second.event),
        no.PremiseShape("about one query"),
    )
    low, high = max(exact(first.low), exact(second.low)), min(exact(first.high), exact(second.high))
    require(low <= high, no.EmptyInterval())
    level = total(premise.level for premise in (first, second) if premise.level)  # A hypothesis has none.
    require(level < 1, LevelSpent(level))
    if level:
        step.evidence = Evidence(level=level)
        step.rest_on("test", level)
    return Interval(first.context, first.event, low, high, level or None)


def posterior(step: Step, theory: Theory) -> Posterior:
    """From σ |- e @ k of n conclude posterior σ |- e at a prior {a1: w1, …} @ p: by Bayes's rule, the
    exact probability that the rate is a. Without weights the prior is uniform."""
    (frequency,) = step.premises_of(Frequency, 1)
    claim = step.claim_of(Posterior)
    (hits, runs), prior = frequency.counts, dict(claim.prior)
    proper = all(0 <= number <= 1 for pair in claim.prior for number in pair) and total(prior.values()) == 1
    require(proper and len(prior) == len(claim.prior) and claim.hypothesis in prior, ImproperPrior())
    scale = 1
    for rate in prior:
        scale = lcm(scale, rate.denominator)
        require((scale.bit_length() - 1) * runs <= BITS, TooManyDigits())
    likelihoods = {
        rate: int(rate * scale) ** hits * int((1 - rate) * scale) ** (runs - hits) for rate in prior
    }
    evidence = total(weight * likelihoods[rate] for rate, weight in prior.items())
    require(evidence, ImpossibleCount())
    step.evidence = Evidence((Tally(runs, hits),))
    step.rest_on("prior", step.name)
    probability = prior[claim.hypothesis] * likelihoods[claim.hypothesis] / evidence
    return Posterior(frequency.context, frequency.event, claim.hypothesis, claim.prior, probability)
