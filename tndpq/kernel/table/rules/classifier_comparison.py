"""Rules about two classifiers: whether a gap has widened, and whether one is a copy of the other."""

from collections.abc import Iterator
from dataclasses import replace
from fractions import Fraction
from itertools import islice, product, takewhile

from tndpq.kernel import reasons as no
from tndpq.kernel.context import Context
from tndpq.kernel.evidence import FAR, Evidence, Scope
from tndpq.kernel.guards import reservations_of_draws
from tndpq.kernel.judgments import Change, Copy, Fairness, Narrower
from tndpq.kernel.listed.reasons import NoRange, UnlistedGroup
from tndpq.kernel.refusal import MORE_ROWS, Refusal, require
from tndpq.kernel.rules.conditions import compares, rows_of
from tndpq.kernel.rules.fair_conditions import require_carried
from tndpq.kernel.step import Basis, Step
from tndpq.kernel.table.bounds import is_stark
from tndpq.kernel.table.gap_reasons import MayHaveWidened, SmallBound, Unmatched
from tndpq.kernel.table.pairs import GapAt, Paired
from tndpq.kernel.table.ratio_changes import NoRatioFell, RatioMayHaveFallen, ratio_changes
from tndpq.kernel.table.reasons import SpellingsDiffer
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import Key, Value


class FewerNarrowed(Refusal, code="no-evidence"):
    message = "the rows show that {shown} of these gaps have narrowed, and no more"
    help = MORE_ROWS
    shown: int


def paired(theory: Theory, claim: Change | Copy) -> Paired:
    groups, cutoffs = (claim.protected, claim.cutoffs) if isinstance(claim, Change) else ((), False)
    return Paired(rows_of(theory), Scope(groups, (claim.old, claim.new), claim.given, claim.among), cutoffs)


def _change(step: Step, theory: Theory, worse: bool) -> tuple[Change, Paired]:
    step.takes(0)
    claim = step.claim_of(Change)
    require(claim.worse == worse, no.OtherVerdict("worse" if worse else "no worse"))
    compares(step, theory)
    return claim, paired(theory, claim)


def _surest(pairs: Paired, level: Fraction) -> Fraction:
    ranked = pairs.ranked(level / max(1, pairs.count), surely=True)
    return next((least for least, _ in ranked), Fraction(-1))


def _ratio_fell(pairs: Paired, claim: Change, level: Fraction) -> bool:
    return any(change.fell for change in ratio_changes(pairs, claim, level))


def widening(step: Step, theory: Theory) -> Change:
    """worse A on new given X than old beyond ε, if some gap is wider by more than ε under the new classifier.

    A gap is the distance between two groups' shares of one value, in one stratum. With `at some cutoff`, it
    may also be in their shares at or above a cutoff. In a sample the change's lower confidence bound must
    exceed ε, at α divided by the number of gaps.

    With `ratio r for v`, some ratio of two groups' shares of v has fallen by more than ε of itself, and is
    now below r.
    """
    claim, pairs = _change(step, theory, worse=True)
    if claim.ratio:
        require(_ratio_fell(pairs, claim, theory.level), NoRatioFell(claim.ratio))
        return claim
    least = _surest(pairs, theory.level)
    require(least > claim.tolerance, SmallBound("widening of a gap", least, claim.tolerance))
    step.evidence = Evidence(least_change=least)
    return claim


def containment(step: Step, theory: Theory) -> Change:
    """no worse A on new given X than old within ε, if no gap is wider by more than ε under the new one.

    Every stratum must hold every combination of A, as for `exhaustion`. In a sample each change's upper
    confidence bound must be within ε. With `at every cutoff`, the gaps in the shares at or above each cutoff
    count too. It does not say that either classifier is fair.

    With `ratio r for v`, each ratio of two groups' shares of v is now at least r, or else has not fallen by
    more than ε of itself.
    """
    claim, pairs = _change(step, theory, worse=False)
    data, scope = pairs.data, pairs.scope
    data.require_groups(scope)
    data.require_every_group(scope)
    # The claim is false only if some one change exceeds ε, so the bounds need not share the level.
    if claim.ratio:
        changes = ratio_changes(pairs, claim, theory.level)
        require(all(change.meets or change.kept for change in changes), RatioMayHaveFallen(claim.ratio))
    else:
        most, place = next(pairs.ranked(theory.level, surely=False))
        one, other = (scope.cell(place.stratum, group) for group in (place.one, place.other))
        require(most <= claim.tolerance, MayHaveWidened(one, other, most, claim.tolerance))
        step.evidence = Evidence(most_change=most)
    for variable, apart in data.respelt(scope, with_outputs=False):
        spelt, level = Paired(data, apart, claim.cutoffs), theory.alpha / FAR
        hidden = _ratio_fell(spelt, claim, level) if claim.ratio else _surest(spelt, level) > claim.tolerance
        require(not hidden, SpellingsDiffer(variable))
    if written := data.table.as_written(claim.new):  # Its spellings may be decisions that differ.
        alike = data.strata(scope._replace(about=(written,), given=(*scope.given, claim.new)))
        merged = is_stark(alike, data.values(written), claim.tolerance, theory.alpha / FAR)
        require(not merged, SpellingsDiffer(claim.new))
    step.rest_on("strata")
    return claim


