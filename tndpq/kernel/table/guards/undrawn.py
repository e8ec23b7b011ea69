"""Under `unit`, what all the rows show against a verdict on one row of each person."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from typing import cast

from tndpq.kernel.evidence import FAR, Gap, Scope
from tndpq.kernel.judgments import (
    AtCutoffs,
    ByRatio,
    CausalClaim,
    Change,
    Fairness,
    FairnessClaim,
    Judgment,
    OnAverage,
)
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.rules.conditions import rows_of
from tndpq.kernel.rules.interventions import given_parents, promised
from tndpq.kernel.step import Theorem
from tndpq.kernel.table import reservations as reserved
from tndpq.kernel.table.bounds import Bound
from tndpq.kernel.table.guards.joint import joint_gap, reservations_of_change
from tndpq.kernel.table.guards.omitted import tried
from tndpq.kernel.table.source import Data
from tndpq.kernel.theory import Theory

_Observable = Fairness | AtCutoffs | OnAverage | ByRatio | Change
_CLEAR_GAP = Fraction(1, 20)
"""Without a tolerance, a narrower gap may come from a few people with many rows."""


def undrawn_rows(
    theorem: Theorem, verdict: FairnessClaim | Change, scope: Scope, theory: Theory, every: Data
) -> Iterator[Reservation]:
    """Yield what the decisions themselves show against a verdict that weighs people."""
    for claim, where in _observable(verdict, scope, theory):
        if not isinstance(claim, ByRatio):
            claim = replace(claim, tolerance=claim.tolerance or _CLEAR_GAP)
        may_skip = theorem.assumed or theorem.hole or isinstance(claim, OnAverage)
        if _shows_gap(claim, where, replace(theory, source=every, family=FAR, looks=1)):
            yield reserved.GapOverAllRows(
                widest.size if (widest := widest_gap(every, where)) else Fraction(0)
            )
        elif not may_skip and (cell := _undrawn_cell(rows_of(theory), every, where)):
            yield cell
        else:
            yield from _joint_gaps(claim, where, every, theory.alpha / FAR)


def _observable(
    verdict: FairnessClaim | Change, scope: Scope, theory: Theory
) -> list[tuple[_Observable, Scope]]:
    """Return what rows can be held to: the claim itself, or the independences that a causal one promises."""
    if not isinstance(verdict, CausalClaim):
        return [(verdict, scope)] if isinstance(verdict, _Observable) else []
    parts = (verdict.protected, *((name,) for name in verdict.protected))
    scopes = dict.fromkeys((scope, *(given_parents(theory, part, scope.about) for part in parts)))
    return [
        (Fairness(True, where.groups, where.given, verdict.tolerance, verdict.on, where.among), where)
        for where in scopes
        if promised(theory, where)
    ]


def _shows_gap(claim: _Observable, scope: Scope, theory: Theory) -> bool:
    """Return whether the claim's opposite shows far beyond chance, taking each row for another person."""
    if isinstance(claim, Change):
        return bool(tried("widening", replace(claim, worse=True), (), theory))
    if any(tried(rule, cast(Judgment, replace(claim, fair=False)), (), theory) for rule in claim.unfair_by):
        return True
    bounds = (Bound([events]).between_known() for events in rows_of(theory).views(scope))
    by_value = isinstance(claim, Fairness | AtCutoffs)
    return by_value and any(bound.lower(theory.level).size > claim.tolerance for bound in bounds)


def _undrawn_cell(data: Data, every: Data, scope: Scope) -> reserved.UndrawnCell | None:
    drawn, strata = data.strata(scope), every.strata(scope)
    for key in sorted(strata.keys):
        if lost := strata.groups(key) - (drawn.groups(key) if key in drawn.keys else set()):
            return reserved.UndrawnCell(scope.cell(key, min(lost)))
    return None


def _joint_gaps(claim: _Observable, scope: Scope, every: Data, level: Fraction) -> Iterator[Reservation]:
    """Yield a gap that all the rows show only in several values together, or by changing sides."""
    reservations: Iterable[Reservation] = ()
    if isinstance(claim, Change):
        reservations = reservations_of_change(claim, every, level)
    elif isinstance(claim, Fairness | OnAverage) and scope.about[0] not in every.ordered:
        reservations = joint_gap(claim, every, scope, level)
    for reservation in reservations:
        match reservation:
            case (
                reserved.JointGap(gap=gap)
                | reserved.JointChange(change=gap)
                | reserved.ChangedSides(new_gap=gap)
            ):
                yield reserved.GapOverAllRows(gap)


def widest_gap(data: Data, scope: Scope) -> Gap | None:
    """Return the widest gap between two known groups' own shares, in any stratum."""
    events = [(replace(strata, exact=True), values) for strata, values in data.views(scope)]
    return Bound(events).between_known().lower(Fraction(1)).cells
