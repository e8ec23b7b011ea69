"""What keeps a true theorem from counting as a verdict. A table adds its own, in `table/`."""

from fractions import Fraction
from typing import ClassVar, Literal

from tndpq.kernel.record import Record

Waiver = Literal["untested", "dependence", "groups"]
"""The names in a `waive` line."""


class Reservation(Record):
    """It leaves its theorem valid. Only one that has a `waiver` can be waived, and only by that name."""

    kind: ClassVar[str]
    waiver: ClassVar[Waiver | None] = None


class Untested(Reservation):
    """The classifier's answers could hardly have refuted the graph that a `fair` assumes.

    Of a table, it has the share of rows that were compared and the widest gap that they leave open.
    """

    kind, waiver = "untested", "untested"
    coverage: Fraction | None = None
    missed: Fraction | None = None


class UntestedCovariance(Untested):
    """No row can test what the narrower range of a group known by probability assumes."""


class VacuousTolerance(Reservation):
    """No two shares can differ by more than the tolerance."""

    kind = "vacuous"


class ConstantModel(Reservation):
    """A plain model reads none of its inputs."""

    kind = "vacuous"


class AlphaOverspent(Reservation):
    """A file makes more tests than it shares α over."""

    kind = "alpha"
    made: int
    over: int
