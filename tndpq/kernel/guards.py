"""Finds the reservations of a verdict. They depend on what it says and rests on, not on its rule."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, cast

from tndpq.kernel.judgments import Change, FairnessClaim, ValueFairness
from tndpq.kernel.reservations import (
    ConstantModel,
    Reservation,
    Untested,
    UntestedCovariance,
    VacuousTolerance,
)
from tndpq.kernel.step import Theorem
from tndpq.kernel.theory import Theory

if TYPE_CHECKING:
    from tndpq.kernel.trusted import Table


def reservations_of(theorem: Theorem, theory: Theory) -> Iterable[Reservation]:
    """Return those of a `FairnessClaim` or a `Change` that holds outright."""
    verdict, data = cast(FairnessClaim | Change, theorem.judgment), theory.rows
    reservations = [*theorem.origin.basis.reservations, *[UntestedCovariance()] * theorem.rests("covariance")]
    if data and data.sampled:
        reservations += reservations_of_draws(verdict, data.table, theory)
    if data and theorem.rests("calibrated"):
        from tndpq.kernel.table.guards.membership import filtered_memberships

        reservations += filtered_memberships(theorem, data)
    if verdict.fair if isinstance(verdict, FairnessClaim) else not verdict.worse:
        reservations += _of_pass(theorem, verdict, theory)
    return dict.fromkeys(reservations)


def reservations_of_draws(
    verdict: FairnessClaim | Change, table: "Table", theory: Theory
) -> Iterator[Reservation]:
    """Yield the signs that a sample's rows are not independent. They stand against either verdict."""
    from tndpq.kernel.sampling import AcrossSlices

    about = (theory.about(verdict),) if isinstance(verdict, FairnessClaim) else (verdict.new, verdict.old)
    held = tuple(name for name in verdict.variables if name not in verdict.among.variables)
    yield from table.dependence_warnings(verdict.protected, about, held)
    if (by := table.sliced_by) in verdict.variables and by not in verdict.among.single.variables:
        yield AcrossSlices(str(by))


def _of_pass(theorem: Theorem, verdict: FairnessClaim | Change, theory: Theory) -> Iterator[Reservation]:
    if verdict.tolerance >= 1 and not isinstance(verdict, ValueFairness):
        yield VacuousTolerance()
    if theorem.rests("untested"):
        seen = theorem.evidence.scrutiny
        yield Untested(seen.coverage, seen.missed) if seen and seen.untested else Untested()
    if theory.model and not theory.model.plain.read:
        yield ConstantModel()
    if theory.rows:
        from tndpq.kernel.table.guards.passes import reservations_of_pass

        yield from reservations_of_pass(theorem, verdict, theory.rows, theory)