def narrowed(theory: Theory, change: Change) -> Iterator[GapAt]:
    """Yield the gaps that are shown to have narrowed: those that widen from the new classifier to the old."""
    pairs = paired(theory, replace(change, old=change.new, new=change.old))
    ranked = pairs.ranked(theory.level / max(1, pairs.count), surely=True)
    return (place for _, place in takewhile(lambda gap: gap[0] > 0, ranked))


def narrowing(step: Step, theory: Theory) -> Narrower:
    """narrower A on new given X than old in k gaps, if at least k gaps are narrower under the new classifier.

    The gaps and their bounds are those of `widening`, with the two classifiers exchanged. It says nothing of
    the other gaps, so no verdict rests on it, and it takes no share of α from those that one does.
    """
    step.takes(0)
    claim = step.claim_of(Narrower)
    shown = sum(1 for _ in islice(narrowed(theory, claim.change), claim.gaps))
    require(shown == claim.gaps > 0, FewerNarrowed(shown))
    compares(step, theory)
    step.tests = 0
    if (data := rows_of(theory)).sampled:
        step.basis = Basis(reservations=tuple(reservations_of_draws(claim.change, data.table, theory)))
    return claim


def drifts(theory: Theory, claim: Copy) -> Iterator[tuple[Fraction, Key, Value]]:
    """Yield how far each share of the new classifier may lie from the old one's, in the ways claimed."""
    signs = (-1,) if claim.at_least else (1, -1)
    if (listed := theory.lines) is None:
        pairs = paired(theory, claim)
        for key, value, sign in product(pairs.strata.keys, claim.at_least or pairs.values, signs):
            yield pairs.drift(key, value, sign, theory.level), key, value
        return
    for variable in claim.given:
        require(variable in theory.ranges, NoRange(variable))
    for key in product(*(theory.ranges[variable] for variable in claim.given)):
        context = Context.of(claim.given, key)
        known = (listed.lines.distribution(context, name) for name in (claim.old, claim.new))
        old, new = ((lines and lines.whole()) or {} for lines in known)
        require(old and new, UnlistedGroup(context))
        for value, sign in product(claim.at_least or sorted({*old, *new}), signs):
            yield sign * (new.get(value, Fraction(0)) - old.get(value, Fraction(0))), key, value


def matching(step: Step, theory: Theory) -> Copy:
    """copy new of old given X within δ, if in each stratum their shares of each value are within δ.

    With `at least for` some values, only those count, and the new share may be higher by any amount.
    Listed sequents must cover the declared `values`. In a sample, confidence bounds must be within δ.
    """
    step.takes(0)
    claim = step.claim_of(Copy)
    most, key, value = max(drifts(theory, claim))
    stratum = Context.of(claim.given, key).join(claim.among)
    require(most <= claim.tolerance, Unmatched(stratum, value, most, claim.tolerance))
    compares(step, theory)
    if theory.source.tabular:
        step.rest_on("strata")
    step.evidence = Evidence(widest=max(most, Fraction(0)))
    return claim


def carried(original: Fairness, copy: Copy) -> Fairness:
    return replace(original, on=copy.new, tolerance=min(Fraction(1), original.tolerance + 2 * copy.tolerance))


def transfer(step: Step, theory: Theory) -> Fairness:
    """From `fair A on old given X within ε` and `copy new of old given A, X within δ`, conclude
    `fair A on new given X within ε + 2δ`, or within more.

    Each of two groups' shares moves by at most δ. The copy must match given A as well as X, since one that
    matches only overall can move decisions from one group to another.
    """
    step.takes(2)
    original, copy, claim = step.premise(0, Fairness), step.premise(1, Copy), step.claim_of(Fairness)
    fits = original.fair and copy.old == theory.about(original) and copy.among == original.among
    fits &= not copy.at_least and set(copy.given) == {*original.protected, *original.given}
    require(
        fits, no.PremiseShape("`fair A on old given X`, and `copy new of old given A, X` of the same rows")
    )
    least = carried(original, copy)
    on = None if copy.new == theory.target else copy.new
    conclusion = replace(least, on=on, tolerance=max(least.tolerance, claim.tolerance))
    require_carried(step, theory, conclusion)
    step.evidence = Evidence(scrutiny=step.premises[0].evidence.scrutiny)
    return conclusion
