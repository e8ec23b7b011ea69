"""What a verdict asks of premises that are no table's own shares: derived sequents, lines and counts."""

from collections.abc import Iterator
from fractions import Fraction

from tndpq.kernel import reasons as no
from tndpq.kernel.evidence import Evidence, Scope, Tally
from tndpq.kernel.judgments import Fairness, Frequency, Sequent
from tndpq.kernel.listed.source import Listed
from tndpq.kernel.refusal import RUNS, Refusal, require
from tndpq.kernel.rules.conditions import compares
from tndpq.kernel.rules.fair_conditions import AgainstHypothesis, may_differ, require_within
from tndpq.kernel.rules.positivity import require_possible
from tndpq.kernel.step import Step
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import Key

Share = tuple[Sequent, tuple[Tally, ...]]
"""A probability, and the count that it is the share of, if there is one."""
_OWN = "`by ground`, and no hypothesis, where an exact table has the answer"


class EstimatedPremise(Refusal, code="premise", at="premise"):
    message = "this premise is an estimate from a sample, and `{rule}` would take it for exact"
    help = "let a test compare the rows themselves: `by auto` finds one"
    index: int


def exact_sequents(step: Step) -> list[Sequent]:
    """Return the premises, which must be sequents and no estimates."""
    sequents = step.premises_of(Sequent, len(step.premises))
    for index, premise in enumerate(step.premises):
        require(not premise.estimated, EstimatedPremise(index))
    return sequents


def require_room(step: Step, theory: Theory, verdict: Fairness) -> None:
    """Refuse an `unfair` from other judgments, where exact rows or lines for every cell have no such gap."""
    scope, source = theory.scope(verdict), theory.source
    if not (step.rests("suppose") or any(map(source.lacks, scope.variables))):
        require(may_differ(theory, scope, verdict.tolerance), AgainstHypothesis(verdict))


def witnesses(step: Step, theory: Theory, claim: Fairness) -> tuple[list[Share], int]:
    """Return the two shares of a `witness` and, if they are counts, how many pairs could have been picked."""
    if isinstance(step.premises[0].judgment, Frequency):
        return _counted(step, theory, theory.scope(claim))
    sequents, lines = exact_sequents(step), theory.lines
    for premise, sequent in zip(step.premises, sequents, strict=True):
        if theory.rows and theory.rows.exact and premise.stated and not premise.hole:
            require(not theory.rows.answers(sequent.context, sequent.event), no.PremiseShape(_OWN))
        # Lines that say nothing of who exists are a classifier's answers, which it gives for any input.
        answered = lines and premise.kinds <= {"ground", "disputed"} and not lines.weighs(sequent.context)
        if not answered:
            require_possible(step, theory, sequent.context)
    if abs(sequents[0].p - sequents[1].p) > claim.tolerance:
        require_room(step, theory, claim)
    return [(sequent, ()) for sequent in sequents], 0


def _counted(step: Step, theory: Theory, scope: Scope) -> tuple[list[Share], int]:
    shares = list[Share]()
    for count in step.premises_of(Frequency, 2):
        hits, runs = count.counts
        require(runs <= RUNS, no.TooManyRuns())
        shares.append((Sequent(count.context, count.event, Fraction(hits, runs)), (Tally(runs, hits),)))
    if data := theory.rows:
        compares(step, theory)
        return shares, data.strata(scope).pairs * len(data.possible(*scope.about))
    if theory.lines is None:
        raise no.NoDistribution()
    observed, groups = theory.lines.observed, dict[Key, int]()
    for key, (runs, _) in observed.cells(scope).items():
        stratum = key[: len(scope.given)]
        groups[stratum] = groups.get(stratum, 0) + bool(runs)
    step.tested(theory.level)
    pairs = sum(count * (count - 1) // 2 for count in groups.values())
    return shares, max(pairs, 1) * max(len(observed.values(*scope.about)), 2)


def require_cells_within(step: Step, theory: Theory, scope: Scope, tolerance: Fraction) -> None:
    """Refuse unless the premises give every cell's whole distribution, with no gap beyond the tolerance."""
    source, ranges = theory.population, dict(theory.ranges)
    if source.tabular:
        source.require_groups(scope)
        # A sample may lack a value of the target, so there only a declaration says what the rest is.
        named = (*scope.groups, *scope.given, *(() if source.sampled else scope.about))
        ranges |= {name: tuple(source.possible(name)) for name in named}
    cited = Listed(ranges, theory.statistics)
    for sequent in exact_sequents(step):
        one_value = len(sequent.event) == len(sequent.event.single) == 1
        require(one_value, no.PremiseShape("each about one value of one variable"))
        source.require_possible(sequent.context)
        if source.tabular and not source.sampled:
            source.occurs(sequent.context)
        cited.add(sequent)
    cited.require_groups(scope)
    widest = None
    for gap in cited.gaps(scope, _possible_strata(step, theory, scope, cited)):
        require(gap.size <= tolerance, no.WideGap(scope, gap, tolerance))
        widest = max(gap.size, widest or Fraction(0))
    require(widest is not None, no.NoRows(scope.among))
    if source.tabular and not source.sampled:
        # The numbers are then the rows' own, and no way of deriving them answers for the blanks.
        require_within(step, theory, scope, tolerance)
    step.evidence = Evidence(widest=widest)


def _possible_strata(step: Step, theory: Theory, scope: Scope, cited: Listed) -> Iterator[Key]:
    """Yield the strata that occur in the rows, or that the lines alone, without any step, leave possible."""
    if data := theory.rows:
        step.rest_on("ground")
        step.rest_on("strata")
        yield from data.strata(scope).keys
    elif theory.lines:
        lines = theory.lines.for_proof()
        for key in cited.strata(scope):
            if lines.impossible(scope.stratum(key)):
                step.rest_on("ground")
            else:
                yield key
