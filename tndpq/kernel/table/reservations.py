"""The reservations that only a table's rows can show. `guards` finds them, and `gate.py` weighs them."""

from fractions import Fraction

from tndpq.kernel.context import Context
from tndpq.kernel.reservations import Reservation
from tndpq.kernel.values import Value


class SeenBeyond(Reservation):
    """The rows miss the tolerance or the ratio of an assumed `fair`, but are too few to refute the graph."""

    kind, waiver = "untested", "untested"
    gap: Fraction
    ratio: Fraction | None


class FilteredMembership(Reservation):
    """`where` may keep some groups more often than others, and probabilities are then not calibrated."""

    kind, waiver = "untested", "untested"
    variable: str


class ConstantTarget(Reservation):
    """Every row used has the same result."""

    kind = "vacuous"
    variable: str


class NearlyConstant(Reservation):
    """So many more rows now get one `value` that a gap had little room to widen. It has both shares."""

    kind = "vacuous"
    variable: str
    value: Value
    old: Fraction
    new: Fraction


class NobodyFavoured(Reservation):
    """No row used has the value whose rates a ratio compares."""

    kind = "vacuous"
    variable: str
    value: Value


class SingleGroup(Reservation):
    """A protected variable has only one known value in the rows compared."""

    kind = "vacuous"
    variable: str


class TargetGiven(Reservation):
    """What is held fixed settles the target by definition."""

    kind = "vacuous"
    variable: str
    given: str


class RareValues(Reservation):
    """Most rows have a target value that is too rare for a gap in its own share to show."""

    kind = "vacuous"
    variable: str
    values: int


class JointGap(Reservation):
    """Each value's share is within the tolerance, but that of several values together is not."""

    kind = "several-values"
    variable: str
    values: tuple[Value, ...]
    gap: Fraction
    of_probabilities: bool = False


class JointChange(Reservation):
    """No one value's gap has widened, but that of several values together may have, by this much."""

    kind = "several-values"
    variables: tuple[str, str]
    values: tuple[Value, ...]
    change: Fraction


class ChangedSides(Reservation):
    """A gap is no wider, but exceeds the tolerance in favour of the group that was behind."""

    kind = "changed-sides"
    was_ahead: Context
    was_behind: Context
    old_gap: Fraction
    new_gap: Fraction


class AbsentGroups(Reservation):
    """A slice has no row of these groups."""

    kind = "absent-group"
    groups: tuple[str, ...]


class IncompleteRows(Reservation):
    """Rows that are `empty` in these columns, or have a `merged` spelling in those, could hide a gap."""

    kind = "incomplete-rows"
    empty: tuple[str, ...]
    merged: tuple[str, ...] = ()


class GapOverAllRows(Reservation):
    """One row of each person meets the claim, and all the rows clearly do not. It has their widest gap."""

    kind = "all-rows"
    gap: Fraction


class UndrawnCell(Reservation):
    """A group has rows in a stratum, and `unit` drew none of them."""

    kind = "all-rows"
    cell: Context


class GapShown(Reservation):
    """Whole groups differ under a model's decisions, by an amount that may or may not be tolerated."""

    kind, waiver = "groups", "groups"
    protected: tuple[str, ...]


class WideGapPossible(Reservation):
    """The rows leave `room` for a wider gap between whole groups than the `most` that may pass."""

    kind, waiver = "groups", "groups"
    variable: str
    room: Fraction
    most: Fraction


class GroupsLeftOpen(Reservation):
    """The audit did not pass whole groups, for a reason that its counts do not hold."""

    kind, waiver = "groups", "groups"
