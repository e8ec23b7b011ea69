"""The reservations of a `fair` or a `no worse` about a table."""

from collections.abc import Iterator

from tndpq.kernel.context import EVERYONE, Context, Names
from tndpq.kernel.edges import reachable
from tndpq.kernel.evidence import Scope
from tndpq.kernel.judgments import AtCutoffs, ByRatio, Change, Fairness, FairnessClaim, OnAverage
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.rules.conditions import favoured
from tndpq.kernel.step import Theorem
from tndpq.kernel.table import reservations as reserved
from tndpq.kernel.table.guards.omitted import incomplete_rows
from tndpq.kernel.table.guards.shares import rare_values, seen_beyond
from tndpq.kernel.table.source import Data
from tndpq.kernel.theory import Theory
from tndpq.kernel.values import MISSING, Value


def reservations_of_pass(
    theorem: Theorem, verdict: FairnessClaim | Change, data: Data, theory: Theory
) -> Iterator[Reservation]:
    yield from data.table.reservations
    about = theory.about(verdict) if isinstance(verdict, FairnessClaim) else verdict.new
    scope = Scope(verdict.protected, (about,), verdict.given, verdict.among)
    if theorem.rests("calibrated") and isinstance(verdict, Fairness | ByRatio):
        yield from _of_membership(theorem, verdict, data, scope, theory)
        return
    if not data.answers(scope.among, EVERYONE) or any(map(data.lacks, (*verdict.variables, about))):
        return
    yield from incomplete_rows(theorem, scope, theory, data)
    if theory.undrawn is not None:
        from tndpq.kernel.table.guards.undrawn import undrawn_rows

        yield from undrawn_rows(theorem, verdict, scope, theory, theory.undrawn)
    if verdict.protected[1:] and not theorem.rests("untested"):
        yield from _single_groups(data, scope)
    if is_constant(data, about):
        yield reserved.ConstantTarget(about)
    elif given := _settling(data, scope, theory, theorem.assumed):
        yield reserved.TargetGiven(about, given)
    elif isinstance(verdict, ByRatio) and not _occurs(data, about, favoured(verdict, data, about)):
        yield reserved.NobodyFavoured(about, verdict.favourable)
    elif isinstance(verdict, FairnessClaim):
        yield from _of_shares(theorem, verdict, data, scope, theory)
    else:
        from tndpq.kernel.table.guards.joint import reservations_of_change

        yield from reservations_of_change(verdict, data, theory.alpha)


def _of_membership(
    theorem: Theorem, verdict: Fairness | ByRatio, data: Data, scope: Scope, theory: Theory
) -> Iterator[Reservation]:
    from tndpq.kernel.table.guards.membership import rows_left_out

    yield from rows_left_out(theorem, verdict, data, theory)
    (about,) = scope.about
    if is_constant(data, about):
        yield reserved.ConstantTarget(about)
    elif isinstance(verdict, ByRatio) and not _occurs(data, about, favoured(verdict, data, about)):
        yield reserved.NobodyFavoured(about, verdict.favourable)
    elif given := _settling(data, scope._replace(groups=()), theory, assumed=False):
        yield reserved.TargetGiven(about, given)


def _single_groups(data: Data, scope: Scope) -> Iterator[Reservation]:
    groups = data.strata(scope).group_rows
    for at, name in enumerate(scope.groups):
        if len({group[at] for group in groups} - {MISSING}) < 2:
            yield reserved.SingleGroup(name)


def _occurs(data: Data, variable: str, value: Value) -> bool:
    tally = data.tally(EVERYONE, Context.of([variable], [value]))
    return bool(tally and tally.total)


def is_constant(data: Data, variable: str) -> bool:
    """Return whether every row used has the same known value, or the same probabilities."""
    if variable != data.table.probability_variable:
        results = data.table.count((variable,))
        return len(results) <= 2 and sum(cell != MISSING for (cell,) in results) < 2
    # Probabilities are told by their variance, since they may be too many to list.
    tallies = (data.tally(EVERYONE, Context.of([variable], [value])) for value in data.values(variable))
    return all(tally is None or tally.n * (tally.squares or 0) == tally.total**2 for tally in tallies)


def _settling(data: Data, scope: Scope, theory: Theory, assumed: bool) -> str | None:
    """Return a variable that is held fixed, if by definition it leaves the people compared one result."""
    behind = set(reachable(theory.defined, scope.about))
    held: Names = (*scope.given, *scope.among.variables)
    if assumed:  # A rule that a `let` writes out may be shown by the graph to read only what is given.
        held = tuple(name for name in held if name not in behind)
    sharing = next((name for name in held if behind.intersection(reachable(theory.defined, [name]))), None)
    if sharing is None:
        return None
    strata = data.strata(scope)
    for key in strata.compared if scope.groups else strata.keys:
        if len({outcome for group in strata.groups(key) for outcome in strata.outcomes(key, group)}) > 1:
            return None
    return sharing


def _of_shares(
    theorem: Theorem, verdict: FairnessClaim, data: Data, scope: Scope, theory: Theory
) -> Iterator[Reservation]:
    (about,) = scope.about
    at_cutoffs = isinstance(verdict, AtCutoffs) or (isinstance(verdict, OnAverage) and verdict.cutoffs)
    by_value = theorem.rests("strata")  # Some step bounded each value's share, and nothing else.
    in_order = at_cutoffs or (theorem.assumed and not by_value and about in data.ordered)
    if not (in_order or isinstance(verdict, ByRatio)) and (rare := rare_values(data, about)):
        yield rare
        return
    if theorem.assumed and data.sampled and not theorem.rests("untested"):
        yield from seen_beyond(verdict, data, scope)
    bounded = by_value or not theorem.assumed
    if bounded and verdict.tolerance and not in_order and isinstance(verdict, Fairness | OnAverage):
        widest, values = theorem.evidence.widest, len(data.values(about))
        # Half of the values, or fewer, make up the widest gap in any set of them.
        if values > 3 and (widest is None or widest * (values // 2) > verdict.tolerance):
            from tndpq.kernel.table.guards.joint import joint_gap

            yield from joint_gap(verdict, data, scope, theory.alpha)
