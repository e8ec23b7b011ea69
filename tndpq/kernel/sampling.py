"""The reservations that stand against either verdict on a sample: its rows may not be independent."""

from tndpq.kernel.reservations import Reservation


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
