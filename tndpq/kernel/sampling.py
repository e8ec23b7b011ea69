"""The reservations that stand against either verdict on a sample: its rows may not be independent."""

from collections.abc import Iterator

from tndpq.kernel.judgments import Change, FairnessClaim
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.theory import Theory
from tndpq.kernel.trusted import Table


class DependentRows(Reservation):
    """A sign, in this column, that a sample's rows are not independent draws."""

    kind, waiver = "dependence", "dependence"
    column: str


class RepeatedId(DependentRows):
    rows: int
    people: int


class SurveyWeights(DependentRows):
    mean: float


class AcrossSlices(Reservation):
    """A claim joins slices that were drawn apart, so a person may count in it several times."""

    kind = "across-slices"
    variable: str


def reservations_of_draws(
    verdict: FairnessClaim | Change, table: Table, theory: Theory
) -> Iterator[Reservation]:
    """Yield the signs that a sample's rows are not independent. They stand against either verdict."""
    about = (theory.about(verdict),) if isinstance(verdict, FairnessClaim) else (verdict.new, verdict.old)
    held = tuple(name for name in verdict.variables if name not in verdict.among.variables)
    yield from table.dependence_warnings(verdict.protected, about, held)
    if (by := table.sliced_by) in verdict.variables and by not in verdict.among.single.variables:
        yield AcrossSlices(str(by))
